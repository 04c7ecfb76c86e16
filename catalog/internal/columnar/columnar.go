// Package columnar holds what the readers and writers of Parquet and Arrow IPC share,
// and the interfaces that every format meets.
//
// Both keep every value, in bounded memory and in the layouts of package plain. A damaged file gives an error.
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

// A batch that is read has at most BatchRows rows, and fewer if they would take much more than batchBytes.
const (
	BatchRows  = 4096
	batchBytes = 2 << 20
)

// WorstBatchBytes bounds a batch whose values are far longer than their stored size suggests.
const WorstBatchBytes = 16 << 20

// WriteBuffer is the size of a writer's buffer. Large, aligned writes cost the kernel less.
const WriteBuffer = 1 << 20

// Allowance is the memory that a stored batch of this size may unpack to.
func Allowance(stored int64) int64 {
	const least, most, ratio = 256 << 20, 4 << 30, 64
	return min(most, least+ratio*min(stored, most))
}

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
	// Batches reads the named columns (all if nil) in the file's order.
	// The receiver releases each batch.
	Batches(columns []string) iter.Seq2[arrow.RecordBatch, error]
}

// FileReader is a Reader whose Batches can be used once. No batch is empty, and all share one *arrow.Schema.
type FileReader interface {
	Reader
	io.Closer
}

// Writer writes one file. It is not safe for concurrent use.
type Writer interface {
	// Write borrows batch, whose columns must have the names and types of the writer's schema.
	Write(batch arrow.RecordBatch) error
	// Close completes the file. It does not close the underlying writer.
	Close() error
}

// RowsWithin returns how many of the given rows, which take size bytes in all, fit in about batchBytes.
func RowsWithin(rows, size int64) int64 {
	return max(1, batchBytes/(size/max(1, rows)+1))
}

// Unreadable blames the file for err, unless the fault is the temporary folder's.
func Unreadable(format string, err error) error {
	if table.IsScratchError(err) {
		return fmt.Errorf("%w: set TMPDIR to a folder with room for one unpacked batch or row group", err)
	}
	return fmt.Errorf("not valid %s: %w", format, err)
}

// Adapter brings batches to the schema of a file that is being written.
type Adapter struct {
	Schema  *arrow.Schema
	rewrite func(*arrow.Schema) *arrow.Schema
	checked *arrow.Schema
}

// NewAdapter prepares for batches of the given schema, which are stored as rewrite makes it.
func NewAdapter(schema *arrow.Schema, rewrite func(*arrow.Schema) *arrow.Schema) Adapter {
	return Adapter{Schema: declared.Describe(rewrite(schema)), rewrite: rewrite, checked: schema}
}

// Adapt borrows batch, and the caller releases the result.
func (a *Adapter) Adapt(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	if batch.Schema() != a.checked {
		if err := SameColumns(a.rewrite(batch.Schema()), a.Schema); err != nil {
			return nil, err
		}
		a.checked = batch.Schema()
	}
	for i, column := range batch.Columns() {
		if column.NullN() > 0 && !a.Schema.Field(i).Nullable {
			return nil, fmt.Errorf("column %q holds nulls, but is declared not to; make its field nullable", batch.ColumnName(i))
		}
	}
	return plain.Batch(batch, a.Schema, memory.DefaultAllocator)
}

// SameColumns reports the first difference in the names and types of the columns.
func SameColumns(found, want *arrow.Schema) error {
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
