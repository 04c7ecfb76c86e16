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
	levels []float64
	cdf    []vec
	places []vec // of the quantiles, in grid points
	// For each grid point: 1/dz, its arm in the mean, and its number.
	perZ, arms, numbers []float32

	// For each gap between quantiles: 1/Δlevel, and the least Δplace/Δlevel up to there.
	perLevel []float32
	tightest []vec

	quantiles []vec
	// density is per unit redshift once it is divided by total.
	density                                          []vec
	total, mean, mode, halfWidth, odds, valley, edge *vec
}

// newSummary keeps cdf, a plane that it overwrites.
func newSummary(m *Model, cdf []vec) *summary {
	grid, levels := m.grid, m.Summary.Levels
	s := &summary{
		Model: m, levels: levels, cdf: cdf, places: make([]vec, len(levels)), quantiles: make([]vec, len(levels)),
		total: new(vec), mean: new(vec), mode: new(vec), halfWidth: new(vec), odds: new(vec), valley: new(vec), edge: new(vec),
	}
	for i, z := range grid.Values() {
		s.perZ, s.arms, s.numbers = append(s.perZ, float32(1/(grid.Step*(1+z)))), append(s.arms, float32(z)), append(s.numbers, float32(i))
	}
	for q, next := range levels[1:] {
		s.perLevel, s.tightest = append(s.perLevel, float32(1/(next-levels[q]))), append(s.tightest, vec{})
	}
	s.arms[grid.N-1] /= 2 // the trapezoid rule; the first redshift is 0
	return s
}

func (s *summary) quantile(level float64) *vec { return &s.quantiles[slices.Index(s.levels, level)] }

// take makes a blend the summary's density, in its place. It leaves the first moment in mean, and the highest point in mode.
func (s *summary) take(b *blend) {
	var best vec
	s.density, s.cdf = b.p, s.cdf[:len(b.p)]
	*s.total, *s.mean, *s.mode = vec{}, vec{}, vec{}
	kernel.Blend(b.p, s.cdf, b.other, &b.own, &b.share, s.perZ, s.arms, s.numbers, s.total, s.mean, s.mode, &best)
	kernel.Sub(s.total, &s.cdf[len(s.cdf)-1], &s.cdf[0])
}

// probabilityBelow sets dst to the CDF at fractional grid points.
func (s *summary) probabilityBelow(dst, place *vec) {
	kernel.Interpolate(dst, s.cdf, place)
	kernel.Sub(dst, dst, &s.cdf[0])
	kernel.Div(dst, dst, s.total)
}

// describe fills the summary.
func (s *summary) describe(b blend) {
	s.take(&b)
	limit := len(s.cdf)
	for q, level := range slices.Backward(s.levels) {
		kernel.Quantile(&s.places[q], s.cdf, float32(level), limit)
		s.grid.Convert(&s.quantiles[q], &s.places[q])
		if (len(s.levels)-q)%5 == 3 { // the lower quantiles are found sooner below this one
			limit = highest(&s.places[q])
		}
	}
	kernel.Combine(s.halfWidth, s.quantile(High68), s.quantile(Low68), 0.5, -0.5)

	// odds = CDF(median + ln(1 + window)) − CDF(median + ln(1 − window))
	var t vec
	middle := slices.Index(s.levels, 0.5)
	kernel.Affine(&t, &s.places[middle], 1, float32(math.Log1p(s.Summary.OddsWindow)/s.grid.Step))
	s.probabilityBelow(s.odds, &t)
	kernel.Affine(&t, &s.places[middle], 1, float32(math.Log1p(-s.Summary.OddsWindow)/s.grid.Step))
	s.probabilityBelow(&t, &t)
	kernel.Sub(s.odds, s.odds, &t)
	kernel.Clamp(s.odds, s.odds, 0, 1)
	last := len(s.cdf) - 1
	kernel.Sub(s.edge, &s.cdf[last], &s.cdf[min((s.grid.N-1)*(100-s.Flags.EdgePercent)/100, last)])
	kernel.Div(s.edge, s.edge, s.total)

	kernel.Div(s.mean, s.mean, s.total)
	kernel.Summit(s.mode, s.density, s.mode)
	s.grid.Convert(s.mode, s.mode)
	s.findValley()
}

// highest gives the whole part of the greatest of some places, which are not negative.
func highest(places *vec) int {
	var most uint32
	for _, place := range places {
		most = max(most, math.Float32bits(place))
	}
	return int(math.Float32frombits(most))
}

// findValley measures the deepest wide gap between quantiles: how many times
// denser the probability is somewhere on each side of it. It overwrites s.places.
func (s *summary) findValley() {
	// sparse = Δplace/Δlevel, the inverse of density
	gaps, least := len(s.levels)-1, new(vec)
	sparse := s.places[:gaps]
	kernel.Fill(least, math.MaxFloat32)
	kernel.Gaps(sparse, s.tightest, s.places[1:], s.perLevel, least)
	*s.valley, *least = vec{}, sparse[gaps-1]
	for q := gaps - 2; q > 0; q-- {
		kernel.Valley(s.valley, least, &sparse[q], &s.tightest[q-1], float32(s.Flags.ValleyWidth/s.grid.Step)*s.perLevel[q])
	}
}

// pdf normalises the density last described, in place. Call it once.
func (s *summary) pdf() []vec {
	var inverse vec
	kernel.Fill(&inverse, 1)
	kernel.Div(&inverse, &inverse, s.total)
	kernel.Normalise(s.density, &inverse, s.perZ, s.Summary.FlatShare/float32(s.grid.N), s.Summary.FlatDensity)
	return s.density
}
