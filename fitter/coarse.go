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
}

// noScore is below that of any cell.
const noScore = -1e30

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
	r.far, r.Level, r.Sum, r.scores = far, r.Level[:points], r.Sum[:points], r.scores[:f.Coarse.points(points)]
}

// fitCoarse scores the coarse points, and fills r.Level and r.Sum between them.
//
// The level follows a parabola, which is exact for a Gaussian peak however narrow. Its curvature is
// the lesser of those at the two ends, so that a cliff beside them raises no false peak.
func (f *Fitter) fitCoarse(r *Result) {
	for k, p := range f.parts {
		if k == 0 || len(r.Level) == f.Grid.Redshifts.N {
			p.Fit(r.scores[p.first:], r.sums[p.first:], r.rows)
		}
	}
	if r.far != nil {
		var zero, lowest Vec
		kernel.Fill(&lowest, noScore)
		for j := f.parts[1].first; j < len(r.scores); j++ {
			kernel.IfLess(&r.scores[j], &zero, r.far, &r.scores[j], &lowest)
			kernel.IfLess(&r.sums[j], &zero, r.far, &r.sums[j], &zero)
		}
	}
	n, s, last := len(r.Level), r.scores, len(r.scores)-1
	kernel.GentlerBend(r.bends[1:last-1], s, s[1:], s[2:], s[3:], mostCurvature)
	r.bends[0], r.bends[last-1] = r.bends[1], r.bends[last-2]
	for j := range last {
		from, to := f.Coarse.point(j, n), f.Coarse.point(j+1, n)
		perPoint := 1 / float32(to-from)
		for z := from; z < to; z++ {
			kernel.AlongParabola(&r.Level[z], &r.Sum[z], &s[j], &s[j+1], &r.bends[j], &r.sums[j], &r.sums[j+1], float32(z-from)*perPoint)
		}
	}
	r.Level[n-1], r.Sum[n-1] = s[last], r.sums[last]
}

// coarseTemplate is the better of the best templates at the scored points on either side of z.
func (f *Fitter) coarseTemplate(r *Result, z, lane int) int {
	j := z / f.Coarse.Stride
	if z%f.Coarse.Stride != 0 && r.scores[j+1][lane] > r.scores[j][lane] {
		j++
	}
	p := f.parts[0]
	if last := f.parts[len(f.parts)-1]; j >= last.first {
		p = last
	}
	return p.firstTemplate + p.Template(r.scores[j][lane])
}
