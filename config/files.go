package config

import (
	"github.com/spf13/pflag"

	"github.com/photoz/photoz/internal/catalog"
)

// BindFiles declares the flags of every command that reads catalogue files.
func BindFiles(flags *pflag.FlagSet, options *catalog.Options) {
	flags.StringVar(&options.HDU, "hdu", "", "the FITS table to read, by `number` or name (default: the only one)")
	flags.StringSliceVar(&options.Names, "names", nil, "`names` of all the columns of a text file, in order, where it has no header or instead of it")
	flags.StringVar(&options.Delimiter, "delimiter", "", "the `separator` of a text file: comma, tab, semicolon, pipe or space (default: detected)")
	flags.StringVar(&options.Decimal, "decimal", "", "the decimal `mark` of a text file: point or comma (default: detected)")
}
