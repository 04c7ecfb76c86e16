package model_test

import (
	"os"
	"slices"
	"testing"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/curvefile"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/internal/shareddata"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
)

func skipUnlessThorough(t *testing.T) {
	t.Helper()
	if testing.Short() || kernel.Path() == "portable" || os.Getenv(kernel.Variable) != "" {
		t.Skip("whole trainings run once, on the vector kernels")
	}
}

func dc2Filters(t testing.TB) map[string]fitter.Filter {
	t.Helper()
	filters := map[string]fitter.Filter{}
	for _, band := range []string{"u", "g", "r", "i", "z", "y"} {
		filters[band] = must(curvefile.ReadFilter(shareddata.Path(t, "dc2/filters/DC2LSST_"+band+".res")))
	}
	return filters
}

func TestBuiltinSDSS(t *testing.T) {
	scores := public(t, "sdss/test.parquet").enriched(sdss()).scores("z_phot")
	within(t, "σ_NMAD", scores.NMAD, 0, 0.0155)
	within(t, "the rms", scores.RMS, 0, 0.024)
}

func TestPaperRecipeOnSDSS(t *testing.T) {
	skipUnlessThorough(t)
	m := must(public(t, "sdss/train.parquet").train(model.TrainOptions{Survey: "sdss", Recipe: model.RecipePaper, Seed: 1}))
	within(t, "the rms", public(t, "sdss/test.parquet").enriched(m).scores("z_ann").RMS, 0, 0.025)
}

// The limits are the scores of the best peers on this split.
func TestDefaultRecipeOnSDSS(t *testing.T) {
	skipUnlessThorough(t)
	m, in := must(public(t, "sdss/train.parquet").train(model.TrainOptions{Survey: "sdss", Seed: 1})), public(t, "sdss/test.parquet")
	out := in.enriched(m)
	within(t, "σ_NMAD", out.scores("z_phot").NMAD, 0, 0.0156)
	within(t, "σ_NMAD of z_template", out.scores("z_template").NMAD, 0, 0.024)
	within(t, "68% coverage", out.coverage("68"), 0.65, 0.71)
	within(t, "95% coverage", out.coverage("95"), 0.93, 0.97)
	within(t, "the share outside the domain", out.flagged(schema.FlagOutsideDomain), 0, 0.015)

	within(t, "the quasars outside the domain", public(t, "sdss_classes/test.parquet").ofClass("QSO").enriched(m).flagged(schema.FlagOutsideDomain), 0.95, 1)
	for _, bands := range [][]string{ugriz, ugriz[2:]} {
		deeper := in
		for _, band := range bands {
			deeper = deeper.changed("mag_err_"+band, func(err float64) float64 { return err / 5 })
		}
		scores := deeper.enriched(m).scores("z_phot")
		within(t, "σ_NMAD with smaller errors", scores.NMAD, 0, 1.05*out.scores("z_phot").NMAD)
		within(t, "the bias with smaller errors", scores.Bias, -0.001, 0.001)
	}

	worse := map[string]table{"triple errors": in.shallower(ugriz)}
	for _, band := range ugriz {
		worse["no "+band] = in.changed("mag_"+band, func(float64) float64 { return nan })
	}
	for name, in := range worse {
		out := in.enriched(m)
		within(t, name+": 68% coverage", out.coverage("68"), 0.63, 0.73)
		within(t, name+": the share unanswered", out.scores("z_phot").Unanswered, 0, 0)
	}
}

func TestFainterRowsAreFlaggedAndCovered(t *testing.T) {
	skipUnlessThorough(t)
	train, test := public(t, "dc2/train.parquet"), public(t, "dc2/test.parquet")
	mags := train.floats("mag_i")
	median := slices.Sorted(slices.Values(mags))[len(mags)/2]
	m := must(train.where(each(mags, func(i float64) bool { return i < median })).train(model.TrainOptions{Filters: dc2Filters(t), Seed: 1}))
	out := test.where(each(test.floats("mag_i"), func(i float64) bool { return i >= median })).enriched(m)
	within(t, "the share outside the domain", out.flagged(schema.FlagOutsideDomain), 0.8, 1)
	within(t, "68% coverage", out.coverage("68"), 0.63, 0.73)
	within(t, "the outliers", out.scores("z_phot").Outliers, 0, 0.05)
}

func TestStars(t *testing.T) {
	skipUnlessThorough(t)
	out := public(t, "sdss_stars/test.parquet").enriched(must(public(t, "sdss_stars/train.parquet").train(model.TrainOptions{Survey: "sdss", Seed: 1})))
	p, z := out.floats("p_star"), out.floats("z_phot")
	star := func(i int) bool { return out.column("class").ValueStr(i) == "STAR" }
	within(t, "the share classed right", out.share(func(i int) bool { return p[i] > 0.5 == star(i) }), 0.98, 1)
	within(t, "the share of stars near z = 0", out.share(func(i int) bool { return star(i) && z[i] < 0.01 })/out.share(star), 0.97, 1)
}
