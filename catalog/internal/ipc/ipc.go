// Package ipc reads and writes Arrow IPC, as a file (Feather version 2) or a stream.
package ipc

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

	"github.com/photoz/photoz/catalog/internal/columnar"
	"github.com/photoz/photoz/internal/ipcguard"
	"github.com/photoz/photoz/internal/plain"
	"github.com/photoz/photoz/internal/table"
)

type reader struct {
	source interface {
		Schema() *arrow.Schema
		Next() (arrow.RecordBatch, error)
		Close()
	}
	schema *arrow.Schema
	rows   int64
	mem    memory.Allocator
}

// Open reads Arrow IPC in the file format (Feather version 2) or the stream format.
// Batches take their memory from mem.
func Open(f columnar.File, mem memory.Allocator) (columnar.FileReader, error) {
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	whole, magic := io.NewSectionReader(f, 0, size), make([]byte, len(ipc.Magic))
	if _, err := whole.ReadAt(magic, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !bytes.Equal(magic, ipc.Magic) {
		return openStream(whole, mem)
	}
	file, err := ipcguard.NewFile(whole, &ipcguard.Budget{Allocator: mem}, columnar.Allowance)
	if err != nil {
		return nil, unreadable(err)
	}
	return &reader{source: file, schema: plain.Schema(file.Schema()), rows: file.Rows(), mem: mem}, nil
}

func openStream(r *io.SectionReader, mem memory.Allocator) (columnar.FileReader, error) {
	stream, err := ipcguard.NewStream(r, &ipcguard.Budget{Allocator: mem}, columnar.Allowance)
	if err != nil {
		return nil, unreadable(err)
	}
	return &reader{source: stream, schema: plain.Schema(stream.Schema()), rows: -1, mem: mem}, nil
}

func unreadable(err error) error {
	if errors.Is(err, ipcguard.ErrTooLarge) {
		return fmt.Errorf("an Arrow batch is damaged or %w; write the file in smaller batches", ipcguard.ErrTooLarge)
	}
	return columnar.Unreadable("Arrow IPC", err)
}

func (r *reader) Schema() *arrow.Schema { return r.schema }
func (r *reader) Rows() int64           { return r.rows }

func (r *reader) Close() error {
	if r.source != nil {
		r.source.Close()
		r.source = nil
	}
	return nil
}

func (r *reader) Batches(columns []string) iter.Seq2[arrow.RecordBatch, error] {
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
					yield(nil, unreadable(err))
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
func (r *reader) slices(stored arrow.RecordBatch, schema *arrow.Schema, yield func(arrow.RecordBatch, error) bool) bool {
	defer stored.Release()
	rows := stored.NumRows()
	step := min(columnar.BatchRows, columnar.RowsWithin(rows, plain.Size(stored, 0, int(rows))))
	for start := int64(0); start < rows; {
		// Dictionaries, views and runs may hold a long value once for many rows, which shows only as they are unpacked.
		budget := &ipcguard.Budget{Allocator: r.mem, Left: columnar.WorstBatchBytes}
		if step == 1 {
			budget.Left = columnar.Allowance(0)
		}
		slice := stored.NewSlice(start, min(rows, start+step))
		batch, err := plain.Batch(slice, schema, budget)
		slice.Release()
		if errors.Is(err, ipcguard.ErrTooLarge) && step > 1 {
			step /= 2
			continue
		}
		start += step
		if err != nil {
			yield(nil, unreadable(err))
			return false
		}
		if !yield(batch, nil) {
			return false
		}
	}
	return true
}

type writer struct {
	columnar.Adapter
	out    *bufio.Writer
	writer columnar.Writer
}

// NewFileWriter writes the Arrow IPC file format (Feather version 2), uncompressed.
func NewFileWriter(w io.Writer, schema *arrow.Schema) (columnar.Writer, error) {
	iw := &writer{Adapter: columnar.NewAdapter(schema, plain.Schema), out: bufio.NewWriterSize(w, columnar.WriteBuffer)}
	var err error
	if iw.writer, err = ipc.NewFileWriter(iw.out, ipc.WithSchema(iw.Schema)); err != nil {
		return nil, err
	}
	return iw, nil
}

// NewStreamWriter writes the Arrow IPC stream format, which can be read from a pipe.
func NewStreamWriter(w io.Writer, schema *arrow.Schema) (columnar.Writer, error) {
	iw := &writer{Adapter: columnar.NewAdapter(schema, plain.Schema), out: bufio.NewWriterSize(w, columnar.WriteBuffer)}
	iw.writer = ipc.NewWriter(iw.out, ipc.WithSchema(iw.Schema))
	return iw, nil
}

func (w *writer) Write(batch arrow.RecordBatch) error {
	batch, err := w.Adapt(batch)
	if err != nil {
		return err
	}
	defer batch.Release()
	if batch.NumRows() == 0 {
		return nil
	}
	return w.writer.Write(batch)
}

func (w *writer) Close() error {
	if err := w.writer.Close(); err != nil {
		return err
	}
	return w.out.Flush()
}
