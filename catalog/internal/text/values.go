package text

import (
	"math"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// appenderFor returns nil for a type that is not written. Inside a list, values are JSON.
func (w *Writer) appenderFor(column arrow.Array, inList bool) appender {
	switch column := column.(type) {
	case *array.Float32:
		values := column.Values()
		return func(out []byte, i int) []byte { return appendFloat(out, float64(values[i]), 32, inList) }
	case *array.Float64:
		values := column.Values()
		return func(out []byte, i int) []byte { return appendFloat(out, values[i], 64, inList) }
	case *array.Int8:
		return integerAppender(column.Values())
	case *array.Int16:
		return integerAppender(column.Values())
	case *array.Int32:
		return integerAppender(column.Values())
	case *array.Int64:
		return integerAppender(column.Values())
	case *array.Uint8:
		return integerAppender(column.Values())
	case *array.Uint16:
		return integerAppender(column.Values())
	case *array.Uint32:
		return integerAppender(column.Values())
	case *array.Uint64:
		return integerAppender(column.Values())
	case *array.Boolean:
		names := map[bool]string{false: "False", true: "True"}
		if inList {
			names = map[bool]string{false: "false", true: "true"}
		}
		return func(out []byte, i int) []byte { return append(out, names[column.Value(i)]...) }
	case *array.String:
		if !inList {
			return func(out []byte, i int) []byte { return w.appendText(out, column.Value(i)) }
		}
	case *array.List:
		if appendElement := w.appenderFor(column.ListValues(), true); appendElement != nil && !inList {
			return listAppender(column, appendElement)
		}
	}
	return nil
}

func integerAppender[T arrow.IntType | arrow.UintType](values []T) appender {
	return func(out []byte, i int) []byte {
		if values[i] >= 0 && values[i] < 10 {
			return append(out, '0'+byte(values[i]))
		}
		if values[i] < 0 {
			return strconv.AppendInt(out, int64(values[i]), 10)
		}
		return strconv.AppendUint(out, uint64(values[i]), 10)
	}
}

// appendFloat writes the fewest digits that give the value back, in a form that no reader takes for an integer.
func appendFloat(out []byte, value float64, bitSize int, inList bool) []byte {
	nan, infinity := "nan", "inf"
	if inList {
		nan, infinity = "NaN", "Infinity"
	}
	switch size := math.Abs(value); {
	case size == 0 || size >= 1e-4 && size < 1e7:
		if out = strconv.AppendFloat(out, value, 'f', -1, bitSize); value == math.Trunc(value) {
			out = append(out, ".0"...)
		}
		return out
	case math.IsNaN(value):
		return append(out, nan...)
	case math.IsInf(value, 1):
		return append(out, infinity...)
	case math.IsInf(value, -1):
		return append(append(out, '-'), infinity...)
	}
	return strconv.AppendFloat(out, value, 'e', -1, bitSize)
}

func listAppender(lists *array.List, appendElement appender) appender {
	elements := lists.ListValues()
	hasNulls := elements.NullN() > 0
	return func(out []byte, i int) []byte {
		out = append(out, `"[`...)
		from, to := lists.ValueOffsets(i)
		if floats, ok := elements.(*array.Float32); ok && !hasNulls && to > from {
			out = appendFloat32s(out, floats.Values()[from:to], ',', true)
			out, from = out[:len(out)-1], to
		}
		for j := int(from); j < int(to); j++ {
			if j > int(from) {
				out = append(out, ',')
			}
			if hasNulls && elements.IsNull(j) {
				out = append(out, "null"...)
			} else {
				out = appendElement(out, j)
			}
		}
		return append(out, `]"`...)
	}
}

var needsNoQuotes = func() (plain [256]bool) {
	for b := range plain {
		plain[b] = b > '#' && b < 0x7f && b != ',' && b != ';' && b != '|'
	}
	return plain
}()

func (w *Writer) appendText(out []byte, text string) []byte {
	if w.dialect != ECSV && isFormula(text) {
		text = "'" + text
	}
	bare := true
	for i := 0; i < len(text) && bare; i++ {
		bare = needsNoQuotes[text[i]]
	}
	if bare {
		return append(out, text...)
	}
	return append(append(append(out, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

// isFormula reports whether a spreadsheet might evaluate text. Signed numbers,
// coordinates such as -04:49:15.6 and runs of dashes call nothing and refer to nothing.
func isFormula(text string) bool {
	if text != "" && text[0] <= ' ' {
		text = strings.TrimLeft(text, " \t\r\n")
	}
	if text == "" {
		return false
	}
	switch text[0] {
	case '=', '@':
		return true
	case '+', '-':
		isCoordinate := len(text) > 1 && text[1]-'0' <= 9 && strings.Trim(text[1:], "0123456789.:_ dhms") == ""
		return !isCoordinate && strings.Trim(text, "+-") != "" && classify([]byte(text))&numbers == 0
	}
	return false
}
