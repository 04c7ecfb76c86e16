package config

import (
	"github.com/spf13/pflag"

	"github.com/photoz/photoz/catalog"
)

// BindFiles declares the flags of every command that reads catalogue files.
func BindFiles(flags *pflag.FlagSet, o *catalog.Options) {
	flags.StringVar(&o.HDU, "hdu", "", "the FITS table to read, by `number` or name (default: the only one)")
	flags.StringSliceVar(&o.Names, "names", nil, "`names` of all the columns of a text file, in order, where it has no header or instead of it")
	flags.StringVar((*string)(&o.Delimiter), "delimiter", "", "the `separator` of a text file: comma, tab, semicolon, pipe or space (default: detected)")
	flags.StringVar((*string)(&o.Decimal), "decimal", "", "the decimal `mark` of a text file: point or comma (default: detected)")
}
