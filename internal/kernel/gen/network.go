package main

// A finisher turns a node's sum into what is stored at out.
type finisher func(m *machine, sum reg, out mem)

func network() []routine {
	const params = "dst, src *Vec, weights *float32, in, out, stride int"
	return []routine{
		{"denseLinear", params, dense(false, func(*machine, reg, mem) {})},
		{"denseLogistic", params, dense(false, func(m *machine, u reg, _ mem) {
			m.onePlusExp2(u, u)
			if m.avx512 {
				m.unary(roughReciprocal, u, u)
			} else {
				m.do(div, u, number(1), u)
			}
		})},
		{"denseSwish", params, dense(false, func(m *machine, u reg, _ mem) {
			defer m.scope()()
			d := m.reg()
			m.onePlusExp2(d, u)
			m.do(div, u, u, d)
		})},
		{"denseHardSwish", params, dense(false, func(m *machine, u reg, _ mem) {
			defer m.scope()()
			gate := m.reg()
			m.mulAdd(gate, u, number(-1./8), number(0.5))
			m.clamp(gate, gate, constant(0), number(1))
			m.do(mul, u, u, gate)
		})},
		{"denseBack", params, dense(true, func(m *machine, sum reg, out mem) { m.do(mul, sum, sum, out) })},
		{"outerWide", "grad *float32, delta, x *Vec, out, columns, stride int", outerWide},
		{"outer", "grad *float32, delta, x *Vec, out, columns, stride int", outer},
	}
}

func (m *machine) onePlusExp2(dst, u reg) {
	if !m.avx512 {
		m.clamp(dst, u, number(logFloor), number(-logFloor))
		u = dst
	}
	m.exp2(dst, u, exp2Medium)
	m.do(add, dst, dst, number(1))
}

// A product is a matrix of weights times a plane. Its steps are in bytes, each a gpr or an int.
type product struct {
	src, weights    mem
	across          int
	in              any // the number of Vecs in src
	inStep, outStep any // between weights
	bias            bool
}

// dense is a layer or, backwards, the transpose of one without its biases.
func dense(backwards bool, finish finisher) func(*machine) {
	return func(m *machine) {
		p := product{across: m.across, in: argument("in"), inStep: 4, outStep: m.count("stride"), bias: !backwards}
		if backwards {
			p.inStep, p.outStep = p.outStep, p.inStep
		}
		m.strips(m.across, func(strip strip) {
			dst := strip("dst")
			p.src, p.weights = strip("src"), m.pointer("weights")
			m.multiply(p, func(sums []reg) {
				for v, sum := range sums {
					finish(m, sum, m.at(dst, 0, v))
				}
				m.storeAcross(dst, sums)
				m.advance(dst, vecBytes)
			})
		})
	}
}

// multiply passes use the sums of each of the "out" nodes. It finds them in
// blocks of six while there are six, then four, then one.
func (m *machine) multiply(p product, use func(sums []reg)) {
	left := m.count("out")
	for _, nodes := range []int{6, 4, 1} {
		m.whileAtLeast(left, nodes, func() {
			sums := m.regs(nodes * p.across)
			m.weightedSums(sums, p)
			m.hoist(func() {
				for node := range nodes {
					use(sums[node*p.across:][:p.across])
				}
			})
			step := m.value(p.outStep)
			m.integer(multiply, step, nodes)
			m.advance(p.weights, step)
			m.integer(decrease, left, nodes)
		})
	}
}

// weightedSums leaves each node's sum in p.across registers. The bias follows a node's last weight.
func (m *machine) weightedSums(sums []reg, p product) {
	defer m.scope()()
	nodes, bases := len(sums)/p.across, []mem{m.clone(p.weights)}
	weight := func(node int) mem { return bases[0].plus(node * p.outStep.(int)) }
	if step, variable := p.outStep.(gpr); variable { // three nodes share a pointer
		indices := []gpr{"", step, m.value(step)}
		m.integer(increase, indices[2], step)
		if nodes > 3 {
			bases = append(bases, m.clone(p.weights))
			m.advance(bases[1], step)
			m.advance(bases[1], indices[2])
		}
		weight = func(node int) mem { return mem{base: bases[node/3].base, index: indices[node%3]} }
	}
	moveBases := func(o intOp, bytes any) {
		for _, base := range bases {
			m.integer(o, base.base, bytes)
		}
	}
	if p.bias {
		undo := m.scope()
		row := m.value(p.in)
		m.integer(shiftLeft, row, 2)
		moveBases(increase, row)
		for i, sum := range sums {
			if i%p.across == 0 {
				m.broadcast(sum, weight(i/p.across))
			} else {
				m.move(sum, sums[i-i%p.across])
			}
		}
		moveBases(decrease, row)
		undo()
	} else {
		for _, sum := range sums {
			m.move(sum, constant(0))
		}
	}
	x := m.clone(p.src)
	m.repeat(p.in, func() {
		m.rankOne(sums, x, p.across, weight)
		m.advance(x, vecBytes)
		moveBases(increase, p.inStep)
	})
}

// rankOne adds factor(i) times the rows at x to the i-th group of the sums.
func (m *machine) rankOne(sums []reg, x mem, across int, factor func(int) mem) {
	defer m.scope()()
	rows := m.loadAcross(x, across)
	for i := range len(sums) / across {
		m.addMultiples(sums[i*across:], rows, factor(i))
	}
}

// outerWide is outer for a multiple of 16 columns. It first turns x so that the
// columns lie across the lanes, and then no sum has to be added up across them.
func outerWide(m *machine) {
	const rows = vecBytes / 4
	turned, grad, x, columns := m.scratch(rows*vecBytes), m.pointer("grad"), m.pointer("x"), m.count("columns")
	for across := m.across; across*m.lanes >= 16; across -= 16 / m.lanes {
		m.whileAtLeast(columns, across*m.lanes, func() {
			m.transpose(turned, x, across, vecBytes)
			dst, stride := m.clone(grad), m.count("stride")
			p := product{src: turned, weights: m.pointer("delta"), across: across, in: rows, inStep: 4, outStep: vecBytes}
			m.multiply(p, func(sums []reg) {
				for v, sum := range sums {
					m.do(add, sum, sum, m.at(dst, 0, v))
				}
				m.storeAcross(dst, sums)
				m.advance(dst, stride)
			})
			m.advance(grad, across*m.bytes())
			m.integer(decrease, columns, across*m.lanes)
		})
	}
}

// outer adds the dot product of each delta with each x to grad, four x at a time.
func outer(m *machine) {
	row, delta, stride, quads := m.pointer("grad"), m.pointer("delta"), m.count("stride"), m.count("columns")
	m.integer(shiftRight, quads, 2)
	zipSum := func(a, b reg) reg {
		low, high := m.zip(a, b)
		m.do(add, low, low, high)
		m.release(high)
		return low
	}
	m.repeat(argument("out"), func() {
		errors, x, grad := m.loadAcross(delta, vecBytes/m.bytes()), m.pointer("x"), m.clone(row)
		m.repeat(quads, func() {
			sums := m.regs(4)
			for v, e := range errors {
				for i, sum := range sums {
					if v == 0 {
						m.do(mul, sum, e, m.at(x, i, v))
					} else {
						m.mulAdd(sum, e, m.at(x, i, v), sum)
					}
				}
			}
			// Transpose while adding, until each four lanes hold a part of all four sums.
			m.addQuads(grad, zipSum(zipSum(sums[0], sums[2]), zipSum(sums[1], sums[3])))
			m.advance(grad, 16)
			m.advance(x, 4*vecBytes)
		})
		m.advance(delta, vecBytes)
		m.advance(row, stride)
	})
}
