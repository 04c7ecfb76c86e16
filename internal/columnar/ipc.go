package columnar

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/internal/ipcguard"
	"github.com/photoz/photoz/internal/plain"
	"github.com/photoz/photoz/internal/table"
)

// allowance is the memory that a stored batch of this size may unpack to.
func allowance(stored int64) int64 {
	const least, most, ratio = 256 << 20, 4 << 30, 64
	return min(most, least+ratio*min(stored, most))
}

type ipcReader struct {
	source interface {
		Schema() *arrow.Schema
		Next() (arrow.RecordBatch, error)
		Close()
	}
	schema *arrow.Schema
	rows   int64
	mem    memory.Allocator
}

// OpenIPC reads Arrow IPC in the file format (Feather version 2) or the stream format.
// Batches take their memory from mem, or from the default allocator if it is nil.
func OpenIPC(f File, mem memory.Allocator) (Reader, error) {
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	whole, magic := io.NewSectionReader(f, 0, size), make([]byte, len(ipc.Magic))
	if _, err := whole.ReadAt(magic, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	mem = orDefault(mem)
	if !bytes.Equal(magic, ipc.Magic) {
		return openStream(whole, mem)
	}
	file, err := ipcguard.NewFile(whole, &ipcguard.Budget{Allocator: mem}, allowance)
	if err != nil {
		return nil, unreadableIPC(err)
	}
	return &ipcReader{source: file, schema: plain.Schema(file.Schema()), rows: file.Rows(), mem: mem}, nil
}

func openStream(r *io.SectionReader, mem memory.Allocator) (Reader, error) {
	stream, err := ipcguard.NewStream(r, &ipcguard.Budget{Allocator: mem}, allowance)
	if err != nil {
		return nil, unreadableIPC(err)
	}
	return &ipcReader{source: stream, schema: plain.Schema(stream.Schema()), rows: -1, mem: mem}, nil
}

func orDefault(mem memory.Allocator) memory.Allocator {
	if mem == nil {
		return memory.DefaultAllocator
	}
	return mem
}

func unreadableIPC(err error) error {
	if errors.Is(err, ipcguard.ErrTooLarge) {
		return fmt.Errorf("an Arrow batch is damaged or %w; write the file in smaller batches", ipcguard.ErrTooLarge)
	}
	return unreadable("Arrow IPC", err)
}

func (r *ipcReader) Schema() *arrow.Schema { return r.schema }
func (r *ipcReader) Rows() int64           { return r.rows }

func (r *ipcReader) Close() error {
	if r.source != nil {
		r.source.Close()
		r.source = nil
	}
	return nil
}

func (r *ipcReader) Batches(columns []string) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		stored, indices, err := table.Select(r.source.Schema(), columns)
		if err != nil {
			yield(nil, err)
			return
		}
		schema := plain.Schema(stored)
		for more := true; more; {
			whole, err := r.source.Next()
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(nil, unreadableIPC(err))
				}
				return
			}
			arrays := make([]arrow.Array, len(indices))
			for k, i := range indices {
				arrays[k] = whole.Column(i)
			}
			chosen := array.NewRecordBatch(stored, arrays, whole.NumRows())
			whole.Release()
			more = r.slices(chosen, schema, yield)
		}
	}
}

// slices yields a stored batch in pieces, and releases it.
func (r *ipcReader) slices(stored arrow.RecordBatch, schema *arrow.Schema, yield func(arrow.RecordBatch, error) bool) bool {
	defer stored.Release()
	rows := stored.NumRows()
	step := min(batchRows, rowsWithin(rows, plain.Size(stored, 0, int(rows))))
	for start := int64(0); start < rows; start += step {
		slice := stored.NewSlice(start, min(rows, start+step))
		batch, err := plain.Batch(slice, schema, &ipcguard.Budget{Allocator: r.mem, Left: allowance(0)})
		slice.Release()
		if err != nil {
			yield(nil, unreadableIPC(err))
			return false
		}
		if !yield(batch, nil) {
			return false
		}
	}
	return true
}

type ipcWriter struct {
	adapter
	out    *bufio.Writer
	writer Writer
}

// NewIPCWriter writes the Arrow IPC file format (Feather version 2), uncompressed.
func NewIPCWriter(w io.Writer, schema *arrow.Schema) (Writer, error) {
	iw := &ipcWriter{adapter: newAdapter(schema, plain.Schema), out: bufio.NewWriterSize(w, writeBuffer)}
	var err error
	if iw.writer, err = ipc.NewFileWriter(iw.out, ipc.WithSchema(iw.schema)); err != nil {
		return nil, err
	}
	return iw, nil
}

// NewIPCStreamWriter writes the Arrow IPC stream format, which can be read from a pipe.
func NewIPCStreamWriter(w io.Writer, schema *arrow.Schema) (Writer, error) {
	iw := &ipcWriter{adapter: newAdapter(schema, plain.Schema), out: bufio.NewWriterSize(w, writeBuffer)}
	iw.writer = ipc.NewWriter(iw.out, ipc.WithSchema(iw.schema))
	return iw, nil
}

func (w *ipcWriter) Write(batch arrow.RecordBatch) error {
	batch, err := w.adapt(batch)
	if err != nil {
		return err
	}
	defer batch.Release()
	if batch.NumRows() == 0 {
		return nil
	}
	return w.writer.Write(batch)
}

func (w *ipcWriter) Close() error {
	if err := w.writer.Close(); err != nil {
		return err
	}
	return w.out.Flush()
}
