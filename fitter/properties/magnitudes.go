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
		for p := range templates {
			kernel.MulAdd(&model, &amounts[p], &templates[p], &model)
		}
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
	const farthest, mostCorrection = 6, 20 // 2^(−farthest²) is no weight, and no subnormal number
	var norm, k Vec
	kernel.Fill(dst, 1/(f.library.AnchorError*f.library.AnchorError))
	norm = *dst
	rate := math.Sqrt(math.Log2E/2) / float64(f.library.AnchorWidth)
	for b := range f.flux {
		kernel.Affine(&k, f.x, float32(rate), float32(rate*(f.table.lnPivots[r]-f.table.lnPivots[b])))
		kernel.Clamp(&k, &k, -farthest, farthest)
		kernel.Mul(&k, &k, &k)
		kernel.Affine(&k, &k, -1, 0)
		kernel.Exp2(&k, &k)
		kernel.MulAdd(dst, &k, &f.cross[b], dst)
		kernel.MulAdd(&norm, &k, &f.norm[b], &norm)
	}
	kernel.Div(dst, dst, &norm)
	kernel.Clamp(dst, dst, 1.0/mostCorrection, mostCorrection)
}
