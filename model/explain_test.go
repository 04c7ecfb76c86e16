package model_test

import (
	"encoding/json"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate"

	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
)

// medianOf finds the median of a density by the trapezoid rule.
func medianOf(z, p []float64) float64 {
	for i, below := 1, 0.0; i < len(z); i++ {
		step := (z[i] - z[i-1]) * (p[i] + p[i-1]) / 2
		if below += step; below >= 0.5 {
			return z[i] - (z[i]-z[i-1])*(below-0.5)/step
		}
	}
	return math.NaN()
}

func TestExplanationAgreesWithTheOutput(t *testing.T) {
	models := map[string]*model.Model{"new": must(model.Train(t.Context(), nil, model.TrainOptions{Survey: "sdss"}))}
	for _, path := range must(filepath.Glob("testdata/format-1/*.model")) {
		models[filepath.Base(path)] = must(model.Load(path))
	}
	for name, m := range models {
		if m.Layout().Extras != nil || m.Layout().Survey == "" && name != "networks.model" {
			continue
		}
		survey := m.Layout().Survey
		if survey == "" {
			survey = "sdss"
		}
		rows := mock(survey, 70, 3)
		const row = 66
		out, x := rows.enriched(m), must(must(m.NewEnricher(model.Options{})).Explain(rows, row))
		must(json.Marshal(x))
		if got := x.Values[schema.ColumnZPhot].(float64); float32(got) != float32(out.floats(schema.ColumnZPhot)[row]) {
			t.Errorf("%s: z_phot is %g", name, got)
		}
		for column, p := range map[string][]float64{schema.ColumnZPhot: x.Final, schema.ColumnZANN: x.Networks, schema.ColumnZTemplate: x.Fitter} {
			if p != nil {
				within(t, name+": the integral for "+column, integrate.Trapezoidal(x.Z, p), 0.99, 1.01)
			}
			if p != nil && x.Final != nil {
				within(t, name+": the median less "+column, medianOf(x.Z, p)-out.floats(column)[row], -0.004, 0.004)
			}
		}
		if (x.Fit != nil) != out.has(schema.ColumnTemplate) || (x.Fitter != nil) != (x.Fit != nil) || (x.Final != nil) != out.has(schema.ColumnZMean) {
			t.Errorf("%s: a part is lacking: %+v", name, x.Values)
		}
		if x.Fit == nil {
			continue
		}
		var chi2 float64
		for _, b := range x.Bands {
			if b.Residual != nil {
				chi2 += *b.Residual * *b.Residual
			}
			if strings.HasPrefix(b.Name, "r") {
				within(t, name+": the pivot of r", b.Pivot, 6100, 6300)
			}
		}
		within(t, name+": χ² from the residuals", chi2/out.floats(schema.ColumnTemplateChi2)[row], 0.99, 1.01)
		if (x.Fit.Flux != nil) != (name == "new") {
			t.Errorf("%s: the spectrum has %d points", name, len(x.Fit.Flux))
		}
	}
}

func TestSpectrumPassesThroughTheBands(t *testing.T) {
	m := must(model.Train(t.Context(), nil, model.TrainOptions{Survey: "lsst", Templates: "cww"}))
	rows := mock("lsst", 1, 1).with("mag_u", []float64{-99}).with("mag_g", []float64{99}).with("mag_err_g", []float64{26.4}).with("mag_i", []float64{23.9})
	x := must(must(m.NewEnricher(model.Options{})).Explain(rows, 0))
	u, g, i := x.Bands[0], x.Bands[1], x.Bands[3]
	if u.State != model.BandNotObserved || u.Flux != nil || g.State != model.BandNotDetected || x.Flags[0].Name != "band_missing" || x.Flags[1].Meaning == "" {
		t.Errorf("u is %+v, g is %+v, and the flags are %v", u, g, x.Flags)
	}
	within(t, "the limit in g, in µJy", *g.Error, 0.0999, 0.1001)
	within(t, "the flux in i", *i.Flux, 0.999, 1.001)
	for _, b := range x.Bands[2:] {
		from, _ := slices.BinarySearch(x.Fit.Wavelength, b.Blue)
		to, _ := slices.BinarySearch(x.Fit.Wavelength, b.Red)
		mean := integrate.Trapezoidal(x.Fit.Wavelength[from:to], x.Fit.Flux[from:to]) / (x.Fit.Wavelength[to-1] - x.Fit.Wavelength[from])
		within(t, "the spectrum over the template's flux in "+b.Name, mean / *b.Model, 0.88, 1.12)
	}
}

func TestEveryFlagHasAMeaning(t *testing.T) {
	for name, flag := range schema.FlagNames() {
		if flag.Meaning() == "" {
			t.Error(name)
		}
	}
}
