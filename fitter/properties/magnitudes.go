package properties

import (
	"math"

	"github.com/photoz/photoz/internal/kernel"
)

// measureMagnitudes puts the last fit through the filters at rest. A dozen populations match
// no galaxy exactly, so each flux is corrected by the bands that saw nearly the same light.
func (f *Fitter) measureMagnitudes() {
	amounts, shares := f.solver.amount, f.row.share(f.library)
	for p := range f.light {
		kernel.Mul(&f.light[p], &amounts[p], &shares[p])
	}
	var floor, correction Vec
	kernel.Fill(&floor, f.library.AnchorFloor)
	for b := range f.flux {
		var model, weighted Vec
		templates, _, _ := f.row.band(f.library, b)
		kernel.AddProducts(amounts, templates, &model)
		f.weigh(&weighted, b, &floor, &model)
		kernel.Mul(&f.cross[b], &weighted, &f.flux[b])
		kernel.Mul(&f.norm[b], &weighted, &model)
	}
	for r := range f.Magnitudes {
		m := &f.Magnitudes[r]
		*m = Vec{}
		for p := range f.light {
			kernel.Combine(m, m, &f.light[p], 1, f.library.rest(p)[r])
		}
		f.anchor(&correction, r)
		kernel.Mul(m, m, &correction)
		log10(m, m)
		kernel.Combine(m, m, f.logLight, -2.5, -2.5)
	}
}

// anchor gives the factor on rest-frame band r,
//
//	(Σ k·w·f·model + 1/AnchorError²)/(Σ k·w·model² + 1/AnchorError²)
//
// where k is a Gaussian in the distance in ln λ from r to where each band lies at rest.
func (f *Fitter) anchor(dst *Vec, r int) {
	const mostCorrection = 20
	var norm Vec
	kernel.Fill(dst, 1/(f.library.AnchorError*f.library.AnchorError))
	norm = *dst
	rate := math.Sqrt(math.Log2E/2) / float64(f.library.AnchorWidth)
	for b := range f.flux {
		kernel.Anchor(dst, &norm, f.x, &f.cross[b], &f.norm[b], float32(rate), float32(rate*(f.table.lnPivots[r]-f.table.lnPivots[b])))
	}
	kernel.Div(dst, dst, &norm)
	kernel.Clamp(dst, dst, 1.0/mostCorrection, mostCorrection)
}
