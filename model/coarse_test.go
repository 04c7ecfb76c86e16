package model_test

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate"

	"github.com/photoz/photoz/internal/simulate"
	"github.com/photoz/photoz/model"
	format "github.com/photoz/photoz/model/internal/stored"
)

func contentOf(m *model.Model) *format.Model {
	var file bytes.Buffer
	return must(format.Read(must(&file, m.Write(&file)))).Model
}

// edited gives a model with a change to its file.
func edited(m *model.Model, change func(*format.Model)) *model.Model {
	content := contentOf(m)
	change(content)
	return must(model.Read(bytes.NewReader(must(format.Encode(content)))))
}

// peaks cuts a distribution at its valleys, and gives each piece's first point and the one past its last.
func peaks(p []float64) (pieces [][2]int) {
	from := 0
	for z := 1; z < len(p)-1; z++ {
		if p[z] < p[z-1] && p[z] <= p[z+1] && p[z] < slices.Max(p[from:z])/3 && p[z] < slices.Max(p[z:])/3 {
			pieces, from = append(pieces, [2]int{from, z}), z
		}
	}
	return append(pieces, [2]int{from, len(p)})
}

// Every row gets the fitter's largest share of the blend, and is compared with a fit of every cell.
// Neither is flattened: that would widen the peaks, and by the χ² of whichever cell wins a near tie.
func TestTheCoarseFitLosesNoPeak(t *testing.T) {
	skipUnlessThorough(t)
	preset := model.TrainOptions{Survey: "sdss"}
	catalogues := map[string]model.TrainOptions{
		"sdss": preset, "boss": preset, "sdss_classes": preset, "built-in": {},
		"dc2": {Filters: dc2Filters(t)}, "zcosmos": {Filters: zcosmosFilters(t)}, "jwst": {Filters: jwstFilters(t)},
	}
	for _, name := range slices.Sorted(maps.Keys(catalogues)) {
		all, o := public(t, strings.Replace(name, "built-in", "sdss_classes", 1)+"/train.parquet"), catalogues[name]
		o.Epochs, o.Members = 10, 1
		m := sdss()
		if name != "built-in" {
			m = must(table{all.NewSlice(0, 800)}.train(o))
		}
		m = edited(m, func(m *format.Model) { m.Density.Inside, m.Templates.Tolerance = m.Density.Outside, 1e9 })
		in := table{all.NewSlice(800, all.NumRows())}
		coarse := in.through(m, model.Options{PDF: true})
		full := in.through(edited(m, func(m *format.Model) {
			m.Templates.Stride, m.Templates.QuasarStride = 1, min(m.Templates.QuasarStride, 1)
		}), model.Options{PDF: true})
		grid, flags, lost, checked := full.metadataNumbers("photoz.z_grid"), full.floats("photoz_flags"), 0, 0
		probabilities := func(out table, row int) []float64 {
			p := out.list("z_pdf", row)
			floats.Mul(p, each(grid, func(z float64) float64 { return 1 + z }))
			floats.Scale(1/floats.Sum(p), p)
			return p
		}
		for row := range flags {
			if full.column("z_pdf").IsNull(row) {
				continue
			}
			want, got := probabilities(full, row), probabilities(coarse, row)
			for _, piece := range peaks(want) {
				if held := floats.Sum(want[piece[0]:piece[1]]); held >= 1e-3 {
					if checked++; floats.Sum(got[piece[0]:piece[1]]) < held/2 {
						lost++
					}
				}
			}
		}
		t.Logf("%s: %d of %d peaks lost", name, lost, checked)
		within(t, name+": the peaks checked", float64(checked), 990, math.Inf(1))
		within(t, name+": the peaks lost", float64(lost), 0, 0)
		within(t, name+": σ_NMAD of z_template over the full fit's", coarse.scores("z_template").NMAD/full.scores("z_template").NMAD, 0.97, 1.03)
	}
}

func TestFlatTailsHoldAlmostNothing(t *testing.T) {
	in, o := simulated(simulate.Options{Survey: "sdss", Rows: 600, Seed: 3, Quasars: 0.2}), model.Options{PDF: true}
	flat, whole := in.through(sdss(), o), in.through(edited(sdss(), func(m *format.Model) { m.Summary.FlatShare = 0 }), o)
	grid, points, changed := flat.metadataNumbers("photoz.z_grid"), 0, 0
	for row := range int(in.NumRows()) {
		got, want := flat.list("z_pdf", row), whole.list("z_pdf", row)
		for z := range got {
			if points++; got[z] != want[z] {
				changed++
			}
			if got[z] > 0 != (want[z] > 0) {
				t.Fatalf("row %d has %g at z = %g, and %g with its tails", row, got[z], grid[z], want[z])
			}
			got[z] = math.Abs(got[z] - want[z])
		}
		within(t, "the probability that is moved", integrate.Trapezoidal(grid, got), 0, 5e-4)
	}
	within(t, "the share of the points that are flat", float64(changed)/float64(points), 0.1, 1)
	if !slices.Equal(flat.floats("z_mean"), whole.floats("z_mean")) {
		t.Error("the flat tails change the mean")
	}
}
