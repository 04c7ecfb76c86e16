package catalog

import (
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/catalog/internal/text"
	"github.com/photoz/photoz/internal/table"
	"github.com/photoz/photoz/setting"
)

// Options settles what a file does not show by itself. The zero value suits most files.
// An option that applies to none of the files is an error.
type Options struct {
	HDU       string      // number or name of a FITS table; "" takes the only one
	Names     []string    // of all the columns of text, where it has no header or instead of it
	Delimiter Delimiter   // "" detects it
	Decimal   DecimalMark // "" detects it
	Stdin     io.Reader   // what the path "-" reads; nil means os.Stdin
	// Allocator gives zeroed memory for the batches of Parquet and Arrow files; nil means Go's.
	Allocator memory.Allocator
}

// Delimiter is what separates the cells of text.
type Delimiter string

// The delimiters. The character itself is taken too.
const (
	Comma     Delimiter = "comma"
	Tab       Delimiter = "tab"
	Semicolon Delimiter = "semicolon"
	Pipe      Delimiter = "pipe"
	Space     Delimiter = "space"
)

// DecimalMark is what starts the fraction of a number in text.
type DecimalMark string

// The decimal marks.
const (
	DecimalPoint DecimalMark = "point"
	DecimalComma DecimalMark = "comma"
)

func (o Options) text() text.Options {
	return text.Options{Names: o.Names, Delimiter: string(o.Delimiter), Decimal: string(o.Decimal)}
}

// Given lists the options that are set and that change how a file is read.
func (o Options) Given() []setting.Name {
	var given []setting.Name
	add := func(name setting.Name, set bool) {
		if set {
			given = append(given, name)
		}
	}
	add(table.SettingHDU, o.HDU != "")
	add(table.SettingNames, len(o.Names) > 0)
	add(table.SettingDelimiter, o.Delimiter != "")
	add(table.SettingDecimal, o.Decimal != "")
	return given
}

// checkUsed reports an option that the readers of all the files would pass over.
func (o Options) checkUsed(files []*file) error {
	for _, name := range o.Given() {
		heeds := func(c *codec) bool { return slices.Contains(c.options, name) }
		if !slices.ContainsFunc(files, func(f *file) bool { return heeds(f.codec) }) {
			meant := codecs[slices.IndexFunc(codecs, heeds)]
			return files[0].wrap(settingErrorOf(ErrOption, "%s is for %s files, and this is %s: leave it out", name, meant.title, files[0].codec.title))
		}
	}
	return nil
}
