package schema

import (
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/photoz/photoz/internal/kernel"
)

// A cell is read as NaN when it is null or empty, and as −Inf when it holds
// something that is not a number, so the rules for junk cover it.
var (
	null       = math.NaN()
	notANumber = math.Inf(-1)
)

// nullRow stands in a list of row indices for a null.
const nullRow = -1

func holdsNumbers(t arrow.DataType) bool {
	switch id := t.ID(); id {
	case arrow.DICTIONARY:
		return holdsNumbers(t.(*arrow.DictionaryType).ValueType)
	case arrow.NULL, arrow.BOOL, arrow.STRING, arrow.LARGE_STRING, arrow.STRING_VIEW,
		arrow.DECIMAL32, arrow.DECIMAL64, arrow.DECIMAL128, arrow.DECIMAL256:
		return true
	default:
		return arrow.IsInteger(id) || arrow.IsFloating(id)
	}
}

// readNumbers reads n rows from start, each times scale, into dst, and NaN into
// the other lanes. It scales before it narrows: cgs fluxes need the range.
func readNumbers(batch arrow.RecordBatch, s source, start, n int, scale float64, dst *kernel.Vec) {
	column := s.in(batch, nil)
	flat, first, stride := column, start, 1
	if list, ok := column.(*array.List); ok {
		flat, first, stride = evenVectors(list, s, start, n)
	}
	switch a := flat.(type) {
	case *array.Float32:
		if values := a.Float32Values()[first:]; scale == 1 && stride == 1 {
			copy(dst[:n], values)
		} else {
			narrow(dst[:n], values, stride, scale)
		}
		blankNulls(column, start, n, dst)
	case *array.Float64:
		narrow(dst[:n], a.Float64Values()[first:], stride, scale)
		blankNulls(column, start, n, dst)
	default:
		var wide [kernel.Lanes]float64
		readWide(batch, s, start, wide[:n])
		narrow(dst[:n], wide[:], 1, scale)
	}
	if s.member != nil {
		s.in(batch, func(around arrow.Array) { blankNulls(around, start, n, dst) })
	}
	for lane := n; lane < kernel.Lanes; lane++ {
		dst[lane] = float32(null)
	}
}

// evenVectors says where the elements of s are in n rows, or returns nil unless
// those are vectors of one length, the right one, with no null inside.
func evenVectors(list *array.List, s source, start, n int) (flat arrow.Array, first, stride int) {
	if n == 0 {
		return nil, 0, 0
	}
	offsets := list.Offsets()[list.Data().Offset()+start:][:n+1]
	flat, first, stride = list.ListValues(), int(offsets[0]), int(offsets[1]-offsets[0])
	even := stride > s.element && (s.width == 0 || stride == s.width)
	for i, offset := range offsets {
		even = even && int(offset) == first+i*stride
	}
	if !even || !allValid(flat, first, n*stride) {
		return nil, 0, 0
	}
	return flat, first + s.element, stride
}

func narrow[T float32 | float64](dst []float32, values []T, stride int, scale float64) {
	if stride == 1 {
		for i, v := range values[:len(dst)] {
			dst[i] = float32(float64(v) * scale)
		}
		return
	}
	for i := range dst {
		dst[i] = float32(float64(values[i*stride]) * scale)
	}
}

// allValid goes by the bitmap, since NullN writes to an array that workers share.
func allValid(a arrow.Array, start, n int) bool {
	valid := a.NullBitmapBytes()
	return len(valid) == 0 || bitutil.CountSetBits(valid, a.Data().Offset()+start, n) == n
}

func blankNulls(a arrow.Array, start, n int, dst *kernel.Vec) {
	if allValid(a, start, n) {
		return
	}
	valid, first := a.NullBitmapBytes(), a.Data().Offset()+start
	for lane := range n {
		if bitutil.BitIsNotSet(valid, first+lane) {
			dst[lane] = float32(null)
		}
	}
}

// readWide reads up to 64 rows of any type that checkNumeric allows.
func readWide(batch arrow.RecordBatch, s source, start int, dst []float64) {
	var indices [kernel.Lanes]int
	rows := indices[:len(dst)]
	for i := range rows {
		rows[i], dst[i] = start+i, null
	}
	a := s.in(batch, func(around arrow.Array) { dropNulls(around, rows) })
	dropNulls(a, rows)
	if list, ok := a.(array.ListLike); ok {
		for i, row := range rows {
			if row == nullRow {
				continue
			}
			first, end := list.ValueOffsets(row)
			rows[i] = int(first) + s.element
			if length := int(end - first); length <= s.element || s.width > 0 && length != s.width {
				rows[i] = nullRow
				if length > 0 {
					dst[i] = notANumber
				}
			}
		}
		a = list.ListValues()
		dropNulls(a, rows)
	}
	for {
		dictionary, ok := a.(*array.Dictionary)
		if !ok {
			break
		}
		for i, row := range rows {
			if row != nullRow {
				rows[i] = dictionary.GetValueIndex(row)
			}
		}
		a = entriesOf(dictionary)
		dropNulls(a, rows)
	}
	gather(a, rows, dst)
}

// dictionaryLock guards Arrow's lazy creation of a dictionary's array.
var dictionaryLock sync.Mutex

func entriesOf(d *array.Dictionary) arrow.Array {
	dictionaryLock.Lock()
	defer dictionaryLock.Unlock()
	return d.Dictionary()
}

func dropNulls(a arrow.Array, rows []int) {
	valid, offset := a.NullBitmapBytes(), a.Data().Offset()
	if len(valid) == 0 {
		return
	}
	for i, row := range rows {
		if row != nullRow && bitutil.BitIsNotSet(valid, offset+row) {
			rows[i] = nullRow
		}
	}
}

// gather sets dst[i] from row rows[i] of a flat array, skipping nulls.
func gather(a arrow.Array, rows []int, dst []float64) {
	switch a := a.(type) {
	case *array.Float32:
		pick(a.Values(), rows, dst)
	case *array.Float64:
		pick(a.Values(), rows, dst)
	case *array.Int8:
		pick(a.Values(), rows, dst)
	case *array.Int16:
		pick(a.Values(), rows, dst)
	case *array.Int32:
		pick(a.Values(), rows, dst)
	case *array.Int64:
		pick(a.Values(), rows, dst)
	case *array.Uint8:
		pick(a.Values(), rows, dst)
	case *array.Uint16:
		pick(a.Values(), rows, dst)
	case *array.Uint32:
		pick(a.Values(), rows, dst)
	case *array.Uint64:
		pick(a.Values(), rows, dst)
	default:
		for i, row := range rows {
			if row != nullRow {
				dst[i] = convert(a, row)
			}
		}
	}
}

func pick[T arrow.IntType | arrow.UintType | float32 | float64](values []T, rows []int, dst []float64) {
	for i, row := range rows {
		if row != nullRow {
			dst[i] = float64(values[row])
		}
	}
}

// convert reads a cell of one of the types that are not plain numbers.
func convert(a arrow.Array, row int) float64 {
	var scale int32
	if decimal, ok := a.DataType().(arrow.DecimalType); ok {
		scale = decimal.GetScale()
	}
	switch a := a.(type) {
	case *array.Float16:
		v := a.Value(row)
		if bits := v.Uint16(); bits&0x7c00 == 0 { // Arrow's conversion loses subnormals
			return math.Copysign(float64(bits&0x3ff)/(1<<24), float64(int16(bits)))
		}
		return float64(v.Float32())
	case *array.Decimal32:
		return float64(a.Value(row)) / math.Pow10(int(scale))
	case *array.Decimal64:
		return float64(a.Value(row)) / math.Pow10(int(scale))
	case *array.Decimal128:
		return a.Value(row).ToFloat64(0) / math.Pow10(int(scale))
	case *array.Decimal256:
		return a.Value(row).ToFloat64(0) / math.Pow10(int(scale))
	case *array.Boolean:
		if a.Value(row) {
			return 1
		}
		return 0
	case interface{ Value(int) string }:
		return parseNumber(a.Value(row))
	}
	return null
}

func parseNumber(text string) float64 {
	if text = strings.TrimSpace(text); text == "" {
		return null
	}
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return notANumber
	}
	return v
}
