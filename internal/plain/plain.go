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
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/internal/ipcguard"
)

// Schema returns the plain form of s, which is s itself if nothing changes.
func Schema(s *arrow.Schema) *arrow.Schema { return rewrite(s, false) }

// ParquetSchema is Schema with fixed-size lists made lists too, because pyarrow cannot read
// their null rows from Parquet.
func ParquetSchema(s *arrow.Schema) *arrow.Schema { return rewrite(s, true) }

func rewrite(s *arrow.Schema, parquet bool) *arrow.Schema {
	fields, changed := plainFields(s.Fields(), parquet)
	if !changed {
		return s
	}
	metadata := s.Metadata()
	return arrow.NewSchema(fields, &metadata)
}

func plainFields(fields []arrow.Field, parquet bool) (out []arrow.Field, changed bool) {
	out = make([]arrow.Field, len(fields))
	for i, f := range fields {
		out[i] = f
		out[i].Type = plainType(f.Type, parquet)
		// Run-end encoding keeps its nulls in its values, and Parquet has no required column of nulls.
		out[i].Nullable = f.Nullable || f.Type.ID() == arrow.RUN_END_ENCODED || f.Type.ID() == arrow.NULL
		changed = changed || out[i].Type != f.Type || out[i].Nullable != f.Nullable
	}
	return out, changed
}

func plainType(t arrow.DataType, parquet bool) arrow.DataType {
	switch t := t.(type) {
	case *arrow.StringViewType:
		return arrow.BinaryTypes.String
	case *arrow.BinaryViewType:
		return arrow.BinaryTypes.Binary
	case *arrow.DictionaryType:
		return plainType(t.ValueType, parquet)
	case *arrow.RunEndEncodedType:
		return plainType(t.Encoded(), parquet)
	case arrow.ExtensionType:
		if storage := plainType(t.StorageType(), parquet); storage != t.StorageType() {
			return storage
		}
	case *arrow.StructType:
		if fields, changed := plainFields(t.Fields(), parquet); changed {
			return arrow.StructOf(fields...)
		}
	case *arrow.MapType:
		if fields, changed := plainFields([]arrow.Field{t.KeyField(), t.ItemField()}, parquet); changed {
			return arrow.MapOfFields(fields[0], fields[1])
		}
	case arrow.ListLikeType:
		element, changed := plainFields([]arrow.Field{t.ElemField()}, parquet)
		switch id := t.ID(); {
		case id == arrow.LIST_VIEW, id == arrow.LARGE_LIST_VIEW, id == arrow.FIXED_SIZE_LIST && parquet, id == arrow.LIST && changed:
			return arrow.ListOfField(element[0])
		case id == arrow.LARGE_LIST && changed:
			return arrow.LargeListOfField(element[0])
		case changed:
			return arrow.FixedSizeListOfField(t.(*arrow.FixedSizeListType).Len(), element[0])
		}
	}
	return t
}

// Batch returns the values of batch under to, which Schema or ParquetSchema gave for an equal schema.
// It borrows batch, and the caller releases the result. mem may be an *ipcguard.Budget.
func Batch(batch arrow.RecordBatch, to *arrow.Schema, mem memory.Allocator) (out arrow.RecordBatch, err error) {
	if batch.Schema() == to {
		batch.Retain()
		return batch, nil
	}
	defer ipcguard.Recover(&err)
	columns := make([]arrow.Array, batch.NumCols())
	for i, column := range batch.Columns() {
		columns[i] = convert(column, to.Field(i).Type, mem)
		defer columns[i].Release()
	}
	return array.NewRecordBatch(to, columns, batch.NumRows()), nil
}

func convert(a arrow.Array, to arrow.DataType, mem memory.Allocator) arrow.Array {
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
		return convert(a.Storage(), to, mem)
	case *array.Struct:
		children := make([]arrow.ArrayData, a.NumField())
		for i := range children {
			child := convert(a.Field(i), to.(*arrow.StructType).Field(i).Type, mem)
			defer child.Release()
			children[i] = child.Data()
		}
		return assemble(to, a, mem, nil, children...)
	case array.ListLike:
		return convertList(a, to.(arrow.ListLikeType), mem)
	}
	panic(fmt.Errorf("a column of %s cannot be stored as %s", a.DataType(), to))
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

// assemble makes a nested array with the nulls of like. offsets may be nil.
func assemble(to arrow.DataType, like arrow.Array, mem memory.Allocator, offsets *memory.Buffer, children ...arrow.ArrayData) arrow.Array {
	buffers := []*memory.Buffer{nil}
	if like.NullN() > 0 {
		buffers[0] = newBuffer((like.Len()+7)/8, mem)
		defer buffers[0].Release()
		bitutil.CopyBitmap(like.NullBitmapBytes(), like.Data().Offset(), like.Len(), buffers[0].Bytes(), 0)
	}
	if offsets != nil {
		buffers = append(buffers, offsets)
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
