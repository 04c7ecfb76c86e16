package nz

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/internal/analysis/score"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
)

// AnswerColumns are those that a [Reader] needs.
func AnswerColumns() []string {
	return []string{schema.ColumnZPhot, schema.ColumnZMean, schema.ColumnFlags, schema.ColumnZQuantiles}
}

// A Reader takes the answers from enriched batches.
type Reader struct{ Levels []float64 }

// NewReader says what a schema lacks, if it is not that of enriched rows.
func NewReader(s *arrow.Schema) (*Reader, error) {
	for _, name := range AnswerColumns() {
		if len(s.FieldIndices(name)) != 1 {
			return nil, fmt.Errorf("there is no column %s", name)
		}
	}
	list, ok := s.Field(s.FieldIndices(schema.ColumnZQuantiles)[0]).Type.(arrow.ListLikeType)
	if !ok || list.Elem().ID() != arrow.FLOAT32 && list.Elem().ID() != arrow.FLOAT64 {
		return nil, fmt.Errorf("column %s is not a list of numbers", schema.ColumnZQuantiles)
	}
	r := &Reader{}
	text, _ := s.Metadata().GetValue(schema.MetaQuantileLevels)
	if json.Unmarshal([]byte(text), &r.Levels) != nil || len(r.Levels) < 2 || !slices.IsSorted(r.Levels) {
		return nil, errors.New("the metadata " + schema.MetaQuantileLevels + " is missing or damaged")
	}
	return r, nil
}

// Answers gives access to a batch's answers. Each call overwrites the one before.
func (r *Reader) Answers(batch arrow.RecordBatch) (func(row int) *model.Answer, error) {
	column := func(name string) arrow.Array { return batch.Column(batch.Schema().FieldIndices(name)[0]) }
	var numbers [3][]float64
	for k, name := range AnswerColumns()[:len(numbers)] {
		var err error
		if numbers[k], err = score.Numbers(column(name)); err != nil {
			return nil, fmt.Errorf("column %s: %w", name, err)
		}
	}
	zPhot, zMean, flags, lists := numbers[0], numbers[1], numbers[2], column(schema.ColumnZQuantiles).(array.ListLike)
	a, elements := &model.Answer{Quantiles: make([]float64, len(r.Levels))}, lists.ListValues()
	return func(i int) *model.Answer {
		if a.ZPhot, a.ZMean, a.Flags = math.NaN(), zMean[i], 0; flags[i] > 0 {
			a.Flags = schema.Flags(flags[i])
		}
		if from, to := lists.ValueOffsets(i); lists.IsValid(i) && int(to-from) == len(a.Quantiles) && math.Abs(a.ZMean) < math.MaxFloat32 {
			copyElements(a.Quantiles, elements, from)
			a.ZPhot = zPhot[i]
		}
		return a
	}, nil
}

func copyElements(dst []float64, elements arrow.Array, from int64) {
	if wide, ok := elements.(*array.Float64); ok {
		copy(dst, wide.Float64Values()[from:])
		return
	}
	for k, x := range elements.(*array.Float32).Float32Values()[from:][:len(dst)] {
		dst[k] = float64(x)
	}
}
