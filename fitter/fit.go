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
		f.packed = append(f.packed, f.pack(0, len(f.Grid.Templates), min(span, n-first), func(z int) int { return first + z }))
	}
}

// pack readies the templates from first to end, at count points of the grid, for the kernel.
func (f *Fitter) pack(first, end, count int, point func(int) int) *kernel.Grid {
	g := f.Grid
	cell := func(t, z int) int { return (first+t)*g.Redshifts.N + point(z) }
	var prior func(t, z, knot int) float32
	if f.Prior != nil {
		prior = func(t, z, knot int) float32 { return f.Prior.Log2[cell(t, z)*kernel.Knots+knot] }
	}
	return kernel.NewGrid(end-first, count, g.Bands, func(t, z, b int) float32 {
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

	// Peak is the best cell's score, in bits.
	Peak Vec

	// profile is the last fit's: whole, which has every point, or else the first of a Coarse fit's parts.
	profile, whole *profile
	parts          []*profile

	scores []Vec // the kernel's: the whole level itself, unless there is a Mismatch
	unit   Vec   // of flux in rows
	index  Vec   // of the best redshift
	rows   *kernel.Rows

	far Vec // from Restrict

	floor2, power, norm Vec // for a Mismatch
}

// NewResult makes one goroutine's Result.
func (f *Fitter) NewResult() *Result {
	r := &Result{Model: make([]Vec, f.Grid.Bands), rows: f.packed[0].NewRows()}
	kernel.Fill(&r.far, 1)
	for _, p := range f.parts {
		r.parts = append(r.parts, newProfile(p.spacing))
	}
	if len(f.parts) != 1 {
		r.whole = newProfile(newSpacing(1, f.Grid.Redshifts.N))
		r.profile, r.scores = r.whole, r.whole.level
	}
	if f.Mismatch != nil {
		r.scores = make([]Vec, len(r.scores), cap(r.scores))
	}
	return r
}

// Fit finds the best cell for each row. flux and err have a Vec for each band, in
// any one unit of f_ν; an error of +Inf means not observed. magnitude is what the
// prior is conditioned on, and may be nil without one.
func (f *Fitter) Fit(r *Result, flux, err []Vec, magnitude *Vec) {
	f.fit(r, false, flux, err, magnitude)
}

// FitPDF is [Fitter.Fit] that also readies [Result.Density].
func (f *Fitter) FitPDF(r *Result, flux, err []Vec, magnitude *Vec) {
	f.fit(r, true, flux, err, magnitude)
}

func (f *Fitter) fit(r *Result, summed bool, flux, err []Vec, magnitude *Vec) {
	r.chooseUnit(flux, err)
	if f.Prior != nil {
		whole, fraction := r.rows.Knot()
		kernel.Knot(whole, fraction, magnitude, f.Prior.Brightest, f.Prior.Step)
	}
	if f.Coarse != nil {
		f.weigh(r, flux, err, nil)
		f.fitCoarse(r)
	} else {
		f.fitEveryCell(r, summed, flux, err)
	}
	bands, n := f.Grid.Bands, f.Grid.Redshifts.N
	for i := range r.index {
		for b, value := range f.colour[(int(r.Template[i])*n+int(r.index[i]))*bands:][:len(r.Model)] {
			r.Model[b][i] = value
		}
	}
	if f.Mismatch != nil {
		f.weighAtBest(r, flux, err)
	}
	f.misfit(r)
	f.Grid.Redshifts.Convert(&r.Z, &r.Z)
}

func (f *Fitter) fitEveryCell(r *Result, summed bool, flux, err []Vec) {
	var sum []Vec
	if summed {
		sum = r.whole.sum
	}
	if f.Mismatch != nil {
		f.fitSpans(r, sum, flux, err)
	} else {
		f.weigh(r, flux, err, nil)
		f.packed[0].Fit(r.scores, sum, r.rows)
	}
	r.whole.top(&r.Peak, &r.index, &r.Z)
	for i, z := range &r.index {
		r.Template[i] = int32(f.packed[0].Template(r.scores[int(z)][i]))
	}
}

// chooseUnit finds the unit in which each row's fluxes are at most 1, whatever they came in.
func (r *Result) chooseUnit(flux, err []Vec) {
	var greatest Vec
	r.unit = err[0]
	kernel.FitUnit(flux[:len(r.Model)], err, &greatest, &r.unit)
	kernel.Max(&r.unit, &r.unit, &greatest)
	kernel.Clamp(&r.unit, &r.unit, 0x1p-126, math.MaxFloat32)
}

var zero Vec

// weigh rescales the rows to their unit. floor2 gives a band's floor², or is nil for that of the Setup.
//
//	w = log₂e/2 / (σ² + (floor·f)²),    offset = −1 − Σ w·f²
func (f *Fitter) weigh(r *Result, flux, err []Vec, floor2 func(band int) *Vec) {
	offset := r.rows.Offset()
	kernel.Fill(offset, -1)
	for slot, b := range f.order {
		byRow, even, most := &zero, float32(0), float32(math.Inf(1))
		if floor2 != nil {
			byRow = floor2(b)
		} else if f.Floor != nil {
			even = f.Floor[b] * f.Floor[b]
		}
		if slot == 0 {
			most = 1e20 // so that Σt²/σ² is never zero
		}
		weightedFlux, weight, scaled := r.rows.Band(slot)
		kernel.FitWeight(weightedFlux, weight, scaled, offset, &flux[b], &err[b], &r.unit, byRow, even, most)
	}
	kernel.Below(r.rows.Bright(), offset, -f.brightScore())
}

// brightScore is the Σf²/σ², in bits, above which χ² is summed from the residuals, since its float32 rounding error
// would pass 0.03. A Coarse fit is less exact than that anyway, and with many bands most of its rows would be above it.
func (f *Fitter) brightScore() float32 {
	const usual, usualBands = 1 << 16, 8
	if f.Coarse == nil {
		return usual
	}
	return usual * max(float32(f.Grid.Bands)/usualBands, 1)
}

// misfit scales r.Model to the fluxes, and sums χ² from the residuals:
//
//	α = max(0, Σ w·f·t / Σ w·t²),    χ² = Σ w·(f − αt)²
func (f *Fitter) misfit(r *Result) {
	var scale, norm Vec
	for slot, b := range f.order {
		weightedFlux, weight, _ := r.rows.Band(slot)
		kernel.Project(&scale, &norm, weightedFlux, weight, &r.Model[b])
	}
	kernel.Div(&scale, &scale, &norm)
	kernel.Clamp(&scale, &scale, 0, math.MaxFloat32)
	r.Chi2 = Vec{}
	for slot, b := range f.order {
		_, weight, flux := r.rows.Band(slot)
		kernel.Misfit(&r.Chi2, &r.Model[b], flux, weight, &scale, &r.unit)
	}
}
