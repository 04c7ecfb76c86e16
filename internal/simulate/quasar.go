package simulate

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/schema"
)

const (
	// Redshifts follow a gamma distribution with a median of 1.5, as in optical surveys.
	quasarShape, quasarScale      = 4, 0.42
	nearestQuasar, farthestQuasar = 0.1, 6.0
	// Counts grow as 10^(slope × m), and flatten at the break, an AB magnitude.
	quasarBreak, brightSlope, faintSlope = 19.0, 0.8, 0.3
	// quasarScatter, in magnitudes, stands for variability and the spread of line strengths.
	quasarScatter = 0.08
)

// newQuasars gives the colours of the quasar SEDs, from blue to red.
func newQuasars(filters []fitter.Filter) (*fitter.Grid, error) {
	seds, err := fitter.BuiltinSEDs("quasars")
	if err != nil {
		return nil, err
	}
	return fitter.NewGrid(filters, seds, fitter.GridOptions{Redshifts: fitter.Redshifts{Step: math.Log1p(farthestQuasar) / zSteps, N: zSteps + 1}})
}

// drawQuasar fills o with the true properties of a quasar. Its SED is a mixture of two
// neighbours, most often near the middle of the sequence.
func (c *Catalogue) drawQuasar(rng *rand.Rand, o *object) {
	g, redshifts := c.quasars, distuv.Gamma{Alpha: quasarShape, Beta: 1 / quasarScale, Src: rng}
	o.z = 0
	for o.z < nearestQuasar || float32(o.z) >= farthestQuasar {
		o.z = redshifts.Rand()
	}
	shell, along := math.Modf(math.Log1p(o.z) / g.Redshifts.Step)
	t, redder := math.Modf(float64(len(g.Templates)-1) * (rng.Float64() + rng.Float64()) / 2)
	clear(o.flux)
	o.addLight(shellFluxes(g, int(t), int(shell)), along, 1-redder)
	o.addLight(shellFluxes(g, int(t)+1, int(shell)), along, redder)
	for b := range o.flux {
		o.flux[b] *= scatter(rng, quasarScatter)
	}
	// The counts are those of the brightest band, so a quasar that drops out of the cut's band is rarer.
	floats.Scale(drawQuasarFlux(rng, c.telescope.faintestFlux)/floats.Max(o.flux), o.flux)
	o.sedType, o.r50, o.r90 = "", 0, 0
}

// drawQuasarFlux draws from the counts above the faintest flux, which are N(>f) ∝ f^(−2.5 slope).
func drawQuasarFlux(rng *rand.Rand, faintest float64) float64 {
	rarity := rng.ExpFloat64() // −ln of the share that is brighter
	faint := min(rarity, 2.5*faintSlope*max(math.Log(schema.FluxOf(quasarBreak)/faintest), 0))
	return faintest * math.Exp(faint/(2.5*faintSlope)+(rarity-faint)/(2.5*brightSlope))
}
