package fits

import (
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// encode puts each value at the start of its row, the rows being stride apart.
func (p *plan) encode(rows []byte, stride int, values arrow.Array) {
	if p.inHeap {
		p.encodeDescriptors(rows, stride, values)
		return
	}
	switch values := values.(type) {
	case *array.String:
		for i := range values.Len() {
			cell := rows[i*stride:][:p.width]
			if clear(cell); values.IsValid(i) {
				copy(cell, values.Value(i))
			}
		}
	case *array.List:
		p.encodeVectors(rows, stride, values)
	default:
		copyCells(rows, stride, p.pack(values), p.width, p.width, values.Len())
	}
}

func (p *plan) encodeVectors(rows []byte, stride int, lists *array.List) {
	elements, first := listed(lists)
	defer elements.Release()
	packed, size, null := p.pack(elements), elementBytes[p.code], p.nullBytes()
	for i := range lists.Len() {
		cell := rows[i*stride:][:p.width]
		if from, _ := lists.ValueOffsets(i); lists.IsValid(i) {
			copy(cell, packed[int(from-first)*size:])
			continue
		}
		for at := 0; at < len(cell); at += size {
			copy(cell[at:], null)
		}
	}
}

func (p *plan) encodeDescriptors(rows []byte, stride int, values arrow.Array) {
	size := int64(elementBytes[p.code])
	for i := range values.Len() {
		count := elementsIn(values, i)
		binary.BigEndian.PutUint64(rows[i*stride:], uint64(count))
		binary.BigEndian.PutUint64(rows[i*stride+8:], uint64(p.heapAt))
		p.heapAt += count * size
	}
}

// elementsIn returns the length of string or list i, which is 0 for a null.
func elementsIn(values arrow.Array, i int) int64 {
	if values.IsNull(i) {
		return 0
	}
	if text, ok := values.(*array.String); ok {
		return int64(text.ValueLen(i))
	}
	from, to := values.(*array.List).ValueOffsets(i)
	return to - from
}

func (p *plan) writeHeap(out io.Writer, values arrow.Array) error {
	if text, ok := values.(*array.String); ok {
		for i := range text.Len() {
			if _, err := io.WriteString(out, text.Value(i)[:elementsIn(text, i)]); err != nil {
				return err
			}
		}
		return nil
	}
	lists := values.(*array.List)
	elements, first := listed(lists)
	defer elements.Release()
	packed, size := p.pack(elements), int64(elementBytes[p.code])
	for i := range lists.Len() {
		if from, to := lists.ValueOffsets(i); lists.IsValid(i) {
			if _, err := out.Write(packed[(from-first)*size : (to-first)*size]); err != nil {
				return err
			}
		}
	}
	return nil
}

// pack returns values as they are stored, one after another, valid until the next call.
func (p *plan) pack(values arrow.Array) []byte {
	size := elementBytes[p.code]
	p.packed = slices.Grow(p.packed[:0], values.Len()*size)[:values.Len()*size]
	switch values := values.(type) {
	case *array.Float32:
		swap(p.packed, arrow.GetBytes(values.Values()), size)
	case *array.Float64:
		swap(p.packed, arrow.GetBytes(values.Values()), size)
	case *array.Boolean:
		for i := range p.packed {
			if p.packed[i] = 'F'; values.Value(i) {
				p.packed[i] = 'T'
			}
		}
	default:
		var flip int64
		if p.zero != 0 {
			flip = 1 << (8*size - 1)
		}
		p.integers = appendIntegers(p.integers[:0], values)
		for i, value := range p.integers {
			putInteger(p.packed[i*size:][:size], value^flip)
		}
	}
	if values.NullN() > 0 {
		null := p.nullBytes()
		for i := range values.Len() {
			if values.IsNull(i) {
				copy(p.packed[i*size:], null)
			}
		}
	}
	return p.packed
}

func (p *plan) nullBytes() []byte {
	null := make([]byte, elementBytes[p.code])
	switch p.code {
	case 'E':
		putInteger(null, int64(math.Float32bits(float32(math.NaN()))))
	case 'D':
		putInteger(null, int64(math.Float64bits(math.NaN())))
	default:
		putInteger(null, p.null) // 0 for a logical
	}
	return null
}

func putInteger(cell []byte, value int64) {
	for i := len(cell) - 1; i >= 0; i-- {
		cell[i], value = byte(value), value>>8
	}
}

// appendIntegers appends nothing for other types. A uint64 beyond int64 wraps.
func appendIntegers(to []int64, values arrow.Array) []int64 {
	switch values := values.(type) {
	case *array.Int8:
		return widen(to, values.Values())
	case *array.Int16:
		return widen(to, values.Values())
	case *array.Int32:
		return widen(to, values.Values())
	case *array.Int64:
		return append(to, values.Values()...)
	case *array.Uint8:
		return widen(to, values.Values())
	case *array.Uint16:
		return widen(to, values.Values())
	case *array.Uint32:
		return widen(to, values.Values())
	case *array.Uint64:
		return widen(to, values.Values())
	}
	return to
}

func widen[T arrow.IntType | arrow.UintType](to []int64, values []T) []int64 {
	for _, value := range values {
		to = append(to, int64(value))
	}
	return to
}
