package qp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

// Form is one of qp's ways to store a distribution. Its value is qp's name for it.
type Form string

// The forms.
const (
	Quantiles Form = "quant"  // from z_quantiles
	Grid      Form = "interp" // from z_pdf
)

// ErrNoDistributions is a table from which the form cannot be made, for [errors.Is].
var ErrNoDistributions = errors.New("no distributions")

const settingPDF setting.Name = "PDF"

// layout says how a form is made.
type layout struct {
	form            Form
	column, axisKey string // where the distributions, and their axis, come from
	remedy          error  // for a table without the column
	axis, values    string // as qp calls them
	// repair makes a row one that qp accepts, or reports that it is no distribution.
	repair func(row []float32) bool
	// flat returns a row for a distribution that is even over the grid, which may be nil.
	flat func(axis, grid []float64) []float32
}

func (f Form) layout() (layout, error) {
	switch f {
	case Quantiles:
		return layout{
			form: f, column: schema.ColumnZQuantiles, axisKey: schema.MetaQuantileLevels,
			remedy: errors.New("give the output of estimate or export, from a model of the default recipe"),
			axis:   "quants", values: "locs", repair: repairQuantiles, flat: flatQuantiles,
		}, nil
	case Grid:
		return layout{
			form: f, column: schema.ColumnZPDF, axisKey: schema.MetaZGrid,
			remedy: setting.Errorf("run estimate or serve with %s", settingPDF),
			axis:   "xvals", values: "yvals", repair: isDensity, flat: flatDensity,
		}, nil
	}
	return layout{}, fmt.Errorf("%q is not a form of qp: use %q or %q", f, Quantiles, Grid)
}

// standInZMax ends a flat stand-in when the catalogue does not state its grid.
const standInZMax = 3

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
	if json.Unmarshal([]byte(text), &axis) != nil || len(axis) < 2 || !slices.IsSorted(axis) {
		return 0, nil, fmt.Errorf("%w: the metadata %s, which says what %s holds, is missing or damaged: give the Parquet, Arrow or FITS that photoz wrote", ErrNoDistributions, f.axisKey, f.column)
	}
	return found[0], axis, nil
}

// meta returns the one row that describes the ensemble.
func (f layout) meta(axis []float64) (arrow.RecordBatch, error) {
	fields := []arrow.Field{
		{Name: "pdf_name", Type: arrow.BinaryTypes.String},
		{Name: "pdf_version", Type: arrow.PrimitiveTypes.Int64},
		{Name: f.axis, Type: arrow.ListOf(arrow.PrimitiveTypes.Float64)},
	}
	row, err := json.Marshal([]map[string]any{{"pdf_name": f.form, "pdf_version": 0, f.axis: axis}})
	if err != nil {
		return nil, err
	}
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), bytes.NewReader(row))
	return batch, err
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

func finite(v float32) bool { return v-v == 0 }

// repairQuantiles separates equal quantiles by the least step, since qp divides by their differences.
func repairQuantiles(row []float32) bool {
	const leastStep = 1e-6
	if !slices.IsSorted(row) || !finite(row[0]) || !finite(row[len(row)-1]) { // NaN sorts first
		return false
	}
	for i := 1; i < len(row); i++ {
		if row[i] <= row[i-1] {
			row[i] = row[i-1] + leastStep*max(1, row[i-1])
		}
	}
	return true
}

func flatQuantiles(levels, grid []float64) []float32 {
	zMax := float64(standInZMax)
	if len(grid) > 0 {
		zMax = grid[len(grid)-1]
	}
	row := make([]float32, len(levels))
	for i, level := range levels {
		row[i] = float32(level * zMax)
	}
	return row
}

func isDensity(row []float32) bool {
	var sum float32
	for _, v := range row {
		if v < 0 {
			return false
		}
		sum += v
	}
	return sum > 0 && finite(sum)
}

func flatDensity(grid, _ []float64) []float32 {
	return slices.Repeat([]float32{float32(1 / (grid[len(grid)-1] - grid[0]))}, len(grid))
}
