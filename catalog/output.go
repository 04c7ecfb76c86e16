package catalog

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/klauspost/compress/gzip"

	"github.com/photoz/photoz/internal/atomicfile"
)

// Output is a catalogue being written. End it with Commit or Discard.
type Output struct {
	name   string
	writer *Writer
	file   *atomicfile.File // nil for standard output
	gzip   *gzip.Writer
}

// CheckOutput reports a path whose extension names no format, so that a job can refuse before it works.
// The error is [ErrFormat].
func CheckOutput(path string) error {
	_, _, err := outputCodec(path)
	return err
}

func outputCodec(path string) (found *codec, gzipped bool, err error) {
	if path == Standard {
		return codecOf(string(CSV)), false, nil
	}
	extension, gzipped := extensionOf(path)
	switch found = codecOf(extension); {
	case found == nil:
		err = errorOf(ErrFormat, "the extension must name a format: %s (or give - for CSV on standard output)", formatList("."))
	case gzipped && found.packed:
		err = errorOf(ErrFormat, "%s is compressed already: leave out .gz", found.title)
	}
	return found, gzipped, inFile(path, err)
}

// Create starts a catalogue in the format of path's extension, or CSV on standard output for "-".
// A file appears under its name only on Commit.
func Create(path string, schema *arrow.Schema) (*Output, error) {
	found, gzipped, err := outputCodec(path)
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
	if o.writer, err = newWriter(out, found, schema, filepath.Dir(path)); err != nil {
		o.Discard()
		return nil, o.wrap(err)
	}
	return o, nil
}

func (o *Output) wrap(err error) error { return inFile(o.name, err) }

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
	if o.writer != nil {
		o.writer.Discard()
	}
	if o.file != nil {
		o.file.Discard()
	}
}
