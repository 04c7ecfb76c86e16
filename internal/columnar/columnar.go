// Package columnar reads and writes Parquet and Arrow IPC (Feather) in bounded memory.
//
// Every value is kept. Columns are read and written in the layouts of package plain,
// and a damaged file gives an error.
package columnar

import (
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/internal/declared"
	"github.com/photoz/photoz/internal/plain"
	"github.com/photoz/photoz/internal/table"
)

// A batch that is read has at most batchRows rows, and fewer if they would take much more than batchBytes.
const (
	batchRows  = 4096
	batchBytes = 2 << 20
)

// File is what a reader needs of an *os.File or a *bytes.Reader. The caller closes it after the reader.
type File interface {
	io.ReaderAt
	io.Seeker
}

// Reader gives the rows of one file.
type Reader interface {
	Schema() *arrow.Schema
	// Rows returns the number of rows, or -1 if it is not known in advance.
	Rows() int64
	// Batches reads the named columns (all if nil) in the file's order. It can be used once.
	// The receiver releases each batch. None is empty, and all share one *arrow.Schema.
	Batches(columns []string) iter.Seq2[arrow.RecordBatch, error]
	Close() error
}

// Writer writes one file. It is not safe for concurrent use.
type Writer interface {
	// Write borrows batch, whose columns must have the names and types of the writer's schema.
	Write(batch arrow.RecordBatch) error
	// Close completes the file. It does not close the underlying writer.
	Close() error
}

// rowsWithin returns how many of the given rows, which take size bytes in all, fit in about batchBytes.
func rowsWithin(rows, size int64) int64 {
	return max(1, batchBytes/(size/max(1, rows)+1))
}

// unreadable blames the file for err, unless the fault is the temporary folder's.
func unreadable(format string, err error) error {
	if table.IsScratchError(err) {
		return fmt.Errorf("%w: set TMPDIR to a folder with room for one unpacked batch or row group", err)
	}
	return fmt.Errorf("not valid %s: %w", format, err)
}

// adapter brings batches to the schema of a file that is being written.
type adapter struct {
	schema  *arrow.Schema
	rewrite func(*arrow.Schema) *arrow.Schema
	checked *arrow.Schema
}

func newAdapter(schema *arrow.Schema, rewrite func(*arrow.Schema) *arrow.Schema) adapter {
	return adapter{schema: declared.Describe(rewrite(schema)), rewrite: rewrite, checked: schema}
}

// adapt borrows batch, and the caller releases the result.
func (a *adapter) adapt(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	if batch.Schema() != a.checked {
		if err := sameColumns(a.rewrite(batch.Schema()), a.schema); err != nil {
			return nil, err
		}
		a.checked = batch.Schema()
	}
	for i, column := range batch.Columns() {
		if column.NullN() > 0 && !a.schema.Field(i).Nullable {
			return nil, fmt.Errorf("column %q holds nulls, but is declared not to; make its field nullable", batch.ColumnName(i))
		}
	}
	return plain.Batch(batch, a.schema, memory.DefaultAllocator)
}

func sameColumns(found, want *arrow.Schema) error {
	a, b := found.Fields(), want.Fields()
	same := func(f, g arrow.Field) bool { return f.Name == g.Name && arrow.TypeEqual(f.Type, g.Type) }
	if slices.EqualFunc(a, b, same) {
		return nil
	}
	for i := range min(len(a), len(b)) {
		if !same(a[i], b[i]) {
			return fmt.Errorf("column %d is %q (%s), where earlier rows have %q (%s); write them to separate files",
				i+1, a[i].Name, a[i].Type, b[i].Name, b[i].Type)
		}
	}
	return fmt.Errorf("there are %d columns, where earlier rows have %d; write them to separate files", len(a), len(b))
}
