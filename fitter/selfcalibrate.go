package fitter

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/photoz/photoz/internal/kernel"
)

const (
	selfRounds = 16
	// Zero points are about this far off, in ln(flux), and floors this far from the first, in ln(floor).
	usualOffset, usualFloorChange = 0.05, 0.3
	// However many galaxies there are, they count as this many against those expectations:
	// beyond it, the limit is how well the templates and the prior describe the survey.
	trustedGalaxies = 200
	// redshiftDraws are the quantiles of each p(z) at which residuals are taken.
	redshiftDraws = 5
	// In units of their usual sizes, a round moves no parameter by more than longestStep, and is the last if none moves by settledStep.
	longestStep, settledStep = 5, 0.05
	// The curvature is too low where the templates fit badly. So each time that a parameter turns back, its steps shrink by this.
	caution = 0.6
)

// SelfCalibrate fits a zero point and an error floor for each band to a catalogue, and leaves the
// templates and the prior as they are. It maximises the likelihood of the galaxies' colours, summed
// over the templates and, if any Z is NaN, over the redshifts. s has the floors to start from, and is not changed.
//
// Each round is a Newton step, with the scatter of the galaxies' own gradients as the curvature.
func SelfCalibrate(ctx context.Context, s Setup, galaxies []Galaxy) (Calibration, error) {
	if err := s.validate(); err != nil {
		return Calibration{}, err
	}
	if s.Prior == nil || s.Floor == nil || len(galaxies) == 0 {
		return Calibration{}, errors.New("a calibration needs galaxies, a prior, and an error floor for each band")
	}
	c := newSelfCalibrator(s)
	c.known = !slices.ContainsFunc(galaxies, func(x Galaxy) bool { return math.IsNaN(float64(x.Z)) })
	c.findGrossOffsets(galaxies)
	copy(c.fitter.Floor, s.Floor)
	last, shrink := make([]float64, len(c.found)), slices.Repeat([]float64{1}, len(c.found))
	for range selfRounds {
		if ctx.Err() != nil {
			return Calibration{}, ctx.Err()
		}
		step := c.step(galaxies)
		for k := range step {
			if step[k]*last[k] < 0 {
				shrink[k] *= caution
			}
		}
		last = floats.MulTo(step, step, shrink)
		longest := floats.Norm(step, math.Inf(1))
		c.move(min(longestStep/longest, 1), step, s.Floor)
		if longest < settledStep {
			break
		}
		if !c.known {
			c.fitter.Prior = c.census.reweighted(c.fitter.Prior)
			c.fitter.packSpans()
		}
	}
	grid, bands := *s.Grid, s.Grid.Bands
	grid.Flux = slices.Clone(grid.Flux)
	for i := range grid.Flux {
		grid.Flux[i] *= c.gain[i%bands]
	}
	s.Grid, s.Floor = &grid, c.fitter.Floor
	zeroPoints := make([]float64, bands)
	for b, gain := range c.gain {
		zeroPoints[b] = -math.Log(float64(gain)) / lnPerMagnitude
	}
	return Calibration{Setup: s, ZeroPoints: zeroPoints}, nil
}

type selfCalibrator struct {
	fitter  *Fitter // with floors and a prior of its own, which change
	result  *Result
	matcher *Matcher
	census  census
	known   bool // whether the galaxies have redshifts
	// found holds the offsets and then the floors' changes, each in units of its usual size.
	found []float64
	gross []float64 // by band: ln of an offset that is far from usual, or 0
	gain  []float32 // by band: the catalogue's flux over the templates'

	flux, err, density, cdf []Vec
	galaxy                  Galaxy
}

func newSelfCalibrator(s Setup) *selfCalibrator {
	s.Floor = slices.Clone(s.Floor)
	f, bands := newFitter(s), s.Grid.Bands
	return &selfCalibrator{
		fitter: f, result: f.NewResult(), matcher: f.NewMatcher(), census: census{found: make([]float64, len(s.Grid.Templates))},
		found: make([]float64, 2*bands), gross: make([]float64, bands), gain: slices.Repeat([]float32{1}, bands),
		flux: make([]Vec, bands), err: make([]Vec, bands),
		density: make([]Vec, s.Grid.Redshifts.N), cdf: make([]Vec, s.Grid.Redshifts.N),
		galaxy: Galaxy{Flux: make([]float32, bands), Err: make([]float32, bands)},
	}
}

func (c *selfCalibrator) move(share float64, step []float64, firstFloor []float32) {
	floats.AddScaled(c.found, share, step)
	for b, floor := range firstFloor {
		c.gain[b] = float32(math.Exp(c.gross[b] + usualOffset*c.found[b]))
		c.fitter.Floor[b] = floor * float32(math.Exp(usualFloorChange*c.found[len(c.gain)+b]))
	}
}

// step gives the change that would take c.found to the peak of its posterior.
func (c *selfCalibrator) step(galaxies []Galaxy) []float64 {
	n, weight := len(c.found), min(trustedGalaxies/float64(len(galaxies)), 1)
	slope, curvature, own := mat.NewVecDense(n, floats.ScaleTo(make([]float64, n), -1, c.found)), mat.NewSymDense(n, nil), mat.NewVecDense(n, nil)
	for k := range n {
		curvature.SetSym(k, k, 1)
	}
	for tile := range slices.Chunk(galaxies, kernel.Lanes) {
		redshifts := c.drawRedshifts(tile)
		for i, x := range tile {
			for b := range c.flux {
				c.galaxy.Flux[b], c.galaxy.Err[b] = c.flux[b][i], c.err[b][i]
			}
			own.Zero()
			for draw := range redshifts {
				c.galaxy.Magnitude, c.galaxy.Z = x.Magnitude, redshifts[draw][i]
				c.addGradient(own.RawVector().Data, 1/float64(len(redshifts)))
			}
			if size := mat.Norm(own, 2); size < math.Inf(1) { // and not NaN, as for a row of junk
				slope.AddScaledVec(slope, weight, own)
				curvature.SymRankOne(curvature, weight, own)
			}
		}
	}
	var factors mat.Cholesky
	if !factors.Factorize(curvature) || factors.SolveVecTo(own, slope) != nil {
		own.Zero()
	}
	return own.RawVector().Data
}

// load applies the zero points so far to a tile.
func (c *selfCalibrator) load(tile []Galaxy) (magnitude Vec) {
	for i := range kernel.Lanes {
		x := tile[i%len(tile)]
		for b, gain := range c.gain {
			c.flux[b][i], c.err[b][i] = x.Flux[b]/gain, x.Err[b]/gain
		}
		magnitude[i] = x.Magnitude
	}
	return magnitude
}

func (c *selfCalibrator) fit(tile []Galaxy) *Result {
	magnitude := c.load(tile)
	c.fitter.FitPDF(c.result, c.flux, c.err, &magnitude)
	return c.result
}

// drawRedshifts gives the known redshift of each row of a tile, or else evenly spaced quantiles of its p(z).
func (c *selfCalibrator) drawRedshifts(tile []Galaxy) []Vec {
	if c.known {
		c.load(tile)
		var known Vec
		for i, x := range tile {
			known[i] = x.Z
		}
		return []Vec{known}
	}
	redshifts := make([]Vec, redshiftDraws)
	var total, one Vec
	kernel.Fill(&one, 1)
	r := c.fit(tile)
	r.Density(c.density, c.cdf, &total, &one)
	for draw := range redshifts {
		z := &redshifts[draw]
		kernel.Quantile(z, c.cdf, (float32(draw)+0.5)/redshiftDraws, len(c.cdf))
		c.fitter.Grid.Redshifts.Convert(z, z)
	}
	return redshifts
}

// addGradient adds one redshift's part of the gradient of c.galaxy's ln likelihood. With u the
// weight that Student's t gives a template, and h a band's share of Σwf²:
//
//	∂/∂offset = u·w·(f − t)·t,    ∂/∂ln floor = w·(floor·f)²·(u·w·(f − t)² − 1 + h)
func (c *selfCalibrator) addGradient(gradient []float64, part float64) {
	m, bands, signal := c.matcher, len(c.gain), 0.0
	shares := m.Match(c.galaxy)
	c.census.count(c.fitter.Prior, c.galaxy.Magnitude, shares)
	for b, w := range m.weight {
		signal += w * float64(c.galaxy.Flux[b]) * float64(c.galaxy.Flux[b])
	}
	for t, share := range shares {
		if share < 1e-3 {
			continue
		}
		u := (tails + m.freedom) / (tails + m.chi2[t])
		for b, w := range m.weight {
			f, model := float64(c.galaxy.Flux[b]), m.models[t*bands+b]
			floor, pull := float64(c.fitter.Floor[b])*f, u*w*(f-model)
			gradient[b] += share * part * usualOffset * pull * model
			gradient[bands+b] += share * part * usualFloorChange * w * floor * floor * (pull*(f-model) - 1 + w*f*f/signal)
		}
	}
}
