package main

// The layouts are documented at kernel.Grid and kernel.Rows.
const (
	fitBlock = 3 // redshifts scored together

	rowKnot, rowFraction, rowOffset, rowClose, rowBands = 1, 2, 3, 4, 5
	bandWeightedFlux, bandWeight, bandFlux              = 0, 1, 2
	bandVecs                                            = 3

	gridBandBytes  = 2 * fitBlock * 4
	priorCellBytes = 64
)

func fitting() []routine {
	return []routine{{
		"fit",
		"level, sum, scores, rows *Vec, flux, prior *float32, blocks, templates, others, careful, keep int",
		fit,
	}}
}

// A fitter scores one strip of rows.
type fitter struct {
	*machine
	rows, flux, prior mem
	// spare holds the mask of a score's own bits, and then each register of knots as lookUp reads it.
	spare mem
}

func fit(m *machine) {
	m.across = 2 // a small block lets its divisions overlap the next one's products
	spare := m.scratch((1 + m.across) * m.bytes())
	m.strips(m.across, func(strip strip) {
		f := fitter{m, strip("rows"), m.pointer("flux"), m.pointer("prior"), spare}
		f.prepare()
		level, sum := strip("level"), strip("sum")
		m.repeat(argument("blocks"), func() {
			undo := m.scope()
			lowest := m.load(constant(0xffffffff))
			m.eachCell(func(z, v, _ int) { m.store(m.at(level, z, v), lowest) })
			undo()
			m.hoist(func() { f.scoreTemplates(level, strip("scores")) })
			m.when(argument("sum"), func() { m.sumTemplates(sum, level, strip("scores")) })
			m.advance(level, fitBlock*vecBytes)
			m.advance(sum, fitBlock*vecBytes)
		})
	})
}

func (f fitter) prepare() {
	defer f.scope()()
	x := f.reg()
	f.broadcastInt(x, f.count("keep"))
	f.store(f.spare, x)
	for v := range f.across {
		f.apply(toInt, x, f.at(f.rows, rowKnot, v))
		f.tableIndex(x)
		f.store(f.at(f.spare, 0, 1+v), x)
	}
}

// row is register v of one of the rows' quantities.
func (f fitter) row(quantity, v int) invariant { return invariant(f.at(f.rows, quantity, v)) }

// eachCell visits the registers of a block: redshift z, register v of the strip, i-th in all.
func (m *machine) eachCell(visit func(z, v, i int)) {
	for i := range fitBlock * m.across {
		undo := m.scope()
		visit(i/m.across, i%m.across, i)
		undo()
	}
}

// scoreTemplates raises level to each template's tagged score, and keeps the scores if they are to be summed.
func (f fitter) scoreTemplates(level, scores mem) {
	template := f.load(constant(0))
	f.repeat(argument("templates"), func() {
		score := f.regs(fitBlock * f.across)
		f.scoreBlock(score, scores)
		f.when(f.prior.base, func() { f.addPrior(score) })
		keep := f.inRegister(invariant(f.spare))
		f.eachCell(func(z, v, i int) {
			best := f.reg()
			f.tag(score[i], keep, template)
			f.do(higherNegative, best, score[i], f.at(level, z, v))
			f.store(f.at(level, z, v), best)
		})
		f.when(argument("sum"), func() {
			f.eachCell(func(z, v, i int) { f.store(f.at(scores, z, v), score[i]) })
			f.advance(scores, fitBlock*vecBytes)
		})
		f.do(addInt, template, template, constant(1))
	})
}

// scoreBlock gives α·Σwft + offset for one template at fitBlock redshifts, and moves flux past them.
func (f fitter) scoreBlock(cross []reg, spill mem) {
	defer f.scope()()
	norm := f.regs(len(cross))
	f.eachCell(func(z, v, i int) { // the first band's model flux is 1
		if z == 0 {
			f.move(cross[i], f.row(rowBands+bandWeightedFlux, v))
			f.move(norm[i], f.row(rowBands+bandWeight, v))
		} else {
			f.move(cross[i], cross[v])
			f.move(norm[i], norm[v])
		}
	})
	start := f.value(f.flux.base)
	f.eachOtherBand(func(band mem) {
		f.rankOne(cross, f.at(band, bandWeightedFlux, 0), f.across, func(z int) mem { return f.flux.plus(4 * z) })
		f.rankOne(norm, f.at(band, bandWeight, 0), f.across, func(z int) mem { return f.flux.plus(4 * (fitBlock + z)) })
	})
	undo := f.scope()
	none := f.inRegister(constant(0))
	f.eachCell(func(_, v, i int) {
		f.do(maxInt, cross[i], cross[i], none)
		f.do(div, norm[i], cross[i], norm[i])
		f.mulAdd(cross[i], cross[i], norm[i], f.row(rowOffset, v))
	})
	undo()
	f.when(argument("careful"), func() {
		skip := f.label()
		f.jumpUnlessClose(cross, skip)
		f.integer(set, f.flux.base, start)
		f.scoreClose(cross, norm, spill)
		f.mark(skip)
	})
}

// eachOtherBand visits the bands after the first, and moves flux along.
func (f fitter) eachOtherBand(visit func(band mem)) {
	defer f.scope()()
	band := f.clone(f.at(f.rows, rowBands+bandVecs, 0))
	f.repeat(argument("others"), func() {
		visit(band)
		f.advance(band, bandVecs*vecBytes)
		f.advance(f.flux, gridBandBytes)
	})
}

func (f fitter) jumpUnlessClose(score []reg, label string) {
	defer f.scope()()
	excess := f.regs(f.across)
	for v, x := range excess {
		f.move(x, score[v])
		for z := 1; z < fitBlock; z++ {
			f.do(atLeast, x, x, score[z*f.across+v])
		}
		f.do(sub, x, x, f.row(rowClose, v))
		if v > 0 {
			f.do(maxInt, excess[0], excess[0], x)
		}
	}
	f.jumpUnlessAnyPositive(excess[0], label)
}

// scoreClose replaces the scores of close fits by −1 − Σw(f − αt)², which does not cancel.
func (f fitter) scoreClose(score, scale []reg, spill mem) {
	subtract := func(band mem, v, i int, residual reg) {
		weighted := f.reg()
		f.do(mul, weighted, residual, f.at(band, bandWeight, v))
		f.mulSub(score[i], weighted, residual, score[i])
	}
	f.eachCell(func(z, v, i int) {
		first, residual := f.at(f.rows, rowBands, 0), f.reg()
		f.store(f.at(spill, z, v), score[i])
		f.move(score[i], number(-1))
		f.do(sub, residual, scale[i], f.at(first, bandFlux, v))
		subtract(first, v, i, residual)
	})
	f.eachOtherBand(func(band mem) {
		model := f.reg()
		f.eachCell(func(z, v, i int) {
			if v == 0 {
				f.broadcast(model, f.flux.plus(4*z))
			}
			residual := f.reg()
			f.mulSub(residual, scale[i], model, f.at(band, bandFlux, v))
			subtract(band, v, i, residual)
		})
	})
	f.eachCell(func(z, v, i int) {
		f.move(scale[i], f.at(spill, z, v))
		f.ifLess(score[i], f.row(rowClose, v), scale[i], score[i], scale[i])
	})
}

// addPrior looks up each row's segment of a cell's eight-piece linear function.
func (f fitter) addPrior(score []reg) {
	knots := make([]operand, f.across)
	for v := range knots {
		knots[v] = f.inRegister(invariant(f.at(f.spare, 0, 1+v)))
	}
	for z := range fitBlock {
		cell, s := f.prior.plus(z*priorCellBytes), score[z*f.across:]
		f.lookUp(cell, knots, func(v int, value reg) { f.do(add, s[v], s[v], value) })
		f.lookUp(cell.plus(priorCellBytes/2), knots, func(v int, rise reg) { f.mulAdd(s[v], rise, f.row(rowFraction, v), s[v]) })
	}
	f.advance(f.prior, fitBlock*priorCellBytes)
}

// sumTemplates stores Σ 2^(score − level) over the templates.
func (m *machine) sumTemplates(sum, level, scores mem) {
	totals := m.filled(fitBlock*m.across, constant(0))
	m.hoist(func() {
		m.repeat(argument("templates"), func() {
			m.eachCell(func(z, v, i int) {
				x := m.reg()
				m.do(sub, x, m.at(scores, z, v), invariant(m.at(level, z, v)))
				m.probability(x, exp2Coarse)
				m.do(add, totals[i], totals[i], x)
			})
			m.advance(scores, fitBlock*vecBytes)
		})
	})
	m.eachCell(func(z, v, i int) { m.store(m.at(sum, z, v), totals[i]) })
}
