package kernel

import "math"

// The formulas that prepare photometry for the estimators.

// MagsPerLn turns a change in ln(flux) into magnitudes.
const MagsPerLn = 2.5 / math.Ln10

// bandErrorLane gives a band's error: that given or, where that is 0, the usual one. It adds 1 to observed where that is finite.
//
//	usual = depth·max(flux·perKnee, 1)^slope
//
//kernel:lanewise
func bandErrorLane(err, usual, observed *float32, flux, given float32, depth, perKnee, slope uniform) {
	*usual = depth * exp2(clamp(slope*log2(clamp(flux*perKnee, 1, math.MaxFloat32)), -126, 127))
	*err = ifLess(given, math.SmallestNonzeroFloat32, *usual, given)
	*observed += ifLess(*err, math.MaxFloat32, 1, 0)
}

// asinhMagnitudeLane gives a magnitude that exists for any flux, and its error up to hopeless.
// seen is 1 where the error is less than that, and known where the error was also given.
//
//	s = √(flux² + bend²)    mag = zeroPoint − 2.5·log₁₀((flux + s)/2)    noise = 1.086·err/s
//
//kernel:lanewise
func asinhMagnitudeLane(mag, noise, seen, known *float32, flux, err, given float32, bend, zeroPoint, hopeless uniform) {
	f := clamp(flux, -10*bend, math.MaxFloat32)
	s := sqrt(f*f + bend*bend)
	*mag = fma(log2((f+s)*0.5), -MagsPerLn*math.Ln2, zeroPoint)
	*noise = clamp(err/s*MagsPerLn, 1e-4, hopeless)
	*seen = ifLess(*noise, hopeless, 1, 0)
	*known = ifLess(given, math.SmallestNonzeroFloat32, 0, *seen)
}

// featureLane sets dst to value·scale + shift within [low, high], or to 0 where valid is 0.
//
//kernel:lanewise
func featureLane(dst *float32, value, valid float32, scale, shift, low, high uniform) {
	*dst = clamp(fma(value, scale, shift), low, high) * valid
}

// missingMarksLane sets dst = mark·(1 − seen), and adds share·(seen − known) to unknown.
//
//kernel:planes
func missingMarksLane(seen, known float32, dst *float32, unknown *common, mark, share uniform) {
	*dst = mark - mark*seen
	*unknown += share * (seen - known)
}

// doubtLane is 0 for a plain measurement, and else 1: value < top, the flux within its range, and the error within its own and above a share of the flux.
//
//kernel:lanewise
func doubtLane(dst *float32, value, flux, err float32, top, leastFlux, mostFlux, leastErr, mostErr, share uniform) {
	doubt := ifLess(value, top, 0, 1)
	doubt = ifLess(leastFlux, flux, ifLess(flux, mostFlux, doubt, 1), 1)
	*dst = ifLess(greater(leastErr, share*flux), err, ifLess(err, mostErr, doubt, 1), 1)
}

// addBandsLane adds a share of each mag to mean, and multiplies complete by each seen.
//
//kernel:planes
func addBandsLane(mag, seen float32, mean, complete *common, share uniform) {
	*mean, *complete = *mean+mag*share, *complete*seen
}

// lessLane sets dst to each a less b.
//
//kernel:planes
func lessLane(dst *float32, a float32, b common) { *dst = a - b }
