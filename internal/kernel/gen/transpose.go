package main

// zip interleaves a and b, in new registers.
func (m *machine) zip(a, b reg) (low, high reg) {
	low, high = m.reg(), m.reg()
	m.binary(zipLow, low, a, b)
	m.binary(zipHigh, high, a, b)
	m.release(a, b)
	return low, high
}

// turn reads four lanes of as many Vecs as a register has lanes, and gives a register for each of those four.
func (m *machine) turn(x mem) []reg {
	r := m.regs(4)
	for i := range r {
		m.loadQuads(r[i], m.at(x, i, 0), 4*vecBytes)
	}
	for range 2 {
		a, b := m.zip(r[0], r[2])
		c, d := m.zip(r[1], r[3])
		r = []reg{a, b, c, d}
	}
	return r
}

// transpose fills so many registers of each of 64 rows, stride bytes apart, from as many Vecs at x as they have lanes.
// It moves x past those.
func (m *machine) transpose(dst, x mem, registers int, stride any) {
	defer m.scope()()
	column := m.clone(dst)
	m.repeat(registers, func() {
		row := m.clone(column)
		m.repeat(vecBytes/16, func() {
			for _, r := range m.turn(x) {
				m.store(row, r)
				m.advance(row, stride)
			}
			m.advance(x, 16)
		})
		m.advance(x, (m.lanes-1)*vecBytes)
		m.advance(column, m.bytes())
	})
}

func transposeRows(m *machine) {
	m.transpose(m.pointer("dst"), m.pointer("values"), 16/m.lanes, m.count("stride"))
}
