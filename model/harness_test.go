package model_test

import (
	"context"
	"encoding/json"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/internal/analysis/score"
	"github.com/photoz/photoz/internal/shareddata"
	"github.com/photoz/photoz/internal/simulate"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
)

var (
	nan  = math.NaN()
	sdss = sync.OnceValue(func() *model.Model { return must(model.Load("sdss")) })
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A table is one batch, with shorthands for tests.
type table struct{ arrow.RecordBatch }

func gather(batches iter.Seq2[arrow.RecordBatch, error]) table {
	var all []arrow.RecordBatch
	for batch, err := range batches {
		all = append(all, must(batch, err))
	}
	return join(all...)
}

func join(batches ...arrow.RecordBatch) table {
	columns := make([]arrow.Array, batches[0].NumCols())
	for c := range columns {
		var parts []arrow.Array
		for _, batch := range batches {
			parts = append(parts, batch.Column(c))
		}
		columns[c] = must(array.Concatenate(parts, memory.DefaultAllocator))
	}
	return table{array.NewRecordBatch(batches[0].Schema(), columns, -1)}
}

func mock(survey string, rows int, seed uint64) table {
	return simulated(simulate.Options{Survey: survey, Rows: rows, Seed: seed})
}

func simulated(o simulate.Options) table { return gather(must(simulate.New(o)).Batches()) }

func public(t testing.TB, name string) table {
	t.Helper()
	return read(shareddata.Path(t, name))
}

func read(path string) table {
	source := must(catalog.Open([]string{path}, catalog.Options{}))
	defer source.Close()
	return gather(source.Batches(nil))
}

func (t table) has(name string) bool { return t.Schema().HasField(name) }

func (t table) column(name string) arrow.Array { return t.Column(t.Schema().FieldIndices(name)[0]) }

// floats gives a numeric column, with NaN for null.
func (t table) floats(name string) []float64 {
	column := t.column(name)
	values := slices.Repeat([]float64{nan}, column.Len())
	for i := range values {
		switch x := column.GetOneForMarshal(i).(type) {
		case float32:
			values[i] = float64(x)
		case float64:
			values[i] = x
		case int64:
			values[i] = float64(x)
		case int32:
			values[i] = float64(x)
		}
	}
	return values
}

func (t table) list(name string, row int) []float64 {
	return each(numbersAt(t.column(name), row), func(x float32) float64 { return float64(x) })
}

func (t table) metadataNumbers(key string) (numbers []float64) {
	text, _ := t.Schema().Metadata().GetValue(key)
	err := json.Unmarshal([]byte(text), &numbers)
	return must(numbers, err)
}

// with sets a column, in which NaN is null. Nil values remove it.
func (t table) with(name string, values []float64) table {
	fields, columns := t.Schema().Fields(), slices.Clone(t.Columns())
	for _, at := range t.Schema().FieldIndices(name) {
		fields, columns = slices.Delete(fields, at, at+1), slices.Delete(columns, at, at+1)
	}
	if values != nil {
		b := array.NewFloat64Builder(memory.DefaultAllocator)
		b.AppendValues(values, each(values, func(x float64) bool { return !math.IsNaN(x) }))
		fields, columns = append(fields, arrow.Field{Name: name, Type: b.Type(), Nullable: true}), append(columns, b.NewArray())
	}
	metadata := t.Schema().Metadata()
	return table{array.NewRecordBatch(arrow.NewSchema(fields, &metadata), columns, t.NumRows())}
}

func (t table) changed(name string, change func(float64) float64) table {
	return t.with(name, each(t.floats(name), change))
}

func (t table) rows(ids ...int) table {
	return join(each(ids, func(id int) arrow.RecordBatch { return t.NewSlice(int64(id), int64(id+1)) })...)
}

func (t table) where(keep []bool) table {
	var ids []int
	for id := range keep {
		if keep[id] {
			ids = append(ids, id)
		}
	}
	return t.rows(ids...)
}

// shallower triples the errors of the detected bands.
func (t table) shallower(bands []string) table {
	random := rand.New(rand.NewPCG(1, 2))
	for _, band := range bands {
		mags, errs := t.floats(schema.MagColumn(band)), t.floats(schema.MagErrColumn(band))
		for i, mag := range mags {
			if mag < 90 {
				mags[i], errs[i] = mag+math.Sqrt(8)*errs[i]*random.NormFloat64(), 3*errs[i]
			}
		}
		t = t.with(schema.MagColumn(band), mags).with(schema.MagErrColumn(band), errs)
	}
	return t
}

func (t table) train(o model.TrainOptions) (*model.Model, error) {
	return model.Train(context.Background(), func(yield func(arrow.RecordBatch, error) bool) {
		t.Retain()
		yield(t.RecordBatch, nil)
	}, o)
}

// quick is the default recipe, cut short.
func quick(survey string) model.TrainOptions {
	return model.TrainOptions{Survey: survey, Compact: true, Epochs: 40}
}

func (t table) through(m *model.Model, o model.Options) table {
	out, _, err := must(m.NewEnricher(o)).Enrich(t.RecordBatch)
	return table{must(out, err)}
}

func (t table) enriched(m *model.Model) table { return t.through(m, model.Options{}) }

func (t table) scores(column string) score.PointScores {
	return score.Point(t.floats(column), t.floats("z_spec"))
}

// coverage is the share of true redshifts in the "68" or "95" interval.
func (t table) coverage(level string) float64 {
	low, high, truth := t.floats("z_lo"+level), t.floats("z_hi"+level), t.floats("z_spec")
	return t.share(func(i int) bool { return low[i] <= truth[i] && truth[i] <= high[i] })
}

func (t table) flagged(flag schema.Flags) float64 {
	flags := t.floats("photoz_flags")
	return t.share(func(i int) bool { return schema.Flags(flags[i])&flag != 0 })
}

func (t table) share(holds func(row int) bool) float64 {
	n := 0.0
	for i := range int(t.NumRows()) {
		if holds(i) {
			n++
		}
	}
	return n / float64(t.NumRows())
}

func each[A, B any](values []A, f func(A) B) []B {
	out := make([]B, len(values))
	for i, value := range values {
		out[i] = f(value)
	}
	return out
}

func within(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	if !(got >= low && got <= high) {
		t.Errorf("%s is %.5g, want %g to %g", what, got, low, high)
	}
}

// gap gives the median and the greatest difference between two columns.
func gap(a, b []float64) (median, most float64) {
	gaps := make([]float64, len(a))
	for i := range a {
		gaps[i] = math.Abs(a[i] - b[i])
	}
	slices.Sort(gaps)
	return gaps[len(gaps)/2], slices.Max(gaps)
}
