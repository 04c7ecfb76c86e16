package schema

import (
	"math"
	"testing"
)

func inUnit(name, unit string, value float64) column {
	return column{name: name, values: []float64{value}, unit: unit}
}

// The spellings are astropy's, in its generic, FITS, VOUnit, CDS and OGIP formats.
func TestEachColumnHasItsOwnUnit(t *testing.T) {
	const nanomaggy = 3.630780548
	sizes := map[string]float64{
		"uJy": 1, "nJy": 1e-3, "mJy": 1e3, "MJy": 1e12, "Jy": 1e6, "microJansky": 1, "nmgy": nanomaggy, "nanomaggy": nanomaggy, "'nanomaggies'": nanomaggy,
		"1e-06 Jy": 1, "10**-6 Jy": 1, "10**(-6) Jy": 1, "10^-6 Jy": 1, "1e-06Jy": 1, "10-6Jy": 1, "3.631 uJy": 3.631, "0.001 mJy": 1,
		"erg / (Hz s cm2)": 1e29, "erg Hz-1 s-1 cm-2": 1e29, "erg.Hz**-1.s**-1.cm**-2": 1e29, "erg/s/cm²/Hz": 1e29, "ERG/S/CM^2/HZ": 1e29,
		"10**-29 erg Hz-1 s-1 cm-2": 1, "3.6307805x10-20erg.Hz-1.s-1.cm-2": 3.6307805e9, "W / (Hz m2)": 1e32, "W.Hz-1.m-2": 1e32,
	}
	check := func(o Options, columns ...column) {
		t.Helper()
		if got := normalise(t, newBatch(t, nil, columns...), oneBand, o)[0]; !near(got.flux[0], 2) || !near(got.err[0], 0.1) || got.flags != 0 {
			t.Errorf("%v gave %v, want 2 ± 0.1 µJy", columns, got)
		}
	}
	flux := inUnit("flux_r", "nJy", 2000)
	for unit, size := range sizes {
		check(Options{}, inUnit("flux_r", unit, 2/size), floats("flux_err_r", 0.1/size))
		check(Options{}, flux, inUnit("flux_err_r", unit, 0.1/size))
	}
	for unit, size := range map[string]float64{
		"1 / nmgy2": nanomaggy, "1/nanomaggy^2": nanomaggy, "nanomaggies^{-2}": nanomaggy, "uJy-2": 1, "uJy**-2": 1, "1 / mJy**2": 1e3,
		"1e+12 / Jy2": 1, "10**12 Jy-2": 1, "10+12Jy-2": 1,
	} {
		check(Options{}, flux, inUnit("flux_ivar_r", unit, math.Pow(0.1/size, -2)))
		check(Options{ErrorColumns: "w_{band}"}, flux, inUnit("w_r", unit, math.Pow(0.1/size, -2)))
	}
	mag, sigma := inUnit("mag_r", "mag(AB)", 23.9-2.5*math.Log10(2)), 0.05*1.0857362
	check(Options{}, mag, inUnit("mag_err_r", "mag", sigma))
	check(Options{}, mag, inUnit("mag_err_r", "mag(AB)", sigma))
	check(Options{}, mag, inUnit("mag_err_r", "mmag", 1000*sigma))
	check(Options{}, mag, inUnit("mag_ivar_r", "1 / mag2", 1/(sigma*sigma)))
	check(Options{ErrorColumns: "flux_err_{band}"}, mag, inUnit("flux_err_r", "nJy", 100))
	check(Options{ErrorColumns: "mag_err_{band}"}, flux, floats("mag_err_r", sigma))
	// A declared unit replaces a shared label, but not one that the errors have to themselves.
	check(Options{Unit: UnitNanojanskys}, inUnit("flux_r", "Jy", 2000), inUnit("flux_err_r", "Jy", 100))
	check(Options{Unit: UnitNanojanskys}, inUnit("flux_r", "count", 2000), inUnit("flux_err_r", "count", 100))
	check(Options{Unit: UnitNanojanskys}, floats("flux_r", 2000), inUnit("flux_err_r", "uJy", 0.1))
}

func TestUnitsThatAreRefused(t *testing.T) {
	refused := func(o Options, want string, columns ...column) {
		t.Helper()
		_, err := Resolve(newBatch(t, nil, columns...).Schema(), oneBand, o)
		wantError(t, err, want)
	}
	for _, unit := range []string{"mag(ST)", "mag(Jy)", "erg / (Angstrom s cm2)", "erg / (s cm2)", "Jy / beam", "MJy / sr", "mag / arcsec2", "0 Jy", "(Jy", "1e999 Jy", "nJy2"} {
		refused(Options{}, "Unit<>", inUnit("flux_r", unit, 1))
		refused(Options{}, "flux_err_r", inUnit("flux_r", "nJy", 1), inUnit("flux_err_r", unit, 1))
	}
	refused(Options{}, "flux_ivar_r", inUnit("flux_r", "nJy", 1), inUnit("flux_ivar_r", "nJy", 1))
	refused(Options{ErrorColumns: "flux_err_{band}"}, "a flux with no unit", floats("mag_r", 20), floats("flux_err_r", 1))
}

func FuzzUnit(f *testing.F) {
	f.Add("1e-29 erg / (Hz s cm**2)")
	f.Add("10+12Jy-2")
	f.Fuzz(func(t *testing.T, text string) {
		if u, _, ok := parseAnyUnit(text); ok && (u.kind == 0 || !(u.size > 0) || math.IsInf(u.size, 0)) {
			t.Errorf("%q gave %+v", text, u)
		}
	})
}
