package main

const (
	mixtureBlock = 8

	// lineBytes is the width of a strip. Its points lie side by side in the scratch
	// plane, since a stride of a whole Vec would use only a quarter of the cache.
	lineBytes = 64
)

// The fields of a kernel.Gaussian, after its rate, centre and height.
const (
	partFirst = iota + 3
	partLast
	partStart
	partRatio
	partLeap
	partRatioFall
	partLeapFall
	partBend
	partVecs
)

// mixture fills a strip with 1, adds each Gaussian to the blocks that it reaches in any lane, and copies the strip out.
func mixture(m *machine) {
	across, spare := lineBytes/m.bytes(), m.scratch(mixtureBlock*m.bytes())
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

// addGaussian steps along a Gaussian by products alone, as kernel.Gaussian says.
// A lane adds 0 to the blocks that it does not reach, and keeps its factors as they are.
func (m *machine) addGaussian(sums, part, spare mem) {
	defer m.scope()()
	field := func(k int) invariant { return invariant(m.at(part, k, 0)) }
	bend := func(k int) invariant { return invariant(m.at(spare, 0, k)) }
	radius2 := bend(0)

	first, blocks := m.reach(part)
	unreached := m.label()
	m.jumpIf(blocks, below, 1, unreached)
	// offset counts the blocks from the middle of a lane's own.
	offset := m.inEveryLane(first)
	m.unary(toFloat, offset, offset)
	m.integer(multiply, first, mixtureBlock*lineBytes)
	sums = m.clone(sums)
	m.advance(sums, first)

	undo := m.scope()
	x := m.reg()
	m.do(add, x, field(partFirst), field(partLast))
	m.do(mul, x, x, number(0.5))
	m.do(sub, offset, offset, x)
	m.do(sub, x, x, field(partFirst))
	m.do(add, x, x, number(0.25))
	m.do(atLeast, x, x, constant(0))
	m.do(mul, x, x, x)
	m.store(mem(radius2), x)
	m.storeBends(spare, m.load(field(partBend)))
	undo()

	start, ratio, leap := m.load(field(partStart)), m.load(field(partRatio)), m.load(field(partLeap))
	m.hoist(func() {
		m.repeat(blocks, func() {
			value, x, fall := m.reg(), m.reg(), m.reg()
			undo := m.scope()
			m.do(mul, x, offset, offset)
			reached := m.whereLess(x, radius2)
			reached(value, start, constant(0))
			m.do(mul, x, value, leap)
			m.do(mul, x, x, leap)
			reached(start, x, start)
			reached(fall, field(partLeapFall), number(1))
			m.do(mul, leap, leap, fall)
			reached(fall, field(partRatioFall), number(1))
			undo()
			m.do(add, x, value, sums)
			m.store(sums, x)
			// The odd points and the even ones are two short chains.
			odd, square := m.reg(), m.reg()
			m.do(mul, odd, value, ratio)
			m.do(mul, square, ratio, ratio)
			m.do(mul, ratio, ratio, fall)
			for k := 1; k < mixtureBlock; k++ {
				at, chain := sums.plus(k*lineBytes), []reg{value, odd}[k%2]
				if k > 1 {
					m.do(mul, chain, chain, square)
				}
				m.mulAdd(x, chain, bend(k), at)
				m.store(at, x)
			}
			m.do(add, offset, offset, number(1))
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

// storeBends stores bend^(k²) as the k-th register at to, for k from 1. It overwrites bend.
func (m *machine) storeBends(to mem, bend reg) {
	odd, square := m.load(bend), m.reg()
	m.do(mul, square, bend, bend)
	for k := 1; k < mixtureBlock; k++ { // each square is the last plus the next odd number
		if k > 1 {
			m.do(mul, odd, odd, square)
			m.do(mul, bend, bend, odd)
		}
		m.store(m.at(to, 0, k), bend)
	}
}
