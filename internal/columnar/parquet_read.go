package columnar

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/photoz/photoz/internal/ipcguard"
	"github.com/photoz/photoz/internal/plain"
	"github.com/photoz/photoz/internal/table"
)

type parquetReader struct {
	file   *file.Reader
	arrow  *pqarrow.FileReader
	schema *arrow.Schema
	budget *ipcguard.Budget
}

// OpenParquet reads a Parquet file page by page, so that the size of its row groups does not matter.
// Batches take their memory from mem, or from the default allocator if it is nil.
func OpenParquet(f File, mem memory.Allocator) (Reader, error) {
	r := &parquetReader{budget: &ipcguard.Budget{Allocator: orDefault(mem)}}
	if err := r.open(f); err != nil {
		return nil, unreadable("Parquet", err)
	}
	return r, nil
}

func (r *parquetReader) open(f File) (err error) {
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
	metadata := arrow.NewMetadata(keys, values)
	r.schema = plain.Schema(arrow.NewSchema(fields, &metadata))
	return nil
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

func (r *parquetReader) Schema() *arrow.Schema { return r.schema }
func (r *parquetReader) Rows() int64           { return r.file.NumRows() }
func (r *parquetReader) Close() error          { return nil }

func (r *parquetReader) Batches(columns []string) iter.Seq2[arrow.RecordBatch, error] {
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
		if err != nil && !errors.Is(err, stopped) {
			yield(nil, unreadable("Parquet", err))
		}
	}
}

func (r *parquetReader) scanAll(schema *arrow.Schema, fields []int, use func(arrow.RecordBatch) error) error {
	var groups []int
	step, leaves := int64(batchRows), r.leaves(fields...)
	for i, group := range r.file.MetaData().RowGroups {
		if group.NumRows == 0 {
			continue
		}
		groups = append(groups, i)
		size := int64(0)
		for leaf := range leaves {
			chunk := group.Columns[leaf].MetaData
			size += max(chunk.TotalUncompressedSize, 4*chunk.NumValues)
		}
		step = min(step, rowsWithin(group.NumRows, max(0, size)))
	}
	if groups == nil {
		return nil
	}
	slabs := r.slabs(fields)
	if len(slabs) == 1 {
		return r.scan(schema, fields, groups, step, use)
	}
	for _, group := range groups {
		if err := r.scanWide(schema, slabs, group, step, use); err != nil {
			return err
		}
	}
	return nil
}

// leaves returns the stored columns that make up fields.
func (r *parquetReader) leaves(fields ...int) map[int]bool {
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
func (r *parquetReader) scan(schema *arrow.Schema, fields, groups []int, step int64, use func(arrow.RecordBatch) error) error {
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
func (r *parquetReader) openColumns(fields, groups []int) (columns []*pqarrow.ColumnReader, err error) {
	defer ipcguard.Recover(&err)
	r.budget.Left = allowance(0)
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

func (r *parquetReader) next(schema *arrow.Schema, columns []*pqarrow.ColumnReader, rows int64) (batch arrow.RecordBatch, err error) {
	defer ipcguard.Recover(&err)
	r.budget.Left = allowance(0)
	arrays := make([]arrow.Array, len(columns))
	for i, column := range columns {
		if arrays[i], err = r.read(column, rows, schema.Field(i).Type); err != nil {
			return nil, fmt.Errorf("column %q: %w", schema.Field(i).Name, err)
		}
		defer arrays[i].Release()
	}
	return array.NewRecordBatch(schema, arrays, rows), nil
}

func (r *parquetReader) read(column *pqarrow.ColumnReader, rows int64, to arrow.DataType) (values arrow.Array, err error) {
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
