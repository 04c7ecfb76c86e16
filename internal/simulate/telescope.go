package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/photoz/photoz/schema"
)

// A surveyDesign says how a survey observes. Its magnitudes are in the system that it writes.
type surveyDesign struct {
	system  schema.MagSystem
	limits  []float64 // 5σ
	floor   float64   // mag rms, for seeing, zero points and the like
	cutBand string
	cut     float64
	seeing  float64 // FWHM, arcseconds
	// thinning divides the density of galaxies by (1+z)^thinning. The paper's semi-analytic sample
	// has fewer distant galaxies than measured luminosity functions give, and this matches its 2:2:1.
	thinning float64
}

var surveyDesigns = map[string]surveyDesign{
	"ubvrih": {schema.SystemVega, []float64{25.1, 26.6, 26.1, 25.6, 24.7, 20.5}, 0.05, "H", 20.5, 1.0, 1.3},
	"sdss":   {schema.SystemSDSS, []float64{22.1, 23.1, 22.7, 22.2, 20.7}, 0.02, "r", 17.77, 1.3, 0},
	"lsst":   {schema.SystemAB, []float64{26.1, 27.4, 27.5, 26.8, 26.1, 24.9}, 0.01, "i", 25.3, 0.7, 0},
	"decam":  {schema.SystemAB, []float64{24.0, 25.4, 25.1, 24.5, 23.8, 22.4}, 0.02, "i", 23.0, 0.9, 0},
}

const (
	magPerLn    = 2.5 / math.Ln10
	notDetected = 99
	// saturated is AB 12 in µJy; brighter objects are left out.
	saturated = 57544.0
	// Objects more than this many σ of noise below the survey's cut are never drawn.
	cutMargin = 3.5
	// An object is taken for a point source if its r50 is below this many times that of the PSF.
	pointSourceRadius = 1.12
	psfConcentration  = 2.1  // r90 / r50 of the PSF
	radiusScatter     = 0.05 // mag, at any brightness
)

// A telescope adds a survey's noise to true fluxes, and writes them as its magnitudes.
type telescope struct {
	surveyDesign
	bands        []band
	cutBand      int
	cutFlux      float64
	faintestFlux float64 // the faintest true flux that noise can lift over the cut
	noiseless    bool
	noiseScale   float64
}

type band struct {
	unit      float64 // the flux of magnitude 0, µJy
	sigma     float64 // µJy
	softening float64 // of asinh magnitudes, or 0
}

func newTelescope(survey schema.Survey, noiseless bool, noiseScale float64) (*telescope, error) {
	p := surveyDesigns[survey.Name]
	if len(p.limits) != len(survey.Bands) {
		return nil, fmt.Errorf("the simulator knows no depths for the bands of survey %q", survey.Name)
	}
	t := &telescope{surveyDesign: p, cutBand: slices.Index(survey.BandNames(), p.cutBand), noiseless: noiseless, noiseScale: noiseScale}
	relative := func(mag float64) float64 { return math.Exp(-mag / magPerLn) }
	for i, b := range survey.Bands {
		offset := b.ABOffset
		if p.system == schema.SystemVega {
			offset = b.VegaOffset
		}
		unit := schema.FluxOf(offset)
		t.bands = append(t.bands, band{unit, unit * relative(p.limits[i]) / 5, b.Softening})
	}
	t.cutFlux = t.bands[t.cutBand].unit * relative(p.cut)
	t.faintestFlux = (t.cutFlux - cutMargin*t.bands[t.cutBand].sigma) * relative(cutMargin*math.Hypot(p.floor, bandScatter))
	return t, nil
}

// scatter draws a factor with the given rms in magnitudes.
func scatter(rng *rand.Rand, rms float64) float64 {
	return math.Exp(rms / magPerLn * rng.NormFloat64())
}

// deviates are the noise of one measurement, in units of its two parts' rms.
type deviates struct{ floor, sky float64 }

func (t *telescope) drawNoise(rng *rand.Rand) deviates {
	if t.noiseless {
		return deviates{}
	}
	return deviates{rng.NormFloat64(), rng.NormFloat64()}
}

// withNoise gives what band b records of a true flux, at scale times the survey's noise.
func (t *telescope) withNoise(b int, flux float64, d deviates, scale float64) float64 {
	return flux*math.Exp(scale*t.floor/magPerLn*d.floor) + scale*t.bands[b].sigma*d.sky
}

// magnitude writes a measured flux. One below its error is 99 with the 1σ limit, but for asinh
// magnitudes, which hold any flux, and noiseless ones, which go 5 magnitudes deeper.
func (t *telescope) magnitude(b int, flux float64) (mag, magErr float32) {
	band := t.bands[b]
	f, sigma := flux/band.unit, t.noiseScale*band.sigma/band.unit
	var m float64
	switch {
	case band.softening > 0:
		m = -magPerLn * (math.Asinh(f/(2*band.softening)) + math.Log(band.softening))
	case f < sigma/100 || f < sigma && !t.noiseless:
		return notDetected, float32(-magPerLn * math.Log(sigma))
	default:
		m = -magPerLn * math.Log(f)
	}
	floor := f * t.noiseScale * t.floor / magPerLn
	return float32(m), float32(magPerLn * math.Sqrt((sigma*sigma+floor*floor)/(f*f+4*band.softening*band.softening)))
}

// radii gives the radii of 50% and 90% of the light after seeing and noise, and whether a
// pipeline would take the object for a point source.
func (t *telescope) radii(rng *rand.Rand, o *object) (r50, r90 float64, point bool) {
	psf := t.seeing / 2
	r50, r90 = math.Hypot(o.r50, psf), math.Hypot(o.r90, psfConcentration*psf)
	if !t.noiseless {
		rms := t.noiseScale * math.Hypot(radiusScatter, t.bands[t.cutBand].sigma/o.flux[t.cutBand])
		both := scatter(rng, rms)
		r50, r90 = r50*both, r90*both*scatter(rng, rms/2)
	}
	return r50, r90, r50 < pointSourceRadius*psf
}
