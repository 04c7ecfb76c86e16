package text

import (
	"fmt"
	"io"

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
