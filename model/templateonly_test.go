package model_test

import (
	"errors"
	"iter"
	"math"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/curvefile"
	"github.com/photoz/photoz/internal/shareddata"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

func (t table) asTarget() iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		t.Retain()
		yield(t.RecordBatch, nil)
	}
}

func (t table) first(n int64) table { return table{t.NewSlice(0, n)} }

// curveFiles reads a survey's curves, given as a band and then its file.
func curveFiles(t testing.TB, survey string, pairs ...string) map[string]fitter.Filter {
	t.Helper()
	filters := map[string]fitter.Filter{}
	for pair := range slices.Chunk(pairs, 2) {
		filters[pair[0]] = must(curvefile.ReadFilter(shareddata.Path(t, survey+"/filters/"+pair[1]+".res")))
	}
	return filters
}

func zcosmosFilters(t testing.TB) map[string]fitter.Filter {
	t.Helper()
	return curveFiles(t, "zcosmos", "u", "u_megacam", "B", "B_subaru", "V", "V_subaru", "r", "r_subaru", "i", "i_subaru", "z", "z_subaru", "J", "J_wfcam", "K", "Ks_wircam")
}

func jwstFilters(t testing.TB) map[string]fitter.Filter {
	t.Helper()
	var pairs []string
	for _, band := range []string{"f435w", "f606w", "f814w", "f090w", "f115w", "f150w", "f200w", "f277w", "f356w", "f410m", "f444w"} {
		pairs = append(pairs, band, band)
	}
	return curveFiles(t, "jwst", pairs...)
}

// EAZY has 0.039 and 17%, 0.045 and 9.6%, 0.029 and 0.3%, and 0.051 and 7.8%.
func TestTemplatesAloneOnFourSurveys(t *testing.T) {
	skipUnlessThorough(t)
	for name, c := range map[string]struct {
		model.TrainOptions
		unit           schema.Unit
		nmad, outliers float64
	}{
		"jwst":    {model.TrainOptions{Filters: jwstFilters(t)}, "uJy", 0.030, 0.10},
		"zcosmos": {model.TrainOptions{Filters: zcosmosFilters(t)}, "", 0.030, 0.03},
		"sdss":    {model.TrainOptions{Survey: "sdss"}, "", 0.025, 0.003},
		"dc2":     {model.TrainOptions{Filters: dc2Filters(t)}, "", 0.035, 0.05},
	} {
		m := must(model.Train(t.Context(), nil, c.TrainOptions))
		out := public(t, name+"/train.parquet").through(m, model.Options{Input: schema.Options{Unit: c.unit}})
		within(t, name+": σ_NMAD", out.scores("z_phot").NMAD, 0, c.nmad)
		within(t, name+": the outliers", out.scores("z_phot").Outliers, 0, c.outliers)
		within(t, name+": the bias", out.scores("z_phot").Bias, -0.015, 0.015)
		within(t, name+": 68% coverage", out.coverage("68"), 0.60, 0.76)
		within(t, name+": 95% coverage", out.coverage("95"), 0.88, 0.98)
	}
}

func TestTemplatesAloneReachAsFarAsTheBandsSee(t *testing.T) {
	in := public(t, "jwst/train.parquet")
	in = in.where(each(in.floats("z_spec"), func(z float64) bool { return z > 6 }))
	o, reading := model.TrainOptions{Filters: jwstFilters(t)}, model.Options{Input: schema.Options{Unit: "uJy"}}
	out := in.through(must(model.Train(t.Context(), nil, o)), reading)
	within(t, "the outliers past z = 6", out.scores("z_phot").Outliers, 0, 0.10)
	within(t, "the share at the grid's edge", out.flagged(schema.FlagGridEdge), 0, 0)

	o.ZMax = 6
	out = in.where(each(in.floats("z_spec"), func(z float64) bool { return z < 6.5 })).through(must(model.Train(t.Context(), nil, o)), reading)
	within(t, "the share at the edge of a short grid", out.flagged(schema.FlagGridEdge), 0.9, 1)
}

func TestTargetGivesZeroPoints(t *testing.T) {
	skipUnlessThorough(t)
	in := public(t, "zcosmos/train.parquet").first(512)
	calibrate := func(target table) *model.Model {
		return must(model.Train(t.Context(), nil, model.TrainOptions{Filters: zcosmosFilters(t), Target: target.asTarget(), ZMax: 3}))
	}
	m := calibrate(in)
	within(t, "σ_NMAD", in.enriched(m).scores("z_phot").NMAD, 0, 0.021)
	if blind := calibrate(in.with("z_spec", nil)); blind.ID() != m.ID() {
		t.Error("the target's redshifts changed the model")
	}
	for band, shift := range map[string]float64{"r": 0.15, "K": -1.85} { // the second is K in Vega magnitudes
		shifted := in.changed("mag_"+band, func(mag float64) float64 { return mag + shift })
		again := calibrate(shifted)
		change := func(name string) float64 {
			b := slices.Index(m.Card().Bands, name)
			return again.Card().CalibratedZeroPoints[b] - m.Card().CalibratedZeroPoints[b]
		}
		tolerance := 0.02 + 0.1*math.Abs(shift)
		within(t, "the shift found in "+band, change(band)-change("i"), shift-tolerance, shift+tolerance)
		within(t, "σ_NMAD with a shift in "+band, shifted.enriched(again).scores("z_phot").NMAD, 0, 0.024)
	}
}

func TestTargetThatCannotServeIsRefused(t *testing.T) {
	for name, o := range map[string]model.TrainOptions{
		"few rows":           {Survey: "sdss", Target: mock("sdss", 20, 1).asTarget()},
		"the paper's recipe": {Survey: "sdss", Target: mock("sdss", 100, 1).asTarget(), Recipe: model.RecipePaper},
	} {
		_, err := model.Train(t.Context(), nil, o)
		if named, ok := errors.AsType[*setting.Error](err); !ok || named.Choices()[0].Name != "Target" {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// With a few templates that are bent to these rows, z_template has 0.029.
func TestFewTrainingRowsGetTheLearntLibrary(t *testing.T) {
	skipUnlessThorough(t)
	in := public(t, "zcosmos/train.parquet")
	m := must(in.first(100).train(model.TrainOptions{Filters: zcosmosFilters(t), Members: 1, Epochs: 100}))
	within(t, "σ_NMAD of z_template", table{in.NewSlice(100, 1600)}.enriched(m).scores("z_template").NMAD, 0, 0.022)
}
