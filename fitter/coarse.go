package fitter

import (
	"slices"

	"github.com/photoz/photoz/internal/kernel"
)

// Coarse says which cells a quicker fit scores. χ² is smooth in redshift, so the others are interpolated.
type Coarse struct {
	// Stride is the distance between the grid points that are scored.
	Stride int
	// GalaxyEnd, unless 0, is the grid point from which only quasars are tried. Their templates come last.
	GalaxyEnd int
}

// mostCurvature, in bits, keeps a peak between two cliffs from being guessed far too high.
const mostCurvature = 32

func firstQuasar(g *Grid) int {
	return slices.IndexFunc(g.Templates, func(t Template) bool { return t.Class() == QuasarClass })
}

func (c *Coarse) fits(g *Grid) bool {
	return c.Stride > 0 && c.Stride < g.Redshifts.N/3 && (c.GalaxyEnd == 0 || c.GalaxyEnd > 0 && firstQuasar(g) > 0)
}

// A part is a run of the scored points, with the templates that are tried there.
type part struct {
	*kernel.Grid
	first, firstTemplate int
}

// points is the number of points that are scored, and point the place of one on a grid of n.
func (c *Coarse) points(n int) int   { return (n+c.Stride-2)/c.Stride + 1 }
func (c *Coarse) point(j, n int) int { return min(j*c.Stride, n-1) }

func (f *Fitter) packCoarse() {
	c, n := f.Coarse, f.Grid.Redshifts.N
	add := func(first, end, firstTemplate int) {
		grid := f.pack(firstTemplate, end-first, func(j int) int { return c.point(first+j, n) })
		f.parts = append(f.parts, part{grid, first, firstTemplate})
	}
	// The kernel fills whole blocks of points.
	all, split := c.points(n), kernel.Pad((c.GalaxyEnd+c.Stride-1)/c.Stride)
	if split == 0 || split >= all {
		add(0, all, 0)
	} else {
		add(0, split, 0)
		add(split, all, firstQuasar(f.Grid))
	}
	f.packed = []*kernel.Grid{f.parts[0].Grid}
	for z := range f.along {
		from := z / c.Stride * c.Stride
		f.along[z] = float32(z-from) / float32(max(min(c.Stride, n-1-from), 1))
	}
}

// NearPoints gives the grid point from which only quasars are tried, and the number of points that
// a fit without those needs. Both are 0 if the fit has no such part.
func (f *Fitter) NearPoints() (end, points int) {
	const margin = 2 // scored points, which the parabola looks ahead
	if len(f.parts) < 2 || (f.parts[1].first+margin+1)*f.Coarse.Stride >= f.Grid.Redshifts.N {
		return 0, 0
	}
	end = f.parts[1].first * f.Coarse.Stride
	return end, end + margin*f.Coarse.Stride + 1
}

// Restrict makes r's fits give no probability past the end of [Fitter.NearPoints], except where far is 1.
// points is the length of its planes: that of the grid or, if far is all 0, that of NearPoints.
func (f *Fitter) Restrict(r *Result, far *Vec, points int) {
	scored := f.Coarse.points(points)
	r.far, r.Level, r.Sum, r.scores = far, r.Level[:scored], r.Sum[:scored], r.Level[:scored]
}

// fitCoarse scores the coarse points, and finds how the level bends between them.
//
// It follows a parabola, which is exact for a Gaussian peak however narrow. Its curvature is
// the lesser of those at the two ends, so that a cliff beside them raises no false peak.
func (f *Fitter) fitCoarse(r *Result) {
	s, last := r.Level, len(r.Level)-1
	for k, p := range f.parts {
		if k == 0 || len(s) == f.Coarse.points(f.Grid.Redshifts.N) {
			p.Fit(s[p.first:], r.Sum[p.first:], r.rows)
		}
	}
	if r.far != nil {
		first := f.parts[1].first
		kernel.KeepScores(s[first:], r.Sum[first:], r.far)
	}
	kernel.GentlerBend(r.bends[1:last-1], s, s[1:], s[2:], s[3:], mostCurvature)
	r.bends[0], r.bends[last-1] = r.bends[1], r.bends[last-2]
}

// refine turns r.Z from a place among the scored points into one on the grid, and makes r.index the nearest point.
func (f *Fitter) refine(r *Result) {
	kernel.Affine(&r.Z, &r.Z, float32(f.Coarse.Stride), 0)
	kernel.Clamp(&r.Z, &r.Z, 0, float32(f.Grid.Redshifts.N-1))
	kernel.Nearest(&r.index, &r.Z)
}
