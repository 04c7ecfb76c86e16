package kernel

import "math"

// The formulas that compare rows with a training set.

// outsideLane raises excess, where valid is 1, to max(low − value, value − high)·perUnit − allowance·noise.
//
//kernel:lanewise
func outsideLane(excess *float32, value, noise, valid float32, low, high, perUnit, allowance uniform) {
	*excess = greater(*excess, valid*clamp(greater(low-value, value-high)*perUnit-allowance*noise, 0, math.MaxFloat32))
}

// The steps of scoring rows against a Gaussian whose covariance is a diagonal D plus a matrix of rank 4.

// bandVarianceLane dims each band, and gives its variance, which is huge if it is not seen, and 1/(variance + reference).
//
//kernel:planes
func bandVarianceLane(dimmed, variance, perReference *float32, mag, noise, seen float32, dimming common, reference perPoint) {
	const unseen = 1e6 // stands for infinity
	*dimmed, *variance = mag+dimming, unseen-unseen*seen+noise*noise
	*perReference = 1 / (*variance + reference)
}

// diagonalTermsLane takes in each band, with D = variance + own and δ = mag − mean:
//
//	inverse = 1/D    weighted = δ/D    surprise += δ²/D    det ·= D·perReference
//
//kernel:planes
func diagonalTermsLane(inverse, weighted *float32, surprise, det *common, mag, variance, perReference float32, mean, own perPoint) {
	d, offset := variance+own, mag-mean
	*inverse = 1 / d
	*weighted = offset * *inverse
	*surprise += offset * *weighted
	*det *= d * perReference
}

// addLogLane adds ln det to surprise, and sets det to 1.
//
//kernel:lanewise
func addLogLane(surprise, det *float32) { *surprise, *det = *surprise+math.Ln2*log2(*det), 1 }

// lowRankTermLane takes sideᵀM⁻¹side from surprise, and multiplies det by det M, by Gaussian
// elimination. m is M's lower triangle, row by row. Each pivot is at least 1.
//
//kernel:lanewise
func lowRankTermLane(surprise, det *float32, m [10]float32, side [4]float32) {
	p0 := atLeast(m[0], 1)
	q0 := 1 / p0
	f1, f2, f3 := m[1]*q0, m[3]*q0, m[6]*q0
	p1 := atLeast(m[2]-f1*m[1], 1)
	q1 := 1 / p1
	m21, m31 := m[4]-f2*m[1], m[7]-f3*m[1]
	h2, h3 := m21*q1, m31*q1
	p2 := atLeast(m[5]-f2*m[3]-h2*m21, 1)
	q2 := 1 / p2
	m32 := m[8] - f3*m[3] - h3*m21
	k3 := m32 * q2
	p3 := atLeast(m[9]-f3*m[6]-h3*m31-k3*m32, 1)
	s1 := side[1] - f1*side[0]
	s2 := side[2] - f2*side[0] - h2*s1
	s3 := side[3] - f3*side[0] - h3*s1 - k3*s2
	*surprise = *surprise - side[0]*q0*side[0] - s1*q1*s1 - s2*q2*s2 - s3/p3*s3
	*det *= p0 * p1 * p2 * p3
}

// residualLane gives a band's magnitude less the model's, within ±reach.
//
//kernel:lanewise
func residualLane(dst *float32, model, flux float32, reach uniform) {
	*dst = clamp(log2(model/flux)*(MagsPerLn*math.Ln2), 0-reach, reach)
}

// driftLane counts a complete row whose noise is under mostNoise, and adds how its residual and its tilt differ from the usual ones.
//
//kernel:lanewise
func driftLane(rows, residuals, tilts *float32, residual, tilt, noise, complete float32, mostNoise, usualResidual, usualTilt uniform) {
	counts := ifLess(noise, mostNoise, complete, 0)
	*rows, *residuals, *tilts = *rows+counts, *residuals+counts*(residual-usualResidual), *tilts+counts*(tilt-usualTilt)
}
