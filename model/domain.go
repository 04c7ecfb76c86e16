package model

import (
	"math"

	"github.com/photoz/photoz/internal/kernel"
)

// A span is the range of one quantity in the training set, with a margin.
type span struct{ Low, High float32 }

// domain is where the training set lies.
type domain struct {
	Magnitudes, Colours, Extras []span
	// Tilt is each band's mean magnitude less the mean of all bands, for drift.
	Tilt []float32
}

func (d *domain) fits(bands, extras int) bool {
	return len(d.Magnitudes) == bands && len(d.Colours) == bands-1 && len(d.Extras) == extras && len(d.Tilt) == bands
}

// noiseAllowance is how many σ a value may lie outside a span without counting.
const noiseAllowance = 2

// excess sets dst to how far each row lies outside the domain, in magnitudes; 0 inside.
func (d *domain) excess(dst *vec, s *sky, v *view) {
	var value, valid, noise, t vec
	*dst = vec{}
	outside := func(value, noise, valid *vec, within span, unit float32) {
		var above vec
		kernel.Affine(&t, value, -1, within.Low)
		kernel.Affine(&above, value, 1, -within.High)
		kernel.Max(&t, &t, &above)
		kernel.Combine(&t, &t, noise, 1/unit, -noiseAllowance)
		kernel.Clamp(&t, &t, 0, math.MaxFloat32)
		kernel.Mul(&t, &t, valid)
		kernel.Max(dst, dst, &t)
	}
	for e, within := range d.Extras {
		present(&valid, &v.extras[e])
		outside(&v.extras[e], &noise, &valid, within, max(within.High-within.Low, 1e-30))
	}
	for b, within := range d.Magnitudes {
		outside(&v.mag[b], &v.noise[b], &v.seen[b], within, 1)
	}
	for k, within := range d.Colours {
		s.colour(&value, &valid, v, k)
		kernel.Add(&noise, &v.noise[s.Order[k]], &v.noise[s.Order[k+1]])
		outside(&value, &noise, &valid, within, 1)
	}
}

// learnDomain takes the spans from quantiles, which a few junk rows do not move.
func learnDomain(s *sky, rows *sample) *domain {
	bands := len(s.Bands)
	mags, colours, extras := make([]values, bands), make([]values, bands-1), make([]values, rows.extras)
	tilts := make([]values, bands)
	var value, valid vec
	tilt := make([]vec, bands)
	rows.eachView(s, rows.some(statisticRows), func(v *view, ids []int) {
		tiltOf(tilt, &valid, v)
		for b := range mags {
			mags[b].add(v.mag[b][:len(ids)], &v.seen[b])
			kernel.Below(&value, &v.noise[b], driftNoise)
			kernel.Mul(&value, &value, &valid)
			tilts[b].add(tilt[b][:len(ids)], &value)
		}
		for k := range colours {
			s.colour(&value, &valid, v, k)
			colours[k].add(value[:len(ids)], &valid)
		}
		for e := range extras {
			present(&valid, &v.extras[e])
			extras[e].add(v.extras[e][:len(ids)], &valid)
		}
	})
	d := &domain{}
	for b := range mags {
		within := mags[b].span(0)
		// Brighter galaxies are like the brightest known; fainter ones are a new population.
		d.Magnitudes = append(d.Magnitudes, span{within.Low - 1.5, within.High + 0.03})
		d.Tilt = append(d.Tilt, tilts[b].mean())
	}
	for k := range colours {
		d.Colours = append(d.Colours, colours[k].span(0.06))
	}
	for e := range extras {
		d.Extras = append(d.Extras, extras[e].span(0.25))
	}
	return d
}

// tiltOf gives each band's magnitude less the mean of all, and 1 in valid for rows with every band.
func tiltOf(dst []vec, valid *vec, v *view) {
	var mean vec
	kernel.Fill(valid, 1)
	for b := range v.mag {
		kernel.Combine(&mean, &mean, &v.mag[b], 1, 1/float32(len(v.mag)))
		kernel.Mul(valid, valid, &v.seen[b])
	}
	for b := range v.mag {
		kernel.Sub(&dst[b], &v.mag[b], &mean)
	}
}
