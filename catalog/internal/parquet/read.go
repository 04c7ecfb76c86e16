// Package parquet reads and writes Parquet. Reading is arrow-go's, behind checks of what that trusts.
// The common column types are encoded here, which takes 44% to 66% off the time of a whole job.
package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/photoz/photoz/catalog/internal/columnar"
	"github.com/photoz/photoz/internal/ipcguard"
	"github.com/photoz/photoz/internal/plain"
	"github.com/photoz/photoz/internal/table"
)

type reader struct {
	source *io.SectionReader
	file   *file.Reader
	arrow  *pqarrow.FileReader
	schema *arrow.Schema
	budget *ipcguard.Budget
}

// Open reads a Parquet file page by page, so that the size of its row groups does not matter.
// Batches take their memory from mem.
func Open(f columnar.File, mem memory.Allocator) (columnar.FileReader, error) {
	r := &reader{budget: &ipcguard.Budget{Allocator: mem}}
	if err := r.open(f); err != nil {
		return nil, columnar.Unreadable("Parquet", err)
	}
	return r, nil
}

func (r *reader) open(f columnar.File) (err error) {
	defer ipcguard.Recover(&err)
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	whole := io.NewSectionReader(f, 0, size)
	footer, err := readFooter(whole)
	if err != nil {
		return err
	}
	properties := parquet.NewReaderProperties(pageAllocator{memory.DefaultAllocator})
	properties.BufferedStreamEnabled = true
	properties.MaxCompressedPageSize = min(size, maxPage)
	properties.MaxUncompressedPageSize = maxPage
	if r.file, err = file.NewParquetReader(whole, file.WithReadProps(properties), file.WithMetadata(footer)); err != nil {
		return err
	}
	r.source = whole
	if err := r.ignorePageIndex(); err != nil {
		return err
	}
	if r.arrow, err = pqarrow.NewFileReader(r.file, pqarrow.ArrowReadProperties{}, r.budget); err != nil {
		return err
	}
	var fields []arrow.Field
	for _, f := range r.arrow.Manifest.Fields {
		// The library would hand over these kinds of text as bytes.
		if f.IsLeaf() && f.Field.Type.ID() == arrow.BINARY {
			switch footer.Schema.Column(f.ColIndex).LogicalType().(type) {
			case schema.JSONLogicalType, schema.EnumLogicalType:
				f.Field.Type = arrow.BinaryTypes.String
			}
		}
		field := *f.Field
		field.Metadata = without(field.Metadata, "PARQUET:field_id")
		fields = append(fields, field)
		hideDurations(f)
	}
	// Writers put metadata in the stored Arrow schema, beside it, or both.
	var keys, values []string
	if origin := r.arrow.Manifest.OriginSchema; origin != nil {
		keys, values = slices.Clone(origin.Metadata().Keys()), slices.Clone(origin.Metadata().Values())
	}
	for _, pair := range footer.KeyValueMetadata() {
		if pair.Key != storedSchemaKey && !slices.Contains(keys, pair.Key) {
			keys, values = append(keys, pair.Key), append(values, pair.GetValue())
		}
	}
	merged := arrow.NewMetadata(keys, values)
	r.schema = plain.Schema(arrow.NewSchema(fields, &merged))
	return nil
}

// ignorePageIndex stops the library from going over all the columns of a row group for each one that it opens.
func (r *reader) ignorePageIndex() error {
	if r.file.MetaData().Schema.NumColumns() == 0 {
		return nil
	}
	groups := make([]int32, r.file.NumRowGroups())
	for i := range groups {
		groups[i] = int32(i)
	}
	return r.file.GetPageIndexReader().WillNeed(groups, []int32{0}, metadata.PageIndexSelection{})
}

func hideDurations(f pqarrow.SchemaField) {
	f.Field.Type = plain.WithoutDurations(f.Field.Type)
	for _, child := range f.Children {
		hideDurations(child)
	}
}

func without(m arrow.Metadata, key string) arrow.Metadata {
	i := m.FindKey(key)
	if i < 0 {
		return m
	}
	return arrow.NewMetadata(slices.Delete(slices.Clone(m.Keys()), i, i+1), slices.Delete(slices.Clone(m.Values()), i, i+1))
}

func (r *reader) Schema() *arrow.Schema { return r.schema }
func (r *reader) Rows() int64           { return r.file.NumRows() }
func (r *reader) Close() error          { return nil }

func (r *reader) Batches(columns []string) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		chosen, indices, err := table.Select(r.schema, columns)
		if err != nil {
			yield(nil, err)
			return
		}
		stopped := errors.New("the receiver wants no more")
		err = r.scanAll(chosen, indices, func(batch arrow.RecordBatch) error {
			if !yield(batch, nil) {
				return stopped
			}
			return nil
		})
		switch {
		case errors.Is(err, ipcguard.ErrTooLarge):
			yield(nil, fmt.Errorf("%w: the file is damaged, or needs writing with smaller pages and values", err))
		case err != nil && !errors.Is(err, stopped):
			yield(nil, columnar.Unreadable("Parquet", err))
		}
	}
}

// scanAll takes the row groups a few at a time: it checks their pages, and then reads them.
func (r *reader) scanAll(schema *arrow.Schema, fields []int, use func(arrow.RecordBatch) error) error {
	// Smaller row groups are read together, so that their batches are not small.
	const enoughRows = 8 * columnar.BatchRows
	slabs, leaves := r.slabs(fields), slices.Sorted(maps.Keys(r.leaves(fields...)))
	checker := &pageChecker{source: r.source, footer: r.file.MetaData()}
	for all, next := r.file.MetaData().RowGroups, 0; next < len(all); {
		var groups []int
		step := int64(columnar.BatchRows)
		for rows := int64(0); next < len(all) && rows < enoughRows && (groups == nil || len(slabs) == 1); next++ {
			if all[next].NumRows == 0 {
				continue
			}
			most, err := checker.checkGroup(next, leaves)
			if err != nil {
				return err
			}
			groups, rows, step = append(groups, next), rows+all[next].NumRows, min(step, most)
		}
		var err error
		switch {
		case groups == nil:
		case len(slabs) == 1:
			err = r.scan(schema, fields, groups, step, use)
		default:
			err = r.scanWide(schema, slabs, groups[0], step, use)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// leaves returns the stored columns that make up fields.
func (r *reader) leaves(fields ...int) map[int]bool {
	leaves := map[int]bool{}
	var add func(pqarrow.SchemaField)
	add = func(f pqarrow.SchemaField) {
		if len(f.Children) == 0 {
			leaves[f.ColIndex] = true
		}
		for _, child := range f.Children {
			add(child)
		}
	}
	for _, i := range fields {
		add(r.arrow.Manifest.Fields[i])
	}
	return leaves
}

// scan hands use the fields of some row groups, step rows at a time. use releases each batch.
func (r *reader) scan(schema *arrow.Schema, fields, groups []int, step int64, use func(arrow.RecordBatch) error) error {
	columns, err := r.openColumns(fields, groups)
	for _, column := range columns {
		defer column.Release()
	}
	var left int64
	for _, group := range groups {
		left += r.file.MetaData().RowGroups[group].NumRows
	}
	for ; err == nil && left > 0; left -= step {
		var batch arrow.RecordBatch
		if batch, err = r.next(schema, columns, min(step, left)); err == nil {
			err = use(batch)
		}
	}
	return err
}

// openColumns returns readers for the caller to release, even with an error.
func (r *reader) openColumns(fields, groups []int) (columns []*pqarrow.ColumnReader, err error) {
	defer ipcguard.Recover(&err)
	r.budget.Left = columnar.Allowance(0)
	leaves := r.leaves(fields...)
	for _, i := range fields {
		column, err := r.arrow.GetFieldReader(context.Background(), i, leaves, groups)
		if err != nil {
			return columns, err
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func (r *reader) next(schema *arrow.Schema, columns []*pqarrow.ColumnReader, rows int64) (batch arrow.RecordBatch, err error) {
	defer ipcguard.Recover(&err)
	r.budget.Left = columnar.Allowance(0)
	arrays := make([]arrow.Array, len(columns))
	for i, column := range columns {
		if arrays[i], err = r.read(column, rows, schema.Field(i).Type); err != nil {
			return nil, fmt.Errorf("column %q: %w", schema.Field(i).Name, err)
		}
		defer arrays[i].Release()
	}
	return array.NewRecordBatch(schema, arrays, rows), nil
}

func (r *reader) read(column *pqarrow.ColumnReader, rows int64, to arrow.DataType) (values arrow.Array, err error) {
	defer ipcguard.Recover(&err)
	chunks, err := column.NextBatch(rows)
	if err != nil {
		return nil, err
	}
	defer chunks.Release()
	if int64(chunks.Len()) != rows {
		return nil, errors.New("it has fewer rows than the footer states")
	}
	var parts []arrow.Array
	for _, chunk := range chunks.Chunks() {
		if err := array.ValidateFull(chunk); err != nil {
			return nil, err
		}
		part := plain.Array(chunk, to, r.budget)
		defer part.Release()
		parts = append(parts, part)
	}
	if len(parts) > 1 {
		return array.Concatenate(parts, r.budget)
	}
	parts[0].Retain()
	return parts[0], nil
}
