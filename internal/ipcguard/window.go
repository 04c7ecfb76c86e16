package ipcguard

import (
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	rowwise "github.com/photoz/photoz/internal/table"
)

// pyarrow writes a table that was made in one piece as one batch, of any size, and the library reads only
// whole batches. So one above largeBody is read here, in windows of about windowBytes.
const (
	largeBody   = 16 << 20
	windowBytes = 2 << 20
)

var errBuffer = errors.New("it is damaged: a buffer is too short for its column")

// windows reads one stored batch a few rows at a time.
type windows struct {
	schema  *arrow.Schema
	header  header
	body    *io.SectionReader
	budget  *Budget
	scratch *rowwise.Scratch // holds body if it was compressed
	done    int64            // rows

	node, buffer int // the next of each, as columns are visited depth first
}

// inWindows returns nil for a batch that is small, or that has to be read whole.
func inWindows(schema *arrow.Schema, h header, r io.ReaderAt, bodyOffset int64, budget *Budget) *windows {
	if schema == nil || h.kind != kindBatch || h.body <= largeBody || h.rows == 0 || !addressable(schema.Fields()) {
		return nil
	}
	return &windows{schema: schema, header: h, body: io.NewSectionReader(r, bodyOffset, h.body), budget: budget}
}

// addressable reports whether each row's bytes can be found without reading all.
func addressable(fields []arrow.Field) bool {
	for _, f := range fields {
		switch id := f.Type.ID(); id {
		case arrow.LIST, arrow.LARGE_LIST, arrow.FIXED_SIZE_LIST, arrow.STRUCT:
			if !addressable(f.Type.(arrow.NestedType).Fields()) {
				return false
			}
		default:
			if !arrow.IsPrimitive(id) && !arrow.IsBaseBinary(id) && !arrow.IsFixedSizeBinary(id) {
				return false
			}
		}
	}
	return true
}

func (w *windows) more() bool { return w != nil && w.done < w.header.rows }

func (w *windows) next(refill func(body int64) int64) (batch arrow.RecordBatch, err error) {
	defer Recover(&err)
	if w.header.compressed {
		if err := w.unpack(refill(w.header.body)); err != nil {
			return nil, err
		}
	}
	w.budget.Left, w.node, w.buffer = refill(windowBytes), 0, 0
	rows := min(w.header.rows-w.done, 1+windowBytes*w.header.rows/w.header.body)
	columns := make([]arrow.Array, w.schema.NumFields())
	for i := range columns {
		data := w.load(w.schema.Field(i).Type, w.done, rows)
		defer data.Release()
		columns[i] = array.MakeFromData(data)
		defer columns[i].Release()
	}
	if w.done += rows; !w.more() {
		w.close()
	}
	batch = array.NewRecordBatch(w.schema, columns, rows)
	if err := validate(batch, rows); err != nil {
		batch.Release()
		return nil, err
	}
	return batch, nil
}

// load returns n values from start on of the next array.
func (w *windows) load(of arrow.DataType, start, n int64) arrow.ArrayData {
	length, nulls := w.header.nodes.pair(w.node)
	if w.node++; n < 0 || start < 0 || start > length-n {
		panic(errBuffer)
	}
	buffers := []*memory.Buffer{nil}
	var children []arrow.ArrayData
	defer func() {
		memory.ReleaseBuffers(buffers)
		for _, child := range children {
			child.Release()
		}
	}()
	if nulls > 0 {
		buffers[0] = w.bits(start, n)
		nulls = n - int64(bitutil.CountSetBits(buffers[0].Bytes(), 0, int(n)))
	} else {
		w.buffer++
	}

	switch t := of.(type) {
	case *arrow.BooleanType:
		buffers = append(buffers, w.bits(start, n))
	case arrow.FixedWidthDataType:
		width := int64(t.Bytes())
		buffers = append(buffers, w.bytes(start*width, n*width))
	case *arrow.StructType:
		for _, f := range t.Fields() {
			children = append(children, w.load(f.Type, start, n))
		}
	case *arrow.FixedSizeListType:
		children = append(children, w.load(t.Elem(), start*int64(t.Len()), n*int64(t.Len())))
	default:
		width, rebase := int64(of.Layout().Buffers[1].ByteWidth), rebased[int32]
		if width == 8 {
			rebase = rebased[int64]
		}
		buffers = append(buffers, w.bytes(start*width, (n+1)*width))
		first, count := rebase(buffers[1].Bytes())
		if list, ok := of.(arrow.ListLikeType); ok {
			children = append(children, w.load(list.Elem(), first, count))
		} else {
			buffers = append(buffers, w.bytes(first, count))
		}
	}
	return array.NewData(of, int(n), buffers, children, int(nulls), 0)
}

// rebased makes offsets start from 0, and returns the range that they covered.
func rebased[T int32 | int64](data []byte) (first, count int64) {
	offsets := arrow.GetData[T](data)
	base := offsets[0]
	for i := range offsets {
		offsets[i] -= base
	}
	return int64(base), int64(offsets[len(offsets)-1])
}

// bytes reads part of the next buffer.
func (w *windows) bytes(start, n int64) *memory.Buffer {
	offset, length := w.header.buffers.pair(w.buffer)
	if w.buffer++; n < 0 || start < 0 || start > length-n {
		panic(errBuffer)
	}
	buffer := memory.NewResizableBuffer(w.budget)
	buffer.Resize(int(n))
	if _, err := io.ReadFull(io.NewSectionReader(w.body, offset+start, n), buffer.Bytes()); err != nil {
		buffer.Release()
		panic(errors.Join(errBuffer, err))
	}
	return buffer
}

func (w *windows) bits(start, n int64) *memory.Buffer {
	stored := w.bytes(start/8, (start%8+n+7)/8)
	defer stored.Release()
	buffer := memory.NewResizableBuffer(w.budget)
	buffer.Resize(int(n+7) / 8)
	bitutil.CopyBitmap(stored.Bytes(), int(start%8), int(n), buffer.Bytes(), 0)
	return buffer
}
