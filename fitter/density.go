package fitter

import "github.com/photoz/photoz/internal/kernel"

// Density sets p to the probability at the first len(p) points of the grid, after [Fitter.FitPDF]. It is 1 or
// a little more at the peak, and the best template's part of it is raised to a power. total is its
// sum, and cdf[z] − cdf[0] its integral by trapezoids of unit width.
func (r *Result) Density(p, cdf []Vec, total, power *Vec) {
	c := r.profile
	*total = Vec{}
	kernel.FitDensity(p, cdf, total, c.level, c.level[1:], c.bends, c.sum, c.sum[1:], c.along, &r.Peak, power, c.stride)
}

// Temper multiplies a density by a power of the best template's probability, and sets total to its sum.
func (r *Result) Temper(p []Vec, total, power *Vec) {
	c := r.profile
	*total = Vec{}
	kernel.Temper(p, total, c.level, c.level[1:], c.bends, c.along, &r.Peak, power, c.stride)
}

// mostCurvature, in bits, keeps a peak between two cliffs from being guessed far too high.
const mostCurvature = 32

// A spacing places the scored points among the first points of a grid.
type spacing struct {
	stride int
	// along says how far each grid point is from one scored point to the next.
	along []float32
}

func newSpacing(stride, points int) spacing {
	s := spacing{stride, make([]float32, points)}
	for z := range s.along {
		from := z / stride * stride
		s.along[z] = float32(z-from) / float32(max(min(stride, points-1-from), 1))
	}
	return s
}

func (s spacing) scored() int { return (len(s.along)+s.stride-2)/s.stride + 1 }

// A profile is a fit's probability by redshift, sum·2^level, at the scored points.
//
// Between them the level follows a parabola, which is exact for a Gaussian peak however narrow. Its curvature
// is the lesser of those at the two ends, so that a cliff beside them raises no false peak.
type profile struct {
	spacing
	level, sum, bends []Vec
}

func newProfile(s spacing) *profile {
	// The kernel fills whole blocks, and interpolation looks one point ahead.
	plane := func() []Vec { return make([]Vec, s.scored(), kernel.Pad(s.scored())+1) }
	c := &profile{spacing: s, level: plane(), sum: plane()}
	if c.bends = c.level; s.stride > 1 { // else they are multiplied by 0
		c.bends = plane()
	}
	return c
}

func (c *profile) findBends() {
	if s, last := c.level, len(c.level)-1; c.stride > 1 {
		kernel.GentlerBend(c.bends[1:last-1], s, s[1:], s[2:], s[3:], mostCurvature)
		c.bends[0], c.bends[last-1] = c.bends[1], c.bends[last-2]
	}
}

// top finds the highest score and its place on the grid, which may be fractional.
func (c *profile) top(peak, index, place *Vec) {
	kernel.Argmax(peak, index, c.level)
	kernel.Summit(place, c.level, index)
	if c.stride > 1 {
		kernel.Affine(place, place, float32(c.stride), 0)
		kernel.Clamp(place, place, 0, float32(len(c.along)-1))
		kernel.Nearest(index, place)
	}
}

// merge adds another profile to one that has every point, for the rows with 1 in keep.
func (c *profile) merge(o *profile, keep *Vec) {
	kernel.MergeScores(c.level[:len(o.along)], c.sum, o.level, o.level[1:], o.bends, o.sum, o.sum[1:], o.along, keep, o.stride)
}
