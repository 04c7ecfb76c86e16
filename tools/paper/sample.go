package main

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/internal/simulate"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
)

// A sample is a whole catalogue in Go's memory, so nothing here needs releasing.
type sample struct{ arrow.RecordBatch }

func collect(batches iter.Seq2[arrow.RecordBatch, error]) (sample, error) {
	var all []arrow.RecordBatch
	for batch, err := range batches {
		if err != nil {
			return sample{}, err
		}
		all = append(all, batch)
	}
	table := array.NewTableFromRecords(all[0].Schema(), all)
	columns := make([]arrow.Array, table.NumCols())
	for i := range columns {
		var err error
		if columns[i], err = array.Concatenate(table.Column(i).Data().Chunks(), memory.DefaultAllocator); err != nil {
			return sample{}, err
		}
	}
	return sample{array.NewRecordBatch(table.Schema(), columns, table.NumRows())}, nil
}

func simulated(o simulate.Options) (sample, error) {
	c, err := simulate.New(o)
	if err != nil {
		return sample{}, err
	}
	return collect(c.Batches())
}

func read(path string) (sample, error) {
	source, err := catalog.Open([]string{path}, catalog.Options{})
	if err != nil {
		return sample{}, err
	}
	defer source.Close()
	return collect(source.Batches(nil))
}

func (s sample) len() int { return int(s.NumRows()) }

func (s sample) rows(from, to int) sample { return sample{s.NewSlice(int64(from), int64(to))} }

func (s sample) column(name string) arrow.Array { return s.Column(s.Schema().FieldIndices(name)[0]) }

// numbers reads a float32 column, with NaN for null.
func (s sample) numbers(name string) []float64 {
	column := s.column(name).(*array.Float32)
	values := make([]float64, s.len())
	for i, v := range column.Float32Values() {
		if values[i] = float64(v); column.IsNull(i) {
			values[i] = math.NaN()
		}
	}
	return values
}

// train fits the paper's recipe.
func (s sample) train(ctx context.Context, o model.TrainOptions) (*model.Model, error) {
	o.Recipe, o.Seed = model.RecipePaper, 1
	return model.Train(ctx, func(yield func(arrow.RecordBatch, error) bool) {
		s.Retain()
		yield(s.RecordBatch, nil)
	}, o)
}

func (s sample) enriched(m *model.Model, o model.Options) (sample, error) {
	e, err := m.NewEnricher(o)
	if err != nil {
		return sample{}, err
	}
	batch, _, err := e.Enrich(s.RecordBatch)
	return sample{batch}, err
}

// A mock is the paper's UBVRIH catalogue, in three parts that share no galaxy.
type mock struct{ train, validation, test sample }

const mockRows = 10_000

func newMock(cww bool) (mock, error) {
	all, err := simulated(simulate.Options{Survey: "ubvrih", Rows: 2*mockRows + mockRows/4, Seed: 1, CWWOnly: cww})
	if err != nil {
		return mock{}, err
	}
	return mock{all.rows(0, mockRows), all.rows(2*mockRows, all.len()), all.rows(mockRows, 2*mockRows)}, nil
}

// A score describes Δz = truth − estimate as the paper does, without dividing by 1+z.
type score struct {
	Rows              int // with an estimate
	Mean, RMS, Half68 float64
}

func scoreOf(estimate, truth []float64) score {
	return scoreWithin(estimate, truth, math.Inf(-1), math.Inf(1))
}

// scoreWithin scores the rows whose true redshift is from low to high.
func scoreWithin(estimate, truth []float64, low, high float64) score {
	var d []float64
	for i, z := range truth {
		if z >= low && z < high && !math.IsNaN(estimate[i]) {
			d = append(d, z-estimate[i])
		}
	}
	if d == nil {
		return score{}
	}
	slices.Sort(d)
	return score{
		Rows: len(d), Mean: stat.Mean(d, nil), RMS: floats.Norm(d, 2) / math.Sqrt(float64(len(d))),
		Half68: (stat.Quantile(0.84, stat.LinInterp, d, nil) - stat.Quantile(0.16, stat.LinInterp, d, nil)) / 2,
	}
}

func (s sample) truth() []float64 { return s.numbers(schema.ColumnZSpec) }

func median(values []float64) float64 {
	v := slices.Sorted(slices.Values(values))
	return (v[(len(v)-1)/2] + v[len(v)/2]) / 2
}
