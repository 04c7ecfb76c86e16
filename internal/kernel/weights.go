package kernel

import "math"

// The formulas on either side of a template fit.

// fitUnitLane raises greatest to each |flux|, and lowers least to each err.
//
//kernel:planes
func fitUnitLane(flux, err float32, greatest, least *common) {
	*greatest, *least = greater(*greatest, greater(0-flux, flux)), lesser(*least, err)
}

// fitWeightLane rescales a band to a unit, and takes its w·f² from offset. The variance is at most most.
//
//	w = log₂e/2 / (σ² + (floor2 + evenFloor2)·f²)
//
//kernel:lanewise
func fitWeightLane(weightedFlux, weight, scaled, offset *float32, flux, err, unit, floor2 float32, evenFloor2, most uniform) {
	f, sigma := flux/unit, err/unit
	*weight = math.Log2E / 2 / clamp(sigma*sigma+(floor2+evenFloor2)*(f*f), 1e-18, most)
	*weightedFlux, *scaled = *weight*f, f
	*offset -= *weightedFlux * f
}

// knotLane gives the whole part and the fraction of (magnitude − first)/step, within the knots.
//
//kernel:lanewise
func knotLane(whole, fraction *float32, magnitude float32, first, step uniform) {
	x := clamp((magnitude-first)/step, 0, Knots-1)
	*whole = floor(x)
	*fraction = x - *whole
}

// projectLane adds a band to cross = Σ w·f·t and norm = Σ w·t².
//
//kernel:lanewise
func projectLane(cross, norm *float32, weightedFlux, weight, model float32) {
	*cross, *norm = *cross+weightedFlux*model, *norm+weight*model*model
}

// misfitLane adds a band's w·(f − scale·t)², as a χ², and turns the model flux t into scale·t·unit.
//
//kernel:lanewise
func misfitLane(chi2, model *float32, flux, weight, scale, unit float32) {
	fitted := *model * scale
	residual := flux - fitted
	*chi2, *model = *chi2+residual*weight*(residual*(2/math.Log2E)), fitted*unit
}

// redshiftLane sets z = 2^(place·bits) − 1.
//
//kernel:lanewise
func redshiftLane(z *float32, place float32, bits uniform) {
	*z = exp2(clamp(place*bits, -126, 127)) - 1
}
