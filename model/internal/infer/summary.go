package infer

import (
	"errors"
	"math"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
)

// The levels at the ends of the central intervals.
const (
	Low68         = 0.16
	High68        = 0.84
	low95, high95 = 0.025, 0.975
)

const maxLevels = 32

func validateLevels(levels []float64) error {
	sound := len(levels) <= maxLevels && slices.IsSorted(levels) && len(slices.Compact(slices.Clone(levels))) == len(levels)
	for _, needed := range []float64{low95, Low68, 0.5, High68, high95} {
		sound = sound && slices.Contains(levels, needed)
	}
	if !sound {
		return errors.New("its quantile levels do not rise, or lack the intervals' ends")
	}
	return nil
}

// A summary describes densities on the grid. It is for one goroutine.
type summary struct {
	*Model
	levels      []float64
	cdf         []vec
	places      []vec // of the quantiles, in grid points
	perZ, moved []float32

	quantiles []vec
	// density is per unit redshift once it is divided by the last of cdf.
	density                                   []vec
	mean, mode, halfWidth, odds, valley, edge *vec
}

func newSummary(m *Model) *summary {
	grid, levels := m.grid, m.Summary.Levels
	s := &summary{
		Model: m, levels: levels, cdf: kernel.NewPlane(grid.N), places: make([]vec, len(levels)), quantiles: make([]vec, len(levels)),
		mean: new(vec), mode: new(vec), halfWidth: new(vec), odds: new(vec), valley: new(vec), edge: new(vec),
	}
	for _, z := range grid.Values() {
		s.perZ, s.moved = append(s.perZ, float32(1/(grid.Step*(1+z)))), append(s.moved, float32(z))
	}
	s.moved[grid.N-1] /= 2 // the trapezoid rule; the first redshift is 0
	return s
}

func (s *summary) cumulate(p []vec) {
	s.cdf = s.cdf[:len(p)]
	kernel.Cumulate(s.cdf, p)
}

func (s *summary) total() *vec { return &s.cdf[len(s.cdf)-1] }

func (s *summary) quantile(level float64) *vec { return &s.quantiles[slices.Index(s.levels, level)] }

func (s *summary) place(dst *vec, level float64) {
	kernel.Affine(dst, s.total(), float32(level), 0)
	kernel.Invert(dst, s.cdf, dst)
}

// median sets z to the median redshift of p.
func (s *summary) median(z *vec, p []vec) {
	s.cumulate(p)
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
	s.cumulate(p)
	for q, level := range s.levels {
		s.place(&s.places[q], level)
		s.grid.Convert(&s.quantiles[q], &s.places[q])
	}
	kernel.Combine(s.halfWidth, s.quantile(High68), s.quantile(Low68), 0.5, -0.5)

	// odds = CDF(median + ln(1 + window)) − CDF(median + ln(1 − window))
	var t, u vec
	middle := slices.Index(s.levels, 0.5)
	kernel.Affine(&t, &s.places[middle], 1, float32(math.Log1p(s.Summary.OddsWindow)/s.grid.Step))
	s.probabilityBelow(s.odds, &t)
	kernel.Affine(&t, &s.places[middle], 1, float32(math.Log1p(-s.Summary.OddsWindow)/s.grid.Step))
	s.probabilityBelow(&t, &t)
	kernel.Sub(s.odds, s.odds, &t)
	kernel.Clamp(s.odds, s.odds, 0, 1)
	kernel.Div(&t, &s.cdf[min((s.grid.N-1)*(100-s.Flags.EdgePercent)/100, len(p)-1)], s.total())
	kernel.Affine(s.edge, &t, -1, 1)

	s.density = p
	kernel.Rescale(s.mean, p, s.perZ, s.moved)
	kernel.Div(s.mean, s.mean, s.total())
	kernel.Argmax(&u, &t, p)
	kernel.Summit(s.mode, p, &t)
	s.grid.Convert(s.mode, s.mode)
	s.findValley()
}

// findValley measures the deepest wide gap between quantiles: how many times
// denser the probability is somewhere on each side of it. It overwrites s.places.
func (s *summary) findValley() {
	gaps := len(s.levels) - 1
	var (
		wide, tightest, t vec
		left              [maxLevels]vec
	)
	// sparse = Δplace/Δlevel, the inverse of density; valley = max sparse/max(least to its left, least to its right)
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
		kernel.Below(&wide, &sparse[q], float32(s.Flags.ValleyWidth/s.grid.Step)*s.perLevel(q))
		kernel.Affine(&wide, &wide, -1, 1)
		kernel.Mul(&t, &t, &wide)
		kernel.Max(s.valley, &t, s.valley)
		kernel.Min(&tightest, &tightest, &sparse[q])
	}
}

func (s *summary) perLevel(q int) float32 {
	return float32(1 / (s.levels[q+1] - s.levels[q]))
}

// pdf normalises the density last described, in place. Call it once.
func (s *summary) pdf() []vec {
	var inverse, none vec
	kernel.Fill(&inverse, 1)
	kernel.Div(&inverse, &inverse, s.total())
	kernel.Mix(s.density, s.density, s.density, &inverse, &none)
	whole := s.density[:s.grid.N]
	clear(whole[len(s.density):])
	return whole
}
