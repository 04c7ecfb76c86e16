package dataset

import (
	"io"
	"iter"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/internal/atomicfile"
	"github.com/photoz/photoz/internal/plain"
)

// tryFormat reports why files of a format cannot have a schema.
func tryFormat(format string, s *arrow.Schema) error {
	writer, err := catalog.NewWriter(io.Discard, catalog.Format(format), s)
	if err != nil {
		return err
	}
	return writer.Close()
}

// readFile yields the batches of a finished file. The receiver releases them.
func readFile(path string) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		source, err := catalog.Open([]string{path}, catalog.Options{})
		if err != nil {
			yield(nil, err)
			return
		}
		defer source.Close()
		source.Batches(nil)(yield)
	}
}

// dataFile is a file of a data set that is not yet committed. Unlike an
// atomicfile it has a name that the state can refer to, and outlives a crash.
type dataFile struct {
	path      string
	file      *os.File // nil once finished
	writer    *catalog.Writer
	schema    *arrow.Schema
	rows      int64
	hasValues []bool // by column
	// The file's size is what is on disk and what the encoder still holds.
	written, buffered int64
}

func createDataFile(path, format string, s *arrow.Schema) (*dataFile, error) {
	if err := makeDir(filepath.Dir(path)); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	d := &dataFile{path: path, file: file, schema: s, hasValues: make([]bool, s.NumFields())}
	if d.writer, err = catalog.NewWriter(d, catalog.Format(format), s); err != nil {
		d.discard()
		return nil, err
	}
	return d, nil
}

// Write takes the encoder's bytes, and counts them.
func (d *dataFile) Write(p []byte) (int, error) {
	d.written, d.buffered = d.written+int64(len(p)), 0
	return d.file.Write(p)
}

func (d *dataFile) takes(batch arrow.RecordBatch) bool {
	for i, column := range batch.Columns() {
		if !arrow.TypeEqual(column.DataType(), d.schema.Field(i).Type) {
			return false
		}
	}
	return true
}

func (d *dataFile) append(batch arrow.RecordBatch) error {
	// The batch's schema may differ from the file's in metadata that is not ours.
	same := array.NewRecordBatch(d.schema, batch.Columns(), batch.NumRows())
	defer same.Release()
	for i, column := range batch.Columns() {
		d.hasValues[i] = d.hasValues[i] || !allNull(column)
	}
	d.rows += batch.NumRows()
	d.buffered += plain.Size(batch, 0, int(batch.NumRows()))
	return d.writer.Write(same)
}

// finish makes the file, and its temporary name, durable. No rows can follow.
func (d *dataFile) finish() error {
	if d.file == nil {
		return nil
	}
	for _, step := range []func() error{d.writer.Close, d.file.Sync, d.file.Close} {
		if err := step(); err != nil {
			return err
		}
	}
	d.file = nil
	return atomicfile.SyncDir(filepath.Dir(d.path))
}

func (d *dataFile) discard() {
	if d.writer != nil {
		d.writer.Discard()
	}
	_ = d.file.Close()
	_ = os.Remove(d.path)
}

// moveTo finishes the file, and gives it another temporary name.
func (d *dataFile) moveTo(path string) error {
	if err := d.finish(); err != nil {
		return err
	}
	if err := os.Rename(d.path, path); err != nil {
		return err
	}
	d.path = path
	return atomicfile.SyncDir(filepath.Dir(path))
}

// rewrite returns an open file with the rows of this finished one in another
// schema, or nil if they do not all fit that.
func (d *dataFile) rewrite(path, format string, s *arrow.Schema) (*dataFile, error) {
	rewritten, err := createDataFile(path, format, s)
	if err != nil {
		return nil, err
	}
	for batch, err := range readFile(d.path) {
		var conformed arrow.RecordBatch
		if err == nil {
			conformed = conform(batch, s)
			batch.Release()
		}
		if conformed != nil {
			err = rewritten.append(conformed)
			conformed.Release()
		}
		if conformed == nil || err != nil {
			rewritten.discard()
			return nil, err
		}
	}
	return rewritten, nil
}
