package main

const (
	mixtureBlock = 8

	// The fields of a kernel.Gaussian.
	partRate, partCentre, partHeight, partFirst, partLast, partVecs = 0, 1, 2, 3, 4, 5

	// lineBytes is the width of a strip. Its points lie side by side in the scratch
	// plane, since a stride of a whole Vec would use only a quarter of the cache.
	lineBytes = 64
)

// mixture fills a strip with 1, adds each Gaussian to the blocks that it reaches in any lane, and copies the strip out.
func mixture(m *machine) {
	across, spare := lineBytes/m.bytes(), m.scratch((mixtureBlock+2)*m.bytes())
	m.strips(across, func(strip strip) {
		m.fillStrip(m.pointer("scratch"), across)
		undo := m.scope()
		sums, first := m.pointer("scratch"), strip("parts")
		m.repeat(across, func() {
			parts := m.clone(first)
			m.repeat(argument("count"), func() {
				m.addGaussian(sums, parts, spare)
				m.advance(parts, partVecs*vecBytes)
			})
			m.advance(sums, m.bytes())
			m.advance(first, m.bytes())
		})
		undo()
		m.copyStripOut(strip, across)
	})
}

func (m *machine) fillStrip(sums mem, across int) {
	defer m.scope()()
	blocks, one := m.blocks(), m.load(number(1))
	m.repeat(blocks, func() {
		for v := range mixtureBlock * across {
			m.store(m.at(sums, 0, v), one)
		}
		m.advance(sums, mixtureBlock*lineBytes)
	})
}

// blocks is the number that cover the plane.
func (m *machine) blocks() gpr {
	n := m.value(points)
	m.integer(increase, n, mixtureBlock-1)
	m.integer(shiftRight, n, 3)
	return n
}

func (m *machine) copyStripOut(strip strip, across int) {
	sums, dst, cdf := m.pointer("scratch"), strip("dst"), strip("cdf")
	end, total, here, p := m.loadAcross(strip("end"), across), m.filled(across, constant(0)), m.load(constant(0)), m.reg()
	m.sweep(points, []mem{dst, cdf}, func() {
		for v := range across {
			undo := m.scope()
			m.ifLess(p, here, end[v], m.at(sums, 0, v), constant(0))
			m.store(m.at(dst, 0, v), p)
			below := m.reg()
			m.mulAdd(below, p, number(0.5), total[v])
			m.store(m.at(cdf, 0, v), below)
			m.do(add, total[v], total[v], p)
			undo()
		}
		m.do(add, here, here, number(1))
		m.advance(sums, lineBytes)
	})
	m.storeAcross(strip("total"), total)
}

// addGaussian takes two exponentials for each block. With d = rate·(z − centre) at the block's first point, its k-th is
//
//	2^(height − d²) · (2^(−2·rate·d))^k · 2^(−rate²·k²)
//
// In a lane that does not reach the block, d is 0 and the height is too low to change a sum that is at least 1.
func (m *machine) addGaussian(sums, part, spare mem) {
	defer m.scope()()
	field := func(k int) invariant { return invariant(m.at(part, k, 0)) }
	kept := func(k int) invariant { return invariant(m.at(spare, 0, k)) }
	const slope, middle, radius2 = mixtureBlock - 1, mixtureBlock, mixtureBlock + 1 // after the bends

	first, blocks := m.reach(part)
	unreached := m.label()
	m.jumpIf(blocks, below, 1, unreached)
	here := m.inEveryLane(first)
	m.unary(toFloat, here, here)
	m.integer(multiply, first, mixtureBlock*lineBytes)
	sums = m.clone(sums)
	m.advance(sums, first)

	undo := m.scope()
	x := m.reg()
	m.storeBends(spare, m.load(field(partRate)))
	m.do(mul, x, field(partRate), number(2)) // the loop has −d
	m.store(mem(kept(slope)), x)
	m.do(add, x, field(partFirst), field(partLast))
	m.do(mul, x, x, number(0.5))
	m.store(mem(kept(middle)), x)
	m.do(sub, x, x, field(partFirst))
	m.do(add, x, x, number(0.25))
	m.do(atLeast, x, x, constant(0))
	m.do(mul, x, x, x)
	m.store(mem(kept(radius2)), x)
	undo()

	m.hoist(func() {
		m.repeat(blocks, func() {
			ratio, value := m.reg(), m.reg()
			undo := m.scope()
			far := m.reg()
			m.do(sub, far, here, kept(middle))
			m.do(mul, far, far, far)
			m.mulSub(ratio, here, number(mixtureBlock), field(partCentre))
			m.do(mul, ratio, ratio, field(partRate))
			m.mulSub(value, ratio, ratio, field(partHeight))
			m.ifLess(value, far, kept(radius2), value, number(logFloor))
			m.ifLess(ratio, far, kept(radius2), ratio, constant(0))
			undo()
			m.do(mul, ratio, ratio, kept(slope))
			m.exp2(value, value, exp2Rough)
			m.exp2(ratio, ratio, exp2Medium)
			sum := m.reg()
			m.do(add, sum, value, sums)
			m.store(sums, sum)
			for k := range mixtureBlock - 1 {
				at := sums.plus((k + 1) * lineBytes)
				m.do(mul, value, value, ratio)
				m.mulAdd(sum, value, kept(k), at)
				m.store(at, sum)
			}
			m.do(add, here, here, number(1))
			m.advance(sums, mixtureBlock*lineBytes)
		})
	})
	m.mark(unreached)
}

// reach gives the run of the plane's blocks that any lane's Gaussian reaches. It may be empty.
func (m *machine) reach(part mem) (first, blocks gpr) {
	first, blocks = m.gpr(), m.gpr()
	defer m.scope()()
	x, negated := m.reg(), m.blocks()
	m.integer(decrease, negated, 1)
	last := m.inEveryLane(negated)
	m.apply(toInt, x, m.at(part, partFirst, 0))
	m.least(first, x)
	m.apply(toInt, x, m.at(part, partLast, 0))
	m.do(minInt, x, x, last)
	m.do(subInt, x, constant(0), x)
	m.least(negated, x)
	m.integer(set, blocks, 1)
	m.integer(decrease, blocks, negated)
	m.integer(decrease, blocks, first)
	return first, blocks
}

// storeBends stores 2^(−rate²·k²) for k from 1, side by side.
func (m *machine) storeBends(to mem, rate reg) {
	defer m.scope()()
	bend, odd, square := m.reg(), m.reg(), m.reg()
	m.do(mul, bend, rate, rate)
	m.do(sub, bend, constant(0), bend)
	m.exp2(bend, bend, exp2Fine)
	m.move(odd, bend)
	m.do(mul, square, bend, bend)
	for k := range mixtureBlock - 1 { // each square is the last plus the next odd number
		if k > 0 {
			m.do(mul, odd, odd, square)
			m.do(mul, bend, bend, odd)
		}
		m.store(m.at(to, 0, k), bend)
	}
}
