package schema

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/internal/shareddata"
)

// public returns the batches of a public catalogue, released after the test.
func public(tb testing.TB, name string) []arrow.RecordBatch {
	tb.Helper()
	source, err := catalog.Open([]string{shareddata.Path(tb, name)}, catalog.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	var batches []arrow.RecordBatch
	for batch, err := range source.Batches(nil) {
		if err != nil {
			tb.Fatal(err)
		}
		tb.Cleanup(batch.Release)
		batches = append(batches, batch)
	}
	if err := source.Close(); err != nil {
		tb.Fatal(err)
	}
	return batches
}

// The expected counts were taken from the files with pandas and astropy. Those
// of junk are rows with magnitudes beyond 28, or with no flux between bright bands.
func TestPublicCatalogues(t *testing.T) {
	for _, c := range []struct {
		file, survey string
		options      Options
		first        string // the first band's column
		flags        map[string]int
	}{
		{"sdss/train.parquet", "sdss", Options{}, "mag_u", map[string]int{"band_missing": 4, "invalid_value": 4}},
		{"dc2/train.parquet", "lsst", Options{}, "mag_u", map[string]int{"not_detected": 716}},
		{"sdss_stars/train.parquet", "sdss", Options{}, "mag_u", map[string]int{"errors_assumed": 5000, "band_missing": 2, "invalid_value": 2}},
		{"zcosmos/train.parquet", "", Options{}, "mag_u", map[string]int{"band_missing": 123}},
		{"vvds/vvds_deep.csv", "", Options{Columns: "ds_cfh12k.MAG_AUTO_{band}", ZColumn: "ds_spectra.Z"}, "ds_cfh12k.MAG_AUTO_U",
			map[string]int{"band_missing": 3197, "not_detected": 621, "errors_assumed": 621}},
		{"as_published/skyserver_modelmag.csv", "sdss", Options{}, "modelMag_u", map[string]int{"not_dereddened": 787, "band_missing": 1, "invalid_value": 1}},
		{"as_published/skyserver_resaved.csv", "sdss", Options{}, "u",
			map[string]int{"not_dereddened": 5000, "errors_assumed": 5000 - 9, "band_missing": 18 + 6, "invalid_value": 6}},
		{"as_published/sdss_modelflux.fits", "sdss", Options{Columns: "MODELFLUX"}, "MODELFLUX[0]", map[string]int{}},
		{"as_published/sdss_2003_nanomaggies.fits", "sdss", Options{Unit: "nanomaggies"}, "MAGGIES[0]", map[string]int{"band_missing": 1633}},
		{"as_published/rubin_object_njy.pq", "lsst", Options{}, "u_gaap1p0Flux", map[string]int{"not_dereddened": 100}},
		{"as_published/legacy_tractor.fits", "decam", Options{Bands: []string{"g", "r", "z"}}, "FLUX_G", map[string]int{}},
		{"as_published/cosmos_30_bands.fits", "", Options{Columns: "f_{band}", Unit: "cgs"}, "f_hsc/gHSC.pb", map[string]int{"band_missing": 100}},
	} {
		t.Run(c.file, func(t *testing.T) {
			batches := public(t, c.file)
			l, err := NewLayout(batches[0].Schema(), c.survey, nil, c.options)
			if err != nil {
				t.Fatal(err)
			}
			r, err := Resolve(batches[0].Schema(), l, c.options)
			if err != nil {
				t.Fatal(err)
			}
			census := r.Describe()
			for _, batch := range batches {
				if err := r.Check(batch); err != nil {
					t.Error(err)
				}
				r.Count(batch, &census)
			}
			if census.Bands[0].Column != c.first || !maps.Equal(census.Flags, c.flags) {
				t.Errorf("read %q with flags %v, want %q with %v", census.Bands[0].Column, census.Flags, c.first, c.flags)
			}
		})
	}
}

func TestPublicCataloguesRefused(t *testing.T) {
	batch := public(t, "as_published/sdss_modelflux.fits")[0]
	_, err := Resolve(batch.Schema(), sdss.Layout(), Options{})
	wantError(t, err, "Columns<MODELFLUX> or Columns<PETROFLUX>")

	batch = public(t, "as_published/sdss_2003_nanomaggies.fits")[0]
	_, err = Resolve(batch.Schema(), sdss.Layout(), Options{})
	wantError(t, err, "MAGGIES", "Unit<")
	for _, unit := range []string{"maggies", "mag", "nJy"} {
		r, err := Resolve(batch.Schema(), sdss.Layout(), Options{Unit: Unit(unit)})
		if err != nil {
			t.Fatal(err)
		}
		wantError(t, r.Check(batch), "MAGGIES", "Unit<")
	}
}

// asFluxes restates a catalogue's magnitudes in float64, by the textbook
// formulae, as fluxes of the given zero point.
func asFluxes(batch arrow.RecordBatch, s Survey, zeroPoint float64, toAB bool) []column {
	values := func(name string) []float32 {
		if i := batch.Schema().FieldIndices(name); len(i) > 0 {
			return batch.Column(i[0]).(*array.Float32).Values()
		}
		return slices.Repeat([]float32{float32(nan)}, int(batch.NumRows()))
	}
	var columns []column
	for _, band := range s.Bands {
		flux, fluxErr := column{name: "flux_" + band.Name}, column{name: "flux_err_" + band.Name}
		scale := math.Pow(10, zeroPoint/2.5)
		if toAB {
			scale *= math.Pow(10, -band.ABOffset/2.5)
		}
		errs := values("mag_err_" + band.Name)
		for row, mag := range values("mag_" + band.Name) {
			m, sigma := float64(mag), float64(errs[row])
			f := math.Pow(10, -m/2.5)
			e := f * sigma * math.Ln10 / 2.5
			if b := band.Softening; m == 99 {
				f, e = 0, math.Pow(10, -sigma/2.5)
			} else if b > 0 {
				x := -m*math.Ln10/2.5 - math.Log(b)
				f, e = 2*b*math.Sinh(x), 2*b*math.Cosh(x)*sigma*math.Ln10/2.5
			}
			flux.values, fluxErr.values = append(flux.values, f*scale), append(fluxErr.values, e*scale)
		}
		columns = append(columns, flux, fluxErr)
	}
	return columns
}

func TestUnitsAgree(t *testing.T) {
	for file, s := range map[string]Survey{"sdss/train.parquet": sdss, "sdss_stars/train.parquet": sdss, "dc2/train.parquet": lsst} {
		for _, batch := range public(t, file) {
			want := normalise(t, batch, s.Layout(), Options{})
			for unit, zeroPoint := range map[string]float64{"nJy": 31.4, "nanomaggies": 22.5, "cgs": -48.6} {
				fluxes := newBatch(t, nil, asFluxes(batch, s, zeroPoint, unit != "nanomaggies")...)
				for i, got := range normalise(t, fluxes, s.Layout(), Options{Unit: Unit(unit)}) {
					same := got.flags == want[i].flags
					for b, f := range want[i].flux {
						// Near zero an asinh flux is a difference of two terms of about 1 µJy.
						agrees := math.Abs(float64(got.flux[b]-f)) < 2e-5*(math.Abs(float64(f))+s.Bands[b].Softening*3.6e9)
						same = same && (agrees || got.flux[b] == f) && near(got.err[b], float64(want[i].err[b]))
					}
					if !same {
						t.Fatalf("%s, row %d: %v in %s, %v in magnitudes", file, i, got, unit, want[i])
					}
				}
			}
		}
	}
}

func BenchmarkNormalise(b *testing.B) {
	for _, c := range []struct {
		name, file string
		survey     Survey
		options    Options
	}{
		{"asinh", "sdss/train.parquet", sdss, Options{}},
		{"ab", "dc2/train.parquet", lsst, Options{}},
		{"no errors", "sdss_stars/train.parquet", sdss, Options{}},
		{"vectors", "as_published/sdss_modelflux.fits", sdss, Options{Columns: "MODELFLUX"}},
	} {
		b.Run(c.name, func(b *testing.B) {
			batch := public(b, c.file)[0]
			r, err := Resolve(batch.Schema(), c.survey.Layout(), c.options)
			if err != nil {
				b.Fatal(err)
			}
			tile, rows := NewTile(c.survey.Layout()), int(batch.NumRows())
			for b.Loop() {
				for start := 0; start < rows; start += 64 {
					r.Normalise(batch, start, tile)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
