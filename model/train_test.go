package model_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"gonum.org/v1/gonum/stat"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/simulate"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/nn"
	"github.com/photoz/photoz/schema"
)

var background = context.Background()

func TestOnlyTheSeedChangesAModel(t *testing.T) {
	rows := mock("sdss", 200, 1)
	for _, o := range []model.TrainOptions{quick("sdss"), {Survey: "sdss", Recipe: model.RecipePaper, Iterations: 10}} {
		id := func(workers int, seed uint64) string {
			o.Workers, o.Seed = workers, seed
			return must(rows.train(o)).ID()
		}
		if first := id(1, 1); id(3, 1) != first || id(1, 2) == first {
			t.Errorf("recipe %q: the model depends on the workers, or not on the seed", o.Recipe)
		}
	}
}

func TestEachKindHasItsColumns(t *testing.T) {
	for kind, want := range map[string]string{
		"stars":         "z_mean z_ann z_template p_star",
		"built-in":      "z_mean z_ann z_template p_star",
		"no fitter":     "z_mean z_ann p_star",
		"paper":         "z_ann z_template p_star",
		"template-only": "z_mean z_template",
	} {
		out := mock("sdss", 3, 2).enriched(everyKind()[kind])
		got := slices.DeleteFunc([]string{"z_mean", "z_ann", "z_template", "p_star"}, func(name string) bool { return !out.has(name) })
		if strings.Join(got, " ") != want {
			t.Errorf("%s has %s, want %s", kind, got, want)
		}
		if kind == "paper" && !slices.Equal(out.floats("z_phot"), out.floats("z_ann")) {
			t.Error("the paper's z_phot is not z_ann")
		}
	}
}

func TestTemplateOnlyModelFindsItsOwnTemplates(t *testing.T) {
	m := must(model.Train(background, nil, model.TrainOptions{Survey: "ubvrih", Templates: "cww"}))
	out := simulated(simulate.Options{Survey: "ubvrih", Rows: 300, Seed: 1, CWWOnly: true, Noiseless: true}).enriched(m)
	within(t, "σ_NMAD", out.scores("z_phot").NMAD, 0, 0.005)
	within(t, "the share of right types", out.share(func(i int) bool {
		return out.column("sed_type").ValueStr(i) == out.column("sed_true").ValueStr(i)
	}), 0.98, 1)
	if types := m.Card().Types; len(types) != 4 {
		t.Errorf("four templates give the types %s", types)
	}
}

func TestHalvingTheStepChangesLittle(t *testing.T) {
	rows, in := mock("sdss", 300, 1), mock("sdss", 300, 2)
	coarse, fine := quick("sdss"), quick("sdss")
	coarse.Templates, fine.Templates, fine.ZStep = "cwwsb", "cwwsb", 0.0025
	a, b := in.enriched(must(rows.train(coarse))), in.enriched(must(rows.train(fine)))
	for _, name := range []string{"z_phot", "z_template"} {
		median, _ := gap(a.floats(name), b.floats(name))
		within(t, "the median change in "+name, median, 0, 0.001)
	}
}

func TestCalibrationFindsAZeroPointError(t *testing.T) {
	rows, o := simulated(simulate.Options{Survey: "lsst", Rows: 500, Seed: 1, CWWOnly: true}), quick("lsst")
	o.Templates, o.Epochs = "cww", 1
	rows = rows.changed("mag_r", func(mag float64) float64 { return mag + 0.1 })
	offset := func() float64 {
		found := must(rows.train(o)).Card().CalibratedZeroPoints
		return found[2] - (found[1]+found[3])/2
	}
	within(t, "the offset of r", offset(), 0.08, 0.12)
	o.ZeroPoints = map[string]float64{"r": -0.1}
	within(t, "the offset left by the user's zero point", offset(), -0.02, 0.02)
}

func TestAnExtraInputIsUsed(t *testing.T) {
	hinted := func(seed uint64) table {
		rows := mock("sdss", 500, seed)
		return rows.with("hint", rows.floats("z_spec"))
	}
	for _, o := range []model.TrainOptions{{Compact: true, Epochs: 150}, {Recipe: model.RecipePaper, Iterations: 100}} {
		without := hinted(2).enriched(must(hinted(1).train(o))).scores("z_phot").NMAD
		o.Extras = []string{"hint"}
		within(t, "σ_NMAD with the hint", hinted(2).enriched(must(hinted(1).train(o))).scores("z_phot").NMAD, 0, without/2)
	}
}

// Each galaxy is given twice, and the heavier copy has the higher redshift.
func TestWeightsCount(t *testing.T) {
	rows, o := mock("sdss", 300, 1), quick("")
	copyOf := func(shift, weight float64) arrow.RecordBatch {
		return rows.changed("z_spec", func(z float64) float64 { return z + shift }).with("weight", slices.Repeat([]float64{weight}, 300)).RecordBatch
	}
	out := rows.enriched(must(join(copyOf(0, 1), copyOf(0.3, 20)).train(o)))
	within(t, "the mean shift", stat.Mean(out.floats("z_mean"), nil)-stat.Mean(out.floats("z_spec"), nil), 0.25, 0.33)
}

func TestLeftOutRowsAreCounted(t *testing.T) {
	rows, o := mock("sdss", 100, 1), quick("sdss")
	z := rows.floats("z_spec")
	copy(z, []float64{nan, -99, 9.99, -0.001})
	rows = rows.with("z_spec", z)
	for _, band := range ugriz[:3] {
		mags := rows.floats("mag_" + band)
		mags[50] = nan
		rows = rows.with("mag_"+band, mags)
	}
	card := must(rows.train(o)).Card()
	if want := map[string]int{"redshift is null or a sentinel": 3, "too few bands": 1}; card.Rows != 96 || !maps.Equal(card.LeftOut, want) {
		t.Errorf("%d rows were used and %v left out, want 96 and %v", card.Rows, card.LeftOut, want)
	}
}

func TestCopiesOfRowsAreValidatedOnce(t *testing.T) {
	rows := mock("sdss", 100, 1).RecordBatch
	card := must(join(rows, rows, rows, rows, rows).train(quick("sdss"))).Card()
	within(t, "the validation σ_NMAD", card.Scores[0].NMAD, 0.005, 0.04)
}

func TestAStrayRowDoesNotWidenTheDomain(t *testing.T) {
	rows, fainter := mock("sdss", 300, 1), mock("sdss", 100, 2)
	for _, band := range ugriz {
		mags := rows.floats("mag_" + band)
		mags[0] += 7
		rows, fainter = rows.with("mag_"+band, mags), fainter.changed("mag_"+band, func(mag float64) float64 { return mag + 3 })
	}
	within(t, "the share flagged", fainter.enriched(must(rows.train(quick("sdss")))).flagged(schema.FlagOutsideDomain), 0.85, 1)
}

func TestABandNeverObservedIsLeftOut(t *testing.T) {
	m := must(mock("sdss", 300, 1).changed("mag_g", func(float64) float64 { return nan }).train(quick("sdss")))
	if card := m.Card(); strings.Join(card.Bands, "") != "uriz" || !slices.Equal(card.BandsLeftOut, []string{"g"}) {
		t.Errorf("the bands are %s, without %s", card.Bands, card.BandsLeftOut)
	}
	out := mock("sdss", 200, 2).enriched(m)
	within(t, "the share outside the domain", out.flagged(schema.FlagOutsideDomain), 0, 0.08)
	within(t, "σ_NMAD of z_template", out.scores("z_template").NMAD, 0, 0.05)
}

func TestSparseLabels(t *testing.T) {
	rows := simulated(simulate.Options{Survey: "sdss", Rows: 300, Seed: 1, Stars: 0.3})
	star := each(rows.floats("z_spec"), func(z float64) bool { return z == 0 })
	galaxies := rows.where(each(star, func(is bool) bool { return !is })).with("class", nil)
	sparse := slices.Repeat([]float64{-99}, int(galaxies.NumRows()))
	sparse[0] = 1
	card := must(model.Train(background, func(yield func(arrow.RecordBatch, error) bool) {
		_ = yield(galaxies.with("sed_true", sparse).RecordBatch, nil) && yield(rows.where(star).RecordBatch, nil)
	}, quick("sdss"))).Card()
	if !card.Stars || !slices.Contains(card.Types, "Sbc") || !strings.Contains(card.TypeSource, "model-labelled") {
		t.Errorf("p_star is %t, and the types are %s, from %s", card.Stars, card.Types, card.TypeSource)
	}
}

func TestTemplateOnlyPriorSuitsBrightGalaxies(t *testing.T) {
	in := public(t, "sdss/train.parquet").changed("mag_u", func(float64) float64 { return nan })
	within(t, "the bias without u", in.enriched(everyKind()["template-only"]).scores("z_phot").Bias, -0.03, 0.03)
}

func TestTrainRefusals(t *testing.T) {
	rows, one := mock("sdss", 100, 1), map[string]fitter.Filter{"g": must(fitter.BuiltinFilter("sdss2010-g"))}
	for want, c := range map[string]struct {
		rows    table
		options model.TrainOptions
	}{
		"too few rows":               {mock("sdss", 20, 1), model.TrainOptions{}},
		"z_spec":                     {rows.with("z_spec", nil), model.TrainOptions{}},
		`"radius"`:                   {rows, model.TrainOptions{Extras: []string{"radius"}}},
		"is a star":                  {rows.changed("z_spec", func(float64) float64 { return 0 }), model.TrainOptions{}},
		"leave it out":               {rows.with("x", slices.Repeat([]float64{nan}, 100)), model.TrainOptions{Extras: []string{"x"}}},
		"band of the preset":         {rows, model.TrainOptions{Survey: "sdss", Filters: map[string]fitter.Filter{"z": one["g"]}}},
		"ZStep is":                   {rows, model.TrainOptions{ZStep: 0.3}},
		"Recipe is":                  {rows, model.TrainOptions{Recipe: "best"}},
		`add Recipe="paper"`:         {rows, model.TrainOptions{Architecture: nn.Architecture{5, 6, 1}}},
		"must start with 5":          {rows, model.TrainOptions{Recipe: model.RecipePaper, Architecture: nn.Architecture{6, 6, 1}}},
		"band u has no filter curve": {rows, model.TrainOptions{Filters: one}},
		"NoIGM is for the fitter":    {rows, model.TrainOptions{NoIGM: true}},
		"needs filter curves":        {rows, model.TrainOptions{Templates: "cww"}},
	} {
		if _, err := c.rows.train(c.options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
}

func TestNoSettingIsIgnoredWithoutRows(t *testing.T) {
	m := must(model.Train(background, nil, model.TrainOptions{Survey: "sdss", Templates: "cww", Input: schema.Options{MissingBands: []string{"u"}}}))
	if bands := strings.Join(m.Card().Bands, ""); bands != "griz" {
		t.Errorf("without u the bands are %s", bands)
	}
	for name, o := range map[string]model.TrainOptions{
		"Epochs": {Epochs: 3}, "Members": {Members: 2}, "Compact": {Compact: true}, "Extras": {Extras: []string{"r50"}},
		"ZColumn": {Input: schema.Options{ZColumn: "z"}},
	} {
		o.Survey = "sdss"
		if _, err := model.Train(background, nil, o); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestABandOfALaterFileIsNotDropped(t *testing.T) {
	first, second := mock("sdss", 100, 1).with("mag_u", nil).with("mag_err_u", nil), mock("sdss", 100, 2)
	both := func(yield func(arrow.RecordBatch, error) bool) {
		first.Retain()
		second.Retain()
		_ = yield(first.RecordBatch, nil) && yield(second.RecordBatch, nil)
	}
	o := quick("")
	if _, err := model.Train(background, both, o); err == nil || !strings.Contains(err.Error(), `band u is not in the first training file: leave it out with Bands="g,r,i,z"`) {
		t.Errorf("got %v", err)
	}
	o.Input.Bands = ugriz[1:]
	within(t, "the rows, as advised", float64(must(model.Train(background, both, o)).Card().Rows), 200, 200)
}

func TestTheDigestCoversWeightsAndLabels(t *testing.T) {
	rows, o := simulated(simulate.Options{Survey: "sdss", Rows: 100, Seed: 1, Stars: 0.1}), quick("")
	o.Epochs = 1
	digests := map[string]bool{}
	for _, variant := range []table{rows, rows.with("weight", rows.floats("mag_r")), rows.with("class", nil), rows.with("sed_true", nil)} {
		digests[must(variant.train(o)).Card().Digest] = true
	}
	within(t, "the number of digests", float64(len(digests)), 4, 4)
}

func TestTrainingStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	o := quick("sdss")
	o.Progress = func(int, int) { cancel() }
	_, err := model.Train(ctx, func(yield func(arrow.RecordBatch, error) bool) { yield(mock("sdss", 100, 1).RecordBatch, nil) }, o)
	if cancel(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
