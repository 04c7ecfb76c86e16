// Package cosmology gives distances and ages in a flat ΛCDM universe, without radiation.
package cosmology

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"
)

// Flat is a universe of matter and a cosmological constant.
type Flat struct {
	H0     float64 // km/s/Mpc
	OmegaM float64 // above 0, and at most 1
}

// Default is the universe that photoz assumes.
func Default() Flat { return Flat{H0: 70, OmegaM: 0.3} }

const (
	lightSpeed = 299792.458  // km/s
	hubbleTime = 977.7922217 // Gyr, for 1 km/s/Mpc
)

// ComovingDistance is in Mpc.
func (c Flat) ComovingDistance(z float64) float64 {
	// ∫ dz/E(z) over x = ln(1+z), in which the integrand stays smooth to any redshift.
	const nodes = 24
	integrand := func(x float64) float64 { return math.Exp(x) / math.Sqrt(c.OmegaM*math.Exp(3*x)+1-c.OmegaM) }
	return lightSpeed / c.H0 * quad.Fixed(integrand, 0, math.Log1p(z), nodes, nil, 0)
}

// Age is the time since the Big Bang, in Gyr.
func (c Flat) Age(z float64) float64 {
	matter := c.OmegaM * (1 + z) * (1 + z) * (1 + z)
	age := 2 * hubbleTime / (3 * c.H0 * math.Sqrt(matter))
	if s := math.Sqrt((1 - c.OmegaM) / matter); s > 0 {
		age *= math.Asinh(s) / s
	}
	return age
}
