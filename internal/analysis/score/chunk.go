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

// blank stands in for a column that is absent.
var blank = slices.Repeat([]float64{math.NaN()}, chunkRows)

// chunk holds the columns of up to chunkRows rows. Numbers are copies, with NaN
// for null; arrays are borrowed from the batch, and nil if absent.
type chunk struct {
	truth, magnitude, errors, flags []float64
	estimates                       [len(estimators)][]float64
	intervals                       [len(intervals)][2][]float64
	curves                          lists
	id, model, foundType, trueType  arrow.Array
}

func (l *layout) read(batch arrow.RecordBatch) (c *chunk, err error) {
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
		var values []float64
		if values, err = toFloat64(a); err != nil {
			err = &schema.NotNumericError{Column: name, Err: fmt.Errorf("column %q holds %s, where numbers are expected: %w", name, a.DataType(), err)}
		}
		return values
	}
	named := func(name string) []float64 { return numbers(name, column(name)) }

	c = &chunk{
		truth: blank, magnitude: named(l.magnitude), errors: named(schema.ColumnZPhotErr), flags: named(schema.ColumnFlags),
		id: column(schema.ColumnID), model: column(schema.ColumnModel),
		foundType: column(schema.ColumnSEDType), trueType: column(schema.ColumnSEDTrue),
	}
	for k, name := range estimators {
		c.estimates[k] = named(name)
	}
	for k, bounds := range intervals {
		c.intervals[k] = [2][]float64{named(bounds[0]), named(bounds[1])}
	}
	for i, m := range c.magnitude {
		if m <= 0 || m >= maxMagnitude {
			c.magnitude[i] = math.NaN()
		}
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
	return c, err
}

func toFloat64(a arrow.Array) ([]float64, error) {
	if a.NullN() == a.Len() {
		return slices.Repeat([]float64{math.NaN()}, a.Len()), nil
	}
	cast, err := compute.CastArray(context.Background(), a, compute.UnsafeCastOptions(arrow.PrimitiveTypes.Float64))
	if err != nil {
		return nil, err
	}
	defer cast.Release()
	values := slices.Clone(cast.(*array.Float64).Float64Values())
	if cast.NullN() > 0 {
		for i := range values {
			if cast.IsNull(i) {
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

// text is "" for null. It points into the array.
func text(a arrow.Array, i int) string {
	if a == nil || a.IsNull(i) || a.DataType().ID() == arrow.NULL {
		return ""
	}
	return strings.TrimSpace(a.ValueStr(i))
}
