package fitter

import (
	"encoding/csv"
	"flag"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"pgregory.net/rapid"

	"github.com/photoz/photoz/internal/shareddata"
)

func filtersNamed(names ...string) (filters []Filter) {
	for _, name := range names {
		filters = append(filters, embedded(BuiltinFilter(name)))
	}
	return filters
}

// fluxesAt gives one template's fluxes at one redshift.
func fluxesAt(filters []Filter, s SED, z float64, o GridOptions) []float32 {
	o.Redshifts = Redshifts{Step: math.Log1p(z), N: 2}
	return embedded(NewGrid(filters, []SED{s}, o)).Flux[len(filters):]
}

func flatSED(from, to float64) SED {
	var wave, fLambda []float64
	for w := from; w < to; w *= 1.002 {
		wave, fLambda = append(wave, w), append(fLambda, 1/(w*w))
	}
	return embedded(NewSED("flat", wave, fLambda))
}

func narrowFilter(centre float64) Filter {
	return embedded(NewFilter("narrow", []float64{0.995 * centre, centre, 1.005 * centre}, []float64{0, 1, 0}))
}

func TestColoursMatchSpeclite(t *testing.T) {
	text, err := os.ReadFile(shareddata.Path(t, "synthetic/cww_ab_magnitudes.csv"))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil || len(rows) != 49 {
		t.Fatalf("%d rows, %v", len(rows), err)
	}
	var filters []Filter
	for _, name := range rows[0][2:] {
		filters = append(filters, AsInSpeclite(name))
	}
	seds := embedded(BuiltinSEDs("cww"))
	number := func(s string) float64 { return embedded(strconv.ParseFloat(s, 64)) }
	var worst float64
	for _, row := range rows[1:] {
		flux := fluxesAt(filters, seds[slices.Index(Types(), row[0])], number(row[1]), GridOptions{NoIGM: true})
		for b, f := range filters {
			got, want := -2.5*math.Log10(float64(flux[b]/flux[2])), number(row[2+b])-number(row[4])
			worst = max(worst, math.Abs(got-want))
			if !(math.Abs(got-want) <= 0.01) {
				t.Errorf("%s at z = %s: %s − r is %.4f, want %.4f", row[0], row[1], f.Name, got, want)
			}
		}
	}
	t.Logf("largest difference: %.4f mag", worst)
}

func TestFlatSpectrumHasNoColour(t *testing.T) {
	flat := flatSED(900, 30000)
	filters := slices.DeleteFunc(filtersNamed(BuiltinFilterNames()...), func(f Filter) bool {
		blue, red := f.span()
		return blue < 2900 || red > 29000 // past the spectrum's ends
	})
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		z := rapid.Float64Range(0.001, 2).Draw(t, "z")
		for b, flux := range fluxesAt(filters, flat, z, GridOptions{NoIGM: true}) {
			if math.Abs(float64(flux)-1) > 1e-4 {
				t.Fatalf("%s: %g", filters[b].Name, flux)
			}
		}
	})
}

func TestDustFollowsCalzetti(t *testing.T) {
	// k(λ) as usually tabulated, for R_V = 4.05.
	k := map[float64]float64{1500: 10.33, 2800: 7.26, 4861: 4.60, 5500: 4.05, 6563: 3.33}
	for wave, want := range k {
		flux := fluxesAt([]Filter{narrowFilter(2 * wave), narrowFilter(11000)}, flatSED(900, 30000), 1, GridOptions{Av: []float64{1.2}})
		if got := 4.05 * (1 - 2.5*math.Log10(float64(flux[0]/flux[1]))/1.2); math.Abs(got-want) > 0.02 {
			t.Errorf("k(%g Å) = %.3f, want %g", wave, got, want)
		}
	}
}

func TestIGMFollowsMadau(t *testing.T) {
	for _, c := range []struct{ z, rest, low, high float64 }{
		{3, 1300, 0.999, 1.001}, // clear on the red side of Lyman α
		{3, 1100, 0.73, 0.74},   // exp(−0.0036 × (4400/1216)^3.46)
		{3, 1000, 0.66, 0.67},   // with Lyman β
		{3, 800, 0.05, 0.2},
		{0.5, 1100, 0.98, 0.995},
	} {
		got := float64(fluxesAt([]Filter{narrowFilter(c.rest * (1 + c.z))}, flatSED(700, 30000), c.z, GridOptions{})[0])
		if got < c.low || got > c.high {
			t.Errorf("transmission at %g Å from z = %g is %.3f, want %g to %g", c.rest, c.z, got, c.low, c.high)
		}
	}
}

func TestMixturesLieBetweenTheirNeighbours(t *testing.T) {
	z := embedded(NewRedshifts(4, 0.05))
	g := embedded(NewGrid(filtersNamed("sdss2010-u", "twomass-Ks"), embedded(BuiltinSEDs("cww")), GridOptions{Redshifts: z, Interpolate: 3}))
	var types []string
	for i := 0; i < len(g.Templates); i += 4 {
		types = append(types, g.Templates[i].Type)
	}
	if len(g.Templates) != 13 || !slices.Equal(types, []string{"E", "Sbc", "Scd", "Im"}) {
		t.Fatalf("templates: %v", g.Templates)
	}
	n := z.N * g.Bands
	for i := range n {
		if want := 0.75*g.Flux[i] + 0.25*g.Flux[4*n+i]; math.Abs(float64(g.Flux[n+i]-want)) > 1e-5 {
			t.Fatalf("flux %d of the first mixture is %g, want %g", i, g.Flux[n+i], want)
		}
	}
}

func TestTypesOfCOSMOSRunFromRedToBlue(t *testing.T) {
	seds := embedded(BuiltinSEDs("cosmos"))
	if got := []string{seds[5].Type(), seds[30].Type()}; len(seds) != 31 || !slices.Equal(got, []string{"E", "starburst"}) {
		t.Errorf("%d SEDs, with %s and %s of types %v", len(seds), seds[5].Name, seds[30].Name, got)
	}
	if got := seds[30].Reddened(3).Type(); got == "starburst" {
		t.Errorf("three magnitudes of dust leave the type %s", got)
	}
}

func TestCurvesInEitherDirectionAgree(t *testing.T) {
	up := embedded(NewFilter("up", []float64{4000, 4500, 6000}, []float64{0, 80, -0.1}))
	down := embedded(NewFilter("down", []float64{6000, 4500, 4000}, []float64{0, 0.8, 0}))
	if !slices.Equal(up.weight, down.weight) || up.first != down.first {
		t.Error("the filters differ")
	}
	box := embedded(NewFilter("box", []float64{4000, 6000}, []float64{1, 1}))
	if want := math.Sqrt((6000*6000 - 4000*4000) / 2 / math.Log(1.5)); math.Abs(box.Pivot()-want) > 0.1 {
		t.Errorf("pivot %g, want %g", box.Pivot(), want)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	filter := func(wave, value []float64) error { _, err := NewFilter("f", wave, value); return err }
	sed := func(wave, value []float64) error { _, err := NewSED("s", wave, value); return err }
	redshifts := func(zMax, step float64) error { _, err := NewRedshifts(zMax, step); return err }
	grid := func(f Filter, seds []SED, o GridOptions) error {
		o.Redshifts = embedded(NewRedshifts(3, 0.01))
		_, err := NewGrid([]Filter{f}, seds, o)
		return err
	}
	cww, u, bump := embedded(BuiltinSEDs("cww")), filtersNamed("sdss2010-u")[0], []float64{0, 1, 0}
	_, nm, old := readCurve(curvesUnder("seds/cosmos")[5])
	for i := range nm {
		nm[i] /= 10
	}
	for want, err := range map[string]error{
		"has 0 points":                        filter(nil, nil),
		"is empty":                            filter([]float64{4000, 5000}, []float64{0, 0}),
		"wavelength 3000 follows 4000":        filter([]float64{4000, 3000, 5000}, bump),
		"(5000, NaN)":                         filter([]float64{4000, 5000}, []float64{1, math.NaN()}),
		"falls to -1":                         filter([]float64{4000, 5000}, []float64{1, -1}),
		"peaks at wavelength 500 ":            filter([]float64{400, 500, 600}, bump),
		"peaks at wavelength 2.2 ":            filter([]float64{2, 2.2, 2.4}, bump),
		"runs from 0.1 to 2.5":                sed([]float64{0.1, 0.5, 2.5}, bump),
		"below the Lyman limit":               sed(nm, old),
		`"El_B2004a" ends at 25600 Å`:         grid(narrowFilter(36000), cww, GridOptions{}),
		`"sdss2010-u" only to z = 1.0`:        grid(u, []SED{flatSED(1500, 20000)}, GridOptions{}),
		"past the limit":                      grid(u, cww, GridOptions{Interpolate: math.MaxInt}),
		"A_V is -1":                           grid(u, cww, GridOptions{Av: []float64{-1}}),
		"highest redshift is NaN":             redshifts(math.NaN(), 0.01),
		"a step of 1e-09 in ln(1+z) does not": redshifts(3, 1e-9),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestPublishedPriorIsADensity(t *testing.T) {
	for _, mag := range []float64{15, 22, 26} {
		total := quad.Fixed(func(z float64) float64 {
			return PublishedPrior(z, "E", mag) + PublishedPrior(z, "Scd", mag) + PublishedPrior(z, "starburst", mag)
		}, 0, 20, 1000, nil, 0)
		if math.Abs(total-1) > 1e-3 {
			t.Errorf("at I = %g the prior sums to %g", mag, total)
		}
	}
	// z^α exp(−(z/z_m)^α) peaks at z_m, which is 0.431 + 4 × 0.0913 for early types at I = 24.
	if at := func(z float64) float64 { return PublishedPrior(z, "E", 24) }; at(0.796) < max(at(0.79), at(0.802)) {
		t.Error("early types do not peak at z = 0.796")
	}
}

func BenchmarkNewGrid(b *testing.B) {
	filters := filtersNamed("lsst2023-u", "lsst2023-g", "lsst2023-r", "lsst2023-i", "lsst2023-z", "lsst2023-y", "twomass-J", "twomass-Ks")
	for b.Loop() {
		embedded(NewGrid(filters, embedded(BuiltinSEDs("cosmos")), GridOptions{Redshifts: Redshifts{Step: 0.005, N: 330}, Av: []float64{0, 0.4, 0.8, 1.2}}))
	}
}
