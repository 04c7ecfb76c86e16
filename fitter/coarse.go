package fitter

import (
	"cmp"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
)

// Coarse says which cells a quicker fit scores. χ² is smooth in redshift, so the others are interpolated.
type Coarse struct {
	// Stride is the distance between the grid points that are scored.
	Stride int
	// QuasarStride, unless 0, is that for the quasars' templates, which come last.
	QuasarStride int
	// GalaxyEnd, unless 0, is the grid point from which only quasars have probability: a multiple of Stride.
	GalaxyEnd int
}

func firstQuasar(g *Grid) int {
	return slices.IndexFunc(g.Templates, func(t Template) bool { return t.Class() == QuasarClass })
}

func (c *Coarse) fits(g *Grid) bool {
	n := g.Redshifts.N
	return c.Stride > 0 && c.Stride < n/3 && (c.QuasarStride == 0 || c.QuasarStride > 0 && c.QuasarStride < n/3 && firstQuasar(g) > 0) &&
		(c.GalaxyEnd == 0 || c.QuasarStride > 0 && c.GalaxyEnd%c.Stride == 0 && c.GalaxyEnd >= 3*c.Stride && c.GalaxyEnd < n-1)
}

// A part is a run of templates, with the points at which they are scored.
type part struct {
	*kernel.Grid
	spacing
	firstTemplate int
}

func (f *Fitter) packCoarse() {
	c, n, all := f.Coarse, f.Grid.Redshifts.N, len(f.Grid.Templates)
	add := func(first, end int, s spacing) {
		grid := f.pack(first, end, s.scored(), func(j int) int { return min(j*s.stride, len(s.along)-1) })
		f.parts, f.packed = append(f.parts, part{grid, s, first}), append(f.packed, grid)
	}
	if c.QuasarStride == 0 {
		add(0, all, newSpacing(c.Stride, n))
		return
	}
	add(0, firstQuasar(f.Grid), newSpacing(c.Stride, cmp.Or(c.GalaxyEnd, n-1)+1))
	add(firstQuasar(f.Grid), all, newSpacing(c.QuasarStride, n))
}

// Restrict makes r's fits try the quasars' templates only where far is 1. If that is nowhere,
// their densities must end at the Coarse's GalaxyEnd.
func (r *Result) Restrict(far *Vec) { r.far = *far }

// fitCoarse scores the first part and, if any row needs it, the quasars.
func (f *Fitter) fitCoarse(r *Result) {
	galaxies := r.parts[0]
	f.fitPart(r, 0, &r.Peak, &r.index, &r.Z)
	for i, score := range &r.Peak {
		r.Template[i] = int32(f.parts[0].Template(score))
	}
	if f.Coarse.GalaxyEnd > 0 {
		galaxies.sum[len(galaxies.sum)-1] = Vec{}
	}
	if r.profile = galaxies; len(f.parts) == 1 || r.far == (Vec{}) {
		return
	}

	var peak, index, place, every Vec
	quasars := f.parts[1]
	f.fitPart(r, 1, &peak, &index, &place)
	for i, score := range &peak {
		if r.far[i] > 0 && score > r.Peak[i] {
			r.Peak[i], r.index[i], r.Z[i], r.Template[i] = score, index[i], place[i], int32(quasars.firstTemplate+quasars.Template(score))
		}
	}
	r.profile = r.whole
	clear(r.whole.sum)
	for z := range r.whole.level {
		kernel.Fill(&r.whole.level[z], kernel.NoScore)
	}
	kernel.Fill(&every, 1)
	r.whole.merge(galaxies, &every)
	r.whole.merge(r.parts[1], &r.far)
}

func (f *Fitter) fitPart(r *Result, k int, peak, index, place *Vec) {
	c := r.parts[k]
	f.parts[k].Fit(c.level, c.sum, r.rows)
	c.findBends()
	c.top(peak, index, place)
}
