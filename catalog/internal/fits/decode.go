package fits

import (
	"bytes"
	"encoding/binary"
	"math"
	"unicode/utf8"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/table"
)

// cells is one column's bytes for a batch, packed.
type cells struct {
	data    []byte
	offsets []int32 // where each row's elements start, if the column is a list or text
}

// decode turns packed cells into an array. NaN is the null of FITS, so a vector of nothing else is a null row.
func (c *column) decode(packed cells) arrow.Array {
	var elements arrow.Array
	offsets := packed.offsets
	switch {
	case c.code == 'A' && c.stringBytes == 0:
		return decodeStrings(packed.data, offsets)
	case c.code == 'A':
		elements = decodeStrings(packed.data, evenOffsets(len(packed.data)/c.stringBytes, c.stringBytes))
		offsets = evenOffsets(len(offsets)-1, c.repeat/c.stringBytes)
	case c.code == 'X':
		elements = decodeBits(packed)
	default:
		elements = c.decodeElements(packed.data)
	}
	if c.field.Type.ID() != arrow.LIST {
		return elements
	}
	return lists(offsets, elements)
}

func lists(offsets []int32, elements arrow.Array) arrow.Array {
	var nulls table.Nulls
	if elements.NullN() == 0 {
		return table.Lists(offsets, elements, nulls)
	}
	for row := range len(offsets) - 1 {
		i, end := int(offsets[row]), int(offsets[row+1])
		for i < end && elements.IsNull(i) {
			i++
		}
		if i == end && end > int(offsets[row]) {
			nulls.Add(row)
		}
	}
	return table.Lists(offsets, elements, nulls)
}

func evenOffsets(rows, each int) []int32 {
	offsets := make([]int32, rows+1)
	for i := range offsets {
		offsets[i] = int32(i * each)
	}
	return offsets
}

func (c *column) decodeElements(data []byte) arrow.Array {
	switch c.code {
	case 'L':
		return decodeLogicals(data)
	case 'B':
		return decodeIntegers(c, bytes.Clone(data))
	case 'I':
		return decodeIntegers(c, native[int16](data))
	case 'J':
		return decodeIntegers(c, native[int32](data))
	case 'K':
		return decodeIntegers(c, native[int64](data))
	case 'E':
		return decodeFloats(c, native[float32](data))
	default:
		return decodeFloats(c, native[float64](data))
	}
}

// native returns big-endian data as numbers.
func native[T arrow.NumericType](data []byte) []T {
	size := int(unsafe.Sizeof(T(0)))
	values := make([]T, len(data)/size)
	swap(arrow.GetBytes(values), data, size)
	return values
}

// swap copies values of the given size between big-endian and the machine's order.
func swap(to, from []byte, size int) {
	switch size {
	case 2:
		for i := 0; i < len(from); i += 2 {
			binary.NativeEndian.PutUint16(to[i:], binary.BigEndian.Uint16(from[i:]))
		}
	case 4:
		for i := 0; i < len(from); i += 4 {
			binary.NativeEndian.PutUint32(to[i:], binary.BigEndian.Uint32(from[i:]))
		}
	case 8:
		for i := 0; i < len(from); i += 8 {
			binary.NativeEndian.PutUint64(to[i:], binary.BigEndian.Uint64(from[i:]))
		}
	default:
		copy(to, from)
	}
}

func decodeIntegers[T uint8 | int16 | int32 | int64](c *column, values []T) arrow.Array {
	var nulls table.Nulls
	if c.hasNull {
		for i, value := range values {
			if int64(value) == c.null {
				nulls.Add(i)
			}
		}
	}
	if c.scaled {
		return rescale(c, values, nulls)
	}
	if c.zero != 0 {
		top := T(1) << (8*elementBytes[c.code] - 1)
		for i := range values {
			values[i] ^= top
		}
	}
	return table.Numbers(c.element, values, nulls)
}

func decodeFloats[T float32 | float64](c *column, values []T) arrow.Array {
	var nulls table.Nulls
	for i, value := range values {
		if math.IsNaN(float64(value)) {
			nulls.Add(i)
		}
	}
	if c.scaled {
		return rescale(c, values, nulls)
	}
	return table.Numbers(c.element, values, nulls)
}

func rescale[T arrow.NumericType](c *column, stored []T, nulls table.Nulls) arrow.Array {
	values := make([]float64, len(stored))
	for i, value := range stored {
		values[i] = float64(float64(value)*c.scale) + c.zero // the conversion forbids a fused multiply-add
	}
	return table.Numbers(c.element, values, nulls)
}

func decodeLogicals(data []byte) arrow.Array {
	values := make([]bool, len(data))
	var nulls table.Nulls
	for i, b := range data {
		if values[i] = b == 'T'; b != 'T' && b != 'F' {
			nulls.Add(i)
		}
	}
	return table.Booleans(values, nulls)
}

func decodeBits(packed cells) arrow.Array {
	var values []bool
	data := packed.data
	for row := range len(packed.offsets) - 1 {
		n := int(packed.offsets[row+1] - packed.offsets[row])
		for i := range n {
			values = append(values, data[i/8]&(0x80>>(i%8)) != 0)
		}
		data = data[(n+7)/8:]
	}
	return table.Booleans(values, table.Nulls{})
}

// decodeStrings ends each string at a NUL and drops the spaces that pad it. An empty string is null.
func decodeStrings(data []byte, stored []int32) arrow.Array {
	offsets, text := make([]int32, len(stored)), make([]byte, 0, len(data))
	var nulls table.Nulls
	for i := range len(stored) - 1 {
		value := data[stored[i]:stored[i+1]]
		if end := bytes.IndexByte(value, 0); end >= 0 {
			value = value[:end]
		}
		if value = bytes.TrimRight(value, " "); len(value) == 0 {
			nulls.Add(i)
		} else if !utf8.Valid(value) {
			value = bytes.ToValidUTF8(value, []byte("\uFFFD"))
		}
		text = append(text, value...)
		offsets[i+1] = int32(len(text))
	}
	return table.Strings(offsets, text, nulls)
}
