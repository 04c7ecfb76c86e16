package properties

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/cosmology"
	"github.com/photoz/photoz/internal/kernel"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ugrizHK() (filters []fitter.Filter) {
	for _, name := range []string{"sdss2010-u", "sdss2010-g", "sdss2010-r", "sdss2010-i", "sdss2010-z", "twomass-H", "twomass-Ks"} {
		filters = append(filters, must(fitter.BuiltinFilter(name)))
	}
	return filters
}

var library = sync.OnceValue(func() *Library { return must(NewLibrary(ugrizHK(), LibraryOptions{})) })

func newFitter(l *Library) *Fitter { return must(NewTable(l, cosmology.Default())).NewFitter() }

// Galaxies made from grizli's tables with NumPy, speclite's curves and astropy's distances.
var known = []struct {
	name             string
	z, logMass, dex  float32
	flux, magnitudes []float32
}{
	{"an old galaxy", 0.09966, 11, 0.1,
		[]float32{254.9, 1031, 1982, 2560, 3204, 4382, 3906},
		[]float32{-20.800, -22.151, -22.696, -22.968, -23.163, -23.475, -23.211, -20.816, -22.493, -23.348}},
	{"a star-forming one, of a template that the library lacks", 0.29953, 9, 0.25,
		[]float32{6.683, 10.12, 16.22, 14.97, 19.86, 18.19, 18.63},
		[]float32{-19.241, -19.748, -19.911, -19.807, -19.933, -19.938, -19.715, -19.237, -19.762, -19.913}},
	{"a mixture", 0.99971, 10, 0.1,
		[]float32{0.3025, 0.4624, 0.9769, 2.001, 3.598, 6.28, 7.272},
		[]float32{-19.968, -20.939, -21.291, -21.371, -21.523, -21.667, -21.437, -19.978, -21.113, -21.607}},
}

// copies puts one galaxy, with errors of 2%, in every lane.
func copies(flux []float32, z float32) Galaxies {
	g := Galaxies{Flux: make([]Vec, len(flux)), Err: make([]Vec, len(flux)), Z: new(Vec), ZLow: new(Vec), ZHigh: new(Vec)}
	for b, f := range flux {
		kernel.Fill(&g.Flux[b], f)
		kernel.Fill(&g.Err[b], 0.02*f)
	}
	kernel.Fill(g.Z, z)
	*g.ZLow, *g.ZHigh = *g.Z, *g.Z
	return g
}

func (r *Result) lane(i int) []float32 {
	values := []float32{r.LogMass[i], r.LogMassLow[i], r.LogMassHigh[i]}
	for b := range r.Magnitudes {
		values = append(values, r.Magnitudes[b][i])
	}
	return values
}

func near(t *testing.T, what string, got, want, tolerance float32) {
	t.Helper()
	if !(got >= want-tolerance && got <= want+tolerance) {
		t.Errorf("%s is %g, want %g ± %g", what, got, want, tolerance)
	}
}

func TestRecoversKnownGalaxies(t *testing.T) {
	f := newFitter(library())
	for _, c := range known {
		f.Fit(copies(c.flux, c.z))
		near(t, c.name+": the mass", f.LogMass[0], c.logMass, c.dex)
		for b, want := range c.magnitudes {
			near(t, fmt.Sprint(c.name, ": magnitude ", b), f.Magnitudes[b][0], want, 0.07)
		}
	}
}

func TestNearbyMagnitudesAreTheObservedOnes(t *testing.T) {
	const modulus = 28.1603 // astropy's, at z = 0.001
	flux := []float32{900, 4000, 8500, 12000, 15000, 24000, 19000}
	f := newFitter(library())
	f.Fit(copies(flux, 0.001))
	for b := range flux {
		near(t, fmt.Sprint("magnitude ", b), f.Magnitudes[b][0], float32(23.9-2.5*math.Log10(float64(flux[b]))-modulus), 0.04)
	}
}

func TestOffsetsAreUndone(t *testing.T) {
	c := known[0]
	plain, shifted := newFitter(library()), newFitter(must(NewLibrary(ugrizHK(), LibraryOptions{Offsets: []float64{0, 0.25, 0, 0, 0, 0, 0}})))
	plain.Fit(copies(c.flux, c.z))
	flux := slices.Clone(c.flux)
	flux[1] *= float32(math.Pow(10, -0.1))
	shifted.Fit(copies(flux, c.z))
	for i, want := range plain.lane(0) {
		near(t, fmt.Sprint("value ", i), shifted.lane(0)[i], want, 0.003)
	}
}

func TestNoPopulationIsOlderThanTheUniverse(t *testing.T) {
	l := library()
	f := newFitter(l)
	for _, z := range []float32{1, 3, 6, 12} {
		f.Fit(copies(known[0].flux, z))
		for p, population := range l.Populations {
			if old, used := population.Age > cosmology.Default().Age(float64(z)), f.light[p][0] > 0; old == used {
				t.Errorf("z = %g: %s, of %.2f Gyr, has the light %g", z, population.Name, population.Age, f.light[p][0])
			}
		}
	}
}

func TestIntervalHoldsTheRedshiftAndTheFit(t *testing.T) {
	c, f := known[0], newFitter(library())
	g := copies(c.flux, c.z)
	g.ZLow[1], g.ZHigh[1] = c.z/2, c.z*1.1
	g.Z[2], g.ZLow[2], g.ZHigh[2] = c.z/2, c.z/2, c.z/2
	for b := range g.Err {
		g.Err[b][3] *= 50
	}
	f.Fit(g)
	below := func(i int) float64 { return float64(f.LogMass[i] - f.LogMassLow[i]) }
	near(t, "the mass with an interval", f.LogMass[1], f.LogMass[0], 0)
	near(t, "its lower side", float32(below(1)), float32(math.Hypot(below(0), float64(f.LogMass[0]-f.LogMass[2]))), 0.02)
	if above := float64(f.LogMassHigh[1] - f.LogMass[1]); !(below(0) > 0.1 && above > below(0) && above < below(1)/2 && below(3) > 1.5*below(0)) {
		t.Errorf("the sides are %g at an exact redshift, −%g and +%g with an interval, and %g with noise", below(0), below(1), above, below(3))
	}
}

// hostile has fluxes of any size and sign, missing bands, and any redshift.
func hostile(random *rand.Rand) Galaxies {
	g := copies(known[0].flux, 1)
	for i := range kernel.Lanes {
		scale, spread := math.Pow(10, 20*random.Float64()-10), 6*random.Float64()
		for b := range g.Flux {
			g.Flux[b][i] = float32(scale * math.Pow(10, spread*random.Float64()) * (random.NormFloat64() + 1))
			if g.Err[b][i] = float32(scale * math.Pow(10, 8*random.Float64()-6)); random.IntN(4) == 0 {
				g.Err[b][i] = float32(math.Inf(1))
			}
		}
		g.Z[i] = float32(math.Pow(10, 5*random.Float64()-3.7))
		if g.ZLow[i], g.ZHigh[i] = g.Z[i], g.Z[i]; random.IntN(2) == 0 {
			g.ZLow[i], g.ZHigh[i] = g.Z[i]*random.Float32(), g.Z[i]+random.Float32()
		}
	}
	return g
}

func TestAnswersAreFiniteAndIgnoreNeighbours(t *testing.T) {
	random, f, alone := rand.New(rand.NewPCG(1, 2)), newFitter(library()), newFitter(library())
	answered := 0
	for tile := range kernel.Lanes {
		g := hostile(random)
		f.Fit(g)
		for i := range kernel.Lanes {
			if f.Valid>>i&1 == 0 {
				continue
			}
			answered++
			if v := f.lane(i); !(v[1] < v[0] && v[0] < v[2]) || slices.ContainsFunc(v, func(x float32) bool { return !(x > -200 && x < 200) }) {
				t.Fatalf("tile %d, lane %d at z = %g: %v", tile, i, g.Z[i], v)
			}
		}
		one := copies(known[0].flux, 1)
		for b := range g.Flux {
			one.Flux[b][7], one.Err[b][7] = g.Flux[b][tile], g.Err[b][tile]
		}
		one.Z[7], one.ZLow[7], one.ZHigh[7] = g.Z[tile], g.ZLow[tile], g.ZHigh[tile]
		if alone.Fit(one); alone.Valid>>7&1 != f.Valid>>tile&1 || !slices.Equal(alone.lane(7), f.lane(tile)) {
			t.Fatalf("tile %d: %v alone, and %v among others", tile, alone.lane(7), f.lane(tile))
		}
	}
	if answered < 3800 {
		t.Errorf("only %d of 4096 have an answer", answered)
	}
}

func TestRedshiftsWithNoAnswer(t *testing.T) {
	g, f := copies(known[0].flux, 15), newFitter(library())
	copy(g.Z[:], []float32{0, -0.01, float32(math.NaN()), 25})
	for _, b := range []int{5, 6} { // at z = 15, the others are blind
		g.Err[b][4] = float32(math.Inf(1))
	}
	if f.Fit(g); f.Valid != ^uint64(0b11111) {
		t.Errorf("the lanes without an answer are %b", ^f.Valid)
	}
	if n := testing.AllocsPerRun(2, func() { f.Fit(g) }); n != 0 {
		t.Errorf("a fit allocates %g times", n)
	}
}

func TestDamagedLibrariesAreRefused(t *testing.T) {
	for name, damage := range map[string]func(*Library){
		"fluxes": func(l *Library) { l.Flux = l.Flux[1:] },
		"pivots": func(l *Library) { l.Pivots = l.Pivots[:2] },
		"steps":  func(l *Library) { l.Steps = 1 << 30 },
		"shape":  func(l *Library) { l.Shape = 0 },
		"errors": func(l *Library) { l.Errors = []TemplateError{l.Errors[1], l.Errors[0]} },
	} {
		l := *library()
		damage(&l)
		if _, err := NewTable(&l, cosmology.Default()); err == nil {
			t.Errorf("damaged %s were accepted", name)
		}
	}
}

func BenchmarkFit(b *testing.B) {
	g, f := copies(known[0].flux, known[0].z), newFitter(library())
	g.ZLow[0], g.ZHigh[0] = 0.05, 0.15
	for b.Loop() {
		f.Fit(g)
	}
	b.ReportMetric(float64(b.N*kernel.Lanes)/b.Elapsed().Seconds(), "rows/s")
}
