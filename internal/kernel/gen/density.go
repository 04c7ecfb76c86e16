package main

func density() []routine {
	return []routine{
		{"argmax", "best, index, values *Vec, n int", argmax},
		{"mixture", "dst, cdf, total, end, parts, scratch *Vec, count, n int", mixture},
		{"transpose", "dst *float32, values *Vec, stride int", transposeRows},
		{"lanesBelow", "lanes *uint64, v *Vec, limit float32", lanesBelow},
		{"gather", "dst, values, index *Vec, last int", gather},
		{"quantile", "dst, values *Vec, last, stride, strides int, share float32", quantile},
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

func lanesBelow(m *machine) {
	v, limit, lanes, some := m.pointer("v"), m.load(uniform("limit")), m.value(0), m.gpr()
	for r := vecBytes/m.bytes() - 1; r >= 0; r-- {
		x := m.load(m.at(v, 0, r))
		m.maskBelow(some, x, limit)
		m.release(x)
		m.integer(shiftLeft, lanes, m.lanes)
		m.integer(increase, lanes, some)
	}
	m.storeInt(m.pointer("lanes"), lanes)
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
