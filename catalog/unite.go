package catalog

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/internal/declared"
	"github.com/photoz/photoz/internal/table"
)

// interpreting is the metadata that says what values mean. Files that disagree on it cannot be one table.
var interpreting = []string{"photoz.mag_system", "photoz.quantile_levels", "photoz.z_grid", "photoz.flags"}

// alignIndexes keeps the slices of one pandas frame from differing in their index column.
func alignIndexes(files []*file) error {
	tables := make([]*declared.Table, len(files))
	for i, f := range files {
		tables[i] = f.table
	}
	err := declared.Align(tables)
	for _, f := range files {
		f.schema = f.table.Schema()
	}
	return err
}

// unite widens the first file's columns to take the other files' values, where a type can.
func unite(files []*file) *arrow.Schema {
	first := files[0]
	if len(files) == 1 {
		return first.schema
	}
	fields, metadata := first.schema.Fields(), first.schema.Metadata().ToMap()
	for i := range fields {
		field, known := &fields[i], !first.untyped(i)
		for _, f := range files[1:] {
			positions := f.schema.FieldIndices(field.Name)
			if len(positions) != 1 {
				continue
			}
			other := f.schema.Field(positions[0])
			field.Nullable = field.Nullable || other.Nullable
			if unitOf(*field) == "" && unitOf(other) != "" {
				field.Metadata = other.Metadata
			}
			switch wider := commonType(field.Type, other.Type); {
			case f.untyped(positions[0]):
			case !known:
				field.Type, known = other.Type, true
			case wider != nil:
				field.Type = wider
			}
		}
	}
	for _, f := range files[1:] {
		declared.Join(metadata, f.schema.Metadata())
		for _, key := range interpreting {
			if value := table.Value(f.schema.Metadata(), key); metadata[key] == "" && value != "" {
				metadata[key] = value
			}
		}
	}
	united := arrow.MetadataFrom(metadata)
	return arrow.NewSchema(fields, &united)
}

func unitOf(field arrow.Field) string { return table.Value(field.Metadata, table.UnitKey) }

func isNumber(kind arrow.DataType) bool {
	return arrow.IsInteger(kind.ID()) || arrow.IsFloating(kind.ID())
}

func isText(kind arrow.DataType) bool {
	return kind.ID() == arrow.STRING || kind.ID() == arrow.LARGE_STRING
}

// commonType returns a type for the values of both, or nil.
func commonType(a, b arrow.DataType) arrow.DataType {
	listA, aIsList := a.(arrow.ListLikeType)
	listB, bIsList := b.(arrow.ListLikeType)
	switch {
	case arrow.TypeEqual(a, b):
		return a
	case arrow.IsInteger(a.ID()) && arrow.IsInteger(b.ID()):
		if a.ID() == arrow.UINT64 || b.ID() == arrow.UINT64 {
			return arrow.PrimitiveTypes.Uint64
		}
		return arrow.PrimitiveTypes.Int64
	case isNumber(a) && isNumber(b):
		return arrow.PrimitiveTypes.Float64
	case (isText(a) || isNumber(a)) && (isText(b) || isNumber(b)):
		return arrow.BinaryTypes.String
	case aIsList && bIsList && isNumber(listA.Elem()) && isNumber(listB.Elem()):
		return arrow.ListOf(commonType(listA.Elem(), listB.Elem()))
	}
	return nil
}

// checkFit reports why a file's rows cannot follow the first file's under schema.
func (s *Source) checkFit(f *file, schema *arrow.Schema, allColumns bool) error {
	const apart = "read the files separately"
	first := s.files[0].name
	for _, want := range schema.Fields() {
		positions := f.schema.FieldIndices(want.Name)
		if len(positions) == 0 {
			return settingErrorOf(ErrMismatch, "there is no column %q, which %s has: %s, or leave the column out with %s", want.Name, first, apart, table.SettingKeep)
		}
		have := f.schema.Field(positions[0])
		switch {
		case len(positions) > 1 || len(schema.FieldIndices(want.Name)) > 1:
			return errorOf(ErrMismatch, "several columns are named %q, so they cannot be matched with those of %s: %s", want.Name, first, apart)
		case !f.untyped(positions[0]) && commonType(want.Type, have.Type) == nil:
			return errorOf(ErrMismatch, "column %q has type %s, but %s in an earlier file: %s", want.Name, have.Type, want.Type, apart)
		case unitOf(have) != "" && unitOf(have) != unitOf(want):
			return errorOf(ErrMismatch, "column %q is in %q, but in %q in an earlier file: %s", want.Name, unitOf(have), unitOf(want), apart)
		}
	}
	for _, have := range f.schema.Fields() {
		if allColumns && !schema.HasField(have.Name) {
			return settingErrorOf(ErrMismatch, "column %q is not in %s: %s, or leave the column out with %s", have.Name, first, apart, table.SettingKeep)
		}
	}
	for _, key := range interpreting {
		if value := table.Value(f.schema.Metadata(), key); value != "" && value != table.Value(schema.Metadata(), key) {
			return errorOf(ErrMismatch, "the metadata %s differs from that of an earlier file: %s", key, apart)
		}
	}
	return nil
}

// conform returns batch's columns in the order and types of schema. It releases batch.
func conform(batch arrow.RecordBatch, schema *arrow.Schema) (arrow.RecordBatch, error) {
	defer batch.Release()
	columns := make([]arrow.Array, schema.NumFields())
	for i := range columns {
		field, position := schema.Field(i), i
		if i >= int(batch.NumCols()) || batch.ColumnName(i) != field.Name {
			positions := batch.Schema().FieldIndices(field.Name)
			if len(positions) == 0 {
				return nil, fmt.Errorf("column %q has gone: the file changed while it was being read", field.Name)
			}
			position = positions[0]
		}
		column, err := cast(batch.Column(position), field.Type)
		if err != nil {
			return nil, errorOf(ErrMismatch, "column %q does not fit %s, its type in another file (%w): read the files separately", field.Name, field.Type, err)
		}
		defer column.Release()
		columns[i] = column
	}
	return array.NewRecordBatch(schema, columns, batch.NumRows()), nil
}

// cast fails rather than change a value. The caller releases the result.
func cast(values arrow.Array, to arrow.DataType) (arrow.Array, error) {
	switch {
	case arrow.TypeEqual(values.DataType(), to):
		values.Retain()
		return values, nil
	case values.NullN() == values.Len():
		return array.MakeArrayOfNull(memory.DefaultAllocator, to, values.Len()), nil
	}
	if lists, ok := values.(array.ListLike); ok && to.ID() == arrow.LIST {
		return castList(lists, to.(*arrow.ListType))
	}
	return compute.CastToType(context.Background(), values, to)
}

// castList also turns large and fixed-size lists into plain ones.
func castList(lists array.ListLike, to *arrow.ListType) (arrow.Array, error) {
	first, _ := lists.ValueOffsets(0)
	offsets := make([]int32, lists.Len()+1)
	var nulls table.Nulls
	for i := range lists.Len() {
		_, end := lists.ValueOffsets(i)
		if offsets[i+1] = int32(end - first); lists.IsNull(i) {
			nulls.Add(i)
		}
	}
	covered := array.NewSlice(lists.ListValues(), first, first+int64(offsets[lists.Len()]))
	defer covered.Release()
	elements, err := cast(covered, to.Elem())
	if err != nil {
		return nil, err
	}
	defer elements.Release()
	return table.Lists(offsets, elements, nulls), nil
}

func emptyBatch(schema *arrow.Schema) arrow.RecordBatch {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	defer builder.Release()
	return builder.NewRecordBatch()
}
