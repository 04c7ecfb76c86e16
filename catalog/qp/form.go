package qp

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

// Form is the form in which a catalogue holds the distributions that an ensemble is made from.
// Either gives qp's form "interp" on an even grid: its form "quant" invents probability between separate peaks.
type Form string

// The forms.
const (
	Quantiles Form = "quantiles" // from z_quantiles
	Grid      Form = "grid"      // from z_pdf
)

// ErrNoDistributions is a table from which the form cannot be made, for [errors.Is].
var ErrNoDistributions = errors.New("no distributions")

const settingPDF setting.Name = "PDF"

// layout says how a form is read.
type layout struct {
	column, axisKey string // where the distributions, and their axis, come from
	remedy          error  // for a table without the column
	usable          func(row []float32) bool
	cumulative      func(axis []float64, row []float32) cumulative
}

func (f Form) layout() (layout, error) {
	switch f {
	case Quantiles:
		return layout{
			column: schema.ColumnZQuantiles, axisKey: schema.MetaQuantileLevels, usable: areQuantiles, cumulative: ofQuantiles,
			remedy: errors.New("give the output of estimate or export, from a model of the default recipe"),
		}, nil
	case Grid:
		return layout{
			column: schema.ColumnZPDF, axisKey: schema.MetaZGrid, usable: isDensity, cumulative: ofDensity,
			remedy: setting.Errorf("run estimate or serve with %s", settingPDF),
		}, nil
	}
	return layout{}, fmt.Errorf("%q is not a form of distribution: use %q or %q", f, Quantiles, Grid)
}

// Column names the column that the form is made from, or says why rows of this schema cannot give it.
func (f Form) Column(enriched *arrow.Schema) (string, error) {
	l, err := f.layout()
	if err == nil {
		_, _, err = l.find(enriched)
	}
	return l.column, err
}

func (f layout) find(enriched *arrow.Schema) (column int, axis []float64, err error) {
	found := enriched.FieldIndices(f.column)
	if len(found) == 0 {
		return 0, nil, fmt.Errorf("%w: there is no column %s: %w", ErrNoDistributions, f.column, f.remedy)
	}
	kind := enriched.Field(found[0]).Type
	if list, ok := kind.(arrow.ListLikeType); !ok || list.Elem().ID() != arrow.FLOAT32 && list.Elem().ID() != arrow.FLOAT64 {
		return 0, nil, fmt.Errorf("%w: column %s is %s, not a list of floats: give the Parquet, Arrow or FITS that photoz wrote", ErrNoDistributions, f.column, kind)
	}
	text, _ := enriched.Metadata().GetValue(f.axisKey)
	if json.Unmarshal([]byte(text), &axis) != nil || !rises(axis) {
		return 0, nil, fmt.Errorf("%w: the metadata %s, which says what %s holds, is missing or damaged: give the Parquet, Arrow or FITS that photoz wrote", ErrNoDistributions, f.axisKey, f.column)
	}
	return found[0], axis, nil
}

func rises(axis []float64) bool {
	return len(axis) >= 2 && slices.IsSorted(axis) && len(slices.Compact(slices.Clone(axis))) == len(axis) &&
		axis[0] >= 0 && axis[len(axis)-1] <= greatestZ
}

// statedZMax is the end of the model's grid, or 0 if the catalogue does not state it.
func statedZMax(metadata arrow.Metadata) float64 {
	var grid []float64
	if text, _ := metadata.GetValue(schema.MetaZGrid); json.Unmarshal([]byte(text), &grid) == nil && rises(grid) {
		return grid[len(grid)-1]
	}
	var zMax float64
	if text, _ := metadata.GetValue(schema.MetaZMax); json.Unmarshal([]byte(text), &zMax) == nil && zMax > 0 && zMax <= greatestZ {
		return zMax
	}
	return 0
}

// appendRow appends nothing for a null row, and NaN for a null value.
func appendRow(dst []float32, lists array.ListLike, i int) []float32 {
	if lists.IsNull(i) {
		return dst
	}
	start, end := lists.ValueOffsets(i)
	switch values := lists.ListValues().(type) {
	case *array.Float32:
		dst = append(dst, values.Float32Values()[start:end]...)
	case *array.Float64:
		for _, v := range values.Float64Values()[start:end] {
			dst = append(dst, float32(v))
		}
	}
	if values := lists.ListValues(); values.NullN() > 0 {
		for k := range dst {
			if values.IsNull(int(start) + k) {
				dst[k] = float32(math.NaN())
			}
		}
	}
	return dst
}
