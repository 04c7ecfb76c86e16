package main

func solving() []routine {
	return []routine{{"eliminate", "cells, curvature, side *Vec, n int", eliminate}}
}

func eliminate(m *machine) {
	const across = 4
	m.strips(across, func(strip strip) {
		row, curvature, side, left := strip("cells"), strip("curvature"), strip("side"), m.count("n")
		m.whileAtLeast(left, 1, func() {
			last := m.clone(row)
			m.advance(last, m.vecs(left))
			negative, x := m.regs(across), m.reg()
			for v, pivot := range negative {
				m.do(add, x, m.at(last, 0, v), m.at(side, 0, v))
				m.store(m.at(last, 0, v), x)
				m.do(atLeast, x, m.at(row, 0, v), constant(0))
				m.do(add, x, x, m.at(curvature, 0, v))
				m.do(div, x, number(1), x)
				m.store(m.at(row, 0, v), x)
				m.do(sub, pivot, constant(0), x)
			}
			below, width := last, m.value(left)
			m.whileAtLeast(width, 1, func() {
				m.advance(row, vecBytes)
				factors := m.regs(across)
				for v, factor := range factors {
					m.do(mul, factor, negative[v], m.at(row, 0, v))
				}
				lastColumn := m.label()
				m.jumpIf(width, equal, 1, lastColumn)
				from := m.clone(row)
				m.sweep(width, []mem{from, below}, func() {
					for v, factor := range factors {
						m.mulAdd(x, factor, m.at(from, 0, v), m.at(below, 1, v))
						m.store(m.at(below, 1, v), x)
					}
				})
				m.mark(lastColumn)
				m.storeAcross(row, factors)
				m.integer(decrease, width, 1)
			})
			for _, p := range []mem{row, curvature, side} {
				m.advance(p, vecBytes)
			}
			m.integer(decrease, left, 1)
		})
	})
}
