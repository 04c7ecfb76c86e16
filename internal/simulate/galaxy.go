package simulate

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/photoz/photoz/fitter"
)

const (
	zMax, zSteps = 3.5, 400
	avStep       = 0.3
	dustLevels   = 5    // A_V from 0 to 1.2
	maxCompanion = 0.2  // the most B-band light that a galaxy has from an unrelated SED
	bandScatter  = 0.03 // mag, for all that the SEDs do not describe
)

// A library holds the colours of the COSMOS SEDs, each behind every level of dust.
type library struct {
	rest *fitter.Grid // I and r at z = 0, in units of B
	grid *fitter.Grid // what is observed: those SEDs, or the CWW four that replace them
	cww  bool
}

func newLibrary(filters []fitter.Filter, cww bool) (lib *library, err error) {
	restFilters, err := builtinFilters("bessell-I", "sdss2010-r")
	if err != nil {
		return nil, err
	}
	seds, err := fitter.BuiltinSEDs("cosmos")
	if err != nil {
		return nil, err
	}
	lib = &library{cww: cww}
	o := fitter.GridOptions{Redshifts: fitter.Redshifts{Step: math.Log1p(zMax) / zSteps, N: 1}}
	for level := range dustLevels {
		o.Av = append(o.Av, avStep*float64(level))
	}
	if lib.rest, err = fitter.NewGrid(restFilters, seds, o); err != nil {
		return nil, err
	}
	if cww {
		o.Av = nil
		if seds, err = fitter.BuiltinSEDs("cww"); err != nil {
			return nil, err
		}
	}
	o.Redshifts.N = zSteps + 1
	lib.grid, err = fitter.NewGrid(filters, seds, o)
	return lib, err
}

func builtinFilters(names ...string) (filters []fitter.Filter, err error) {
	filters = make([]fitter.Filter, len(names))
	for i, name := range names {
		if filters[i], err = fitter.BuiltinFilter(name); err != nil {
			return nil, err
		}
	}
	return filters, nil
}

// shellFluxes gives a template's bands at a shell's near side, followed by those at its far side.
func shellFluxes(g *fitter.Grid, template, shell int) []float32 {
	return g.Flux[(template*g.Redshifts.N+shell)*g.Bands:][:2*g.Bands]
}

// addLight adds a multiple of what shellFluxes gave, from along the way through the shell.
func (o *object) addLight(f []float32, along, scale float64) {
	for b := range o.flux {
		o.flux[b] += scale * ((1-along)*float64(f[b]) + along*float64(f[len(o.flux)+b]))
	}
}

// brightest bounds the flux in one band of any of a population's SEDs in a shell.
func (lib *library) brightest(p *population, shell, band int) (most float64) {
	first, end := min(p.reddest, p.bluest)*dustLevels, (max(p.reddest, p.bluest)+1)*dustLevels
	if lib.cww {
		first, end = 0, len(lib.grid.Templates)
	}
	for t := first; t < end; t++ {
		f := shellFluxes(lib.grid, t, shell)
		most = max(most, float64(f[band]), float64(f[lib.grid.Bands+band]))
	}
	return most
}

// A component is a template and its share of a galaxy's B-band light.
type component struct {
	template int
	share    float64
}

// drawSED mixes two neighbours of the population's sequence at two levels of dust, and a
// companion from anywhere in it. Fainter and more distant galaxies lie towards the blue end.
func drawSED(rng *rand.Rand, at position, z float64) [5]component {
	blueness := 0.4*(at.absolute-at.mStarAt(z)) + (min(z, 2) - 0.5) + rng.NormFloat64()
	sed, next := math.Modf(float64(at.reddest) + float64(at.bluest-at.reddest)/(1+math.Exp(-blueness)))
	dust, more := math.Modf(math.Mod(at.meanAv*rng.ExpFloat64()/avStep, dustLevels-1))
	t := int(sed)*dustLevels + int(dust)
	first, last := min(at.reddest, at.bluest), max(at.reddest, at.bluest)
	companion := maxCompanion * rng.Float64() * rng.Float64()
	own := 1 - companion
	return [5]component{
		{t, own * (1 - next) * (1 - more)}, {t + 1, own * (1 - next) * more},
		{t + dustLevels, own * next * (1 - more)}, {t + dustLevels + 1, own * next * more},
		{(first+rng.IntN(last-first+1))*dustLevels + int(dust), companion},
	}
}

var spectralTypes = fitter.Types()

// drawGalaxy fills o with the true properties of a galaxy, or reports that it is too faint to matter.
func (c *Catalogue) drawGalaxy(rng *rand.Rand, o *object) bool {
	lib, at := c.library, c.cone.draw(rng)
	o.z = math.Expm1((float64(at.shell) + at.along) * lib.grid.Redshifts.Step)
	mixture := drawSED(rng, at, o.z)
	var restI, restR float64
	for _, part := range mixture {
		restI += part.share * float64(lib.rest.Flux[2*part.template])
		restR += part.share * float64(lib.rest.Flux[2*part.template+1])
	}
	o.sedType = fitter.TypeOfColour(2.5 * math.Log10(restI))
	parts := mixture[:]
	if lib.cww {
		t := min(slices.Index(spectralTypes, o.sedType), len(lib.grid.Templates)-1)
		o.sedType, parts = spectralTypes[t], append(parts[:0], component{t, 1})
	}
	clear(o.flux)
	scale := bandFlux(at.absolute, o.z, at.distance)
	for _, part := range parts {
		o.addLight(shellFluxes(lib.grid, part.template, at.shell), at.along, scale*part.share)
	}
	if o.flux[c.telescope.cutBand] < c.telescope.faintestFlux {
		return false
	}
	if !lib.cww {
		for b := range o.flux {
			o.flux[b] *= scatter(rng, bandScatter)
		}
	}
	o.r50, o.r90 = drawSize(rng, at, o.z, at.absolute-2.5*math.Log10(restR))
	return true
}

// drawSize gives the radii that hold 50% and 90% of the light, in arcseconds, from the absolute
// magnitude in r by Shen et al. (2003), smaller in the past as in van der Wel et al. (2014).
func drawSize(rng *rand.Rand, at position, z, absoluteR float64) (r50, r90 float64) {
	const arcseconds = 180 * 3600 / math.Pi
	l := math.Exp(-0.4 * math.Ln10 * (absoluteR + 20.52))
	lnKpc, shrink, concentration := math.Ln10*(-0.4*0.21*absoluteR-1.31)+(0.53-0.21)*math.Log1p(l), 0.75, 2.3
	if at.quiescent {
		lnKpc, shrink, concentration = math.Ln10*(-0.4*0.6*absoluteR-4.63), 1.48, 3.3
	}
	spread := 0.25 + (0.48-0.25)/(1+l*l)
	r50 = math.Exp(lnKpc+spread*rng.NormFloat64()+(1-shrink)*math.Log1p(z)) * arcseconds / (1000 * at.distance)
	return r50, r50 * concentration * scatter(rng, 0.1)
}
