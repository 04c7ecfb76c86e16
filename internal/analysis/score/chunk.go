package score

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"

	"github.com/photoz/photoz/schema"
)

// maxMagnitude is past any survey's depth, and short of the sentinel 99.
const maxMagnitude = 40

// magnitudeOf is NaN for a sentinel.
func magnitudeOf(value float64) float64 {
	if value <= 0 || value >= maxMagnitude {
		return math.NaN()
	}
	return value
}

// blank stands in for a column that is absent.
var blank = slices.Repeat([]float64{math.NaN()}, chunkRows)

// chunk holds the columns of up to chunkRows rows. Numbers are copies, with NaN
// for null; text is borrowed from the batch.
type chunk struct {
	truth, magnitude, iBand, weight, errors, flags []float64
	estimates                                      [len(estimators)][]float64
	intervals                                      [len(intervals)][2][]float64
	curves                                         lists
	id, model, class, foundType, trueType          texts
	buffers                                        map[string][]float64 // by column, used again for the next rows
}

func (c *chunk) read(l *layout, batch arrow.RecordBatch) (err error) {
	column := func(name string) arrow.Array {
		if found := batch.Schema().FieldIndices(name); name != "" && len(found) > 0 {
			return batch.Column(found[0])
		}
		return nil
	}
	numbers := func(name string, a arrow.Array) []float64 {
		if a == nil || err != nil {
			return blank
		}
		if c.buffers[name], err = toFloat64(c.buffers[name], a); err != nil {
			err = fmt.Errorf("column %q holds %s, where numbers are expected: %w", name, a.DataType(), err)
		}
		return c.buffers[name]
	}
	named := func(name string) []float64 { return numbers(name, column(name)) }
	text := func(name string) texts { return textsOf(column(name)) }

	*c = chunk{
		truth: blank, magnitude: named(l.magnitude), iBand: named(l.rubin.i), weight: named(l.weight),
		errors: named(schema.ColumnZPhotErr), flags: named(schema.ColumnFlags),
		id: text(schema.ColumnID), model: text(schema.ColumnModel), class: text(l.class),
		foundType: text(schema.ColumnSEDType), trueType: text(schema.ColumnSEDTrue), buffers: c.buffers,
	}
	for k, name := range estimators {
		c.estimates[k] = named(name)
	}
	for k, bounds := range intervals {
		c.intervals[k] = [2][]float64{named(bounds[0]), named(bounds[1])}
	}
	if list, ok := column(l.curve).(array.ListLike); ok {
		start, end := span(list)
		elements := array.NewSlice(list.ListValues(), start, end)
		defer elements.Release()
		c.curves = lists{list, start, numbers(l.curve, elements)}
	}
	if err == nil && l.truth != "" {
		c.truth, err = schema.ReadRedshifts(batch, l.truth)
	}
	return err
}

// toFloat64 overwrites values, which it grows if need be.
func toFloat64(values []float64, a arrow.Array) ([]float64, error) {
	values = slices.Grow(values[:0], a.Len())[:a.Len()]
	if narrow, ok := a.(*array.Float32); ok {
		for i, x := range narrow.Float32Values()[:len(values)] {
			values[i] = float64(x)
		}
	} else if a.NullN() < a.Len() {
		cast, err := compute.CastArray(context.Background(), a, compute.UnsafeCastOptions(arrow.PrimitiveTypes.Float64))
		if err != nil {
			return nil, err
		}
		defer cast.Release()
		a = cast
		copy(values, cast.(*array.Float64).Float64Values())
	}
	if nulls := a.NullN(); nulls > 0 {
		for i := range values {
			if nulls == len(values) || a.IsNull(i) {
				values[i] = math.NaN()
			}
		}
	}
	return values, nil
}

// lists holds the elements of a list column, from the offset start on.
type lists struct {
	list     array.ListLike
	start    int64
	elements []float64
}

// span is the range of the elements that the rows of a sliced list use.
func span(list array.ListLike) (start, end int64) {
	start = math.MaxInt64
	for i := range list.Len() {
		if list.IsValid(i) {
			from, to := list.ValueOffsets(i)
			start, end = min(start, from), max(end, to)
		}
	}
	return min(start, end), end
}

// row is nil for a null row. FITS has no null, and fills such a row with NaN.
func (l lists) row(i int) []float64 {
	if l.list == nil || l.list.IsNull(i) {
		return nil
	}
	from, to := l.list.ValueOffsets(i)
	values := l.elements[from-l.start : to-l.start]
	if !slices.ContainsFunc(values, finite) {
		return nil
	}
	return values
}

// texts gives a row's text without its padding, or "" for null. The text may
// point into the array.
type texts func(row int) string

func textsOf(a arrow.Array) texts {
	if a == nil || a.DataType().ID() == arrow.NULL {
		return func(int) string { return "" }
	}
	value := a.ValueStr
	switch a := a.(type) {
	case *array.Dictionary:
		entries := textsOf(a.Dictionary())
		value = func(row int) string { return entries(a.GetValueIndex(row)) }
	case interface{ Value(int) []byte }:
		value = func(row int) string { return strings.TrimRight(string(a.Value(row)), "\x00") }
	case *array.String:
		value = a.Value
	}
	nulls := a.NullN() > 0
	return func(row int) string {
		if nulls && a.IsNull(row) {
			return ""
		}
		return strings.TrimSpace(value(row))
	}
}
