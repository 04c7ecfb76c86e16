package infer

import (
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/stored"
)

// domainExcess sets dst to how far each row lies outside the domain, in magnitudes; 0 inside.
func domainExcess(dst *vec, d *stored.Domain, v *View) {
	var value, valid, noise vec
	*dst = vec{}
	outside := func(value, noise, valid *vec, within stored.Range, unit float32) {
		kernel.Outside(dst, value, noise, valid, within.Low, within.High, 1/unit, d.NoiseAllowance)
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
