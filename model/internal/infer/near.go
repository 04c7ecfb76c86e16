package infer

import (
	"math"
	"math/bits"

	"github.com/photoz/photoz/internal/kernel"
)

// Most of the grid of a model with quasars lies beyond the galaxies. A near row has no probability there,
// and is not taken for a quasar. So a tile of near rows needs only the start of each plane, and the
// galaxies' templates. Its rows get the same bits either way.

// mostLeft is the number of far rows up to which it is quicker to leave them for another tile.
const mostLeft = 20

// findFar marks the rows that are outside the domain, or may be quasars, or whose networks may reach past the galaxies:
//
//	Σ weight·exp(−x²/2) ≥ NearShare,    x = max(end − mean, 0)/(widen·σ)
func (d *densityEstimator) findFar() {
	end := d.Templates.GalaxyEnd
	var beyond vec
	m, widen := d.mixture, d.Density.Inside.Widen
	kernel.Reaching(m.Weight, m.Mean, m.Sigma, &beyond, float32(float64(end)*d.grid.Step), 1/widen)
	near := kernel.LanesBelow(&beyond, d.Density.NearShare*float32(len(d.means))) & kernel.LanesBelow(d.excess, math.SmallestNonzeroFloat32)
	near &= kernel.LanesBelow(d.pQuasar, d.Density.NearQuasar)
	far := ^near & d.answered & (^uint64(0) >> (kernel.Lanes - d.View.N))
	if d.mayLeave && bits.OnesCount64(far) <= mostLeft {
		d.left, far = far, 0
	}
	if d.points = d.grid.N; far == 0 {
		d.points = end + 1
	}
	*d.far = vec{}
	for lane := range kernel.EachLane(far) {
		d.far[lane] = 1
	}
	kernel.Affine(d.end, d.far, float32(d.grid.N-end), float32(end))
	d.fit.Restrict(d.far)
}
