package train

import (
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/model/internal/stored"
)

// The margins of the ranges. Brighter galaxies are like the brightest known; fainter ones are a new population.
const (
	brightMargin, faintMargin = 1.5, 0.03 // magnitudes
	extraMargin               = 0.25      // a share of the range
)

// learnDomain takes the ranges from quantiles, which a few junk rows do not move.
func learnDomain(p *stored.Photometry, rows *sample) *stored.Domain {
	bands := len(p.Bands)
	mags, extras := make([]values, bands), make([]values, rows.extras)
	tilts := make([]values, bands)
	var value, valid vec
	tilt := make([]vec, bands)
	rows.eachView(p, rows.byWeight(statisticRows), func(v *infer.View, ids []int) {
		v.Tilt(tilt, &valid)
		for b := range mags {
			mags[b].add(v.Mag[b][:len(ids)], &v.Seen[b])
			kernel.Below(&value, &v.Noise[b], infer.DriftNoise)
			kernel.Mul(&value, &value, &valid)
			tilts[b].add(tilt[b][:len(ids)], &value)
		}
		for e := range extras {
			infer.Present(&valid, &v.Extras[e])
			extras[e].add(v.Extras[e][:len(ids)], &valid)
		}
	})
	d := &stored.Domain{NoiseAllowance: noiseAllowance}
	for b := range mags {
		within := mags[b].span(0)
		d.Magnitudes = append(d.Magnitudes, stored.Range{Low: within.Low - brightMargin, High: within.High + faintMargin})
		d.Tilt = append(d.Tilt, tilts[b].mean())
	}
	for e := range extras {
		d.Extras = append(d.Extras, extras[e].span(extraMargin))
	}
	return d
}
