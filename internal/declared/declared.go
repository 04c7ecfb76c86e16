// Package declared honours what astropy, pandas and VOParquet say of a table in its schema's metadata.
//
// On the way in, a Plan turns mask columns into nulls, units and descriptions into field metadata, and a pandas
// index that is stored only as a range into a column. On the way out, Describe makes that metadata true again.
package declared

import (
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/internal/table"
)

// UnknownRows is the length of a table that is seen only in parts. Its range index is not made a column.
const UnknownRows = -1

// Plan turns the batches of a stored table into what its writer meant. It is immutable.
// A plan for the result of another changes nothing.
type Plan struct {
	stored, schema *arrow.Schema
	sources        []source // one for each field of schema
	index          rangeIndex
}

// source gives the stored columns that make up one column.
type source struct{ values, mask int }

// none is the position of a mask that a column lacks, and of the values of a range index.
const none = -1

// label is what a writer says of one column.
type label struct{ unit, description string }

// New returns the plan for a table with that many rows in all, or UnknownRows.
func New(stored *arrow.Schema, rows int64) (*Plan, error) {
	index, found := findRange(stored, rows)
	return newPlan(stored, index, found && !index.isDefault())
}

func newPlan(stored *arrow.Schema, index rangeIndex, addIndex bool) (*Plan, error) {
	p := &Plan{stored: stored, schema: stored, index: index}
	header, err := readAstropy(stored)
	if err != nil {
		return nil, err
	}
	labels := voLabels(stored.Metadata())
	maps.Copy(labels, header.labels())
	if len(labels) == 0 && !addIndex {
		return p, nil
	}
	masks, isMask := header.masks(stored), map[int]bool{}
	for _, mask := range masks {
		isMask[mask] = true
	}
	var fields []arrow.Field
	changed := addIndex || len(masks) > 0
	for i, field := range stored.Fields() {
		if isMask[i] {
			continue
		}
		mask, masked := masks[i]
		if !masked {
			mask = none
		}
		field.Nullable = field.Nullable || masked
		changed = labels[field.Name].addTo(&field) || changed
		fields, p.sources = append(fields, field), append(p.sources, source{i, mask})
	}
	if !changed {
		return &Plan{stored: stored, schema: stored}, nil
	}
	entries := stored.Metadata().ToMap()
	if addIndex {
		fields = append(fields, arrow.Field{Name: index.column(), Type: arrow.PrimitiveTypes.Int64, Nullable: true})
		p.sources = append(p.sources, source{none, none})
		entries[pandasKey] = withStoredIndex(entries[pandasKey], index)
	}
	metadata := arrow.MetadataFrom(entries)
	p.schema = arrow.NewSchema(fields, &metadata)
	return p, nil
}

// addTo gives a field what it does not say itself, and reports whether there was any such thing.
func (l label) addTo(field *arrow.Field) (added bool) {
	for _, entry := range [][2]string{{table.UnitKey, l.unit}, {table.DescriptionKey, l.description}} {
		if key, value := entry[0], entry[1]; value != "" && table.Value(field.Metadata, key) == "" {
			entries := field.Metadata.ToMap()
			entries[key] = value
			field.Metadata, added = arrow.MetadataFrom(entries), true
		}
	}
	return added
}

// Schema returns the columns as the writer meant them. It is the stored schema itself if there is nothing to do.
func (p *Plan) Schema() *arrow.Schema { return p.schema }

// Apply returns a batch of the stored schema under Schema. firstRow is the position of its first row in the table.
// It borrows batch, and the caller releases the result.
func (p *Plan) Apply(batch arrow.RecordBatch, firstRow int64) (arrow.RecordBatch, error) {
	if p.schema == p.stored {
		batch.Retain()
		return batch, nil
	}
	columns := make([]arrow.Array, len(p.sources))
	for i, from := range p.sources {
		var err error
		switch {
		case from.values == none:
			columns[i] = p.index.values(firstRow, batch.NumRows())
		case from.mask == none:
			columns[i] = batch.Column(from.values)
			columns[i].Retain()
		default:
			columns[i], err = hide(batch.Column(from.values), batch.Column(from.mask), batch.ColumnName(from.values))
		}
		if err != nil {
			return nil, err
		}
		defer columns[i].Release()
	}
	return array.NewRecordBatch(p.schema, columns, batch.NumRows()), nil
}

// StoredColumns returns the stored columns that make up the named columns of Schema.
func (p *Plan) StoredColumns(names []string) []string {
	if names == nil || p.schema == p.stored {
		return names
	}
	var stored []string
	for _, name := range names {
		for _, i := range p.schema.FieldIndices(name) {
			for _, position := range []int{p.sources[i].values, p.sources[i].mask} {
				if position != none {
					stored = append(stored, p.stored.Field(position).Name)
				}
			}
		}
	}
	if stored == nil && p.stored.NumFields() > 0 {
		return []string{p.stored.Field(0).Name} // some column must count the rows
	}
	return stored
}

// narrow returns the plan that makes the named columns from their StoredColumns.
func (p *Plan) narrow(names []string) (*Plan, error) {
	schema, positions, err := table.Select(p.schema, names)
	if err != nil {
		return nil, err
	}
	stored, read, err := table.Select(p.stored, p.StoredColumns(names))
	if err != nil {
		return nil, err
	}
	moved := func(position int) int {
		if i, found := slices.BinarySearch(read, position); found {
			return i
		}
		return none
	}
	narrow := &Plan{stored: stored, schema: schema, index: p.index}
	for _, i := range positions {
		narrow.sources = append(narrow.sources, source{moved(p.sources[i].values), moved(p.sources[i].mask)})
	}
	return narrow, nil
}
