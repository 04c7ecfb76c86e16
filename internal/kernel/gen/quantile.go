package main

// A bracket holds, for each register of a strip, the last point that is known to be below
// the target, the value there, and the least value that is known not to be below.
type bracket struct{ target, index, low, high []reg }

// quantile compares every stride-th point, which needs no fetch, and then halves the interval that is left.
func quantile(m *machine) {
	m.strips(m.across, func(strip strip) {
		values := strip("values")
		end := m.clone(values)
		m.advance(end, m.vecs(argument("last")))
		b := bracket{m.loadAcross(end, m.across), m.filled(m.across, constant(0)), m.loadAcross(values, m.across), m.regs(m.across)}
		for v, target := range b.target {
			m.do(sub, target, target, b.low[v])
			m.mulAdd(target, target, uniform("share"), b.low[v])
		}
		m.scan(b, values, end)
		m.halve(b, values)
		for v, place := range b.index {
			m.do(sub, b.target[v], b.target[v], b.low[v])
			m.do(sub, b.high[v], b.high[v], b.low[v])
			m.do(div, b.target[v], b.target[v], b.high[v])
			m.clamp(b.target[v], b.target[v], constant(0), number(1))
			m.unary(toFloat, place, place)
			m.do(add, place, place, b.target[v])
		}
		m.storeAcross(strip("dst"), b.index)
	})
}

// vecs gives the bytes in a number of Vecs.
func (m *machine) vecs(n any) gpr {
	bytes := m.value(n)
	m.integer(shiftLeft, bytes, 8)
	return bytes
}

func (m *machine) scan(b bracket, values, end mem) {
	defer m.scope()()
	point, next, bytes := m.clone(values), m.clone(values), m.vecs(argument("stride"))
	step := func() {
		within := m.label()
		m.integer(set, point.base, next.base)
		m.advance(next, bytes)
		m.jumpIf(next.base, below, end.base, within)
		m.integer(set, next.base, end.base)
		m.mark(within)
	}
	step()
	for v, high := range b.high {
		m.move(high, m.at(next, 0, v))
	}
	stride, probe, x := m.inEveryLane(m.count("stride")), m.load(constant(0)), m.reg()
	m.when(argument("strides"), func() {
		m.repeat(argument("strides"), func() {
			step()
			m.do(addInt, probe, probe, stride)
			for v := range b.index {
				undo := m.scope()
				m.move(x, m.at(point, 0, v))
				passed := m.whereLess(x, b.target[v])
				passed(b.index[v], probe, b.index[v])
				passed(b.low[v], x, b.low[v])
				passed(b.high[v], m.at(next, 0, v), b.high[v])
				undo()
			}
		})
	})
}

func (m *machine) halve(b bracket, values mem) {
	defer m.scope()()
	n, last := m.count("stride"), m.inEveryLane(m.count("last"))
	m.whileAtLeast(n, 2, func() {
		half := m.value(n)
		m.integer(shiftRight, half, 1)
		step, probe, found := m.inEveryLane(half), m.reg(), m.reg()
		for v := range b.index {
			undo := m.scope()
			m.do(addInt, probe, b.index[v], step)
			m.do(minInt, probe, probe, last)
			m.fetch(found, m.at(values, 0, v), probe)
			passed := m.whereLess(found, b.target[v])
			passed(b.index[v], probe, b.index[v])
			passed(b.low[v], found, b.low[v])
			passed(b.high[v], b.high[v], found)
			undo()
		}
		m.integer(decrease, n, half)
	})
}
