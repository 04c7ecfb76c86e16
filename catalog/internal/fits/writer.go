package fits

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/photoz/photoz/catalog/internal/columnar"
	"github.com/photoz/photoz/internal/recycle"
	"github.com/photoz/photoz/internal/table"
	"github.com/photoz/photoz/setting"
)

// Writer writes columns of booleans, integers, floats, strings, and lists of the first three.
//
// A header declares string widths, vector lengths and null values, which only
// the last row settles. So batches wait in a scratch file until Close.
type Writer struct {
	out      io.Writer
	metadata arrow.Metadata
	columns  []*plan
	rows     int64
	scratch  *table.Scratch
	spool    *ipc.Writer
}

// NewWriter starts a file of one table on out, which it does not close. It keeps its
// scratch file in dir ("" for the system's), until Close or Discard.
func NewWriter(out io.Writer, schema *arrow.Schema, dir string) (*Writer, error) {
	if schema.NumFields() > maxColumns {
		return nil, setting.Errorf("a FITS table holds at most %d columns, and there are %d: choose some with %s, or write Parquet", maxColumns, schema.NumFields(), table.SettingKeep)
	}
	w := &Writer{out: out, metadata: schema.Metadata()}
	names, err := storedNames(schema)
	if err != nil {
		return nil, err
	}
	for i, field := range schema.Fields() {
		column, err := newPlan(field, names[i])
		if err != nil {
			return nil, err
		}
		w.columns = append(w.columns, column)
	}
	// Metadata that is too large is refused before any work is done.
	if _, err := encodeMetadata(w.metadata, w.columns); err != nil {
		return nil, err
	}
	if w.scratch, err = table.NewScratch(dir); err != nil {
		return nil, err
	}
	w.spool = ipc.NewWriter(w.scratch, ipc.WithSchema(schema))
	return w, nil
}

// Write adds the rows of batch, which it only borrows.
func (w *Writer) Write(batch arrow.RecordBatch) error {
	if err := w.spool.Write(batch); err != nil {
		return err
	}
	for i, column := range w.columns {
		column.observe(batch.Column(i))
	}
	w.rows += batch.NumRows()
	return nil
}

// Discard gives up the table. After Close it does nothing.
func (w *Writer) Discard() {
	if w.scratch != nil {
		_ = w.scratch.Close()
		w.scratch = nil
	}
}

// Close writes the file.
func (w *Writer) Close() error {
	defer w.Discard()
	if err := w.spool.Close(); err != nil {
		return err
	}
	rowBytes, textBytes, heapBytes := 0, 0, int64(0)
	for _, column := range w.columns {
		if err := column.settle(rowBytes, heapBytes, w.rows); err != nil {
			return err
		}
		rowBytes += column.width
		heapBytes += column.heapBytes()
		if column.isTextInHeap() {
			textBytes += column.longest
		}
	}
	if rowBytes+textBytes > MaxRowBytes {
		return fmt.Errorf("a row would take %d bytes, above the limit of %d MiB for FITS: write Parquet", rowBytes+textBytes, MaxRowBytes>>20)
	}
	metadata, err := encodeMetadata(w.metadata, w.columns)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w.out, columnar.WriteBuffer)
	if _, err := out.Write(w.headers(rowBytes, heapBytes, metadata)); err != nil {
		return err
	}
	if err := w.writeRows(out, rowBytes); err != nil {
		return err
	}
	for i, column := range w.columns {
		if column.heapBytes() == 0 {
			continue
		}
		if err := w.replay(func(batch arrow.RecordBatch) error { return column.writeHeap(out, batch.Column(i)) }); err != nil {
			return err
		}
	}
	_, err = out.Write(make([]byte, padding(int64(rowBytes)*w.rows+heapBytes)))
	return errors.Join(err, out.Flush())
}

func (w *Writer) headers(rowBytes int, heapBytes int64, metadata string) []byte {
	var h cards
	h.value("SIMPLE", "T")
	h.value("BITPIX", 8)
	h.value("NAXIS", 0)
	h.value("EXTEND", "T")
	h.end()
	h.text("XTENSION", "BINTABLE")
	h.value("BITPIX", 8)
	h.value("NAXIS", 2)
	h.value("NAXIS1", rowBytes)
	h.value("NAXIS2", w.rows)
	h.value("PCOUNT", heapBytes)
	h.value("GCOUNT", 1)
	h.value("TFIELDS", len(w.columns))
	for i, column := range w.columns {
		column.declare(&h, i+1)
	}
	h.text(metadataKeyword, metadata)
	if bytes.Contains(h.Bytes(), []byte("CONTINUE  '")) {
		h.text("LONGSTRN", "OGIP 1.0")
	}
	h.end()
	return h.Bytes()
}

func (w *Writer) writeRows(out io.Writer, rowBytes int) error {
	var rows []byte
	step := int64(table.BatchRows(rowBytes))
	return w.replay(func(batch arrow.RecordBatch) error {
		for start := int64(0); start < batch.NumRows(); start += step {
			slice := batch.NewSlice(start, min(start+step, batch.NumRows()))
			size := int(slice.NumRows()) * rowBytes
			rows = slices.Grow(rows[:0], size)[:size]
			for i, column := range w.columns {
				column.encode(rows[column.offset:], rowBytes, slice.Column(i))
			}
			slice.Release()
			if _, err := out.Write(rows); err != nil {
				return err
			}
		}
		return nil
	})
}

// replay lends each batch written so far to use.
func (w *Writer) replay(use func(arrow.RecordBatch) error) error {
	if _, err := w.scratch.Seek(0, io.SeekStart); err != nil {
		return err
	}
	batches, err := ipc.NewReader(bufio.NewReader(w.scratch), ipc.WithAllocator(&recycle.Allocator{Dirty: true}))
	if err != nil {
		return err
	}
	defer batches.Release()
	for batches.Next() {
		if err := use(batches.RecordBatch()); err != nil {
			return err
		}
	}
	return batches.Err()
}
