package catalog

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/catalog/internal/columnar"
	"github.com/photoz/photoz/catalog/internal/fits"
	"github.com/photoz/photoz/catalog/internal/ipc"
	"github.com/photoz/photoz/catalog/internal/parquet"
	"github.com/photoz/photoz/catalog/internal/text"
	"github.com/photoz/photoz/internal/table"
	"github.com/photoz/photoz/setting"
)

// Format is a file format. Its value is its usual extension, without the dot.
type Format string

// The formats that can be written. All are read, and so is space-separated text.
const (
	Parquet     Format = "parquet"
	Arrow       Format = "arrow"  // the IPC file format, or Feather version 2
	ArrowStream Format = "arrows" // the IPC stream format, which can be read from a pipe
	FITS        Format = "fits"
	CSV         Format = "csv"
	TSV         Format = "tsv"
	ECSV        Format = "ecsv"
)

// codec is all that the package knows of one format.
type codec struct {
	format  Format
	title   string   // in messages
	aliases []string // further extensions
	magic   string   // how a file starts; "" for plain text
	text    bool
	packed  bool           // compressed already, so never written under gzip
	options []setting.Name // those that its reader heeds
	open    func(content, Options) (columnar.Reader, error)
	create  createFunc
}

// createFunc starts a file on out. Any scratch file goes in dir, or in the system's folder for "".
type createFunc func(out io.Writer, schema *arrow.Schema, dir string) (columnar.Writer, error)

var textOptions = []setting.Name{table.SettingNames, table.SettingDelimiter, table.SettingDecimal}

// codecs is the registry of formats. A new one needs a package under internal, and an entry here.
var codecs = []*codec{
	{
		format: Parquet, title: "Parquet", aliases: []string{"pq", "parq"}, magic: parquet.Magic, packed: true,
		open: reopened(parquet.Open), create: withoutScratch(parquet.NewWriter),
	},
	{
		format: Arrow, title: "Arrow", aliases: []string{"feather", "ipc"}, magic: "ARROW1\x00",
		open: reopened(ipc.Open), create: withoutScratch(ipc.NewFileWriter),
	},
	{
		format: ArrowStream, title: "Arrow", magic: "\xff\xff\xff\xff",
		open: reopened(ipc.Open), create: withoutScratch(ipc.NewStreamWriter),
	},
	{
		format: FITS, title: "FITS", aliases: []string{"fit", "fts"}, magic: "SIMPLE  =", options: []setting.Name{table.SettingHDU},
		open: openFITS, create: simplified(createFITS),
	},
	{format: CSV, title: "text", text: true, options: textOptions, open: openText, create: createText(text.CSV)},
	{format: TSV, title: "text", text: true, options: textOptions, open: openText, create: createText(text.TSV)},
	{
		format: ECSV, title: "ECSV", magic: "# %ECSV", text: true, options: []setting.Name{table.SettingNames},
		open: openText, create: createText(text.ECSV),
	},
}

// codecOf returns the format with an extension, given in lower case and without its dot, or nil.
func codecOf(extension string) *codec {
	for _, c := range codecs {
		if string(c.format) == extension || slices.Contains(c.aliases, extension) {
			return c
		}
	}
	return nil
}

// extensionOf returns a name's extension in lower case, without its dot and before any .gz.
func extensionOf(path string) (extension string, gzipped bool) {
	name, gzipped := strings.CutSuffix(strings.ToLower(path), ".gz")
	return strings.TrimPrefix(filepath.Ext(name), "."), gzipped
}

func openFITS(in content, options Options) (columnar.Reader, error) {
	reader, err := fits.Open(in.open, options.HDU)
	if !errors.Is(err, fits.ErrNeedsSeeking) {
		return reader, err
	}
	if err := in.expand(); err != nil {
		return nil, err
	}
	return fits.Open(in.open, options.HDU)
}

func createFITS(out io.Writer, schema *arrow.Schema, dir string) (columnar.Writer, error) {
	return fits.NewWriter(out, schema, dir)
}

func openText(in content, options Options) (columnar.Reader, error) {
	return text.Open(in.open, options.text())
}

func createText(dialect text.Dialect) createFunc {
	return simplified(func(out io.Writer, schema *arrow.Schema, _ string) (columnar.Writer, error) {
		return text.NewWriter(out, schema, dialect)
	})
}

func withoutScratch(create func(io.Writer, *arrow.Schema) (columnar.Writer, error)) createFunc {
	return func(out io.Writer, schema *arrow.Schema, _ string) (columnar.Writer, error) {
		return create(out, schema)
	}
}
