package model_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/integrate"

	"github.com/photoz/photoz/internal/simulate"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
)

// Each flag of the result is compared with its definition, worked out from the other columns.
func TestResultFlagsFollowTheirDefinitions(t *testing.T) {
	o := quick("lsst")
	o.ZMax = 1.5
	rows := simulated(simulate.Options{Survey: "lsst", Rows: 600, Seed: 1, Stars: 0.2})
	out := simulated(simulate.Options{Survey: "lsst", Rows: 1500, Seed: 2, Stars: 0.2}).through(must(rows.train(o)), model.Options{PDF: true})
	grid, levels := out.metadataNumbers(schema.MetaZGrid), out.metadataNumbers(schema.MetaQuantileLevels)
	flags, ann, template, star := out.floats("photoz_flags"), out.floats("z_ann"), out.floats("z_template"), out.floats("p_star")

	// Each gives a measure over its threshold.
	for flag, measure := range map[schema.Flags]func(row int) float64{
		schema.FlagLikelyStar: func(i int) float64 { return star[i] / 0.5 },
		schema.FlagDisagree:   func(i int) float64 { return math.Abs(ann[i]-template[i]) / (1 + ann[i]) / 0.15 },
		schema.FlagGridEdge: func(i int) float64 {
			from := (len(grid) - 1) * 98 / 100
			return max(integrate.Trapezoidal(grid[from:], out.list("z_pdf", i)[from:])/0.05, template[i]/grid[len(grid)-2])
		},
		schema.FlagSeveralPeaks: func(i int) (deepest float64) {
			x := each(out.list("z_quantiles", i), math.Log1p)
			density := make([]float64, len(x)-1)
			for q := range density {
				density[q] = (levels[q+1] - levels[q]) / (x[q+1] - x[q])
			}
			for q := 1; q < len(density)-1; q++ {
				if x[q+1]-x[q] >= 0.03 {
					deepest = max(deepest, min(slices.Max(density[:q]), slices.Max(density[q+1:]))/density[q]/3)
				}
			}
			return deepest
		},
	} {
		raised := 0
		for i := range flags {
			got, ratio := schema.Flags(flags[i])&flag != 0, measure(i)
			if got != (ratio >= 1) && math.Abs(ratio-1) > 0.01 {
				t.Errorf("row %d: %s is %t at %.3f of its threshold", i, flag, got, ratio)
			}
			if got {
				raised++
			}
		}
		within(t, "the rows with "+flag.String(), float64(raised), 3, 1000)
	}
}
