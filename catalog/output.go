package catalog

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/klauspost/compress/gzip"

	"github.com/photoz/photoz/catalog/internal/fits"
	"github.com/photoz/photoz/catalog/internal/text"
	"github.com/photoz/photoz/internal/atomicfile"
	"github.com/photoz/photoz/internal/columnar"
)

// Output is a catalogue being written. End it with Commit or Discard.
type Output struct {
	name   string
	writer columnar.Writer
	file   *atomicfile.File // nil for standard output
	gzip   *gzip.Writer
	fits   *fits.Writer
}

// CheckOutput reports a path whose extension names no format, so that a command can refuse before it works.
func CheckOutput(path string) error {
	_, _, err := outputFormat(path)
	return err
}

func outputFormat(path string) (found format, gzipped bool, err error) {
	if path == Standard {
		return formatCSV, false, nil
	}
	ext, gzipped := extension(path)
	switch found = extensions[ext]; {
	case found == formatUnknown:
		err = fmt.Errorf("%s: the extension must name a format: .parquet, .arrow, .fits, .csv, .tsv or .ecsv (or give - for CSV on standard output)", path)
	case gzipped && found == formatParquet:
		err = fmt.Errorf("%s: Parquet is compressed already: leave out .gz", path)
	}
	return found, gzipped, err
}

// Create starts a catalogue in the format of path's extension, or CSV on standard output for "-".
// A file appears under its name only on Commit.
func Create(path string, schema *arrow.Schema) (*Output, error) {
	found, gzipped, err := outputFormat(path)
	if err != nil {
		return nil, err
	}
	o := &Output{name: "standard output"}
	var out io.Writer = os.Stdout
	if path != Standard {
		if o.file, err = atomicfile.Create(path); err != nil {
			return nil, err
		}
		o.name, out = path, o.file
	}
	if gzipped {
		o.gzip = gzip.NewWriter(out)
		out = o.gzip
	}
	if o.writer, err = o.newWriter(out, found, schema); err != nil {
		o.Discard()
		return nil, o.wrap(err)
	}
	return o, nil
}

func (o *Output) newWriter(out io.Writer, found format, schema *arrow.Schema) (columnar.Writer, error) {
	switch found {
	case formatParquet:
		return columnar.NewParquetWriter(out, schema)
	case formatIPC:
		return columnar.NewIPCWriter(out, schema)
	case formatIPCStream:
		return columnar.NewIPCStreamWriter(out, schema)
	}
	simple := newSimplifier(schema)
	var err error
	if found == formatFITS {
		o.fits, err = fits.NewWriter(out, simple.schema, filepath.Dir(o.name))
		simple.Writer = o.fits
	} else {
		dialects := map[format]text.Dialect{formatCSV: text.CSV, formatTSV: text.TSV, formatECSV: text.ECSV}
		simple.Writer, err = text.NewWriter(out, simple.schema, dialects[found])
	}
	return simple, err
}

func (o *Output) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", o.name, err)
}

// Write adds the rows of batch, which it only borrows. Its columns must have the names and types given to Create.
func (o *Output) Write(batch arrow.RecordBatch) error { return o.wrap(o.writer.Write(batch)) }

// Commit completes the file and puts it under its name. If it fails, nothing is left behind.
func (o *Output) Commit() error {
	defer o.Discard()
	err := o.writer.Close()
	if o.gzip != nil {
		err = errors.Join(err, o.gzip.Close())
	}
	if err != nil || o.file == nil {
		return o.wrap(err)
	}
	return o.file.Commit()
}

// Discard removes what was written. After Commit it does nothing, so it can be deferred.
func (o *Output) Discard() {
	if o.fits != nil {
		o.fits.Discard()
	}
	if o.file != nil {
		o.file.Discard()
	}
}
