package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layouts are documented at kernel.Grid and kernel.Rows.
const (
	fitBlock = 3 // redshifts scored together

	rowBright, rowKnot, rowFraction, rowOffset, rowBands = 0, 1, 2, 3, 4
	bandWeightedFlux, bandWeight, bandFlux               = 0, 1, 2
	bandVecs                                             = 3

	gridBandBytes  = 2 * fitBlock * 4
	priorCellBytes = 64
)

func fitting() []routine {
	return []routine{{
		"fit",
		"level, sum, scores, rows V, flux, prior *float32, blocks, templates, others, careful, keep int",
		fit,
	}}
}

func fit(m *machine) {
	m.across = 2 // a small block lets its divisions overlap the next one's products
	m.strips(m.across, func(strip func(string) Mem) {
		level, rows, flux, prior, sum := strip("level"), strip("rows"), pointer("flux"), pointer("prior"), strip("sum")
		m.repeat(integer("blocks"), func() {
			lowest := m.load(m.bits(0xffffffff))
			m.eachCell(func(z, v, _ int) { move(lowest, m.at(level, z, v)) })
			m.release(lowest)

			template, scores := m.zeros(1)[0], strip("scores")
			m.repeat(integer("templates"), func() {
				score := m.scoreBlock(rows, flux, scores)
				m.when(prior.Base, func() { m.addPrior(score, rows, prior) })
				keep, best := m.broadcastInteger(integer("keep")), m.vec()
				m.eachCell(func(z, v, i int) {
					m.tag(score[i], keep, template)
					higherNegative(best, m.at(level, z, v), score[i])
					move(best, m.at(level, z, v))
				})
				m.when(integer("sum"), func() {
					m.eachCell(func(z, v, i int) { move(score[i], m.at(scores, z, v)) })
					advance(scores, fitBlock*vecBytes)
				})
				m.release(append(score, keep, best)...)
				VPADDD(m.bits(1), template, template)
			})
			m.release(template)

			m.when(integer("sum"), func() { m.sumTemplates(sum, level, strip("scores")) })
			advance(level, fitBlock*vecBytes)
			advance(sum, fitBlock*vecBytes)
		})
	})
}

// tag sets x to x&keep | label.
func (m *machine) tag(x, keep, label reg.Register) {
	if m.wide {
		VPTERNLOGD(U8(0xea), label, keep, x)
		return
	}
	VPAND(keep, x, x)
	VPOR(label, x, x)
}

// eachCell visits the registers of a block: redshift z, register v of the strip, i-th in all.
func (m *machine) eachCell(visit func(z, v, i int)) {
	for i := range fitBlock * m.across {
		visit(i/m.across, i%m.across, i)
	}
}

// scoreBlock gives α·Σwft + offset for one template at fitBlock redshifts, and moves flux past them.
func (m *machine) scoreBlock(rows, flux, spill Mem) []reg.Register {
	cross, norm := m.vecs(fitBlock*m.across), m.vecs(fitBlock*m.across)
	m.eachCell(func(z, v, i int) { // the first band's model flux is 1
		if z == 0 {
			move(m.at(rows, rowBands+bandWeightedFlux, v), cross[i])
			move(m.at(rows, rowBands+bandWeight, v), norm[i])
		} else {
			move(cross[v], cross[i])
			move(norm[v], norm[i])
		}
	})
	start, band := clone(flux), clone(m.at(rows, rowBands+bandVecs, 0))
	m.repeat(integer("others"), func() {
		m.rankOne(cross, m.at(band, bandWeightedFlux, 0), func(z int) Mem { return flux.Offset(4 * z) })
		m.rankOne(norm, m.at(band, bandWeight, 0), func(z int) Mem { return flux.Offset(4 * (fitBlock + z)) })
		advance(band, bandVecs*vecBytes)
		advance(flux, gridBandBytes)
	})
	none := m.vec()
	zero(none)
	m.eachCell(func(_, v, i int) {
		VPMAXSD(none, cross[i], cross[i])
		VDIVPS(norm[i], cross[i], norm[i])
		VFMADD213PS(m.at(rows, rowOffset, v), norm[i], cross[i])
	})
	m.release(none)
	m.when(integer("careful"), func() { m.scoreBright(cross, norm, rows, start, spill) })
	m.release(norm...)
	return cross
}

// scoreBright replaces the scores of bright rows by −1 − Σw(f − αt)², which does not cancel.
func (m *machine) scoreBright(score, scale []reg.Register, rows, flux, spill Mem) {
	band := clone(m.at(rows, rowBands, 0))
	subtract := func(v, i int, residual reg.Register) {
		weighted := m.vec()
		VMULPS(m.at(band, bandWeight, v), residual, weighted)
		VFNMADD231PS(weighted, residual, score[i])
		m.release(weighted, residual)
	}
	m.eachCell(func(z, v, i int) {
		move(score[i], m.at(spill, z, v))
		move(m.constant(-1), score[i])
		residual := m.vec()
		VSUBPS(m.at(band, bandFlux, v), scale[i], residual)
		subtract(v, i, residual)
	})
	m.repeat(integer("others"), func() {
		advance(band, bandVecs*vecBytes)
		m.eachCell(func(z, v, i int) {
			residual := m.broadcast(flux.Offset(4 * z))
			VFMSUB213PS(m.at(band, bandFlux, v), scale[i], residual)
			subtract(v, i, residual)
		})
		advance(flux, gridBandBytes)
	})
	m.eachCell(func(z, v, i int) {
		bright := m.load(m.at(rows, rowBright, v))
		m.ifLess(score[i], bright, m.constant(1), m.at(spill, z, v), score[i])
		m.release(bright)
	})
}

// addPrior looks up each row's segment of a cell's eight-piece linear function.
func (m *machine) addPrior(score []reg.Register, rows, prior Mem) {
	knots := m.vecs(m.across)
	for v, knot := range knots {
		VCVTPS2DQ(m.at(rows, rowKnot, v), knot)
	}
	value, rise, t := m.vec(), m.vec(), m.vec()
	m.eachCell(func(z, v, i int) {
		if v == 0 {
			for k, table := range []reg.Register{value, rise} {
				move(prior.Offset(z*priorCellBytes+32*k), narrow(table, 32))
			}
		}
		VPERMPS(value, knots[v], t)
		VADDPS(t, score[i], score[i])
		VPERMPS(rise, knots[v], t)
		VFMADD231PS(m.at(rows, rowFraction, v), t, score[i])
	})
	m.release(append(knots, value, rise, t)...)
	advance(prior, fitBlock*priorCellBytes)
}

// sumTemplates stores Σ 2^(score − level) over the templates.
func (m *machine) sumTemplates(sum, level, scores Mem) {
	totals := m.vecs(fitBlock * m.across)
	for _, total := range totals {
		zero(total)
	}
	m.pin(append([]float32{logFloor}, exp2Coarse...), func() {
		m.repeat(integer("templates"), func() {
			m.eachCell(func(z, v, i int) {
				x := m.load(m.at(scores, z, v))
				VSUBPS(m.at(level, z, v), x, x)
				m.probability(x, exp2Coarse)
				VADDPS(x, totals[i], totals[i])
				m.release(x)
			})
			advance(scores, fitBlock*vecBytes)
		})
	})
	m.eachCell(func(z, v, i int) { move(totals[i], m.at(sum, z, v)) })
	m.release(totals...)
}
