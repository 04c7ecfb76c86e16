package properties

import (
	"math"

	"github.com/photoz/photoz/internal/kernel"
)

// A Vec holds one quantity for each of 64 galaxies.
type Vec = kernel.Vec

// Galaxies is what [Fitter.Fit] reads.
type Galaxies struct {
	// Flux and Err are by band, in µJy. A band that was not observed has an infinite error.
	Flux, Err []Vec
	// Z is the redshift, and ZLow and ZHigh are the ends of its 68% interval. They equal Z if that is exact.
	Z, ZLow, ZHigh *Vec
}

// A Result is the answer for each of 64 galaxies.
type Result struct {
	// Valid has a bit set for each galaxy that has an answer: its redshift is above 0 and within
	// the library's, and there the populations have light in a band that was observed.
	Valid uint64
	// Magnitudes are absolute, AB and at rest: in the survey's bands, and then in U, V and J.
	Magnitudes []Vec
	// LogMass is log₁₀ of the stellar mass in solar masses. The others are the ends of its 68% interval.
	LogMass, LogMassLow, LogMassHigh *Vec
}

// A Fitter is for one goroutine, and allocates nothing. A galaxy's result depends on that galaxy alone.
type Fitter struct {
	Result

	library *Library
	table   *Table
	solver  solver

	// flux and variance are in each galaxy's own unit, which keeps them near 1.
	flux, variance []Vec
	logUnit        *Vec

	// Of the last fit: ln(1+z), the table there, log₁₀ of the unit's luminosity over that
	// of absolute magnitude 0, each population's mass at its usual share, and the sum's.
	x, logLight     *Vec
	row             row[Vec]
	masses, scratch []Vec
	mass            *Vec

	// For the rest-frame fluxes: each population's V light, and each band's w·f·model and w·model².
	light, cross, norm []Vec
}

// NewFitter makes one goroutine's fitter.
func (t *Table) NewFitter() *Fitter {
	l := t.library
	vecs := func(n int) []Vec { return make([]Vec, n) }
	bands, n := l.Bands(), len(l.Populations)
	return &Fitter{
		Result:  Result{Magnitudes: vecs(len(l.Pivots)), LogMass: new(Vec), LogMassLow: new(Vec), LogMassHigh: new(Vec)},
		library: l, table: t, solver: newSolver(n),
		flux: vecs(bands), variance: vecs(bands), logUnit: new(Vec),
		x: new(Vec), logLight: new(Vec), row: make([]Vec, t.width, t.width+kernel.Lanes), scratch: vecs(2 * kernel.Lanes), masses: vecs(n), mass: new(Vec),
		light: vecs(n), cross: vecs(bands), norm: vecs(bands),
	}
}

const (
	dexPerBit = math.Ln2 / math.Ln10
	zeroPoint = 23.9 // the AB magnitude of 1 µJy
)

// Fit fills the fitter's [Result].
func (f *Fitter) Fit(g Galaxies) {
	f.load(g)
	f.Valid = f.fitAt(f.LogMass, g.Z, f.library.Steps)
	f.measureMagnitudes()
	var variance, below, above Vec
	f.massVariance(&variance)
	for _, end := range [...]*Vec{g.ZLow, g.ZHigh} {
		if *end == *g.Z {
			continue
		}
		var moved Vec
		valid := f.fitAt(&moved, end, f.library.EndSteps)
		for i := range moved {
			if shift := moved[i] - f.LogMass[i]; valid>>i&1 == 1 && end[i] != g.Z[i] {
				below[i], above[i] = max(below[i], -shift), max(above[i], shift)
			}
		}
	}
	// Each side is √(variance + the farthest that the redshift moves the mass that way²) wide.
	for _, side := range [...]*Vec{&below, &above} {
		kernel.MulAdd(side, side, side, &variance)
		kernel.Sqrt(side, side)
	}
	kernel.Sub(f.LogMassLow, f.LogMass, &below)
	kernel.Add(f.LogMassHigh, f.LogMass, &above)
}

// load scales each galaxy by its highest flux, or by its least error if that is more.
func (f *Fitter) load(g Galaxies) {
	// In that unit, the errors' limits keep float32 sums sound, and leave no weight to a missing band.
	const leastError, mostError, mostNegative = 1e-4, 1e7, 5
	var unit, limit Vec
	kernel.Fill(&unit, math.MaxFloat32)
	for b := range f.flux {
		kernel.Min(&unit, &g.Err[b], &unit)
	}
	kernel.Fill(&limit, math.MaxFloat32)
	for b := range f.flux {
		kernel.IfLess(&f.flux[b], &g.Err[b], &limit, &g.Flux[b], &zeros)
		kernel.Max(&unit, &f.flux[b], &unit)
	}
	kernel.Clamp(&unit, &unit, 1e-30, 1e30)
	for b := range f.flux {
		flux, err := &f.flux[b], &f.variance[b]
		kernel.Div(err, &g.Err[b], &unit)
		kernel.Clamp(err, err, leastError, mostError)
		kernel.Div(flux, flux, &unit)
		kernel.Affine(&limit, err, -mostNegative, 0)
		kernel.Max(flux, flux, &limit)
		kernel.Mul(err, err, err)
	}
	log10(f.logUnit, &unit)
}

func log10(dst, x *Vec) {
	kernel.Log2(dst, x)
	kernel.Affine(dst, dst, dexPerBit, 0)
}

// weigh sets dst = scale/(σ² + (fraction·flux)²) for one band.
func (f *Fitter) weigh(dst *Vec, b int, fraction, scale *Vec) {
	kernel.Clamp(dst, &f.flux[b], 0, math.MaxFloat32)
	kernel.Mul(dst, dst, fraction)
	kernel.MulAdd(dst, dst, dst, &f.variance[b])
	kernel.Div(dst, scale, dst)
}

// fitAt fits at the given redshifts, and returns the lanes that have an answer.
func (f *Fitter) fitAt(logMass, z *Vec, steps int) (valid uint64) {
	highest := float32(f.library.Redshifts.At(f.library.Redshifts.N - 1))
	for i, z := range z {
		if f.x[i] = 1; z > 0 && z <= highest {
			f.x[i], valid = z, valid|1<<i
		}
	}
	kernel.Log1p(f.x, f.x)
	f.table.read(f.row, f.scratch, f.x)
	var t Vec
	s := &f.solver
	s.reset()
	for b := range f.flux {
		templates, fraction, trust := f.row.band(f.library, b)
		f.weigh(&t, b, fraction, trust)
		s.add(templates, &f.flux[b], &t)
	}
	s.solve(f.library.Shape, steps)
	for i, signal := range s.signal {
		if signal <= leastSignal {
			valid &^= 1 << i
		}
	}

	// light = unit·(comoving distance/10 pc)²·(1 + z)/(the flux of magnitude 0)
	kernel.Mul(&t, f.row.distance(f.library), f.x)
	log10(&t, &t)
	kernel.Combine(&t, &t, f.x, 2, 1/math.Ln10)
	kernel.Add(&t, &t, f.logUnit)
	kernel.Affine(f.logLight, &t, 1, -0.4*zeroPoint)

	*f.mass = Vec{}
	shares := f.row.share(f.library)
	for p, population := range f.library.Populations {
		kernel.Affine(&f.masses[p], &shares[p], float32(population.Mass), 0)
		kernel.MulAdd(f.mass, &f.masses[p], &s.amount[p], f.mass)
	}
	log10(logMass, f.mass)
	kernel.Add(logMass, logMass, f.logLight)
	return valid
}

// massVariance gives the variance of log₁₀ of the last fit's mass, at its redshift.
func (f *Fitter) massVariance(dst *Vec) {
	var mean, t Vec
	s := &f.solver
	for p := range f.masses {
		kernel.Div(&f.masses[p], &f.masses[p], f.mass)
		kernel.Combine(&mean, &mean, &s.amount[p], 1, 1/float32(len(f.masses)))
	}
	s.variance(dst, f.masses)
	// The prior took its mean from the data, so add that mean's own variance: 1/(S/N)², and at most 1.
	kernel.Mul(&mean, &mean, &mean)
	kernel.Mul(&mean, &mean, s.signal)
	kernel.Max(&mean, &mean, &ones)
	kernel.Div(&t, &ones, &mean)
	kernel.Add(dst, dst, &t)
	kernel.Affine(dst, dst, 1/(math.Ln10*math.Ln10), f.library.MassScatter*f.library.MassScatter)
}
