package model

import (
	"math"
	"slices"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/kernel"
)

// quantileLevels are those of z_quantiles. They include the intervals' ends.
var quantileLevels = []float64{
	0.005, 0.025, 0.05, 0.1, 0.16, 0.22, 0.29, 0.36, 0.43, 0.5, 0.57, 0.64, 0.71, 0.78, 0.84, 0.9, 0.95, 0.975, 0.995,
}

func levelIndex(level float64) int { return slices.Index(quantileLevels, level) }

var lo95, lo68, middle, hi68, hi95 = levelIndex(0.025), levelIndex(0.16), levelIndex(0.5), levelIndex(0.84), levelIndex(0.975)

// oddsWindow is the half-width, over 1+z, within which odds is the probability.
const oddsWindow = 0.06

// A summary describes densities on the grid. It is for one goroutine.
type summary struct {
	grid        fitter.Redshifts
	cdf         []vec
	places      []vec // of the quantiles, in grid points
	perZ, moved []float32

	quantiles []vec
	// density is per unit redshift once it is divided by the last of cdf.
	density                                   []vec
	mean, mode, halfWidth, odds, valley, edge *vec
}

func newSummary(grid fitter.Redshifts) *summary {
	s := &summary{
		grid: grid, cdf: kernel.NewPlane(grid.N), places: make([]vec, len(quantileLevels)), quantiles: make([]vec, len(quantileLevels)),
		mean: new(vec), mode: new(vec), halfWidth: new(vec), odds: new(vec), valley: new(vec), edge: new(vec),
	}
	for _, z := range grid.Values() {
		s.perZ, s.moved = append(s.perZ, float32(1/(grid.Step*(1+z)))), append(s.moved, float32(z))
	}
	s.moved[grid.N-1] /= 2 // the trapezoid rule; the first redshift is 0
	return s
}

func (s *summary) total() *vec { return &s.cdf[len(s.cdf)-1] }

func (s *summary) place(dst *vec, level float64) {
	kernel.Affine(dst, s.total(), float32(level), 0)
	kernel.Invert(dst, s.cdf, dst)
}

// median sets z to the median redshift of p.
func (s *summary) median(z *vec, p []vec) {
	kernel.Cumulate(s.cdf, p)
	s.place(z, 0.5)
	s.grid.Convert(z, z)
}

// probabilityBelow sets dst to the CDF at fractional grid points.
func (s *summary) probabilityBelow(dst, place *vec) {
	kernel.Interpolate(dst, s.cdf, place)
	kernel.Div(dst, dst, s.total())
}

// describe fills the summary, and keeps p as its density.
func (s *summary) describe(p []vec) {
	kernel.Cumulate(s.cdf, p)
	for q, level := range quantileLevels {
		s.place(&s.places[q], level)
		s.grid.Convert(&s.quantiles[q], &s.places[q])
	}
	kernel.Combine(s.halfWidth, &s.quantiles[hi68], &s.quantiles[lo68], 0.5, -0.5)

	var t, u vec
	kernel.Affine(&t, &s.places[middle], 1, float32(math.Log1p(oddsWindow)/s.grid.Step))
	s.probabilityBelow(s.odds, &t)
	kernel.Affine(&t, &s.places[middle], 1, float32(math.Log1p(-oddsWindow)/s.grid.Step))
	s.probabilityBelow(&t, &t)
	kernel.Sub(s.odds, s.odds, &t)
	kernel.Clamp(s.odds, s.odds, 0, 1)
	kernel.Div(&t, &s.cdf[(len(p)-1)*98/100], s.total())
	kernel.Affine(s.edge, &t, -1, 1)

	s.density = p
	kernel.Rescale(s.mean, p, s.perZ, s.moved)
	kernel.Div(s.mean, s.mean, s.total())
	kernel.Argmax(&u, &t, p)
	kernel.Summit(s.mode, p, &t)
	s.grid.Convert(s.mode, s.mode)
	s.findValley()
}

// leastValley is the width in ln(1+z) below which a gap does not separate peaks.
const leastValley = 0.03

// findValley measures the deepest wide gap between quantiles: how many times
// denser the probability is somewhere on each side of it. It overwrites s.places.
func (s *summary) findValley() {
	gaps := len(quantileLevels) - 1
	var (
		wide, tightest, t vec
		left              [32]vec
	)
	// Sparseness is the inverse of density.
	sparse := s.places[:gaps]
	for q := range sparse {
		kernel.Combine(&sparse[q], &s.places[q+1], &s.places[q], s.perLevel(q), -s.perLevel(q))
		if left[q] = sparse[q]; q > 0 {
			kernel.Min(&left[q], &left[q], &left[q-1])
		}
	}
	*s.valley, tightest = vec{}, sparse[gaps-1]
	for q := gaps - 2; q > 0; q-- {
		kernel.Max(&t, &left[q-1], &tightest)
		kernel.Div(&t, &sparse[q], &t)
		kernel.Below(&wide, &sparse[q], float32(leastValley/s.grid.Step)*s.perLevel(q))
		kernel.Affine(&wide, &wide, -1, 1)
		kernel.Mul(&t, &t, &wide)
		kernel.Max(s.valley, &t, s.valley)
		kernel.Min(&tightest, &tightest, &sparse[q])
	}
}

func (s *summary) perLevel(q int) float32 {
	return float32(1 / (quantileLevels[q+1] - quantileLevels[q]))
}

// pdf normalises the density last described, in place. Call it once.
func (s *summary) pdf() []vec {
	var inverse, none vec
	kernel.Fill(&inverse, 1)
	kernel.Div(&inverse, &inverse, s.total())
	kernel.Mix(s.density, s.density, s.density, &inverse, &none)
	return s.density
}
