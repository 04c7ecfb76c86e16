package declared

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// canHide reports whether a mask has a boolean for each row of values, or for each element of their lists.
func canHide(values, mask arrow.DataType) bool {
	valueList, isList := values.(arrow.ListLikeType)
	if maskList, ok := mask.(arrow.ListLikeType); ok && isList {
		values, mask = valueList.Elem(), maskList.Elem()
	}
	withoutBitmap := []arrow.Type{arrow.NULL, arrow.SPARSE_UNION, arrow.DENSE_UNION, arrow.RUN_END_ENCODED, arrow.EXTENSION}
	return mask.ID() == arrow.BOOL && !slices.Contains(withoutBitmap, values.ID())
}

// hide returns values with a null wherever mask is true. The caller releases the result.
func hide(values, mask arrow.Array, name string) (arrow.Array, error) {
	if flags, ok := mask.(*array.Boolean); ok {
		valid := newValidity(values)
		for i := range flags.Len() {
			valid.hideIf(i, flags, i)
		}
		return valid.array(values.Data().Children()), nil
	}
	lists, maskLists := values.(array.ListLike), mask.(array.ListLike)
	flags, valid := maskLists.ListValues().(*array.Boolean), newValidity(lists.ListValues())
	for row := range lists.Len() {
		if lists.IsNull(row) || maskLists.IsNull(row) {
			continue
		}
		from, to := lists.ValueOffsets(row)
		maskFrom, maskTo := maskLists.ValueOffsets(row)
		if to-from != maskTo-maskFrom {
			return nil, fmt.Errorf("a row of column %q has %d values, but its mask has %d: write the table again", name, to-from, maskTo-maskFrom)
		}
		for i := range to - from {
			valid.hideIf(int(from+i), flags, int(maskFrom+i))
		}
	}
	elements := valid.array(lists.ListValues().Data().Children())
	defer elements.Release()
	return newValidity(lists).array([]arrow.ArrayData{elements.Data()}), nil
}

// validity is a copy of an array's bitmap, in which more values can be made null.
type validity struct {
	data arrow.ArrayData
	bits []byte
}

func newValidity(values arrow.Array) validity {
	data := values.Data()
	v := validity{data, slices.Repeat([]byte{0xff}, int(bitutil.BytesForBits(int64(data.Offset()+data.Len()))))}
	copy(v.bits, values.NullBitmapBytes())
	return v
}

func (v validity) hideIf(i int, flags *array.Boolean, flag int) {
	if flags.Value(flag) && flags.IsValid(flag) {
		bitutil.ClearBit(v.bits, v.data.Offset()+i)
	}
}

// array shares the values of the original. The caller releases the result.
func (v validity) array(children []arrow.ArrayData) arrow.Array {
	buffers := slices.Clone(v.data.Buffers())
	buffers[0] = memory.NewBufferBytes(v.bits)
	nulls := v.data.Len() - bitutil.CountSetBits(v.bits, v.data.Offset(), v.data.Len())
	data := array.NewData(v.data.DataType(), v.data.Len(), buffers, children, nulls, v.data.Offset())
	defer data.Release()
	if v.data.DataType().ID() == arrow.DICTIONARY {
		data.SetDictionary(v.data.Dictionary())
	}
	return array.MakeFromData(data)
}
