package dataset

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/schema"
)

// conform returns a batch's rows in the order and types of another schema, or
// nil if that would lose anything. The caller releases the result.
func conform(batch arrow.RecordBatch, to *arrow.Schema) arrow.RecordBatch {
	places := matchColumns(batch.Schema(), to)
	if places == nil || !flagsFit(batch, to) {
		return nil
	}
	columns := make([]arrow.Array, len(places))
	for i, place := range places {
		want, values := to.Field(i), batch.Column(place)
		if values.NullN() > 0 && !want.Nullable || !allNull(values) && !sameMeaning(batch.Schema().Field(place), want) {
			return nil
		}
		if columns[i] = convert(values, want.Type); columns[i] == nil {
			return nil
		}
		defer columns[i].Release()
	}
	return array.NewRecordBatch(to, columns, batch.NumRows())
}

// widen returns a schema that takes a batch as well as the rows so far, or nil.
// hasValues says which columns of those rows are not all null.
func widen(old *arrow.Schema, hasValues []bool, batch arrow.RecordBatch) *arrow.Schema {
	places := matchColumns(batch.Schema(), old)
	if places == nil {
		return nil
	}
	fields := old.Fields()
	for i, place := range places {
		field, theirs, values := &fields[i], batch.Schema().Field(place), batch.Column(place)
		nullable := field.Nullable || theirs.Nullable
		switch {
		case allNull(values):
		case !hasValues[i]:
			*field = theirs
		case fits(values, field.Type):
		case arrow.IsInteger(field.Type.ID()) && arrow.IsInteger(theirs.Type.ID()):
			field.Type = arrow.PrimitiveTypes.Int64
		case isNumber(field.Type) && isNumber(theirs.Type):
			field.Type = arrow.PrimitiveTypes.Float64
		}
		field.Nullable = nullable
	}
	metadata := old.Metadata()
	return arrow.NewSchema(fields, &metadata)
}

// matchColumns returns the place in from of each column of to, or nil if their columns differ.
func matchColumns(from, to *arrow.Schema) []int {
	if from.NumFields() != to.NumFields() {
		return nil
	}
	places := make([]int, to.NumFields())
	for i := range places {
		// Columns that share a name are matched in their order.
		name := to.Field(i).Name
		ours, theirs := to.FieldIndices(name), from.FieldIndices(name)
		if len(ours) != len(theirs) {
			return nil
		}
		places[i] = theirs[slices.Index(ours, i)]
	}
	return places
}

// flagsFit reports whether a schema's list of flags names every flag that a
// batch raises, as the batch does. A later release may list more flags.
func flagsFit(batch arrow.RecordBatch, to *arrow.Schema) bool {
	theirText, _ := batch.Schema().Metadata().GetValue(schema.MetaFlags)
	ourText, _ := to.Metadata().GetValue(schema.MetaFlags)
	if theirText == ourText {
		return true
	}
	var theirs, ours map[string]int32
	columns := batch.Schema().FieldIndices(schema.ColumnFlags)
	if json.Unmarshal([]byte(theirText), &theirs) != nil || json.Unmarshal([]byte(ourText), &ours) != nil || len(columns) != 1 {
		return false
	}
	var named int32
	for name, mask := range theirs {
		if ours[name] == mask {
			named |= mask
		}
	}
	flags, ok := batch.Column(columns[0]).(*array.Int32)
	return ok && !slices.ContainsFunc(flags.Int32Values(), func(raised int32) bool { return raised&^named != 0 })
}

// sameMeaning compares the metadata of two columns, such as their units.
func sameMeaning(a, b arrow.Field) bool {
	matters := func(key, _ string) bool { return key != schema.FieldDescription && key != "PARQUET:field_id" }
	return a.Metadata.Equal(b.Metadata) || listMetadata(a.Metadata, matters) == listMetadata(b.Metadata, matters)
}

func allNull(values arrow.Array) bool { return values.NullN() == values.Len() }

func isNumber(t arrow.DataType) bool { return arrow.IsInteger(t.ID()) || arrow.IsFloating(t.ID()) }

func isText(t arrow.DataType) bool { return t.ID() == arrow.STRING || t.ID() == arrow.LARGE_STRING }

func fits(values arrow.Array, to arrow.DataType) bool {
	converted := convert(values, to)
	if converted != nil {
		converted.Release()
	}
	return converted != nil
}

// convert returns the same values in another type, or nil. The caller releases them.
func convert(values arrow.Array, to arrow.DataType) arrow.Array {
	from := values.DataType()
	switch {
	case arrow.TypeEqual(from, to):
		values.Retain()
		return values
	case allNull(values):
		return array.MakeArrayOfNull(memory.DefaultAllocator, to, values.Len())
	case (!isNumber(from) || !isNumber(to)) && (!isText(from) || !isText(to)):
		return nil
	}
	converted, err := compute.CastToType(context.Background(), values, to)
	if err != nil {
		return nil
	}
	// The library refuses to overflow or truncate, but it rounds floats.
	if arrow.IsFloating(from.ID()) && !convertsBack(converted, values) {
		converted.Release()
		return nil
	}
	return converted
}

func convertsBack(converted, values arrow.Array) bool {
	back, err := compute.CastArray(context.Background(), converted, compute.UnsafeCastOptions(values.DataType()))
	if err != nil {
		return false
	}
	defer back.Release()
	return array.ApproxEqual(back, values, array.WithAbsTolerance(0), array.WithNaNsEqual(true))
}
