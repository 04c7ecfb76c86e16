package model_test

import (
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/internal/arrowtest"

	"github.com/photoz/photoz/internal/simulate"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
)

// cautiousCut is the manual's.
const cautiousCut = 16 | 32 | 64 | 128 | 256 | 1024 | 2048 | 4096

func wholeSky(rows int, seed uint64) table {
	return simulated(simulate.Options{Survey: "sdss", Rows: rows, Seed: seed, Stars: 0.25, Quasars: 0.25})
}

var threeClasses = sync.OnceValue(func() *model.Model {
	o := quick("sdss")
	o.Epochs, o.Extras = 150, []string{"point_source"}
	return must(wholeSky(1200, 1).train(o))
})

func (t table) ofClass(class string) table {
	keep := make([]bool, t.NumRows())
	for i := range keep {
		keep[i] = t.column("class").ValueStr(i) == class
	}
	return t.where(keep)
}

func TestThreeClasses(t *testing.T) {
	out := wholeSky(600, 2).enriched(threeClasses())
	stars, quasars, galaxies := out.ofClass("STAR"), out.ofClass("QSO"), out.ofClass("GALAXY")
	within(t, "the stars found", stars.flagged(schema.FlagLikelyStar), 0.9, 1)
	within(t, "the quasars found", quasars.flagged(schema.FlagLikelyQuasar), 0.9, 1)
	within(t, "the galaxies mistaken", galaxies.flagged(schema.FlagLikelyStar|schema.FlagLikelyQuasar), 0, 0.03)
	within(t, "the quasars' outliers", quasars.scores("z_phot").Outliers, 0, 0.4)
	within(t, "the quasars with a quasar's template", quasars.share(func(i int) bool {
		return strings.HasPrefix(quasars.column("template").ValueStr(i), "QSO")
	}), 0.8, 1)
	within(t, "the top of the grid", threeClasses().Card().ZMax, slices.Max(wholeSky(1200, 1).floats("z_spec")), 20)

	flags, low, high, pStar, pQSO := out.floats("photoz_flags"), out.floats("z_lo68"), out.floats("z_hi95"), out.floats("p_star"), out.floats("p_qso")
	for i := range flags {
		isStar, isQuasar := schema.Flags(flags[i])&schema.FlagLikelyStar != 0, schema.Flags(flags[i])&schema.FlagLikelyQuasar != 0
		kind := out.column("sed_type").ValueStr(i)
		if isStar != (kind == "star") || isQuasar != (kind == "QSO") || isQuasar != (pQSO[i] >= 0.5) || pStar[i]+pQSO[i] > 1.0001 {
			t.Errorf("row %d has flags %g, type %s, p_star %g and p_qso %g", i, flags[i], kind, pStar[i], pQSO[i])
		}
		// A row that may well be a star is the one that would show the spike.
		if isStar && high[i] > 0.02 || !isStar && pStar[i] > 0.2 && low[i] < 0.005 {
			t.Errorf("row %d has p_star %g, and p(z) from %g to %g", i, pStar[i], low[i], high[i])
		}
	}
}

func TestThePaperRecipeKnowsQuasars(t *testing.T) {
	m := must(wholeSky(600, 1).train(model.TrainOptions{Survey: "sdss", Recipe: model.RecipePaper, Iterations: 150, Members: 3}))
	within(t, "the quasars found", wholeSky(300, 2).ofClass("QSO").enriched(m).flagged(schema.FlagLikelyQuasar), 0.8, 1)
}

func TestQuasarsDoNotCalibrateTheGalaxies(t *testing.T) {
	o := quick("sdss")
	o.Templates, o.Epochs, o.ZMax = "cww", 1, 6
	rows := simulated(simulate.Options{Survey: "sdss", Rows: 800, Seed: 1, Quasars: 0.5, CWWOnly: true})
	with, without := must(rows.train(o)).Card(), must(rows.ofClass("GALAXY").train(o)).Card()
	for b, band := range ugriz {
		within(t, "the change in the offset of "+band, math.Abs(with.CalibratedZeroPoints[b]-without.CalibratedZeroPoints[b]), 0, 0.01)
		within(t, "the change in the floor of "+band, float64(with.ErrorFloors[b]/without.ErrorFloors[b]), 0.7, 1.4)
	}
	if text := without.String(); !strings.Contains(text, "has seen no stars or quasars") || !strings.Contains(with.String(), "has seen no stars.") {
		t.Errorf("the card does not say what the model has not seen:\n%s", text)
	}
}

// The second file's quasars have no label, and must not be learnt as galaxies.
func TestRowsWithoutAClassMayBeQuasars(t *testing.T) {
	o := quick("sdss")
	o.Epochs = 100
	m := must(model.Train(background, func(yield func(arrow.RecordBatch, error) bool) {
		_ = yield(wholeSky(400, 1).RecordBatch, nil) && yield(wholeSky(2400, 3).ofClass("QSO").with("class", nil).RecordBatch, nil)
	}, o))
	within(t, "the quasars found", wholeSky(400, 2).ofClass("QSO").enriched(m).flagged(schema.FlagLikelyQuasar), 0.85, 1)
}

func TestBuiltinSDSSKeepsStarsAndQuasarsOut(t *testing.T) {
	out := public(t, "sdss_classes/test.parquet").enriched(sdss())
	within(t, "the stars that pass", 1-out.ofClass("STAR").flagged(cautiousCut), 0, 0.03)
	within(t, "the quasars that pass", 1-out.ofClass("QSO").flagged(cautiousCut), 0, 0.03)
	within(t, "the galaxies that pass", 1-out.ofClass("GALAXY").flagged(cautiousCut), 0.95, 1)
}

// Each colour of these rows is ordinary, but no galaxy has them together.
func TestTheDomainIsJoint(t *testing.T) {
	o := quick("sdss")
	o.Epochs = 1
	m, in := must(mock("sdss", 3000, 1).train(o)), detected(mock("sdss", 600, 2), ugriz)
	within(t, "the ordinary rows outside", in.enriched(m).flagged(schema.FlagOutsideDomain), 0, 0.025)
	within(t, "the noisier rows outside", in.shallower(ugriz).enriched(m).flagged(schema.FlagOutsideDomain), 0, 0.025)
	within(t, "the rows without g outside", in.changed("mag_g", func(float64) float64 { return nan }).enriched(m).flagged(schema.FlagOutsideDomain), 0, 0.025)

	colour := func(blue, red string, level float64) float64 {
		b, r := in.floats("mag_"+blue), in.floats("mag_"+red)
		for i := range b {
			b[i] -= r[i]
		}
		return slices.Sorted(slices.Values(b))[int(level*float64(len(b)))]
	}
	odd := in.changed("mag_r", func(float64) float64 { return 17 })
	g, i := 17+colour("g", "r", 0.05), 17-colour("r", "i", 0.97)
	for band, mag := range map[string]float64{"u": g + colour("u", "g", 0.95), "g": g, "i": i, "z": i - colour("i", "z", 0.05)} {
		odd = odd.changed("mag_"+band, func(float64) float64 { return mag }).changed("mag_err_"+band, func(float64) float64 { return 0.02 })
	}
	within(t, "the odd rows outside", odd.enriched(m).flagged(schema.FlagOutsideDomain), 1, 1)
}

func TestRedshiftsAboveTenAreLearnt(t *testing.T) {
	o := quick("")
	o.Epochs = 1
	card := must(mock("sdss", 100, 1).changed("z_spec", func(z float64) float64 { return 10.5 + z }).train(o)).Card()
	if card.Rows != 100 || card.ZMax < 11 {
		t.Errorf("%d rows were used, and the grid ends at %g", card.Rows, card.ZMax)
	}
}

func TestDeeperImagingIsNoWorse(t *testing.T) {
	skipUnlessThorough(t)
	m := must(mock("lsst", 3000, 1).train(model.TrainOptions{Survey: "lsst", Compact: true, Seed: 1}))
	usual := mock("lsst", 4000, 2).enriched(m)
	deeper := simulated(simulate.Options{Survey: "lsst", Rows: 4000, Seed: 2, NoiseScale: 0.2}).enriched(m)
	want, got := usual.scores("z_phot"), deeper.scores("z_phot")
	within(t, "σ_NMAD", got.NMAD, 0, want.NMAD)
	within(t, "the rms", got.RMS, 0, want.RMS)
	within(t, "the outliers", got.Outliers, 0, want.Outliers)
	within(t, "the bias", got.Bias, -0.003, 0.003)
	within(t, "68% coverage", deeper.coverage("68"), 0.65, 0.8)
}

// The release had σ_NMAD 0.0219 and a bias of −0.009 here, and the best peer 0.0201.
func TestOverstatedErrorsDoNotBlurTheTraining(t *testing.T) {
	skipUnlessThorough(t)
	m := must(public(t, "boss/train.parquet").train(model.TrainOptions{Survey: "sdss", Compact: true, Seed: 1}))
	scores := public(t, "boss/test.parquet").enriched(m).scores("z_phot")
	within(t, "σ_NMAD", scores.NMAD, 0, 0.0205)
	within(t, "the bias", scores.Bias, -0.005, 0.005)
}

// In a large batch the few rows that may be quasars are answered apart from their neighbours. In a small one, none is.
func TestRowsThatAreAnsweredApartHaveTheSameBits(t *testing.T) {
	for _, quasars := range []float64{0, 0.15, 0.6} {
		in := simulated(simulate.Options{Survey: "sdss", Rows: 1100, Seed: 5, Stars: 0.1, Quasars: quasars})
		z, g := in.floats("z_spec"), in.floats("mag_g")
		for row := 0; row < len(z); row += 3 {
			z[row], g[row/3*3/2] = nan, nan
		}
		in = in.with("z_spec", z).with("mag_g", g)
		enricher := must(sdss().NewEnricher(model.Options{PDF: true, NoiseDraws: 2, Properties: true, AtRedshift: "z_spec", Allocator: arrowtest.Allocator(t)}))
		whole, want, err := enricher.Enrich(in.RecordBatch)
		defer must(whole, err).Release()
		var got schema.Counts
		for start := int64(0); start < in.NumRows(); start += 5 {
			part, counts, err := enricher.Enrich(in.NewSlice(start, start+5))
			same := whole.NewSlice(start, start+5)
			if got.Add(counts); !array.RecordEqual(must(part, err), same) {
				t.Fatalf("with %g quasars, the rows from %d differ", quasars, start)
			}
			part.Release()
			same.Release()
		}
		if got.Rows != want.Rows || got.Flags != want.Flags {
			t.Errorf("the counts are %v, want %v", want.Flags, got.Flags)
		}
		for b, band := range got.Bands {
			if band.N != want.Bands[b].N || math.Abs(band.Template-want.Bands[b].Template) > 1e-3 {
				t.Errorf("the drift is %+v, want %+v", want.Bands[b], band)
			}
		}
	}
}
