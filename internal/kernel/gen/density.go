package main

func density() []routine {
	return []routine{
		{"argmax", "best, index, values *Vec, n int", argmax},
		{"weigh", "dst, total, factor, level, peak, power *Vec, n int", weigh},
		{"mix", "dst, a, b, wa, wb *Vec, n int", mix},
		{"mixture", "dst, total, parts *Vec, count, blocks int", mixture},
		{"cumulate", "cdf, p *Vec, n int", cumulate},
		{"rescale", "moment, p *Vec, scale, arm *float32, n int", rescale},
		{"gather", "dst, values, index *Vec, last int", gather},
		{"search", "dst, values, target *Vec, last, stride, strides int", search},
		{"sort", "values *Vec, n int", bubbleSort},
	}
}

const points = argument("n")

func argmax(m *machine) {
	m.strips(m.across, func(strip strip) {
		values := strip("values")
		best, index, here := m.loadAcross(values, m.across), m.filled(m.across, constant(0)), m.load(constant(0))
		m.sweep(points, []mem{values}, func() {
			x := m.reg()
			for v := range m.across {
				m.move(x, m.at(values, 0, v))
				m.ifLess(index[v], best[v], x, here, index[v])
				m.do(atLeast, best[v], best[v], x)
			}
			m.do(add, here, here, number(1))
		})
		m.storeAcross(strip("best"), best)
		m.storeAcross(strip("index"), index)
	})
}

func weigh(m *machine) {
	m.strips(m.across, func(strip strip) {
		dst, factor, level := strip("dst"), strip("factor"), strip("level")
		peak, power, total := m.loadAcross(strip("peak"), m.across), m.loadAcross(strip("power"), m.across), m.filled(m.across, constant(0))
		m.sweep(points, []mem{dst, factor, level}, func() {
			x := m.reg()
			for v := range m.across {
				m.do(sub, x, m.at(level, 0, v), peak[v])
				m.do(mul, x, x, power[v])
				m.probability(x, exp2Rough)
				m.do(mul, x, x, m.at(factor, 0, v))
				m.store(m.at(dst, 0, v), x)
				m.do(add, total[v], total[v], x)
			}
		})
		m.storeAcross(strip("total"), total)
	})
}

func mix(m *machine) {
	m.strips(m.across, func(strip strip) {
		dst, a, b := strip("dst"), strip("a"), strip("b")
		wa, wb, x := m.loadAcross(strip("wa"), m.across), m.loadAcross(strip("wb"), m.across), m.reg()
		m.sweep(points, []mem{dst, a, b}, func() {
			for v := range m.across {
				m.do(mul, x, wa[v], m.at(a, 0, v))
				m.mulAdd(x, wb[v], m.at(b, 0, v), x)
				m.store(m.at(dst, 0, v), x)
			}
		})
	})
}

func cumulate(m *machine) {
	m.strips(m.across, func(strip strip) {
		cdf, p := strip("cdf"), strip("p")
		previous, total, t := m.loadAcross(p, m.across), m.regs(m.across), m.reg()
		for v := range total { // so that the first trapezoid, of no width, leaves zero
			m.do(sub, total[v], constant(0), previous[v])
		}
		m.sweep(points, []mem{cdf, p}, func() {
			for v := range m.across {
				m.move(t, previous[v])
				m.move(previous[v], m.at(p, 0, v))
				m.do(add, t, t, previous[v])
				m.mulAdd(total[v], t, number(0.5), total[v])
			}
			m.storeAcross(cdf, total)
		})
	})
}

func rescale(m *machine) {
	m.strips(m.across, func(strip strip) {
		p, scale, arm := strip("p"), m.pointer("scale"), m.pointer("arm")
		moment, by := m.filled(m.across, constant(0)), m.reg()
		m.sweep(points, []mem{p}, func() {
			xs := m.loadAcross(p, m.across)
			m.addMultiples(moment, xs, arm)
			m.broadcast(by, scale)
			for _, x := range xs {
				m.do(mul, x, x, by)
			}
			m.storeAcross(p, xs)
			m.advance(scale, 4)
			m.advance(arm, 4)
		})
		m.storeAcross(strip("moment"), moment)
	})
}

// inEveryLane broadcasts an integer.
func (m *machine) inEveryLane(from gpr) reg {
	r := m.reg()
	m.broadcastInt(r, from)
	return r
}

func gather(m *machine) {
	last, none := m.inEveryLane(m.count("last")), m.load(constant(0))
	m.strips(1, func(strip strip) {
		index, found := m.reg(), m.reg()
		m.apply(toInt, index, strip("index"))
		m.do(maxInt, index, index, none)
		m.do(minInt, index, index, last)
		m.fetch(found, strip("values"), index)
		m.store(strip("dst"), found)
	})
}

// search compares every stride-th point, which needs no fetch, and then halves the interval that is left.
func search(m *machine) {
	last, stride := m.inEveryLane(m.count("last")), m.count("stride")
	across := min(vecBytes/m.bytes(), 4)
	m.strips(across, func(strip strip) {
		values, target := strip("values"), m.loadAcross(strip("target"), across)
		low, step, probe := m.filled(across, constant(0)), m.inEveryLane(stride), m.load(constant(0))
		m.when(argument("strides"), func() {
			point, bytes := m.clone(values), m.value(stride)
			m.integer(shiftLeft, bytes, 8)
			m.repeat(argument("strides"), func() {
				m.advance(point, bytes)
				m.do(addInt, probe, probe, step)
				for v := range low {
					m.ifLess(low[v], m.at(point, 0, v), target[v], probe, low[v])
				}
			})
		})
		n := m.value(stride)
		m.whileAtLeast(n, 2, func() {
			half, found := m.value(n), m.reg()
			m.integer(shiftRight, half, 1)
			m.broadcastInt(step, half)
			for v := range low {
				m.do(addInt, probe, low[v], step)
				m.do(minInt, probe, probe, last)
				m.fetch(found, m.at(values, 0, v), probe)
				m.ifLess(low[v], found, target[v], probe, low[v])
			}
			m.integer(decrease, n, half)
		})
		for _, index := range low {
			m.unary(toFloat, index, index)
		}
		m.storeAcross(strip("dst"), low)
	})
}

// bubbleSort carries the greatest value to the end, in ever shorter passes.
func bubbleSort(m *machine) {
	m.strips(m.across, func(strip strip) {
		n := m.count("n")
		m.whileAtLeast(n, 2, func() {
			m.integer(decrease, n, 1)
			values := strip("values")
			carried, next, low := m.loadAcross(values, m.across), m.reg(), m.reg()
			m.sweep(n, []mem{values}, func() {
				for v, high := range carried {
					m.move(next, m.at(values, 1, v))
					m.do(atMost, low, high, next)
					m.do(atLeast, high, high, next)
					m.store(m.at(values, 0, v), low)
				}
			})
			m.storeAcross(values, carried)
		})
	})
}
