package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Minimax polynomials for 2^f on [0, 1], exact at both ends, lowest power first.
var (
	exp2Coarse = []float32{1, 0.660233972, 0.339766028}                                                            // 3e-3, for templates other than the best
	exp2Rough  = []float32{1, 0.69542435, 0.226307681, 0.0782679691}                                               // 1e-4, for probabilities
	exp2Medium = []float32{1, 0.693032121, 0.241379764, 0.0520323688, 0.013555747}                                 // 4e-6, for activations
	exp2Fine   = []float32{1, 0.693147032, 0.240229513, 0.0554841525, 0.00967806389, 0.0012440877, 0.000217150252} // to rounding
)

const logFloor = -60 // kernel.LogFloor

// horner sets dst to the polynomial at x.
func (m *machine) horner(dst, x reg.Register, coefficients []float32) {
	last := len(coefficients) - 1
	move(m.constant(coefficients[last]), dst)
	for i := last - 1; i >= 0; i-- {
		VFMADD213PS(m.constant(coefficients[i]), x, dst)
	}
}

// exp2 sets dst to 2^x; they may be one register. For AVX2, x must lie in [-126, 127].
func (m *machine) exp2(dst, x reg.Register, polynomial []float32) {
	const roundDown = 9
	fraction, power := m.vec(), m.vec()
	if m.wide {
		VREDUCEPS(U8(roundDown), x, fraction)
		m.horner(power, fraction, polynomial)
		VSCALEFPS(x, power, dst)
	} else {
		VROUNDPS(U8(roundDown), x, power)
		VSUBPS(power, x, fraction)
		VCVTPS2DQ(power, dst)
		VPSLLD(U8(23), dst, dst)
		m.horner(power, fraction, polynomial)
		VPADDD(power, dst, dst)
	}
	m.release(power, fraction)
}

// higherNegative is the maximum of numbers that are not positive. It compares their
// bits, because AMD runs a float maximum on the same ports as multiplications.
func higherNegative(dst, a, b Op) { VPMINUD(a, b, dst) }

// probability replaces x by 2^x, floored so that no product of two is subnormal.
// A positive x has lower bits than the floor, and so is kept.
func (m *machine) probability(x reg.Register, polynomial []float32) {
	higherNegative(x, m.constant(logFloor), x)
	m.exp2(x, x, polynomial)
}

var probabilityConstants = append([]float32{logFloor}, exp2Rough...)

func (m *machine) clamp(dst, x reg.Register, low, high float32) {
	VMAXPS(m.constant(low), x, dst)
	VMINPS(m.constant(high), dst, dst)
}

// log2 replaces x by its logarithm: the exponent, plus an atanh series for a mantissa near 1.
func (m *machine) log2(x reg.Register) {
	const k = 2 / math.Ln2
	exponent, t, series := m.vec(), m.vec(), m.vec()
	VMAXPS(m.constant(0x1p-126), x, x)
	VPSUBD(m.constant(math.Sqrt2/2), x, exponent)
	VPSRAD(U8(23), exponent, exponent)
	VPSLLD(U8(23), exponent, t)
	VPSUBD(t, x, x)
	VADDPS(m.constant(1), x, t)
	VSUBPS(m.constant(1), x, x)
	VDIVPS(t, x, x)
	VMULPS(x, x, t)
	m.horner(series, t, []float32{k, k / 3, k / 5, k / 7, k / 9})
	VCVTDQ2PS(exponent, exponent)
	VFMADD213PS(exponent, series, x)
	m.release(series, t, exponent)
}
