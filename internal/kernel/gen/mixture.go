package main

const (
	mixtureBlock = 6 // kernel.Pad

	partRate, partCentre, partHeight, partVecs = 0, 1, 2, 3 // kernel.Gaussian

	// A term under 2⁻²⁴ leaves a sum that starts from 1 as it is. So a block in which a
	// Gaussian is under 2^negligible has the same bits whether it is added or skipped.
	negligible = -25
)

// mixture fills the plane with 1, adds each Gaussian to the blocks that it reaches in any lane, and sums the plane.
func mixture(m *machine) {
	n := m.count("blocks")
	m.integer(multiply, n, mixtureBlock)
	m.strips(vecBytes/m.bytes(), func(strip strip) {
		dst, one := strip("dst"), m.load(number(1))
		m.sweep(n, []mem{dst}, func() {
			for v := range vecBytes / m.bytes() {
				m.store(m.at(dst, 0, v), one)
			}
		})
	})
	m.strips(1, func(strip strip) {
		parts := strip("parts")
		m.repeat(argument("count"), func() {
			m.addGaussian(strip("dst"), parts)
			m.advance(parts, partVecs*vecBytes)
		})
	})
	across := min(vecBytes/m.bytes(), 8)
	m.strips(across, func(strip strip) {
		dst, total := strip("dst"), m.filled(across, constant(0))
		m.sweep(n, []mem{dst}, func() {
			for v, sum := range total {
				m.do(add, sum, sum, m.at(dst, 0, v))
			}
		})
		m.storeAcross(strip("total"), total)
	})
}

// addGaussian takes two exponentials for each block. With d = rate·(z − centre) at the block's first point, its k-th is
//
//	2^(height − d²) · (2^(−2·rate·d))^k · 2^(−rate²·k²)
//
// A block that is out of a lane's reach is moved to the edge of it, so that no factor underflows.
func (m *machine) addGaussian(dst, part mem) {
	rate, centre, height := m.load(m.at(part, partRate, 0)), invariant(m.at(part, partCentre, 0)), invariant(m.at(part, partHeight, 0))
	far, near, here, slope := m.reg(), m.reg(), m.reg(), m.reg()
	m.do(sub, far, height, number(negligible))
	m.do(atLeast, far, far, constant(0))
	m.unary(sqrt, far, far)
	first, blocks := m.reach(centre, far, rate)
	m.integer(multiply, first, mixtureBlock)
	m.broadcastInt(here, first)
	m.unary(toFloat, here, here)
	m.integer(shiftLeft, first, 8)
	m.advance(dst, first)

	m.do(sub, near, constant(0), far)
	m.mulSub(near, rate, number(mixtureBlock-1), near)
	m.do(mul, slope, rate, number(-2))
	bends := m.bends(rate)
	m.hoist(func() {
		m.repeat(blocks, func() {
			ratio, value := m.reg(), m.reg()
			m.do(sub, ratio, here, centre)
			m.do(mul, ratio, ratio, rate)
			m.clamp(ratio, ratio, near, far)
			m.mulSub(value, ratio, ratio, height)
			m.do(mul, ratio, ratio, slope)
			m.exp2(value, value, exp2Rough)
			m.exp2(ratio, ratio, exp2Rough)
			sum := m.reg()
			m.do(add, sum, value, dst)
			m.store(dst, sum)
			for k, bend := range bends {
				m.do(mul, value, value, ratio)
				m.mulAdd(sum, value, bend, m.at(dst, k+1, 0))
				m.store(m.at(dst, k+1, 0), sum)
			}
			m.do(add, here, here, number(mixtureBlock))
			m.advance(dst, mixtureBlock*vecBytes)
		})
	})
}

// reach gives the run of blocks that are within far/rate of any lane's centre.
func (m *machine) reach(centre operand, far, rate reg) (first, blocks gpr) {
	first, blocks = m.count("blocks"), m.gpr()
	defer m.scope()()
	m.integer(decrease, first, 1)
	last, low, high := m.inEveryLane(first), m.reg(), m.reg()
	m.unary(toFloat, last, last)
	m.do(div, high, far, rate)
	m.do(sub, low, centre, high)
	m.do(add, high, high, centre)
	for _, end := range []reg{low, high} {
		m.do(mul, end, end, number(1.0/mixtureBlock))
		m.clamp(end, end, constant(0), last)
		m.unary(toInt, end, end)
	}
	m.least(first, low)
	m.do(subInt, high, constant(0), high)
	negated := m.gpr()
	m.least(negated, high)
	m.integer(set, blocks, 1)
	m.integer(decrease, blocks, negated)
	m.integer(decrease, blocks, first)
	return first, blocks
}

// bends gives 2^(−rate²·k²) for k from 1 to 5.
func (m *machine) bends(rate reg) []reg {
	b := m.regs(mixtureBlock - 1)
	m.do(mul, b[0], rate, rate)
	m.do(sub, b[0], constant(0), b[0])
	m.exp2(b[0], b[0], exp2Fine)
	m.do(mul, b[1], b[0], b[0])
	m.do(mul, b[1], b[1], b[1]) // the 4th power
	m.do(mul, b[2], b[1], b[1])
	m.do(mul, b[3], b[2], b[2]) // the 16th
	m.do(mul, b[2], b[2], b[0]) // the 9th
	m.do(mul, b[4], b[3], b[2]) // the 25th
	return b
}
