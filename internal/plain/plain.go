// Package plain rewrites Arrow columns in the layouts that every reader and writer takes, with the same values.
//
// String and binary views become strings and binaries, list views become lists, and dictionary and run-end
// encodings are decoded. A slice of the result is as small as its rows, and no batch depends on an earlier one.
package plain

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/internal/ipcguard"
)

// Batch returns the values of batch under to, which differs from its schema as this package's schemas do.
// It borrows batch, and the caller releases the result. mem may be an *ipcguard.Budget.
func Batch(batch arrow.RecordBatch, to *arrow.Schema, mem memory.Allocator) (out arrow.RecordBatch, err error) {
	if batch.Schema() == to {
		batch.Retain()
		return batch, nil
	}
	defer ipcguard.Recover(&err)
	columns := make([]arrow.Array, batch.NumCols())
	for i, column := range batch.Columns() {
		columns[i] = Array(column, to.Field(i).Type, mem)
		defer columns[i].Release()
	}
	return array.NewRecordBatch(to, columns, batch.NumRows()), nil
}

// Array is Batch for one column, but panics where Batch returns an error.
func Array(a arrow.Array, to arrow.DataType, mem memory.Allocator) arrow.Array {
	if arrow.TypeEqual(a.DataType(), to) {
		a.Retain()
		return a
	}
	switch a := a.(type) {
	case *array.StringView:
		return buildText(to, a.Len(), mem, func(i int) (string, bool) {
			if a.IsNull(i) {
				return "", false
			}
			return a.Value(i), true
		})
	case *array.BinaryView:
		return buildText(to, a.Len(), mem, func(i int) (string, bool) {
			if a.IsNull(i) {
				return "", false
			}
			return a.ValueString(i), true
		})
	case *array.Dictionary:
		return gather(a.Dictionary(), to, a.Len(), mem, func(i int) int {
			if a.IsNull(i) {
				return -1
			}
			return a.GetValueIndex(i)
		})
	case *array.RunEndEncoded:
		return gather(a.Values(), to, a.Len(), mem, a.GetPhysicalIndex)
	case array.ExtensionArray:
		return Array(a.Storage(), to, mem)
	case *array.Duration, *array.Int64: // the same buffers under another name
		data := array.NewData(to, a.Len(), a.Data().Buffers(), nil, a.NullN(), a.Data().Offset())
		defer data.Release()
		return array.MakeFromData(data)
	case *array.Decimal32:
		return widen(a, a.Values(), to, mem)
	case *array.Decimal64:
		return widen(a, a.Values(), to, mem)
	case *array.Struct:
		children := make([]arrow.ArrayData, a.NumField())
		for i := range children {
			child := Array(a.Field(i), to.(*arrow.StructType).Field(i).Type, mem)
			defer child.Release()
			children[i] = child.Data()
		}
		return assemble(to, a, mem, nil, children...)
	case array.ListLike:
		return convertList(a, to.(arrow.ListLikeType), mem)
	}
	panic(fmt.Errorf("a column of %s cannot be stored as %s", a.DataType(), to))
}

func widen[T ~int32 | ~int64](a arrow.Array, values []T, to arrow.DataType, mem memory.Allocator) arrow.Array {
	buffer := newBuffer(len(values)*arrow.Decimal128SizeBytes, mem)
	defer buffer.Release()
	wide := arrow.GetData[decimal128.Num](buffer.Bytes())
	for i, v := range values {
		wide[i] = decimal128.FromI64(int64(v))
	}
	return assemble(to, a, mem, buffer)
}

func convertList(a array.ListLike, to arrow.ListLikeType, mem memory.Allocator) arrow.Array {
	fixed := to.ID() == arrow.FIXED_SIZE_LIST
	offsets := newBuffer(8*(a.Len()+1), mem)
	defer offsets.Release()
	narrow, wide := arrow.GetData[int32](offsets.Bytes()), arrow.GetData[int64](offsets.Bytes())
	wide[0] = 0
	var spans []span
	total := int64(0)
	for i := range a.Len() {
		if fixed || a.IsValid(i) {
			start, end := a.ValueOffsets(i)
			spans = appendSpan(spans, span{start, end})
			total += end - start
		}
		if to.ID() == arrow.LARGE_LIST {
			wide[i+1] = total
		} else {
			narrow[i+1] = int32(total)
		}
	}
	if total > math.MaxInt32 {
		panic(ipcguard.ErrTooLarge)
	}
	values := join(a.ListValues(), to.Elem(), spans, mem)
	defer values.Release()
	if fixed {
		return assemble(to, a, mem, nil, values.Data())
	}
	return assemble(to, a, mem, offsets, values.Data())
}

// assemble makes an array with the nulls of like. content, its values or offsets, may be nil.
func assemble(to arrow.DataType, like arrow.Array, mem memory.Allocator, content *memory.Buffer, children ...arrow.ArrayData) arrow.Array {
	buffers := []*memory.Buffer{nil}
	if like.NullN() > 0 {
		buffers[0] = newBuffer((like.Len()+7)/8, mem)
		defer buffers[0].Release()
		bitutil.CopyBitmap(like.NullBitmapBytes(), like.Data().Offset(), like.Len(), buffers[0].Bytes(), 0)
	}
	if content != nil {
		buffers = append(buffers, content)
	}
	data := array.NewData(to, like.Len(), buffers, children, like.NullN(), 0)
	defer data.Release()
	return array.MakeFromData(data)
}

func newBuffer(size int, mem memory.Allocator) *memory.Buffer {
	b := memory.NewResizableBuffer(mem)
	b.Resize(size)
	return b
}
