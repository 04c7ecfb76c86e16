package model_test

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/curvefile"
	"github.com/photoz/photoz/internal/shareddata"
	"github.com/photoz/photoz/internal/simulate"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

// chi2SDSS is the quickest model to build that has properties.
var chi2SDSS = sync.OnceValue(func() *model.Model {
	return must(model.Train(context.Background(), nil, model.TrainOptions{Survey: "sdss", Recipe: model.RecipePaper}))
})

func minus(a, b []float64) []float64 {
	differences := make([]float64, len(a))
	for i := range a {
		differences[i] = a[i] - b[i]
	}
	return differences
}

// agreesWithin checks the median and σ_NMAD of got − want.
func agreesWithin(t *testing.T, what string, got, want []float64, offset, scatter float64) {
	t.Helper()
	differences := slices.Sorted(slices.Values(minus(got, want)))
	median := differences[len(differences)/2]
	deviation, most := gap(differences, slices.Repeat([]float64{median}, len(differences)))
	within(t, "the offset of "+what, median, -offset, offset)
	within(t, "σ_NMAD of "+what, 1.4826*deviation, 0, scatter)
	if math.IsNaN(most) {
		t.Errorf("%s has nulls", what)
	}
}

func zfourgeFilters(t testing.TB) map[string]fitter.Filter {
	t.Helper()
	filters := map[string]fitter.Filter{}
	for _, path := range must(filepath.Glob(filepath.Join(shareddata.Path(t, "zfourge/filters"), "*.res"))) {
		filters[strings.TrimSuffix(filepath.Base(path), ".res")] = must(curvefile.ReadFilter(path))
	}
	return filters
}

func TestPropertiesMatchZFOURGE(t *testing.T) {
	m := must(model.Train(t.Context(), nil, model.TrainOptions{Filters: zfourgeFilters(t), Recipe: model.RecipePaper, Templates: "cosmos", ZStep: 0.05}))
	out := public(t, "zfourge/all.parquet").through(m, model.Options{Input: schema.Options{Unit: "uJy"}, Properties: true, AtRedshift: "ref_z"})
	agreesWithin(t, "the mass", out.floats("log_mass"), out.floats("ref_log_mass"), 0.15, 0.2)
	agreesWithin(t, "U−V", minus(out.floats("rest_U"), out.floats("rest_V")), out.floats("ref_u_v"), 0.04, 0.07)
	agreesWithin(t, "V−J", minus(out.floats("rest_V"), out.floats("rest_J")), out.floats("ref_v_j"), 0.04, 0.08)
	agreesWithin(t, "M_V", out.floats("rest_V"), out.floats("ref_abs_mag_v"), 0.04, 0.05)
}

func TestAbsoluteMagnitudesMatchKcorrect(t *testing.T) {
	out := public(t, "as_published/sdss_modelflux.fits").through(chi2SDSS(), model.Options{Input: schema.Options{Columns: "MODELFLUX"}, Properties: true, AtRedshift: "Z"})
	// From kcorrect 5.1.9, for rows 500 to 523, dereddened, with H₀ = 70 and Ω_m = 0.3.
	for band, want := range map[string][]float64{
		"g": {
			-22.616, -21.791, -20.019, -19.094, -20.522, -21.189, -20.848, -19.029, -21.738, -22.879, -20.320, -20.652,
			-21.106, -21.424, -19.626, -21.968, -21.911, -21.520, -19.914, -20.744, -23.319, -21.431, -21.009, -22.292,
		},
		"r": {
			-23.380, -22.633, -20.763, -19.773, -21.307, -21.953, -21.666, -19.586, -22.460, -23.664, -21.218, -21.223,
			-21.726, -22.231, -20.206, -22.723, -22.519, -22.244, -20.296, -21.494, -24.156, -22.243, -21.732, -23.073,
		},
		"i": {
			-23.755, -22.990, -21.108, -20.068, -21.678, -22.308, -22.062, -19.900, -22.777, -24.035, -21.613, -21.440,
			-21.989, -22.613, -20.450, -23.072, -22.810, -22.572, -20.444, -21.837, -24.550, -22.624, -22.059, -23.440,
		},
	} {
		agreesWithin(t, band, out.floats("abs_mag_" + band)[500:524], want, 0.03, 0.03)
	}
}

func TestAtRedshift(t *testing.T) {
	in := mock("sdss", 70, 3)
	z := in.floats("z_spec")
	copy(z[64:], []float64{nan, -99, 0, -0.001, 2.5, 19}) // 2.5 is past the model's grid
	estimated := in.through(chi2SDSS(), model.Options{Properties: true})
	o := model.Options{Properties: true, AtRedshift: "Known", Keep: []string{"z_spec"}}
	in = in.with("known", z)
	out := in.through(chi2SDSS(), o)
	mass, flags := out.floats("log_mass"), minus(out.floats("photoz_flags"), in.enriched(chi2SDSS()).floats("photoz_flags"))
	if !slices.Equal(mass[64:66], estimated.floats("log_mass")[64:66]) || mass[0] == estimated.floats("log_mass")[0] {
		t.Errorf("z_phot should be used only where the column has no value: %v", mass)
	}
	for row, want := range map[int]schema.Flags{0: 0, 66: schema.FlagInvalidValue, 67: schema.FlagInvalidValue, 68: 0, 69: schema.FlagTooFewBands} {
		if flags[row] != float64(want) || math.IsNaN(mass[row]) != (want != 0) {
			t.Errorf("at z = %g, the mass is %g and the added flags are %g", z[row], mass[row], flags[row])
		}
	}
	if read := must(must(chi2SDSS().NewEnricher(o)).Columns(in.Schema())); !slices.Contains(read, "known") {
		t.Errorf("the columns to read are %v", read)
	}
}

func TestPropertiesOfTrainedModels(t *testing.T) {
	o := simulate.Options{Survey: "sdss", Rows: 1500, Seed: 1, Stars: 0.2}
	m := must(simulated(o).train(quick("sdss")))
	o.Rows, o.Seed = 400, 2
	in := simulated(o)
	out := in.through(m, model.Options{Properties: true})
	if !slices.Equal(out.floats("photoz_flags"), in.enriched(m).floats("photoz_flags")) {
		t.Error("the properties changed the flags")
	}
	within(t, "the share of stars", out.flagged(schema.FlagLikelyStar), 0.1, 0.3)
	flags := out.floats("photoz_flags")
	for _, field := range schema.PropertyFields(m.Layout().Bands) {
		for row, value := range out.floats(field.Name) {
			if star := schema.Flags(flags[row])&schema.FlagLikelyStar != 0; star != math.IsNaN(value) {
				t.Fatalf("row %d has %s = %g, and the flags %g", row, field.Name, value, flags[row])
			}
		}
	}
	// The interval allows for the fit too, so it holds the mass at the true redshift more often than 68%.
	galaxies := out.where(each(out.floats("log_mass"), func(x float64) bool { return !math.IsNaN(x) }))
	exact := galaxies.through(m, model.Options{Properties: true, AtRedshift: "z_spec", Keep: []string{}}).floats("log_mass")
	low, high := galaxies.floats("log_mass_lo68"), galaxies.floats("log_mass_hi68")
	within(t, "coverage", galaxies.share(func(i int) bool { return low[i] < exact[i] && exact[i] < high[i] }), 0.68, 0.92)
}

func TestCosmologyIsUsedAndRecorded(t *testing.T) {
	in := mock("sdss", 5, 3).with("z_spec", slices.Repeat([]float64{0.2}, 5))
	usual := in.through(chi2SDSS(), model.Options{Properties: true, AtRedshift: "z_spec"})
	other := in.through(chi2SDSS(), model.Options{Properties: true, AtRedshift: "z_spec", H0: new(60.0), OmegaM: new(0.5)})
	const want = 0.2733 // the difference of astropy's distance moduli
	for _, shift := range minus(usual.floats("abs_mag_r"), other.floats("abs_mag_r")) {
		within(t, "the shift in M_r", shift, want-0.005, want+0.005)
	}
	if text, _ := other.Schema().Metadata().GetValue(schema.MetaSettings); text != `{"properties":true,"at_redshift":"z_spec","h0":60,"omega_m":0.5}` {
		t.Errorf("the settings are %s", text)
	}
}

func TestPropertiesAreRefusedWithACause(t *testing.T) {
	in := mock("sdss", 5, 3).with("LOG_MASS", make([]float64, 5))
	in.enriched(chi2SDSS()) // the name clashes only in a run that adds it
	for _, c := range []struct {
		model   *model.Model
		options model.Options
		want    setting.Name
	}{
		{chi2SDSS(), model.Options{Properties: true}, "Keep"},
		{chi2SDSS(), model.Options{Properties: true, Keep: []string{}, AtRedshift: "absent"}, "AtRedshift"},
		{chi2SDSS(), model.Options{AtRedshift: "z_spec"}, "Properties"},
		{chi2SDSS(), model.Options{H0: new(70.0)}, "Properties"},
		{chi2SDSS(), model.Options{Properties: true, H0: new(0.7)}, "H0"},
		{chi2SDSS(), model.Options{Properties: true, OmegaM: new(nan)}, "OmegaM"},
		{must(model.Load("testdata/format-1/default.model")), model.Options{Properties: true}, "Properties"},
		{must(model.Load("testdata/format-1/networks.model")), model.Options{Properties: true}, "Filters"},
	} {
		enricher, err := c.model.NewEnricher(c.options)
		if err == nil {
			_, _, err = enricher.Enrich(in.RecordBatch)
		}
		if cause, ok := errors.AsType[*setting.Error](err); !ok || !slices.ContainsFunc(cause.Choices(), func(x setting.Choice) bool { return x.Name == c.want }) {
			t.Errorf("%+v gives %v, which does not name %s", c.options, err, c.want)
		}
	}
}
