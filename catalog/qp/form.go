package qp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/schema"
)

// Form is one of qp's ways to store a distribution.
type Form struct {
	// Column is the one that the distributions come from.
	Column string

	axisKey, remedy    string
	name, axis, values string // as qp calls them
	// mend makes a row one that qp accepts, or reports that it is no distribution.
	mend func(row []float32) bool
	// flat returns a row for a distribution that is even over the grid, which may be nil.
	flat func(axis, grid []float64) []float32
}

// Quantiles and Grid are the forms that qp calls quant and interp.
var (
	Quantiles = Form{
		Column: schema.ColumnZQuantiles, axisKey: schema.MetaQuantileLevels,
		remedy: "give the output of estimate or export, from a model of the default recipe",
		name:   "quant", axis: "quants", values: "locs", mend: mendQuantiles, flat: flatQuantiles,
	}
	Grid = Form{
		Column: schema.ColumnZPDF, axisKey: schema.MetaZGrid,
		remedy: "run estimate or serve with --pdf",
		name:   "interp", axis: "xvals", values: "yvals", mend: isDensity, flat: flatDensity,
	}
)

// standInZMax ends a flat stand-in when the catalogue does not state its grid.
const standInZMax = 3

// Check reports why the form cannot be made from rows of this schema.
func (f Form) Check(enriched *arrow.Schema) error {
	_, _, err := f.find(enriched)
	return err
}

func (f Form) find(enriched *arrow.Schema) (column int, axis []float64, err error) {
	found := enriched.FieldIndices(f.Column)
	if len(found) == 0 {
		return 0, nil, fmt.Errorf("there is no column %s: %s", f.Column, f.remedy)
	}
	kind := enriched.Field(found[0]).Type
	if list, ok := kind.(arrow.ListLikeType); !ok || list.Elem().ID() != arrow.FLOAT32 && list.Elem().ID() != arrow.FLOAT64 {
		return 0, nil, fmt.Errorf("column %s is %s, not a list of floats: give the Parquet, Arrow or FITS that photoz wrote", f.Column, kind)
	}
	text, _ := enriched.Metadata().GetValue(f.axisKey)
	if json.Unmarshal([]byte(text), &axis) != nil || len(axis) < 2 || !slices.IsSorted(axis) {
		return 0, nil, fmt.Errorf("the metadata %s, which says what %s holds, is missing or damaged: give the Parquet, Arrow or FITS that photoz wrote", f.axisKey, f.Column)
	}
	return found[0], axis, nil
}

// meta returns the one row that describes the ensemble.
func (f Form) meta(axis []float64) (arrow.RecordBatch, error) {
	fields := []arrow.Field{
		{Name: "pdf_name", Type: arrow.BinaryTypes.String},
		{Name: "pdf_version", Type: arrow.PrimitiveTypes.Int64},
		{Name: f.axis, Type: arrow.ListOf(arrow.PrimitiveTypes.Float64)},
	}
	row, err := json.Marshal([]map[string]any{{"pdf_name": f.name, "pdf_version": 0, f.axis: axis}})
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

// mendQuantiles parts equal quantiles by the least step, since qp divides by their differences.
func mendQuantiles(row []float32) bool {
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
