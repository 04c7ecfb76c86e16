package infer

import (
	"math"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/stored"
)

// domainExcess sets dst to how far each row lies outside the domain, in magnitudes; 0 inside.
func domainExcess(dst *vec, d *stored.Domain, v *View) {
	var value, valid, noise, t vec
	*dst = vec{}
	// excess = max(Low − value, value − High)/unit − NoiseAllowance·noise
	outside := func(value, noise, valid *vec, within stored.Range, unit float32) {
		var above vec
		kernel.Affine(&t, value, -1, within.Low)
		kernel.Affine(&above, value, 1, -within.High)
		kernel.Max(&t, &t, &above)
		kernel.Combine(&t, &t, noise, 1/unit, -d.NoiseAllowance)
		kernel.Clamp(&t, &t, 0, math.MaxFloat32)
		kernel.Mul(&t, &t, valid)
		kernel.Max(dst, dst, &t)
	}
	for e, within := range d.Extras {
		Present(&valid, &v.Extras[e])
		outside(&v.Extras[e], &noise, &valid, within, max(within.High-within.Low, 1e-30))
	}
	for b, within := range d.Magnitudes {
		outside(&v.Mag[b], &v.Noise[b], &v.Seen[b], within, 1)
	}
	order := v.photometry.Order
	for k, within := range d.Colours {
		v.Colour(&value, &valid, k)
		kernel.Add(&noise, &v.Noise[order[k]], &v.Noise[order[k+1]])
		outside(&value, &noise, &valid, within, 1)
	}
}
