package simulate

import (
	"math"
	"math/rand/v2"

	"github.com/photoz/photoz/fitter"
)

const (
	coolestStar, hottestStar = 3000.0, 10000.0 // K
	temperatures             = 24
)

// newStars gives the colours of black bodies from cool to hot. Their light short of 3,900 Å is
// cut by a third, which stands for the Balmer jump of hot stars and the metal lines of cool ones.
func newStars(filters []fitter.Filter) (*fitter.Grid, error) {
	const secondRadiationConstant = 1.4388e8 // Å K
	seds := make([]fitter.SED, temperatures)
	for i := range seds {
		temperature := coolestStar * math.Pow(hottestStar/coolestStar, float64(i)/(temperatures-1))
		var wave, fLambda []float64
		for w := 900.0; w < 30000; w *= 1.01 {
			f := math.Pow(w, -5) / math.Expm1(secondRadiationConstant/(w*temperature))
			if w < 3900 {
				f *= 2.0 / 3
			}
			wave, fLambda = append(wave, w), append(fLambda, f)
		}
		var err error
		if seds[i], err = fitter.NewSED("star", wave, fLambda); err != nil {
			return nil, err
		}
	}
	return fitter.NewGrid(filters, seds, fitter.GridOptions{Redshifts: fitter.Redshifts{Step: 1, N: 1}})
}

// drawStar fills o with the true properties of a star. Counts grow as 10^(0.2 m), and most
// stars are near the middle of the range of temperatures.
func (c *Catalogue) drawStar(rng *rand.Rand, o *object) {
	t, along := math.Modf((temperatures - 1) * (rng.Float64() + rng.Float64()) / 2)
	colours := c.stars.Flux[int(t)*len(o.flux):]
	for b := range o.flux {
		o.flux[b] = ((1-along)*float64(colours[b]) + along*float64(colours[len(o.flux)+b])) * scatter(rng, bandScatter)
	}
	scale := c.telescope.faintestFlux * math.Exp(2*rng.ExpFloat64()) / o.flux[c.telescope.cutBand]
	for b := range o.flux {
		o.flux[b] *= scale
	}
	o.z, o.sedType, o.r50, o.r90 = 0, "", 0, 0
}
