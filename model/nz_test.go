package model_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/internal/simulate"
	"github.com/photoz/photoz/job"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
)

// brighter keeps fewer rows the fainter they are, as spectroscopy does.
func (t table) brighter() table {
	random := rand.New(rand.NewPCG(1, 3))
	return t.where(each(t.floats("mag_i"), func(i float64) bool { return random.Float64() < 0.08+0.92/(1+math.Exp((i-23)/0.4)) }))
}

func (t table) saved(test *testing.T) []string {
	path := filepath.Join(test.TempDir(), "rows.parquet")
	out := must(catalog.Create(path, t.Schema()))
	if err := errors.Join(out.Write(t.RecordBatch), out.Commit()); err != nil {
		test.Fatal(err)
	}
	return []string{path}
}

func targeted(target table) model.TrainOptions {
	o := quick("lsst")
	o.Target = target.asTarget()
	return o
}

var (
	brightSpectra = sync.OnceValue(func() table { return mock("lsst", 12_000, 31).brighter() })
	faintTarget   = sync.OnceValue(func() table { return mock("lsst", 12_000, 32) })
	targetedModel = sync.OnceValue(func() *model.Model { return must(brightSpectra().train(targeted(faintTarget()))) })
	binEdges      = []float64{0.4, 0.7, 1, 1.4}
)

func TestCardDescribesTheTarget(t *testing.T) {
	card, actual := targetedModel().Card(), faintTarget().enriched(targetedModel())
	scores := actual.scores("z_phot")
	within(t, "the card's σ_NMAD over the target's", card.Scores[0].NMAD/scores.NMAD, 0.85, 1.2)
	within(t, "the card's outliers over the target's", card.Scores[0].Outliers/scores.Outliers, 0.7, 1.4)
	within(t, "the effective share of the rows", card.EffectiveRows/float64(card.Rows), 0.3, 0.6)
	within(t, "uncovered", card.Uncovered, 0, 0.01)
	within(t, "68% coverage", actual.coverage("68"), 0.64, 0.72)
	within(t, "outside the domain", actual.flagged(schema.FlagOutsideDomain), 0, 0.015)
}

func TestTargetUnlikeTheSpectra(t *testing.T) {
	for want, target := range map[string]table{"do not overlap": mock("lsst", 500, 1).changedBands(-12), "bands that they share": mock("sdss", 500, 1)} {
		if _, err := brightSpectra().train(targeted(target)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func (t table) changedBands(by float64) table {
	for _, band := range "ugrizy" {
		t = t.changed("mag_"+string(band), func(m float64) float64 { return m + by })
	}
	return t
}

func binned(t *testing.T, m *model.Model, rows table, o job.NZOptions) *job.NZResult {
	if o.Bins = binEdges; o.Spectra == nil {
		o.Spectra = brightSpectra().saved(t)
	}
	return must(job.NZ(t.Context(), m, rows.saved(t), o))
}

// checkMeans compares each bin with the true redshifts of the rows that have a weight.
func checkMeans(t *testing.T, r *job.NZResult, enriched table, weights []float64, mostErr float64) {
	t.Helper()
	zPhot := enriched.floats("z_phot")
	for _, bin := range r.Bins {
		inBin, rows := make([]float64, len(zPhot)), int64(0)
		for i, z := range zPhot {
			if bin.Low < z && z <= bin.High && weights[i] > 0 {
				inBin[i], rows = weights[i], rows+1
			}
		}
		truth := stat.Mean(enriched.floats("z_spec"), inBin)
		if bin.Rows != rows || math.Abs(*bin.MeanZ-truth) > 3**bin.MeanZErr || *bin.MeanZErr > mostErr {
			t.Errorf("%g to %g: %d rows at %.4f ± %.4f, want %d at %.4f", bin.Low, bin.High, bin.Rows, *bin.MeanZ, *bin.MeanZErr, rows, truth)
		}
	}
}

func ones(t table) []float64 { return slices.Repeat([]float64{1}, int(t.NumRows())) }

func TestNZIsTheSameRawOrEnrichedAndBlindToTheTruth(t *testing.T) {
	m, target := targetedModel(), faintTarget()
	raw := binned(t, m, target.changed("z_spec", func(float64) float64 { return 3 }), job.NZOptions{Workers: 1})
	checkMeans(t, raw, target.enriched(m), ones(target), 0.02)
	if raw.HeldOut != int64(m.Card().Rows) {
		t.Errorf("%d of %d training rows were recognised", raw.HeldOut, m.Card().Rows)
	}
	if enriched := binned(t, m, target.enriched(m), job.NZOptions{Workers: 3}); !reflect.DeepEqual(raw, enriched) {
		t.Error("enriched rows give another result")
	}
	bare := binned(t, m, target.through(m, model.Options{Keep: []string{}}), job.NZOptions{})
	checkMeans(t, bare, target.enriched(m), ones(target), 0.02)
}

func TestNZHonoursWeightsAndLeavesOutStars(t *testing.T) {
	target := simulated(simulate.Options{Survey: "lsst", Rows: 8000, Seed: 33, Stars: 0.3})
	weights := make([]float64, target.NumRows())
	zPhot := target.enriched(targetedModel()).floats("z_phot")
	lensing := each(zPhot, func(z float64) float64 { return math.Pow(min(z, 1.4), 4) })
	for i := range weights {
		if target.column("class").ValueStr(i) != "STAR" {
			weights[i] = lensing[i]
		}
	}
	checkMeans(t, binned(t, targetedModel(), target.with("weight", lensing), job.NZOptions{}), target.enriched(targetedModel()), weights, 0.02)
}

func TestNZCorrectsAModelThatIsWrong(t *testing.T) {
	m := must(brightSpectra().changed("z_spec", func(z float64) float64 { return z + 0.08 }).train(quick("lsst")))
	r := binned(t, m, faintTarget(), job.NZOptions{})
	checkMeans(t, r, faintTarget().enriched(m), ones(faintTarget()), 0.025)
	within(t, "the correction", *r.Bins[1].MeanZ-*r.Bins[1].StackedMeanZ, -0.1, -0.06)
}

func TestNZFindsAndLeavesOutUncoveredRows(t *testing.T) {
	const limit = 24.5
	bright := func(t table) []bool { return each(t.floats("mag_i"), func(i float64) bool { return i < limit }) }
	target, o := faintTarget(), job.NZOptions{Spectra: brightSpectra().where(bright(brightSpectra())).saved(t)}
	isBright, zPhot := bright(target), target.enriched(targetedModel()).floats("z_phot")
	all := binned(t, targetedModel(), target, o)
	o.CoveredOnly, o.RowBins = true, filepath.Join(t.TempDir(), "bins.csv")
	covered := binned(t, targetedModel(), target, o)
	for k, bin := range all.Bins {
		faint := target.share(func(i int) bool { return bin.Low < zPhot[i] && zPhot[i] <= bin.High && !isBright[i] }) * float64(len(zPhot)) / float64(bin.Rows)
		within(t, "uncovered", bin.Uncovered, faint-0.03, faint+0.03)
		within(t, "the share left out", 1-float64(covered.Bins[k].Rows)/float64(bin.Rows), faint-0.03, faint+0.03)
	}
	checkMeans(t, covered, target.enriched(targetedModel()), each(read(o.RowBins).floats("bin"), func(bin float64) float64 { return min(bin, 1) }), 0.02)
}

func TestNZRefusals(t *testing.T) {
	spectra, few := brightSpectra().saved(t), mock("lsst", 300, 1)
	other := must(model.Train(t.Context(), nil, model.TrainOptions{Survey: "lsst", Templates: "cww"}))
	for want, c := range map[string]struct {
		rows  table
		edges []float64
	}{
		"increasing order":   {few, []float64{0.2, 0.8, 0.5}},
		"two edges":          {few, []float64{0.2}},
		"every bin is empty": {few, []float64{11, 12}},
		"do not overlap":     {few.changedBands(-12), binEdges},
		"mag_y":              {mock("sdss", 300, 1), binEdges},
		"enriched by model":  {few.enriched(other), binEdges},
	} {
		_, err := job.NZ(t.Context(), targetedModel(), c.rows.saved(t), job.NZOptions{Spectra: spectra, Bins: c.edges})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	r := must(job.NZ(t.Context(), targetedModel(), few.saved(t), job.NZOptions{Spectra: spectra, Bins: []float64{0, 11, 12}}))
	if empty := r.Bins[1]; empty.Rows != 0 || empty.MeanZ != nil || len(r.Warnings) != 1 {
		t.Errorf("an empty bin gives %+v, and the warnings %v", empty, r.Warnings)
	}
}
