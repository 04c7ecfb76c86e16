package qp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/schema"
)

// Files returns the names of the data, ancillary and meta files of the ensemble at path.
func Files(path string) ([]string, error) {
	stem, ok := strings.CutSuffix(path, ".pq")
	if !ok {
		return nil, fmt.Errorf("%s: the name of a qp ensemble must end in .pq", path)
	}
	return []string{stem + "data.pq", stem + "ancil.pq", stem + "meta.pq"}, nil
}

// parameterisation holds qp's names for one of its forms, and for that form's axis and values.
type parameterisation struct{ name, axis, values string }

var (
	interpolated = parameterisation{"interp", "xvals", "yvals"}
	histogram    = parameterisation{"hist", "bins", "pdfs"}
)

// ensemble writes the three files. The distributions wait in a spool, since the grid and the mean that stands
// in for a missing one depend on them all.
type ensemble struct {
	rows, standIns int64

	dataPath, metaPath string
	spool              *spool
	ancillary          []int // the input's columns that ancil takes
	ancilSchema        *arrow.Schema
	ancil              *catalog.Output
}

// newEnsemble starts an ensemble whose rows come with width values each.
func newEnsemble(path string, input *arrow.Schema, width int) (*ensemble, error) {
	files, err := Files(path)
	if err != nil {
		return nil, err
	}
	e := &ensemble{dataPath: files[0], metaPath: files[2]}
	e.planAncillary(input)
	if e.ancil, err = catalog.Create(files[1], e.ancilSchema); err != nil {
		return nil, err
	}
	if e.spool, err = newSpool(e.dataPath, width); err != nil {
		e.ancil.Discard()
		return nil, err
	}
	return e, nil
}

func (e *ensemble) planAncillary(input *arrow.Schema) {
	var fields []arrow.Field
	for i, f := range input.Fields() {
		if arrow.IsNested(f.Type.ID()) || f.Name == HasPDF {
			continue
		}
		e.ancillary, fields = append(e.ancillary, i), append(fields, f)
		if f.Name == schema.ColumnZMode && !input.HasField(railMode) {
			f.Name = railMode
			e.ancillary, fields = append(e.ancillary, i), append(fields, f)
		}
	}
	metadata := input.Metadata().ToMap()
	delete(metadata, "pandas") // it would turn columns into an index, which qp drops
	kept := arrow.MetadataFrom(metadata)
	e.ancilSchema = arrow.NewSchema(append(fields, arrow.Field{Name: HasPDF, Type: arrow.FixedWidthTypes.Boolean}), &kept)
}

// add takes the rows of batch. distribution gives that of each, or nil.
func (e *ensemble) add(batch arrow.RecordBatch, distribution func(i int) ([]float32, error)) error {
	has := array.NewBooleanBuilder(memory.DefaultAllocator)
	defer has.Release()
	for i := range int(batch.NumRows()) {
		row, err := distribution(i)
		if err == nil {
			err = e.spool.add(row)
		}
		if err != nil {
			return err
		}
		if e.rows++; row == nil {
			e.standIns++
		}
		has.Append(row != nil)
	}
	flags := has.NewArray()
	defer flags.Release()
	var columns []arrow.Array
	for _, i := range e.ancillary {
		columns = append(columns, batch.Column(i))
	}
	ancillary := array.NewRecordBatch(e.ancilSchema, append(columns, flags), batch.NumRows())
	defer ancillary.Release()
	return e.ancil.Write(ancillary)
}

// commit writes the width values that convert makes of each row. The meta file is put in place last, since qp
// reads nothing without it.
func (e *ensemble) commit(kind parameterisation, z []float64, width int, convert func(dst, row []float32)) error {
	defer e.discard()
	if e.rows == 0 {
		return errors.New("there are no rows, and qp cannot read an empty ensemble")
	}
	standIn, err := e.mean(width, z[len(z)-1]-z[0], convert)
	if err != nil {
		return err
	}
	dataSchema := arrow.NewSchema([]arrow.Field{{Name: kind.values, Type: arrow.ListOf(arrow.PrimitiveTypes.Float32)}}, nil)
	data, err := catalog.Create(e.dataPath, dataSchema)
	if err != nil {
		return err
	}
	defer data.Discard()
	if err := e.writeData(data, dataSchema, standIn, convert); err != nil {
		return err
	}
	description, err := kind.describe(z)
	if err != nil {
		return err
	}
	defer description.Release()
	meta, err := catalog.Create(e.metaPath, description.Schema())
	if err != nil {
		return err
	}
	defer meta.Discard()
	if err := meta.Write(description); err != nil {
		return err
	}
	for _, out := range []*catalog.Output{data, e.ancil, meta} {
		if err := out.Commit(); err != nil {
			return err
		}
	}
	return nil
}

// mean gives the distribution that changes no stack of the whole ensemble. Zeros would do that for any subset
// too, but qp turns them into NaN. Where nothing is to be averaged, it is flat over the span.
func (e *ensemble) mean(width int, span float64, convert func(dst, row []float32)) ([]float32, error) {
	mean, sum := make([]float32, width), make([]float64, width)
	if e.standIns == 0 {
		return mean, nil
	}
	err := e.spool.each(func(row []float32) error {
		if row != nil {
			convert(mean, row)
			for i, v := range mean {
				sum[i] += float64(v)
			}
		}
		return nil
	})
	for i := range mean {
		mean[i] = float32(1 / span)
		if e.rows > e.standIns {
			mean[i] = float32(sum[i] / float64(e.rows-e.standIns))
		}
	}
	return mean, err
}

func (e *ensemble) writeData(out *catalog.Output, s *arrow.Schema, standIn []float32, convert func(dst, row []float32)) error {
	const batchValues = 1 << 20
	builder := array.NewRecordBuilder(memory.DefaultAllocator, s)
	defer builder.Release()
	lists := builder.Field(0).(*array.ListBuilder)
	values := lists.ValueBuilder().(*array.Float32Builder)
	density, left := make([]float32, len(standIn)), e.rows
	return e.spool.each(func(row []float32) error {
		if row == nil {
			copy(density, standIn)
		} else {
			convert(density, row)
		}
		if lists.Len() == 0 {
			values.Reserve(int(min(left*int64(len(density)), batchValues-1)))
		}
		lists.Append(true)
		values.AppendValues(density, nil)
		if left--; left > 0 && values.Len()+len(density) < batchValues {
			return nil
		}
		batch := builder.NewRecordBatch()
		defer batch.Release()
		return out.Write(batch)
	})
}

// describe returns the one row of the meta file.
func (p parameterisation) describe(z []float64) (arrow.RecordBatch, error) {
	fields := []arrow.Field{
		{Name: "pdf_name", Type: arrow.BinaryTypes.String},
		{Name: "pdf_version", Type: arrow.PrimitiveTypes.Int64},
		{Name: p.axis, Type: arrow.ListOf(arrow.PrimitiveTypes.Float64)},
	}
	row, err := json.Marshal([]map[string]any{{"pdf_name": p.name, "pdf_version": 0, p.axis: z}})
	if err != nil {
		return nil, err
	}
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), bytes.NewReader(row))
	return batch, err
}

func (e *ensemble) discard() {
	e.ancil.Discard()
	e.spool.discard()
}
