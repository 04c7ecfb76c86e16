package fitter

import "math"

// hdfn holds the fit of Benítez (2000, ApJ 536, 571) to the Hubble Deep Field North, for early
// types, spirals and irregulars. The irregulars' share is what the others leave.
var hdfn = [...]struct{ alpha, z0, zSlope, share, decay float64 }{
	{2.465, 0.431, 0.0913, 0.35, 0.450},
	{1.806, 0.390, 0.0636, 0.50, 0.147},
	{0.906, 0.0626, 0.123, 0, 0},
}

// PriorClass gives the class of a spectral type in [PublishedPrior]:
// 0 for E, 1 for the spirals Sbc and Scd, 2 for Im and starburst, and 3 for quasars.
func PriorClass(sedType string) int {
	switch sedType {
	case "E":
		return 0
	case "Sbc", "Scd":
		return 1
	case TypeQuasar:
		return 3
	}
	return 2
}

// PublishedPrior gives the density p(z, class | m) of Benítez (2000) for the class of a spectral
// type, at an AB magnitude in I that is held below 32:
//
//	p ∝ share(m) · z^α · exp(−(z/z_m)^α),  z_m = z₀ + k·(m − 20)
//
// The fit ends at m = 20. Brighter than that, z_m shrinks by 10^0.15 a magnitude, a little
// less than it would in Euclidean space.
//
// Summed over the three classes of galaxy it integrates to 1 in z. Templates of one class must divide its density.
func PublishedPrior(z float64, sedType string, magI float64) float64 {
	if z <= 0 {
		return 0
	}
	if sedType == TypeQuasar {
		return quasarShare * peaked(z, quasarScale, quasarPower)
	}
	dm := min(max(magI, 20), 32) - 20
	shareOf := func(class int) float64 { return hdfn[class].share * math.Exp(-hdfn[class].decay*dm) }
	class := PriorClass(sedType)
	share := shareOf(class)
	if class == 2 {
		share = 1 - shareOf(0) - shareOf(1)
	}
	c := hdfn[class]
	zm := (c.z0 + c.zSlope*dm) * math.Pow(10, 0.15*(min(max(magI, 12), 20)-20))
	return share * peaked(z, zm, c.alpha)
}

// Quasars, which Benítez did not fit, are a few per cent on top of the galaxies, and
// are most common near z = 1.4 at any magnitude.
const quasarShare, quasarScale, quasarPower = 0.02, 1.4, 1.8

// peaked is the density in proportion to z^α·exp(−(z/scale)^α).
func peaked(z, scale, alpha float64) float64 {
	x := math.Pow(z/scale, alpha)
	return x * math.Exp(-x) * alpha / (scale * math.Gamma(1+1/alpha))
}
