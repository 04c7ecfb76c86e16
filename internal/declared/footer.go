package declared

import (
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/internal/table"
)

// lengthPrefix and a column's name give the length to which astropy cuts its strings.
const lengthPrefix = "table::len::"

// Footer gathers what astropy needs in the metadata of a Parquet file. It does not read units from the fields,
// and without their greatest length it cannot open a column of strings that has a null or no rows.
type Footer struct {
	schema  *arrow.Schema
	longest map[int]int // by column
}

// NewFooter starts a file whose schema comes from Describe.
func NewFooter(schema *arrow.Schema) *Footer {
	f := &Footer{schema, map[int]int{}}
	for i, field := range schema.Fields() {
		kind := field.Type
		if list, ok := kind.(arrow.ListLikeType); ok {
			kind = list.Elem()
		}
		if arrow.IsBaseBinary(kind.ID()) {
			f.longest[i] = 1
		}
	}
	return f
}

// Observe measures a batch of the file, which it only borrows. It counts bytes, which are never fewer than characters.
func (f *Footer) Observe(batch arrow.RecordBatch) {
	for i, longest := range f.longest {
		column := batch.Column(i)
		if list, ok := column.(array.ListLike); ok {
			column = list.ListValues()
		}
		if texts, ok := column.(*array.String); ok && texts.Len() > 0 {
			offsets := texts.ValueOffsets()
			for row, end := range offsets[1:] {
				longest = max(longest, int(end-offsets[row]))
			}
		} else if values, ok := column.(interface{ ValueLen(int) int }); ok {
			for row := range column.Len() {
				longest = max(longest, values.ValueLen(row))
			}
		}
		f.longest[i] = longest
	}
}

// Schema returns the schema to store once every batch has been observed.
func (f *Footer) Schema() *arrow.Schema {
	fields, entries := f.schema.Fields(), f.schema.Metadata().ToMap()
	for i, length := range f.longest {
		entries[lengthPrefix+fields[i].Name] = strconv.Itoa(length)
	}
	hasUnit := func(field arrow.Field) bool { return table.Value(field.Metadata, table.UnitKey) != "" }
	if entries[AstropyKey] == "" && slices.ContainsFunc(fields, hasUnit) {
		entries[AstropyKey] = describeForAstropy(f.schema)
	}
	metadata := arrow.MetadataFrom(entries)
	return arrow.NewSchema(fields, &metadata)
}
