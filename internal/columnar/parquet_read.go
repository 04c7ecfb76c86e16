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
		return nil, unreadableParquet(err)
	}
	return r, nil
}

func unreadableParquet(err error) error { return fmt.Errorf("not valid Parquet: %w", err) }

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
		s := &scan{budget: r.budget, schema: chosen, left: r.Rows()}
		defer s.close()
		err = s.start(r, indices)
		for err == nil && s.left > 0 {
			var batch arrow.RecordBatch
			if batch, err = s.next(); err == nil && !yield(batch, nil) {
				return
			}
		}
		if err != nil {
			yield(nil, unreadableParquet(err))
		}
	}
}

// scan is one pass over some columns of a file.
type scan struct {
	budget     *ipcguard.Budget
	schema     *arrow.Schema
	columns    []*pqarrow.ColumnReader
	step, left int64
}

func (s *scan) start(r *parquetReader, indices []int) (err error) {
	defer ipcguard.Recover(&err)
	leaves := map[int]bool{}
	for _, i := range indices {
		addLeaves(leaves, r.arrow.Manifest.Fields[i])
	}
	var groups []int
	s.step = batchRows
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
		s.step = min(s.step, rowsWithin(group.NumRows, max(0, size)))
	}
	if s.left == 0 {
		return nil
	}
	s.budget.Left = allowance(0)
	for _, i := range indices {
		column, err := r.arrow.GetFieldReader(context.Background(), i, leaves, groups)
		if err != nil {
			return err
		}
		s.columns = append(s.columns, column)
	}
	return nil
}

func addLeaves(leaves map[int]bool, f pqarrow.SchemaField) {
	if len(f.Children) == 0 {
		leaves[f.ColIndex] = true
	}
	for _, child := range f.Children {
		addLeaves(leaves, child)
	}
}

func (s *scan) next() (batch arrow.RecordBatch, err error) {
	defer ipcguard.Recover(&err)
	rows := min(s.step, s.left)
	s.left -= rows
	s.budget.Left = allowance(0)
	arrays := make([]arrow.Array, len(s.columns))
	for i, column := range s.columns {
		if arrays[i], err = s.read(column, rows, s.schema.Field(i).Type); err != nil {
			return nil, fmt.Errorf("column %q: %w", column.Field().Name, err)
		}
		defer arrays[i].Release()
	}
	return array.NewRecordBatch(s.schema, arrays, rows), nil
}

func (s *scan) read(column *pqarrow.ColumnReader, rows int64, to arrow.DataType) (values arrow.Array, err error) {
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
		part := plain.Array(chunk, to, s.budget)
		defer part.Release()
		parts = append(parts, part)
	}
	if len(parts) > 1 {
		return array.Concatenate(parts, s.budget)
	}
	parts[0].Retain()
	return parts[0], nil
}

func (s *scan) close() {
	for _, column := range s.columns {
		column.Release()
	}
}
