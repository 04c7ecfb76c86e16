package plain

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Size returns about how many bytes the rows from start to end of a plain batch take.
func Size(batch arrow.RecordBatch, start, end int) (size int64) {
	for _, column := range batch.Columns() {
		size += arraySize(column, start, end)
	}
	return size
}

func arraySize(a arrow.Array, start, end int) int64 {
	n := int64(end - start)
	if n == 0 {
		return 0
	}
	switch a := a.(type) {
	case array.ExtensionArray:
		return arraySize(a.Storage(), start, end)
	case array.BinaryLike:
		return 4*n + a.ValueOffset64(end-1) + int64(a.ValueLen(end-1)) - a.ValueOffset64(start)
	case array.ListLike:
		first, _ := a.ValueOffsets(start)
		_, last := a.ValueOffsets(end - 1)
		return 4*n + arraySize(a.ListValues(), int(first), int(last))
	case *array.Struct:
		size := n / 8
		for i := range a.NumField() {
			size += arraySize(a.Field(i), start, end)
		}
		return size
	}
	if fixed, ok := a.DataType().(arrow.FixedWidthDataType); ok {
		return (n*int64(fixed.BitWidth()) + 7) / 8
	}
	return n
}
