package fitter

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"github.com/photoz/photoz/internal/kernel"
)

const (
	// The learnt prior is tabulated from the brightest galaxies of SDSS to the faintest of JWST.
	brightestMagnitude, faintestMagnitude = 15.0, 29.0
	// dropout is the least flux in the reference band, over that in B, that a luminosity is taken
	// from. A galaxy that is fainter there has its magnitude from another band.
	dropout = 0.05
	// The share of the prior that is spread evenly falls away past this absolute magnitude.
	brightestGalaxy = -23.0
	// It is 0.1% down to this magnitude, and 10% at the faintest.
	completeMagnitude, doubtPerMagnitude = 23.0, 0.77
	lnPerMagnitude                       = 0.4 * math.Ln10
)

// prior counts the galaxies of each cell that have a given magnitude m in the reference band:
//
//	n ∝ dV/dz · φ* · L^(α+1) · exp(−L^γ/γ),    L = 10^(0.4·(M* − M)),    M = m − DM(z) − K(template, z)
//
// So it holds for any band, and at magnitudes that no survey with spectra has reached.
func (l *library) prior(g *Grid, reference int) *Prior {
	n := g.Redshifts.N
	volume, modulus := make([]float64, n), make([]float64, n)
	for z := range n {
		volume[z], modulus[z] = geometry(max(float64(z), 0.4) * g.Redshifts.Step)
	}
	p := &Prior{
		Brightest: brightestMagnitude, Step: (faintestMagnitude - brightestMagnitude) / (kernel.Knots - 1),
		Log2: make([]float32, len(g.Templates)*n*kernel.Knots),
	}
	counts, strays := make([]float64, len(g.Templates)*n), make([]float64, len(g.Templates)*n)
	for knot := range kernel.Knots {
		for t, template := range l.Templates {
			density, knee := polyline(l.Knots, template.Density), polyline(l.Knots, template.Knee)
			for z := range n {
				cell, x := t*n+z, float64(z)*g.Redshifts.Step
				absolute := p.magnitude(knot) - modulus[z] + math.Log(max(float64(g.Flux[cell*g.Bands+reference]), dropout))/lnPerMagnitude
				lnL := lnPerMagnitude * (knee.Predict(x) - absolute)
				counts[cell] = volume[z] * math.Exp(density.Predict(x)+template.Slope*lnL-math.Exp(l.Cutoff*lnL)/l.Cutoff)
				strays[cell] = 1 / (1 + math.Exp(lnPerMagnitude*(brightestGalaxy-absolute)))
			}
		}
		// Spectroscopy is ever less complete at faint magnitudes, so more there is unforeseen.
		share := unforeseen * math.Exp(max(p.magnitude(knot)-completeMagnitude, 0)*doubtPerMagnitude)
		floats.AddScaled(counts, share*floats.Sum(counts)/floats.Sum(strays), strays)
		p.set(knot, counts)
	}
	return p
}

// geometry gives the volume per unit of x = ln(1+z), on any scale, and the distance modulus
// of f_ν. The cosmology is the one that the luminosity functions were learnt in.
func geometry(x float64) (volume, modulus float64) {
	const matter, hubbleDistance = 0.3, 4.283e8 // for H₀ = 70, in units of 10 pc
	rate := func(x float64) float64 { return math.Exp(x) / math.Sqrt(matter*math.Exp(3*x)+1-matter) }
	distance := quad.Fixed(rate, 0, x, 12, quad.Legendre{}, 0)
	return distance * distance * rate(x), 5*math.Log10(distance*hubbleDistance) + x/lnPerMagnitude
}
