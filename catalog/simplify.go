package catalog

import (
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/catalog/internal/columnar"
	"github.com/photoz/photoz/internal/plain"
	"github.com/photoz/photoz/internal/table"
)

// simplifier hands a writer of FITS or text only the types that those have: booleans,
// numbers, lists of either, and strings. Dates, decimals, structs and the rest become strings.
type simplifier struct {
	columnar.Writer
	given, plain, schema *arrow.Schema
}

// simplified puts a simplifier before the writers that create makes.
func simplified(create createFunc) createFunc {
	return func(out io.Writer, given *arrow.Schema, dir string) (_ columnar.Writer, err error) {
		s := &simplifier{given: given, plain: plain.Schema(given)}
		fields, metadata := s.plain.Fields(), given.Metadata()
		for i := range fields {
			fields[i].Type = simpleType(fields[i].Type)
		}
		s.schema = arrow.NewSchema(fields, &metadata)
		s.Writer, err = create(out, s.schema, dir)
		return s, err
	}
}

func (s *simplifier) Discard() { discard(s.Writer) }

func simpleType(kind arrow.DataType) arrow.DataType {
	isScalar := func(kind arrow.DataType) bool {
		return isNumber(kind) || kind.ID() == arrow.BOOL || kind.ID() == arrow.FLOAT16
	}
	list, isList := kind.(arrow.ListLikeType)
	switch {
	case kind.ID() == arrow.FLOAT16 || kind.ID() == arrow.NULL:
		return arrow.PrimitiveTypes.Float32
	case isScalar(kind):
		return kind
	case isList && isScalar(list.Elem()):
		return arrow.ListOf(simpleType(list.Elem()))
	}
	return arrow.BinaryTypes.String
}

func (s *simplifier) Write(batch arrow.RecordBatch) error {
	if err := columnar.SameColumns(batch.Schema(), s.given); err != nil {
		return err
	}
	batch, err := plain.Batch(batch, s.plain, memory.DefaultAllocator)
	if err != nil {
		return err
	}
	defer batch.Release()
	columns := make([]arrow.Array, batch.NumCols())
	for i, column := range batch.Columns() {
		if to := s.schema.Field(i).Type; to.ID() == arrow.STRING && column.DataType().ID() != arrow.STRING {
			columns[i] = spell(column)
		} else if columns[i], err = cast(column, to); err != nil {
			return fmt.Errorf("column %q: %w", batch.ColumnName(i), err)
		}
		defer columns[i].Release()
	}
	simple := array.NewRecordBatch(s.schema, columns, batch.NumRows())
	defer simple.Release()
	return s.Writer.Write(simple)
}

// spell returns values as text: ISO dates, exact decimals, JSON for nested values.
// Bytes are base64 unless they are text already, as astropy's strings are in Parquet.
func spell(values arrow.Array) arrow.Array {
	offsets := make([]int32, values.Len()+1)
	var text []byte
	var nulls table.Nulls
	binary, isBinary := values.(interface{ Value(int) []byte })
	for i := range values.Len() {
		switch {
		case values.IsNull(i):
			nulls.Add(i)
		case isBinary && utf8.Valid(binary.Value(i)):
			text = append(text, binary.Value(i)...)
		default:
			text = append(text, values.ValueStr(i)...)
		}
		offsets[i+1] = int32(len(text))
	}
	return table.Strings(offsets, text, nulls)
}
