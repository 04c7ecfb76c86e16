package main

import "math"

// Minimax polynomials for 2^f on [0, 1], exact at both ends, lowest power first.
var (
	exp2Coarse = []float32{1, 0.660233972, 0.339766028}                                                            // 3e-3, for templates other than the best
	exp2Rough  = []float32{1, 0.69542435, 0.226307681, 0.0782679691}                                               // 1e-4, for probabilities
	exp2Medium = []float32{1, 0.693032121, 0.241379764, 0.0520323688, 0.013555747}                                 // 4e-6, for activations
	exp2Fine   = []float32{1, 0.693147032, 0.240229513, 0.0554841525, 0.00967806389, 0.0012440877, 0.000217150252} // to rounding
)

const logFloor = -60 // kernel.LogFloor

// horner gives the polynomial at x in a new register.
func (m *machine) horner(x reg, coefficients []float32) reg {
	last := len(coefficients) - 1
	sum := m.load(number(coefficients[last]))
	for i := last - 1; i >= 0; i-- {
		if m.memoryOperands {
			m.mulAdd(sum, sum, x, number(coefficients[i]))
			continue
		}
		next := m.reg()
		m.mulAdd(next, sum, x, number(coefficients[i]))
		m.release(sum)
		sum = next
	}
	return sum
}

// exp2 sets dst to 2^x; they may be one register. Without AVX-512, x must lie in [-126, 127].
func (m *machine) exp2(dst, x reg, polynomial []float32) {
	defer m.scope()()
	part := m.reg()
	if m.avx512 {
		m.unary(fraction, part, x)
		m.do(scale, dst, m.horner(part, polynomial), x)
		return
	}
	whole := m.reg()
	m.unary(floor, whole, x)
	m.do(sub, part, x, whole)
	m.unary(toInt, dst, whole)
	m.release(whole)
	m.shift(dst, dst, 23)
	m.do(addInt, dst, dst, m.horner(part, polynomial))
}

// probability replaces x by 2^x, floored so that no product of two is subnormal.
// A positive x has lower bits than the floor, and so is kept.
func (m *machine) probability(x reg, polynomial []float32) {
	m.do(higherNegative, x, x, number(logFloor))
	m.exp2(x, x, polynomial)
}

func (m *machine) clamp(dst reg, x, low, high operand) {
	m.do(atLeast, dst, x, low)
	m.do(atMost, dst, dst, high)
}

// log2 sets dst to the logarithm of x: the exponent, plus an atanh series for a mantissa near 1.
func (m *machine) log2(dst reg, x operand) {
	const k = 2 / math.Ln2
	defer m.scope()()
	exponent, t := m.reg(), m.reg()
	m.do(atLeast, dst, x, number(0x1p-126))
	m.do(subInt, exponent, dst, number(math.Sqrt2/2))
	m.shift(exponent, exponent, -23)
	m.shift(t, exponent, 23)
	m.do(subInt, dst, dst, t)
	m.do(add, t, dst, number(1))
	m.do(sub, dst, dst, number(1))
	m.do(div, dst, dst, t)
	m.do(mul, t, dst, dst)
	m.unary(toFloat, exponent, exponent)
	m.mulAdd(dst, dst, m.horner(t, []float32{k, k / 3, k / 5, k / 7, k / 9}), exponent)
}
