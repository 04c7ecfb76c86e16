package text

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Dialect is a kind of text to write.
type Dialect int

// CSV and TSV may be opened in a spreadsheet, so their text is kept from
// becoming a formula. ECSV also holds types, units, descriptions and metadata.
const (
	CSV Dialect = iota
	TSV
	ECSV
)

// Writer writes columns of booleans, integers, floats, strings, and lists of the first three.
type Writer struct {
	out       io.Writer
	dialect   Dialect
	delimiter byte
	buffer    []byte
}

// NewWriter starts a table on out, which it does not close.
func NewWriter(out io.Writer, schema *arrow.Schema, dialect Dialect) (*Writer, error) {
	w := &Writer{out: out, dialect: dialect, delimiter: ','}
	names, err := writtenNames(schema, dialect)
	if err != nil {
		return nil, err
	}
	switch dialect {
	case TSV:
		w.delimiter = '\t'
	case ECSV:
		if w.buffer, err = appendECSVHeader(nil, schema, names); err != nil {
			return nil, err
		}
	case CSV:
	}
	for i, name := range names {
		if i > 0 {
			w.buffer = append(w.buffer, w.delimiter)
		}
		w.buffer = w.appendText(w.buffer, name)
	}
	w.buffer = append(w.buffer, '\n')
	return w, nil
}

// An appender appends value i of its column, which is not null.
type appender func(out []byte, i int) []byte

// Write adds the rows of batch, which it only borrows.
func (w *Writer) Write(batch arrow.RecordBatch) error {
	var cells []appender
	for c, columns := 0, batch.Columns(); c < len(columns); {
		if n := leadingFloats(columns[c:]); n > 0 {
			cells, c = append(cells, w.floatCells(columns[c:c+n])), c+n
			continue
		}
		appendValue := w.appenderFor(columns[c], false)
		if appendValue == nil {
			return fmt.Errorf("column %q has type %s, which text cannot hold", batch.ColumnName(c), columns[c].DataType())
		}
		cells, c = append(cells, w.cell(columns[c], appendValue)), c+1
	}
	for i := range int(batch.NumRows()) {
		out, start := w.buffer, len(w.buffer)
		for _, appendCells := range cells {
			out = appendCells(out, i)
		}
		if out = out[:max(len(out)-1, start)]; len(out)-start < int(batch.NumCols()) {
			out = append(out, `""`...) // or readers would take the row for an empty line
		}
		out = append(out, '\n')
		if w.buffer = out; len(w.buffer) > 256<<10 {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// cell leaves a null empty, and adds the delimiter.
func (w *Writer) cell(column arrow.Array, appendValue appender) appender {
	hasNulls := column.NullN() > 0
	return func(out []byte, i int) []byte {
		if !hasNulls || column.IsValid(i) {
			out = appendValue(out, i)
		}
		return append(out, w.delimiter)
	}
}

func leadingFloats(columns []arrow.Array) (n int) {
	for n < len(columns) && columns[n].DataType().ID() == arrow.FLOAT32 {
		n++
	}
	return n
}

// floatCells writes the cells of neighbouring float32 columns together.
func (w *Writer) floatCells(columns []arrow.Array) appender {
	values, row, hasNull := make([][]float32, len(columns)), make([]float32, len(columns)), make([]bool, columns[0].Len())
	for c, column := range columns {
		floats := column.(*array.Float32)
		values[c] = floats.Values()
		if floats.NullN() > 0 {
			for i := range hasNull {
				hasNull[i] = hasNull[i] || floats.IsNull(i)
			}
		}
	}
	return func(out []byte, i int) []byte {
		for c := range values {
			row[c] = values[c][i]
		}
		start := 0
		for c := 0; hasNull[i] && c < len(columns); c++ {
			if columns[c].IsNull(i) {
				out, start = append(appendFloat32s(out, row[start:c], w.delimiter, false), w.delimiter), c+1
			}
		}
		return appendFloat32s(out, row[start:], w.delimiter, false)
	}
}

func (w *Writer) flush() error {
	_, err := w.out.Write(w.buffer)
	w.buffer = w.buffer[:0]
	return err
}

// Close writes what is still buffered.
func (w *Writer) Close() error { return w.flush() }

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
