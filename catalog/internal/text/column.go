package text

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/table"
)

// A parser turns the cells of one column of a batch into an array. On
// failure it returns the position of the cell at fault.
type parser func(text []byte, cells []span) (arrow.Array, int, error)

var errEncoding = errors.New("is not UTF-8: save the file as UTF-8")

func parserFor(kind arrow.DataType) parser {
	switch kind.ID() {
	case arrow.FLOAT64:
		return floatParser[float64](kind, 64)
	case arrow.FLOAT32:
		return floatParser[float32](kind, 32)
	case arrow.INT8:
		return integerParser[int8](kind)
	case arrow.INT16:
		return integerParser[int16](kind)
	case arrow.INT32:
		return integerParser[int32](kind)
	case arrow.INT64:
		return integerParser[int64](kind)
	case arrow.UINT8:
		return integerParser[uint8](kind)
	case arrow.UINT16:
		return integerParser[uint16](kind)
	case arrow.UINT32:
		return integerParser[uint32](kind)
	case arrow.UINT64:
		return integerParser[uint64](kind)
	case arrow.BOOL:
		return parseBooleans
	case arrow.LIST:
		return listParser(parserFor(kind.(*arrow.ListType).Elem()))
	default:
		return parseStrings
	}
}

func floatParser[T float32 | float64](kind arrow.DataType, bitSize int) parser {
	var scratch []byte
	return func(text []byte, cells []span) (arrow.Array, int, error) {
		values := make([]T, len(cells))
		var nulls table.Nulls
		for i, at := range cells {
			cell := text[at.from:at.to]
			value, ok := parseFloat(cell, bitSize)
			if !ok {
				if cell = bytes.TrimSpace(cell); isMissing(cell) {
					nulls.Add(i)
					continue
				}
				scratch = respell(scratch[:0], cell)
				if value, ok = parseFloat(scratch, bitSize); !ok {
					return nil, i, fmt.Errorf("is not a %s number", kind)
				}
			}
			values[i] = T(value)
		}
		return table.Numbers(kind, values, nulls), 0, nil
	}
}

func integerParser[T arrow.IntType | arrow.UintType](kind arrow.DataType) parser {
	var scratch []byte
	return func(text []byte, cells []span) (arrow.Array, int, error) {
		values := make([]T, len(cells))
		var nulls table.Nulls
		for i, at := range cells {
			cell := text[at.from:at.to]
			value, ok := parseInteger[T](cell)
			if !ok {
				if cell = bytes.TrimSpace(cell); isMissing(cell) {
					nulls.Add(i)
					continue
				}
				scratch = respell(scratch[:0], withoutZeroFraction(bytes.TrimPrefix(cell, []byte{'+'})))
				if value, ok = parseInteger[T](scratch); !ok {
					return nil, i, fmt.Errorf("is not an integer that fits %s", kind)
				}
			}
			values[i] = value
		}
		return table.Numbers(kind, values, nulls), 0, nil
	}
}

func parseInteger[T arrow.IntType | arrow.UintType](cell []byte) (T, bool) {
	magnitude, digits, decimals, ok := plainDecimal(cell)
	if !ok || decimals >= 0 {
		return 0, false
	}
	if digits > 19 {
		var err error
		if magnitude, err = strconv.ParseUint(view(cell[len(cell)-digits:]), 10, 64); err != nil {
			return 0, false
		}
	}
	if cell[0] == '-' {
		value := T(-magnitude)
		return value, value <= 0 && uint64(value) == -magnitude
	}
	value := T(magnitude)
	return value, value >= 0 && uint64(value) == magnitude
}

func parseBooleans(text []byte, cells []span) (arrow.Array, int, error) {
	values := make([]bool, len(cells))
	var nulls table.Nulls
	for i, at := range cells {
		cell := bytes.TrimSpace(text[at.from:at.to])
		var ok bool
		switch values[i], ok = parseBoolean(cell); {
		case ok:
		case view(cell) == "0" || view(cell) == "1":
			values[i] = cell[0] == '1'
		case isMissing(cell):
			nulls.Add(i)
		default:
			return nil, i, errors.New("is neither True nor False")
		}
	}
	return table.Booleans(values, nulls), 0, nil
}

func parseStrings(text []byte, cells []span) (arrow.Array, int, error) {
	offsets := make([]int32, len(cells)+1)
	for i, at := range cells {
		offsets[i+1] = offsets[i] + at.to - at.from
	}
	values := make([]byte, 0, offsets[len(cells)])
	var nulls table.Nulls
	for i, at := range cells {
		cell := text[at.from:at.to]
		if len(cell) == 0 {
			nulls.Add(i)
		} else if !utf8.Valid(cell) {
			return nil, i, errEncoding
		}
		values = append(values, cell...)
	}
	return table.Strings(offsets, values, nulls), 0, nil
}

func listParser(parseElements parser) parser {
	var elements []span
	return func(text []byte, cells []span) (arrow.Array, int, error) {
		offsets := make([]int32, len(cells)+1)
		var nulls table.Nulls
		elements = elements[:0]
		for i, at := range cells {
			cell := bytes.TrimSpace(text[at.from:at.to])
			if isMissing(cell) {
				nulls.Add(i)
			} else if err := eachElement(cell, func(element []byte) error {
				elements = append(elements, spanOf(text, element))
				return nil
			}); err != nil {
				return nil, i, errors.New("is not a list such as [1.5,2]")
			}
			offsets[i+1] = int32(len(elements))
		}
		values, bad, err := parseElements(text, elements)
		if err != nil {
			row := 0
			for int(offsets[row+1]) <= bad {
				row++
			}
			return nil, row, fmt.Errorf("has an element that %w", err)
		}
		return table.Lists(offsets, values, nulls), 0, nil
	}
}

// spanOf locates part, a slice of text, by how much capacity it has left.
func spanOf(text, part []byte) span {
	if len(part) == 0 {
		return span{}
	}
	from := cap(text) - cap(part)
	return span{int32(from), int32(from + len(part))}
}
