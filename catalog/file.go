package catalog

import (
	"errors"
	"fmt"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/catalog/internal/fits"
	"github.com/photoz/photoz/catalog/internal/text"
	"github.com/photoz/photoz/internal/columnar"
	"github.com/photoz/photoz/internal/declared"
)

// file is one table in any format.
type file struct {
	columnar.Reader
	name   string
	input  *input
	table  *declared.Table // the reader's rows, as their writer meant them
	schema *arrow.Schema   // the table's, or an equal one shared with the previous file
}

func openFile(path string, options Options) (*file, error) {
	f := &file{name: path}
	if path == Standard {
		f.name = "standard input"
	}
	var err error
	if f.input, err = newInput(path, options.Stdin); err == nil {
		f.Reader, err = openReader(f.input, options)
	}
	if err == nil {
		f.table, err = declared.Open(f.Reader)
	}
	if err != nil {
		return nil, errors.Join(f.wrap(err), f.input.close())
	}
	f.schema = f.table.Schema()
	return f, nil
}

func (f *file) wrap(err error) error { return fmt.Errorf("%s: %w", f.name, err) }

// untyped reports whether the file has no value to show the type of field i.
func (f *file) untyped(i int) bool {
	reader, isText := f.Reader.(*text.Reader)
	return f.schema.Field(i).Type.ID() == arrow.NULL || isText && reader.Untyped(i)
}

func openReader(in *input, options Options) (columnar.Reader, error) {
	found, err := in.format()
	if err != nil {
		return nil, err
	}
	switch found {
	case formatParquet, formatIPC, formatIPCStream:
		return openColumnar(in, found)
	case formatFITS:
		reader, err := fits.Open(in.open, options.HDU)
		if !errors.Is(err, fits.ErrNeedsSeeking) {
			return reader, err
		}
		if err := in.expand(); err != nil {
			return nil, err
		}
		return fits.Open(in.open, options.HDU)
	default:
		if ext, _ := extension(in.path); extensions[ext] == formatParquet || extensions[ext] == formatFITS || extensions[ext] == formatIPC {
			return nil, fmt.Errorf("the file does not start as a %s file must: it is damaged, or needs another extension", ext)
		}
		return text.Open(in.open, options.Options)
	}
}

// reopening is a Parquet or IPC file that is open only while it is read.
type reopening struct {
	input  *input
	format format
	schema *arrow.Schema
	rows   int64
}

func openColumnar(in *input, found format) (columnar.Reader, error) {
	if err := in.expand(); err != nil {
		return nil, err
	}
	r := &reopening{input: in, format: found}
	err := r.with(func(reader columnar.Reader) { r.schema, r.rows = reader.Schema(), reader.Rows() })
	return r, err
}

func (r *reopening) with(use func(columnar.Reader)) error {
	stored, err := r.input.stored()
	if err != nil {
		return err
	}
	defer stored.Close()
	open := columnar.OpenIPC
	if r.format == formatParquet {
		open = columnar.OpenParquet
	}
	reader, err := open(stored, nil)
	if err != nil {
		return err
	}
	defer reader.Close()
	use(reader)
	return nil
}

func (r *reopening) Schema() *arrow.Schema { return r.schema }
func (r *reopening) Rows() int64           { return r.rows }
func (r *reopening) Close() error          { return nil }

func (r *reopening) Batches(columns []string) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		if err := r.with(func(reader columnar.Reader) { reader.Batches(columns)(yield) }); err != nil {
			yield(nil, err)
		}
	}
}
