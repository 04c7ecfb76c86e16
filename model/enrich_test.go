package model_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/gonum/stat"

	"github.com/photoz/photoz/internal/arrowtest"
	"github.com/photoz/photoz/internal/simulate"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
)

var ugriz = strings.Split("ugriz", "")

// everyKind is a model for ugriz of each make.
var everyKind = sync.OnceValue(func() map[string]*model.Model {
	rows := simulated(simulate.Options{Survey: "sdss", Rows: 400, Seed: 1, Stars: 0.2})
	return map[string]*model.Model{
		"built-in":      sdss(),
		"stars":         must(rows.train(quick("sdss"))),
		"no fitter":     must(rows.train(quick(""))),
		"paper":         must(rows.train(model.TrainOptions{Survey: "sdss", Recipe: model.RecipePaper, Iterations: 30})),
		"template-only": must(model.Train(background, nil, model.TrainOptions{Survey: "sdss"})),
	}
})

// fullest asks for every column that a kind of model has.
func fullest(kind string) model.Options {
	o := model.Options{PDF: kind != "paper", NoiseDraws: 3}
	if kind == "template-only" {
		o.NoiseDraws = 0
	}
	return o
}

// awkward gives a row of each kind that has broken other codes.
func awkward() table {
	good, errs := []float64{19.9, 17.95, 16.95, 16.53, 16.2}, []float64{0.06, 0.008, 0.006, 0.006, 0.012}
	rows := [][]float64{{15, 25, 15, 25, 15, 0.001, 0.001, 0.001, 0.001, 0.001}, slices.Concat([]float64{nan, nan, 17, nan, nan}, errs)}
	for first, values := range map[int][]float64{0: {99, -99, -9999, math.Inf(1), math.Inf(-1), nan, 0, 5, 35}, 5: {0, -1, 200, nan, 1e-30}} {
		for _, value := range values {
			one, all := slices.Concat(good, errs), slices.Concat(good, errs)
			one[first+2] = value
			copy(all[first:], slices.Repeat([]float64{value}, 5))
			rows = append(rows, one, all)
		}
	}
	t := mock("sdss", len(rows), 3)
	for b, band := range ugriz {
		t = t.with("mag_"+band, each(rows, func(row []float64) float64 { return row[b] }))
		t = t.with("mag_err_"+band, each(rows, func(row []float64) float64 { return row[5+b] }))
	}
	return t
}

// alike gives mock rows in the columns of awkward.
func alike(rows int) table {
	t := mock("sdss", rows, 4)
	for _, band := range ugriz {
		t = t.with("mag_"+band, t.floats("mag_"+band)).with("mag_err_"+band, t.floats("mag_err_"+band))
	}
	return t
}

func TestARowDependsOnNothingElse(t *testing.T) { rowsAreIndependent(t, everyKind()) }

// This one trains nothing, and so is quick enough for an emulated processor.
func TestARowOfTheBuiltInModelDependsOnNothingElse(t *testing.T) {
	rowsAreIndependent(t, map[string]*model.Model{"built-in": sdss()})
}

func rowsAreIndependent(t *testing.T, models map[string]*model.Model) {
	t.Helper()
	in := join(alike(100).RecordBatch, awkward().RecordBatch)
	n := int(in.NumRows())
	for kind, m := range models {
		o := fullest(kind)
		o.Allocator = arrowtest.Allocator(t)
		enricher := must(m.NewEnricher(o))
		lines := func(batch table) []string {
			out, counts, err := enricher.Enrich(batch.RecordBatch)
			if err != nil || counts.Rows != int(batch.NumRows()) {
				t.Errorf("%s: %d rows, %v", kind, counts.Rows, err)
				return nil
			}
			defer out.Release()
			return strings.Split(arrowtest.Rows(t, out), "\n")
		}
		want, random := lines(in), rand.New(rand.NewPCG(1, 1))
		var group sync.WaitGroup
		for _, size := range []int{1, 7, 63, 65, n} {
			ids := random.Perm(n)[:size]
			group.Go(func() {
				for i, got := range lines(in.rows(ids...))[:size] {
					if got != want[ids[i]] {
						t.Errorf("%s: row %d differs in a batch of %d", kind, ids[i], size)
					}
				}
			})
		}
		group.Wait()
		lines(table{in.NewSlice(0, 0)})
	}
}

func TestAwkwardRowsAreFiniteOrFlaggedNulls(t *testing.T) {
	in, negative := awkward(), inFluxes(mock("sdss", 2, 1))
	for _, band := range ugriz {
		negative = negative.with("flux_"+band, []float64{-3, map[bool]float64{true: -3, false: 500}[band == "g"]})
	}
	for kind, m := range everyKind() {
		o := fullest(kind)
		first := in.through(m, o)
		o.Input.Unit = "uJy"
		for _, out := range []table{first, negative.through(m, o)} {
			flags := out.floats("photoz_flags")
			for _, name := range slices.DeleteFunc(schema.OutputColumns(), func(name string) bool { return !out.has(name) }) {
				for i := range flags {
					text := out.column(name).ValueStr(i)
					if strings.Contains(text, "NaN") || strings.Contains(text, "Inf") || out.column(name).IsNull(i) && flags[i] == 0 {
						t.Errorf("%s: row %d has %s = %.40s with flags %g", kind, i, name, text, flags[i])
					}
				}
			}
		}
	}
}

func TestFlagsNameTheConcern(t *testing.T) {
	set := func(pattern string, value float64, bands ...string) func(table) table {
		return func(t table) table {
			for _, band := range bands {
				t = t.with(pattern+band, []float64{value})
			}
			return t
		}
	}
	galaxy := mock("sdss", 1, 1)
	for b, mag := range []float64{19.9, 17.95, 16.95, 16.53, 16.2} {
		galaxy = galaxy.with("mag_"+ugriz[b], []float64{mag}).with("mag_err_"+ugriz[b], []float64{0.02})
	}
	if flags := galaxy.enriched(sdss()).floats("photoz_flags")[0]; flags != 0 {
		t.Errorf("an ordinary red galaxy has flags %s", schema.Flags(flags))
	}
	for name, c := range map[string]struct {
		change func(table) table
		want   schema.Flags
	}{
		"null u":          {set("mag_", nan, "u"), schema.FlagBandMissing},
		"u of 99":         {set("mag_", 99, "u"), schema.FlagNotDetected},
		"no error":        {set("mag_err_", nan, "g"), schema.FlagErrorsAssumed},
		"two bands":       {set("mag_", nan, "u", "g", "z"), schema.FlagTooFewBands},
		"hopeless errors": {set("mag_err_", 200, ugriz...), schema.FlagTooFewBands},
		"very faint":      {set("mag_", 23.5, "r", "i", "z"), schema.FlagOutsideDomain},
		"a bright line":   {set("mag_", 16.1, "r"), schema.FlagPoorFit},
	} {
		if got := schema.Flags(c.change(galaxy).enriched(sdss()).floats("photoz_flags")[0]); got&c.want == 0 {
			t.Errorf("%s: the flags are %q, want %q", name, got, c.want)
		}
	}
	undetected, unobserved := set("mag_", 99, "u")(galaxy).enriched(sdss()), set("mag_", nan, "u")(galaxy).enriched(sdss())
	if slices.Equal(undetected.floats("z_phot"), unobserved.floats("z_phot")) {
		t.Error("a band that is not detected counts as not observed")
	}
}

func TestSummariesFollowFromThePDF(t *testing.T) {
	out := mock("ubvrih", 200, 5).through(must(model.Load("ubvrih")), model.Options{PDF: true})
	grid, levels := out.metadataNumbers(schema.MetaZGrid), out.metadataNumbers(schema.MetaQuantileLevels)
	for row := range int(out.NumRows()) {
		p, cdf := out.list("z_pdf", row), make([]float64, len(grid))
		for k := range grid[1:] {
			cdf[k+1] = integrate.Trapezoidal(grid[:k+2], p[:k+2])
		}
		var below interp.PiecewiseLinear
		if err := below.Fit(grid, cdf); err != nil || floats.Min(p) < 0 {
			t.Fatal(err, floats.Min(p))
		}
		at := func(name string) float64 { return out.floats(name)[row] }
		near := func(what string, got, want, tolerance float64) {
			t.Helper()
			within(t, what, got, want-tolerance, want+tolerance)
		}
		near("the total", cdf[len(cdf)-1], 1, 1e-3)
		for q, z := range out.list("z_quantiles", row) {
			near("a quantile's level", below.Predict(z), levels[q], 1e-3)
		}
		for name, level := range map[string]float64{"z_phot": 0.5, "z_lo68": 0.16, "z_hi68": 0.84, "z_lo95": 0.025, "z_hi95": 0.975} {
			near(name, below.Predict(at(name)), level, 1e-3)
		}
		z := at("z_phot")
		near("z_phot_err", at("z_phot_err"), (at("z_hi68")-at("z_lo68"))/2, 1e-6)
		near("odds", at("odds"), below.Predict(z+0.06*(1+z))-below.Predict(z-0.06*(1+z)), 1e-3)
		near("z_mean", at("z_mean"), integrate.Trapezoidal(grid, floats.MulTo(make([]float64, len(p)), p, grid)), 1e-3)
		near("z_mode", at("z_mode"), grid[floats.MaxIdx(p)], 0.003*(1+at("z_mode")))
	}
}

// inFluxes rewrites magnitudes as µJy, taking them as AB.
func inFluxes(t table) table {
	for _, field := range t.Schema().Fields() {
		if band, ok := strings.CutPrefix(field.Name, "mag_err_"); ok {
			flux := each(t.floats("mag_"+band), func(mag float64) float64 { return math.Pow(10, 0.4*(23.9-mag)) })
			errs := floats.MulTo(make([]float64, len(flux)), flux, t.floats(field.Name))
			floats.Scale(0.4*math.Ln10, errs)
			t = t.with("flux_"+band, flux).with("flux_err_"+band, errs).with("mag_"+band, nil).with(field.Name, nil)
		}
	}
	return t
}

func detected(t table, bands []string) table {
	for _, band := range bands {
		t = t.where(each(t.floats("mag_"+band), func(mag float64) bool { return mag < 90 }))
	}
	return t
}

func TestMagnitudesAndFluxesAgree(t *testing.T) {
	m := must(model.Load("ubvrih"))
	in := detected(mock("ubvrih", 300, 6), m.Layout().Bands)
	mags := in.through(m, model.Options{Input: schema.Options{MagSystem: "ab"}})
	fluxes := inFluxes(in).through(m, model.Options{Input: schema.Options{Unit: "uJy"}})
	for _, name := range []string{"z_phot", "z_ann", "z_template"} {
		_, most := gap(mags.floats(name), fluxes.floats(name))
		within(t, "the change in "+name, most, 0, 1e-3)
	}
}

func TestZeroPointsUndoAnOffset(t *testing.T) {
	m := must(model.Load("ubvrih"))
	in := detected(mock("ubvrih", 300, 6), m.Layout().Bands)
	offset, want := in.changed("mag_V", func(mag float64) float64 { return mag + 0.2 }), in.enriched(m).floats("z_phot")
	uncorrected, _ := gap(want, offset.enriched(m).floats("z_phot"))
	_, corrected := gap(want, offset.through(m, model.Options{ZeroPoints: map[string]float64{"V": -0.2}}).floats("z_phot"))
	within(t, "the change without the zero point", uncorrected, 0.01, 1)
	within(t, "the change with it", corrected, 0, 1e-3)
}

// The simulator's own repeated observations of a galaxy are the independent measure.
func TestNoiseDrawsMatchRepeatedObservations(t *testing.T) {
	const galaxies, copies = 15, 64
	out := simulated(simulate.Options{Survey: "sdss", Rows: galaxies * copies, Copies: copies, Seed: 8}).through(sdss(), model.Options{NoiseDraws: 10})
	var ratios []float64
	for start := 0; start < galaxies*copies; start += copies {
		ratios = append(ratios, stat.Mean(out.floats("z_ann_noise")[start:][:copies], nil)/stat.StdDev(out.floats("z_ann")[start:][:copies], nil))
	}
	// The median, since a rare draw of a doubtful object is taken for a quasar.
	slices.Sort(ratios)
	within(t, "z_ann_noise over the true scatter", ratios[galaxies/2], 0.8, 1.2)
}

func TestSettingsThatChangeAnswersAreRecorded(t *testing.T) {
	for want, o := range map[string]model.Options{
		`{}`:                         {Keep: []string{"id"}, PDF: true, ZeroPoints: map[string]float64{"r": 0}},
		`{"zero_points":{"g":0.05}}`: {ZeroPoints: map[string]float64{"G": 0.05}},
		`{"missing_bands":["u"],"mag_system":"ab"}`: {Input: schema.Options{MissingBands: []string{"u"}, MagSystem: "ab"}},
	} {
		if got, _ := mock("sdss", 2, 1).through(sdss(), o).Schema().Metadata().GetValue("photoz.settings"); got != want {
			t.Errorf("the settings are %s, want %s", got, want)
		}
	}
}

// The first members of a committee do not depend on its size. So the second member's
// redshift follows from the medians of one and of two, and with it their scatter.
func TestScatterIsThatOfTheMembers(t *testing.T) {
	rows, in := mock("sdss", 300, 1), mock("sdss", 50, 2)
	committee := func(members int) table {
		return in.enriched(must(rows.train(model.TrainOptions{Recipe: model.RecipePaper, Iterations: 30, Members: members})))
	}
	one, two := committee(1), committee(2)
	within(t, "the nulls of one member", float64(one.column("z_ann_scatter").NullN()), 50, 50)
	for i, first := range one.floats("z_ann") {
		if mean := two.floats("z_ann")[i]; first > 0 && mean > 0 {
			want := stat.StdDev([]float64{first, 2*mean - first}, nil)
			within(t, "the scatter of two", two.floats("z_ann_scatter")[i], want-1e-5, want+1e-5)
		}
	}
}

func TestEnrichRefusals(t *testing.T) {
	in := mock("sdss", 5, 1)
	for want, c := range map[string]struct {
		kind    string
		options model.Options
		batch   arrow.RecordBatch
	}{
		"MissingBands":      {"built-in", model.Options{}, in.with("mag_g", nil).RecordBatch},
		"name of an output": {"built-in", model.Options{}, in.with("Z_PHOT", in.floats("z_spec")).RecordBatch},
		`"z_spec"`:          {"built-in", model.Options{Keep: []string{"z_spce"}}, in.RecordBatch},
		"ZeroPoints":        {"built-in", model.Options{ZeroPoints: map[string]float64{"K": 0.1}}, nil},
		"no final p(z)":     {"paper", model.Options{PDF: true}, nil},
		"no committee":      {"template-only", model.Options{NoiseDraws: 5}, nil},
		"NoiseDraws is 1: ": {"built-in", model.Options{NoiseDraws: 1}, nil},
	} {
		enricher, err := everyKind()[c.kind].NewEnricher(c.options)
		if err == nil {
			_, _, err = enricher.Enrich(c.batch)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
}
