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

// fitCoarse scores the coarse points, and fills r.Level and r.Sum between them.
//
// The level follows a parabola, which is exact for a Gaussian peak however narrow. Its curvature is
// the lesser of those at the two ends, so that a cliff beside them raises no false peak.
func (f *Fitter) fitCoarse(r *Result) {
	for _, p := range f.parts {
		p.Fit(r.scores[p.first:], r.sums[p.first:], r.rows)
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
