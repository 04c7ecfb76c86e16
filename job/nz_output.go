package job

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/catalog/qp"
	"github.com/photoz/photoz/internal/analysis/nz"
	"github.com/photoz/photoz/schema"
)

// A columnList builds a batch.
type columnList struct {
	fields  []arrow.Field
	columns []arrow.Array
}

// addColumn takes the values that are not null from at.
func addColumn[T any](c *columnList, name, description string, builder interface {
	array.Builder
	Append(T)
}, rows int, at func(row int) (T, bool),
) {
	defer builder.Release()
	for row := range rows {
		if value, ok := at(row); ok {
			builder.Append(value)
		} else {
			builder.AppendNull()
		}
	}
	metadata := arrow.MetadataFrom(map[string]string{schema.FieldDescription: description})
	c.fields = append(c.fields, arrow.Field{Name: name, Type: builder.Type(), Nullable: true, Metadata: metadata})
	c.columns = append(c.columns, builder.NewArray())
}

// numbers adds a column, which is null past the end of the values and where they are NaN.
func (c *columnList) numbers(name, description string, rows int, values []float64) {
	addColumn(c, name, description, array.NewFloat64Builder(memory.DefaultAllocator), rows, func(row int) (float64, bool) {
		if row >= len(values) {
			return 0, false
		}
		return values[row], !math.IsNaN(values[row])
	})
}

func (c *columnList) integers(name, description string, rows int, at func(row int) (int64, bool)) {
	addColumn(c, name, description, array.NewInt64Builder(memory.DefaultAllocator), rows, at)
}

// batch takes over the columns.
func (c *columnList) batch() arrow.RecordBatch {
	for _, column := range c.columns {
		defer column.Release()
	}
	return array.NewRecordBatch(arrow.NewSchema(c.fields, nil), c.columns, -1)
}

// rowBinsOf gives the id, if a column is named, and the bin of each row.
func rowBinsOf(batch arrow.RecordBatch, id string, bins []int) arrow.RecordBatch {
	var c columnList
	if id != "" {
		at := batch.Schema().FieldIndices(id)[0]
		batch.Column(at).Retain()
		c = columnList{[]arrow.Field{batch.Schema().Field(at)}, []arrow.Array{batch.Column(at)}}
	}
	c.integers("bin", "Tomographic bin, from 1; 0 for a row that is in none", len(bins), func(row int) (int64, bool) { return int64(bins[row] + 1), true })
	return c.batch()
}

// Table gives the column z, and for each bin the columns bin1, bin1_err and so on. The caller releases it.
func (r *NZResult) Table() arrow.RecordBatch {
	var c columnList
	r.addGrid(&c)
	for i, bin := range r.Bins {
		r.addDensity(&c, i, bin.Density)
		c.numbers(fmt.Sprintf("bin%d_err", i+1), "Scatter of the samples of that n(z)", len(r.Z), bin.DensityErr)
	}
	return c.batch()
}

func (r *NZResult) addGrid(c *columnList) {
	c.numbers("z", "Redshift at the middle of the step", len(r.Z), r.Z)
}

func (r *NZResult) addDensity(c *columnList, i int, density []float64) {
	c.numbers(fmt.Sprint("bin", i+1), fmt.Sprintf("n(z) of z_phot from %g to %g", r.Bins[i].Low, r.Bins[i].High), len(r.Z), density)
}

func (r *NZResult) sampleTable(k int) arrow.RecordBatch {
	var c columnList
	c.integers("sample", "Number of the sample, from 0", len(r.Z), func(int) (int64, bool) { return int64(k), true })
	r.addGrid(&c)
	for i, density := range r.Sample(k) {
		r.addDensity(&c, i, density)
	}
	return c.batch()
}

func (r *NZResult) write(o NZOptions) error {
	err := writeBatches(o.Table, 1, func(int) arrow.RecordBatch { return r.Table() })
	if err == nil {
		err = writeBatches(o.Samples, cmp.Or(o.Draws, DefaultDraws), r.sampleTable)
	}
	if err == nil && o.QP != "" {
		err = r.writeEnsemble(o.QP)
	}
	return err
}

// writeBatches writes nothing if path is "".
func writeBatches(path string, n int, batchAt func(int) arrow.RecordBatch) error {
	if path == "" {
		return nil
	}
	var out *catalog.Output
	for k := range n {
		batch, err := batchAt(k), error(nil)
		if out == nil {
			if out, err = catalog.Create(path, batch.Schema()); err == nil {
				defer out.Discard()
			}
		}
		if err == nil {
			err = out.Write(batch)
		}
		if batch.Release(); err != nil {
			return err
		}
	}
	return out.Commit()
}

func (r *NZResult) writeEnsemble(path string) error {
	var (
		c                          columnList
		densities                  [][]float64
		lows, highs, means, errors []float64
	)
	for _, bin := range r.Bins {
		mean, err, density := math.NaN(), math.NaN(), make([]float64, len(r.Z))
		if bin.Rows > 0 {
			mean, err, density = *bin.MeanZ, *bin.MeanZErr, bin.Density
		}
		lows, highs, means, errors, densities = append(lows, bin.Low), append(highs, bin.High), append(means, mean), append(errors, err), append(densities, density)
	}
	n := len(r.Bins)
	c.numbers("low", "Lower edge in z_phot", n, lows)
	c.numbers("high", "Upper edge in z_phot", n, highs)
	c.integers("rows", "Rows in the bin", n, func(i int) (int64, bool) { return r.Bins[i].Rows, true })
	c.numbers("mean_z", "Mean redshift", n, means)
	c.numbers("mean_z_err", "Error of the mean redshift", n, errors)
	ancillary := c.batch()
	defer ancillary.Release()
	edges := slices.Insert(slices.Clone(r.Z), 0, -nz.Step/2)
	for i := range edges {
		edges[i] += nz.Step / 2
	}
	return qp.WriteDensities(path, edges, densities, ancillary)
}
