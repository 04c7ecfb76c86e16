package fitter

import (
	"errors"
	"math"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
)

// A Vec holds one quantity for each of 64 rows.
type Vec = kernel.Vec

// A Setup is all that a fit depends on.
type Setup struct {
	Grid *Grid
	// Floor is an error for each band, as a fraction of its flux, that is added
	// in quadrature for what the templates cannot know. Nil means none.
	Floor []float32
	// Prior is nil for plain χ².
	Prior *Prior
	// Mismatch is nil for Gaussian errors that are the same at every redshift.
	Mismatch *Mismatch
	// Coarse is nil to score every cell, as it must be with a Mismatch.
	Coarse *Coarse
}

// A Fitter fits the templates of a Setup.
type Fitter struct {
	Setup
	packed []*kernel.Grid // one, or one for each span of the Mismatch
	parts  []part         // of a Coarse fit
	order  []int          // of the bands in the kernel
	colour []float32      // Grid.Flux over each cell's brightest band
}

const (
	// faintest bounds a cell's colours, so that its squares stay within float32.
	faintest = 1e-6
	// bitsPerChi2 turns χ² into −log₂ likelihood.
	bitsPerChi2 = math.Log2E / 2
	// brightScore is the Σf²/σ², in bits, above which its float32 rounding
	// error would pass 0.03, so that χ² is summed from the residuals instead.
	brightScore = 1 << 16
)

// New prepares a fitter. It keeps the Setup, which must not change afterwards.
func New(s Setup) (*Fitter, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	return newFitter(s), nil
}

func newFitter(s Setup) *Fitter {
	g := s.Grid
	f := &Fitter{Setup: s, colour: slices.Clone(g.Flux)}
	// The kernel divides each cell by its first band, so that is the one that never drops out.
	dimmest := slices.Repeat([]float32{1}, g.Bands)
	for cell := range slices.Chunk(f.colour, g.Bands) {
		brightest := max(slices.Max(cell), math.SmallestNonzeroFloat32)
		for b := range cell {
			cell[b] = max(cell[b]/brightest, faintest)
			dimmest[b] = min(dimmest[b], cell[b])
		}
	}
	for b := range g.Bands {
		f.order = append(f.order, b)
	}
	first := slices.Index(dimmest, slices.Max(dimmest))
	f.order[0], f.order[first] = first, 0
	if s.Coarse != nil {
		f.packCoarse()
	} else {
		f.packSpans()
	}
	return f
}

func (f *Fitter) packSpans() {
	n := f.Grid.Redshifts.N
	span := n
	if f.Mismatch != nil {
		span = f.Mismatch.Span
	}
	f.packed = nil
	for first := 0; first < n; first += span {
		f.packed = append(f.packed, f.pack(0, min(span, n-first), func(z int) int { return first + z }))
	}
}

// pack readies the templates from the first, at count points of the grid, for the kernel.
func (f *Fitter) pack(first, count int, point func(int) int) *kernel.Grid {
	g := f.Grid
	cell := func(t, z int) int { return (first+t)*g.Redshifts.N + point(z) }
	var prior func(t, z, knot int) float32
	if f.Prior != nil {
		prior = func(t, z, knot int) float32 { return f.Prior.Log2[cell(t, z)*kernel.Knots+knot] }
	}
	return kernel.NewGrid(len(g.Templates)-first, count, g.Bands, func(t, z, b int) float32 {
		return f.colour[cell(t, z)*g.Bands+f.order[b]]
	}, prior)
}

func (s Setup) validate() error {
	g := s.Grid
	if g == nil || g.Bands < 2 || len(g.Templates) == 0 || g.Redshifts.N < 3 {
		return errors.New("a fit needs a grid of at least two bands, one template and three redshifts")
	}
	cells := len(g.Templates) * g.Redshifts.N
	if len(g.Flux) != cells*g.Bands || s.Floor != nil && len(s.Floor) != g.Bands || s.Mismatch != nil && !s.Mismatch.fits(g) ||
		s.Coarse != nil && (s.Mismatch != nil || !s.Coarse.fits(g)) ||
		s.Prior != nil && (len(s.Prior.Log2) != cells*kernel.Knots || !(s.Prior.Step > 0)) {
		return errors.New("the fluxes, error floors or prior do not have the grid's shape")
	}
	if slices.ContainsFunc(g.Flux, func(x float32) bool { return !(x >= 0 && x <= math.MaxFloat32) }) {
		return errors.New("a template's flux is negative or not finite")
	}
	return nil
}

// A Result is the fit of 64 rows, and the working memory for it.
type Result struct {
	// Z is the redshift of the best cell, refined between grid points.
	// Template and Chi2 are that cell's, and Model its flux in each band.
	Z, Chi2  Vec
	Template [kernel.Lanes]int32
	Model    []Vec

	// After [Fitter.FitPDF], the probability at grid point z, summed over the
	// templates, is in proportion to Sum[z]·2^(Level[z] − Peak).
	Level, Sum []Vec
	Peak       Vec

	scores      []Vec // the kernel's: Level itself, unless there is a Mismatch or the fit is Coarse
	sums, bends []Vec // at the points of a Coarse fit
	unit        Vec   // of flux in rows
	index       Vec   // of the best redshift
	rows        *kernel.Rows

	far *Vec // from Restrict

	floor2, power, norm Vec // for a Mismatch
}

// NewResult makes one goroutine's Result.
func (f *Fitter) NewResult() *Result {
	n := f.Grid.Redshifts.N
	r := &Result{
		Model: make([]Vec, f.Grid.Bands), Level: kernel.NewPlane(n), Sum: kernel.NewPlane(n),
		rows: f.packed[0].NewRows(),
	}
	if r.scores = r.Level; f.Mismatch != nil {
		r.scores = kernel.NewPlane(n)
	}
	if c := f.Coarse; c != nil {
		r.scores, r.sums, r.bends = kernel.NewPlane(c.points(n)), kernel.NewPlane(c.points(n)), make([]Vec, c.points(n))
	}
	return r
}

// Fit finds the best cell for each row. flux and err have a Vec for each band, in
// any one unit of f_ν; an error of +Inf means not observed. magnitude is what the
// prior is conditioned on, and may be nil without one.
func (f *Fitter) Fit(r *Result, flux, err []Vec, magnitude *Vec) { f.fit(r, nil, flux, err, magnitude) }

// FitPDF is [Fitter.Fit] that also fills the Result's Sum.
func (f *Fitter) FitPDF(r *Result, flux, err []Vec, magnitude *Vec) {
	f.fit(r, r.Sum, flux, err, magnitude)
}

func (f *Fitter) fit(r *Result, sum, flux, err []Vec, magnitude *Vec) {
	r.chooseUnit(flux, err)
	if f.Prior != nil {
		whole, fraction := r.rows.Knot()
		for i, m := range magnitude {
			knot, part := f.Prior.place(m)
			whole[i], fraction[i] = float32(knot), part
		}
	}
	switch {
	case f.Mismatch != nil:
		f.fitSpans(r, sum, flux, err)
	case f.Coarse != nil:
		f.weigh(r, flux, err, nil)
		f.fitCoarse(r)
	default:
		f.weigh(r, flux, err, nil)
		f.packed[0].Fit(r.Level, sum, r.rows)
	}

	kernel.Argmax(&r.Peak, &r.index, r.Level)
	bands, n := f.Grid.Bands, f.Grid.Redshifts.N
	for i, z := range &r.index {
		t := f.bestTemplate(r, int(z), i)
		r.Template[i] = int32(t)
		for b, value := range f.colour[(t*n+int(z))*bands:][:bands] {
			r.Model[b][i] = value
		}
	}
	if f.Mismatch != nil {
		f.weighAtBest(r, flux, err)
	}
	f.misfit(r)
	kernel.Summit(&r.Z, r.Level, &r.index)
	f.Grid.Redshifts.Convert(&r.Z, &r.Z)
}

func (f *Fitter) bestTemplate(r *Result, z, lane int) int {
	if f.Coarse != nil {
		return f.coarseTemplate(r, z, lane)
	}
	return f.packed[0].Template(r.scores[z][lane])
}

// chooseUnit finds the unit in which each row's fluxes are at most 1, whatever they came in.
func (r *Result) chooseUnit(flux, err []Vec) {
	var t Vec
	r.unit = err[0]
	for b := range r.Model {
		kernel.Min(&r.unit, &r.unit, &err[b])
	}
	for b := range r.Model {
		kernel.Affine(&t, &flux[b], -1, 0)
		kernel.Max(&t, &t, &flux[b])
		kernel.Max(&r.unit, &r.unit, &t)
	}
	kernel.Clamp(&r.unit, &r.unit, 0x1p-126, math.MaxFloat32)
}

// weigh rescales the rows to their unit. floor2 gives a band's floor², or is nil for that of the Setup.
//
//	w = log₂e/2 / (σ² + (floor·f)²),    offset = −1 − Σ w·f²
func (f *Fitter) weigh(r *Result, flux, err []Vec, floor2 func(band int) *Vec) {
	var t, score, bits Vec
	kernel.Fill(&bits, bitsPerChi2)
	for slot, b := range f.order {
		weightedFlux, weight, scaled := r.rows.Band(slot)
		kernel.Div(scaled, &flux[b], &r.unit)
		kernel.Div(weight, &err[b], &r.unit)
		kernel.Mul(weight, weight, weight)
		if floor2 != nil {
			kernel.Mul(&t, scaled, scaled)
			kernel.MulAdd(weight, &t, floor2(b), weight)
		} else if f.Floor != nil {
			kernel.Affine(&t, scaled, f.Floor[b], 0)
			kernel.MulAdd(weight, &t, &t, weight)
		}
		most := float32(math.Inf(1))
		if slot == 0 {
			most = 1e20 // so that Σt²/σ² is never zero
		}
		kernel.Clamp(weight, weight, 1e-18, most)
		kernel.Div(weight, &bits, weight)
		kernel.Mul(weightedFlux, weight, scaled)
		kernel.MulAdd(&score, weightedFlux, scaled, &score)
	}
	kernel.Affine(r.rows.Offset(), &score, -1, -1)
	kernel.Below(&t, &score, brightScore)
	kernel.Affine(r.rows.Bright(), &t, -1, 1)
}

// misfit scales r.Model to the fluxes, and sums χ² from the residuals:
//
//	α = max(0, Σ w·f·t / Σ w·t²),    χ² = Σ w·(f − αt)²
func (f *Fitter) misfit(r *Result) {
	var scale, norm, t, u Vec
	for slot, b := range f.order {
		weightedFlux, weight, _ := r.rows.Band(slot)
		kernel.MulAdd(&scale, weightedFlux, &r.Model[b], &scale)
		kernel.Mul(&t, weight, &r.Model[b])
		kernel.MulAdd(&norm, &t, &r.Model[b], &norm)
	}
	kernel.Div(&scale, &scale, &norm)
	kernel.Clamp(&scale, &scale, 0, math.MaxFloat32)
	r.Chi2 = Vec{}
	for slot, b := range f.order {
		_, weight, flux := r.rows.Band(slot)
		model := &r.Model[b]
		kernel.Mul(model, model, &scale)
		kernel.Sub(&t, flux, model)
		kernel.Mul(&u, &t, weight)
		kernel.MulAdd(&r.Chi2, &u, &t, &r.Chi2)
		kernel.Mul(model, model, &r.unit)
	}
	kernel.Affine(&r.Chi2, &r.Chi2, 1/bitsPerChi2, 0)
}

// Convert turns places on the grid, which may be fractional, into redshifts.
func (r Redshifts) Convert(z, place *Vec) {
	kernel.Affine(z, place, float32(r.Step*math.Log2E), 0)
	kernel.Exp2(z, z)
	kernel.Affine(z, z, 1, -1)
}
