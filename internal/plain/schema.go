package plain

import "github.com/apache/arrow-go/v18/arrow"

// Schema returns the plain form of s, which is s itself if nothing changes.
func Schema(s *arrow.Schema) *arrow.Schema { return rule(decoded).schema(s) }

// ParquetSchema is Schema with fixed-size lists made lists, because pyarrow cannot read their null rows
// from Parquet, and with short decimals widened, because the library cannot write them.
func ParquetSchema(s *arrow.Schema) *arrow.Schema { return rule(storable).schema(s) }

// WithoutDurations puts int64 in place of durations. Parquet stores them so, but the library
// neither reads nor writes them.
func WithoutDurations(t arrow.DataType) arrow.DataType {
	return rule(func(t arrow.DataType) arrow.DataType {
		if t.ID() == arrow.DURATION {
			return arrow.PrimitiveTypes.Int64
		}
		return t
	}).apply(t)
}

// rule replaces one type, without regard to those inside it.
type rule func(arrow.DataType) arrow.DataType

func decoded(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.StringViewType:
		return arrow.BinaryTypes.String
	case *arrow.BinaryViewType:
		return arrow.BinaryTypes.Binary
	case *arrow.DictionaryType:
		return t.ValueType
	case *arrow.RunEndEncodedType:
		return t.Encoded()
	case *arrow.ListViewType:
		return arrow.ListOfField(t.ElemField())
	case *arrow.LargeListViewType:
		return arrow.LargeListOfField(t.ElemField())
	}
	return t
}

func storable(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.FixedSizeListType:
		return arrow.ListOfField(t.ElemField())
	case *arrow.Decimal32Type:
		return &arrow.Decimal128Type{Precision: t.Precision, Scale: t.Scale}
	case *arrow.Decimal64Type:
		return &arrow.Decimal128Type{Precision: t.Precision, Scale: t.Scale}
	}
	return decoded(t)
}

func (r rule) schema(s *arrow.Schema) *arrow.Schema {
	fields, changed := r.fields(s.Fields()...)
	if !changed {
		return s
	}
	metadata := s.Metadata()
	return arrow.NewSchema(fields, &metadata)
}

func (r rule) fields(fields ...arrow.Field) (out []arrow.Field, changed bool) {
	out = make([]arrow.Field, len(fields))
	for i, f := range fields {
		out[i] = f
		out[i].Type = r.apply(f.Type)
		// Run-end encoding keeps its nulls in its values, and Parquet has no required column of nulls.
		out[i].Nullable = f.Nullable || f.Type.ID() == arrow.RUN_END_ENCODED && out[i].Type != f.Type || f.Type.ID() == arrow.NULL
		changed = changed || out[i].Type != f.Type || out[i].Nullable != f.Nullable
		// Readers refuse an extension type on storage that it does not expect.
		if out[i].Type != f.Type && f.Metadata.FindKey("ARROW:extension:name") >= 0 {
			metadata := f.Metadata.ToMap()
			delete(metadata, "ARROW:extension:name")
			delete(metadata, "ARROW:extension:metadata")
			out[i].Metadata = arrow.MetadataFrom(metadata)
		}
	}
	return out, changed
}

// apply uses the rule at every depth, and returns t itself if nothing changes.
func (r rule) apply(t arrow.DataType) arrow.DataType {
	if next := r(t); next != t {
		return r.apply(next)
	}
	switch t := t.(type) {
	case arrow.ExtensionType:
		if storage := r.apply(t.StorageType()); storage != t.StorageType() {
			return storage
		}
	case *arrow.StructType:
		if fields, changed := r.fields(t.Fields()...); changed {
			return arrow.StructOf(fields...)
		}
	case *arrow.MapType:
		if pair, changed := r.fields(t.KeyField(), t.ItemField()); changed {
			return arrow.MapOfFields(pair[0], pair[1])
		}
	case *arrow.ListType:
		if element, changed := r.fields(t.ElemField()); changed {
			return arrow.ListOfField(element[0])
		}
	case *arrow.LargeListType:
		if element, changed := r.fields(t.ElemField()); changed {
			return arrow.LargeListOfField(element[0])
		}
	case *arrow.FixedSizeListType:
		if element, changed := r.fields(t.ElemField()); changed {
			return arrow.FixedSizeListOfField(t.Len(), element[0])
		}
	}
	return t
}
