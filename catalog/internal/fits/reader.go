// Package fits reads and writes the binary tables of FITS 4.0 as Arrow batches.
package fits

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/internal/table"
)

const (
	// maxColumns is the standard's: a keyword has room for three digits.
	maxColumns = 999
	// MaxRowBytes is the most that one row may take, with its variable-length arrays.
	MaxRowBytes = 16 << 20
)

// ErrNeedsSeeking means that the table has variable-length arrays, and its file is not an io.ReaderAt.
var ErrNeedsSeeking = errors.New("variable-length arrays cannot be read from a stream")

// Reader reads one binary table. It holds no file between calls.
type Reader struct {
	open                func() (io.ReadCloser, error)
	schema              *arrow.Schema
	columns             []*column
	start, rows         int64
	rowBytes            int
	heapStart, heapSize int64
	verifier            *verifier // before it has seen any data; nil without a checksum
}

// Open finds a table in the file that open yields, from its start, at every call.
// choice is the number or name of an HDU; "" takes the file's only table.
func Open(open func() (io.ReadCloser, error), choice string) (*Reader, error) {
	file, err := open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unit, err := findTable(file, choice)
	if err != nil {
		return nil, err
	}
	r := &Reader{open: open, start: unit.start, verifier: newVerifier(unit)}
	if err := r.describe(unit); err != nil {
		return nil, fmt.Errorf("HDU %d: %w", unit.index, err)
	}
	if _, ok := file.(io.ReaderAt); !ok && slices.ContainsFunc(r.columns, func(c *column) bool { return c.descriptor != 0 }) {
		return nil, ErrNeedsSeeking
	}
	return r, nil
}

func (r *Reader) describe(unit hdu) error {
	rowBytes, widthErr := unit.count("NAXIS1", MaxRowBytes)
	rows, rowsErr := unit.count("NAXIS2", math.MaxInt64/MaxRowBytes)
	count, countErr := unit.count("TFIELDS", maxColumns)
	heap, heapErr := unit.number("THEAP", float64(rowBytes*rows))
	stored, metadataErr := decodeMetadata(unit.header)
	if err := errors.Join(widthErr, rowsErr, countErr, heapErr, metadataErr); err != nil {
		return err
	}
	if rowBytes*rows > unit.size || heap < 0 || heap > float64(unit.size) || rowBytes == 0 && rows > 0 {
		return errors.New("the header is damaged: its sizes contradict each other")
	}
	r.rows, r.heapStart, r.heapSize = rows, unit.start+int64(heap), unit.size-int64(heap)
	var fields []arrow.Field
	for n := range int(count) {
		c, err := parseColumn(unit.header, n+1)
		if err != nil {
			return err
		}
		stored.restore(c)
		c.offset = r.rowBytes
		r.rowBytes += c.width
		r.columns, fields = append(r.columns, c), append(fields, c.field)
	}
	if int64(r.rowBytes) != rowBytes {
		return fmt.Errorf("the header is damaged: its columns take %d bytes a row, but NAXIS1 is %d", r.rowBytes, rowBytes)
	}
	metadata := stored.schemaMetadata(unit.header)
	r.schema = arrow.NewSchema(fields, &metadata)
	return nil
}

// Schema returns the table's columns.
func (r *Reader) Schema() *arrow.Schema { return r.schema }

// Rows returns the number of rows.
func (r *Reader) Rows() int64 { return r.rows }

// Batches yields the named columns (nil for all) in the file's order, and one
// empty batch if there are no rows. The receiver releases each batch.
func (r *Reader) Batches(columns []string) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		if err := r.read(columns, func(batch arrow.RecordBatch) bool { return yield(batch, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

func (r *Reader) read(names []string, yield func(arrow.RecordBatch) bool) error {
	schema, positions, err := table.Select(r.schema, names)
	if err != nil {
		return err
	}
	file, err := r.open()
	if err != nil {
		return err
	}
	defer file.Close()
	if err := skip(file, r.start); err != nil {
		return err
	}
	b := &batcher{Reader: r, schema: schema}
	b.heap, _ = file.(io.ReaderAt)
	for _, position := range positions {
		b.columns = append(b.columns, r.columns[position])
	}
	most := min(r.rows, int64(table.BatchRows(max(r.rowBytes, 4*len(positions)))))
	buffer := make([]byte, int(most)*r.rowBytes)
	var sum *verifier
	if r.verifier != nil {
		sum = new(*r.verifier)
	}
	for waiting := buffer[:0]; ; {
		if len(waiting) == 0 {
			waiting = buffer[:int(min(most, r.rows-b.done))*r.rowBytes]
			if _, err := io.ReadFull(file, waiting); err != nil {
				return truncation(err)
			}
			if err := sum.add(waiting, b.done+most >= r.rows, file); err != nil {
				return err
			}
		}
		batch, err := b.next(waiting)
		if err != nil {
			return err
		}
		waiting = waiting[int(batch.NumRows())*r.rowBytes:]
		if !yield(batch) || b.done == r.rows {
			return nil
		}
	}
}

// batcher turns rows of the table into batches of the chosen columns.
type batcher struct {
	*Reader
	schema  *arrow.Schema
	columns []*column
	heap    io.ReaderAt
	done    int64
	scratch []byte
}

// next decodes the first rows of data: all, unless their arrays in the heap are too large.
func (b *batcher) next(data []byte) (arrow.RecordBatch, error) {
	rows, err := b.rowsThatFit(data)
	if err != nil {
		return nil, err
	}
	arrays := make([]arrow.Array, len(b.columns))
	for i, c := range b.columns {
		var packed cells
		if c.descriptor == 0 {
			packed = b.packFixed(c, data, rows)
		} else if packed, err = b.packHeap(c, data, rows); err != nil {
			return nil, err
		}
		arrays[i], b.scratch = c.decode(packed), packed.data
	}
	b.done += int64(rows)
	return array.NewRecordBatch(b.schema, arrays, int64(rows)), nil
}

func (b *batcher) packFixed(c *column, data []byte, rows int) cells {
	packed := cells{data: slices.Grow(b.scratch[:0], rows*c.width)[:rows*c.width]}
	if rows > 0 {
		copyCells(packed.data, c.width, data[c.offset:], b.rowBytes, c.width, rows)
	}
	if c.field.Type.ID() == arrow.LIST || c.code == 'A' || c.code == 'X' {
		packed.offsets = evenOffsets(rows, c.repeat)
	}
	return packed
}

// copyCells copies n cells between a table's rows and a packed column, either way.
func copyCells(to []byte, toStride int, from []byte, fromStride, width, n int) {
	switch width {
	case 4:
		for i := range n {
			*(*[4]byte)(to[i*toStride:]) = [4]byte(from[i*fromStride:])
		}
	case 8:
		for i := range n {
			*(*[8]byte)(to[i*toStride:]) = [8]byte(from[i*fromStride:])
		}
	default:
		for i := range n {
			copy(to[i*toStride:][:width], from[i*fromStride:])
		}
	}
}

// array returns a row's number of elements and their place in the heap.
func (c *column) array(row []byte) (count, offset uint64) {
	cell := row[c.offset:]
	switch {
	case c.width == 0:
		return 0, 0
	case c.descriptor == 'P':
		return uint64(binary.BigEndian.Uint32(cell)), uint64(binary.BigEndian.Uint32(cell[4:]))
	}
	return binary.BigEndian.Uint64(cell), binary.BigEndian.Uint64(cell[8:])
}

// rowsThatFit also checks the descriptors of those rows.
func (b *batcher) rowsThatFit(data []byte) (int, error) {
	rows := len(data) / max(1, b.rowBytes)
	inHeap := slices.DeleteFunc(slices.Clone(b.columns), func(c *column) bool { return c.descriptor == 0 })
	for row, total := 0, 0; row < rows && len(inHeap) > 0; row++ {
		for _, c := range inHeap {
			count, offset := c.array(data[row*b.rowBytes:])
			size := c.bytes(int(min(count, 8*MaxRowBytes+8)) * c.parts)
			if count > 0 && (offset > uint64(b.heapSize) || int64(size) > b.heapSize-int64(offset)) {
				return 0, fmt.Errorf("row %d of column %q is damaged: it points outside the file", b.done+int64(row)+1, c.field.Name)
			}
			total += size
		}
		if total > MaxRowBytes && row == 0 {
			return 0, fmt.Errorf("row %d holds more than the limit of %d MiB", b.done+1, MaxRowBytes>>20)
		} else if total > MaxRowBytes {
			return row, nil
		}
	}
	return rows, nil
}

func (b *batcher) packHeap(c *column, data []byte, rows int) (cells, error) {
	packed := cells{data: b.scratch[:0], offsets: make([]int32, rows+1)}
	var start, length int // of arrays that follow each other, and so take one read
	flush := func() error {
		if length == 0 {
			return nil
		}
		end := len(packed.data)
		packed.data = slices.Grow(packed.data, length)[:end+length]
		_, err := b.heap.ReadAt(packed.data[end:], b.heapStart+int64(start))
		return truncation(err)
	}
	for row := range rows {
		count, offset := c.array(data[row*b.rowBytes:])
		packed.offsets[row+1] = packed.offsets[row] + int32(int(count)*c.parts)
		if count > 0 && int(offset) != start+length {
			if err := flush(); err != nil {
				return cells{}, err
			}
			start, length = int(offset), 0
		}
		length += c.bytes(int(count) * c.parts)
	}
	err := flush()
	return packed, err
}
