package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A finisher turns a node's sum into what is stored at out.
type finisher func(m *machine, sum reg.Register, out Mem)

func network() []routine {
	const params = "dst, src V, weights *float32, in, out, inStep, outStep int"
	return []routine{
		{"denseLinear", params, dense(true, nil, func(*machine, reg.Register, Mem) {})},
		{"denseLogistic", params, dense(true, exp2Medium, func(m *machine, u reg.Register, _ Mem) {
			m.onePlusExp2(u, u)
			if m.wide {
				VRCP14PS(u, u) // to 6e-5
			} else {
				m.reciprocal(u)
			}
		})},
		{"denseSwish", params, dense(true, exp2Medium, func(m *machine, u reg.Register, _ Mem) {
			d := m.vec()
			m.onePlusExp2(d, u)
			VDIVPS(d, u, u)
			m.release(d)
		})},
		{"denseBack", params, dense(false, nil, func(_ *machine, sum reg.Register, out Mem) { VMULPS(out, sum, sum) })},
		{"slopeLogistic", "x, slope V, n int", slope(false)},
		{"slopeSwish", "x, slope V, n int", slope(true)},
		{"outer", "grad *float32, delta, x V, out, quads int", outer},
	}
}

func (m *machine) onePlusExp2(dst, u reg.Register) {
	if !m.wide {
		m.clamp(dst, u, logFloor, -logFloor)
		u = dst
	}
	m.exp2(dst, u, exp2Medium)
	VADDPS(m.constant(1), dst, dst)
}

func (m *machine) reciprocal(x reg.Register) {
	if one, ok := m.constant(1).(reg.Register); ok {
		VDIVPS(x, one, x)
		return
	}
	one := m.load(m.constant(1))
	VDIVPS(x, one, x)
	m.release(one)
}

// dense is a matrix product, in blocks of six nodes while there are six, then four, then one.
func dense(bias bool, constants []float32, finish finisher) func(*machine) {
	return func(m *machine) {
		inStep, outStep := integer("inStep"), integer("outStep")
		m.strips(m.across, func(strip func(string) Mem) {
			dst, src, weights, left := strip("dst"), strip("src"), pointer("weights"), integer("out")
			for _, nodes := range []int{6, 4, 1} {
				top, done := m.label(), m.label()
				Label(string(top))
				CMPQ(left, I32(nodes))
				JL(done)
				sums := m.weightedSums(nodes, clone(src), clone(weights), inStep, outStep, bias)
				m.pin(constants, func() {
					for i, sum := range sums {
						out := m.at(dst, i/m.across, i%m.across)
						finish(m, sum, out)
						move(sum, out)
					}
				})
				m.release(sums...)
				advance(dst, nodes*vecBytes)
				step := GP64()
				IMUL3Q(U8(nodes), outStep, step)
				ADDQ(step, weights.Base)
				SUBQ(I32(nodes), left)
				JMP(top)
				Label(string(done))
			}
		})
	}
}

// weightedSums leaves each node's sum in m.across registers. The bias follows a node's last weight.
func (m *machine) weightedSums(nodes int, x, first Mem, inStep, outStep reg.Register, bias bool) []reg.Register {
	bases := []Mem{first}
	if nodes > 3 {
		fourth := clone(first.Idx(outStep, 2))
		ADDQ(outStep, fourth.Base)
		bases = append(bases, fourth)
	}
	weight := func(node int, from []Mem) Mem {
		if node%3 == 0 {
			return from[node/3]
		}
		return from[node/3].Idx(outStep, uint8(node%3))
	}
	sums, in := m.vecs(nodes*m.across), integer("in")
	if bias {
		skip := GP64()
		MOVQ(in, skip)
		IMULQ(inStep, skip)
		var biases []Mem
		for _, base := range bases {
			biases = append(biases, clone(base.Idx(skip, 1)))
		}
		for i, sum := range sums {
			if i%m.across == 0 {
				VBROADCASTSS(weight(i/m.across, biases), sum)
			} else {
				move(sums[i-i%m.across], sum)
			}
		}
	} else {
		for _, sum := range sums {
			zero(sum)
		}
	}
	m.repeat(in, func() {
		m.rankOne(sums, x, func(node int) Mem { return weight(node, bases) })
		advance(x, vecBytes)
		for _, base := range bases {
			ADDQ(inStep, base.Base)
		}
	})
	return sums
}

// rankOne adds factor(i) times the rows at x to the i-th m.across of the sums.
func (m *machine) rankOne(sums []reg.Register, x Mem, factor func(int) Mem) {
	rows := m.loadAcross(x)
	for i := range len(sums) / m.across {
		w := m.broadcast(factor(i))
		for v, row := range rows {
			VFMADD231PS(w, row, sums[i*m.across+v])
		}
		m.release(w)
	}
	m.release(rows...)
}

func (m *machine) loadAcross(x Mem) []reg.Register {
	rows := m.vecs(m.across)
	for v, row := range rows {
		move(m.at(x, 0, v), row)
	}
	return rows
}

// slope activates x in place and stores the derivative, which for both
// activations y is ln2·(y·s − y), plus s for the swish, with s = 1/(1+2^u).
func slope(swish bool) func(*machine) {
	return func(m *machine) {
		x, out, n := pointer("x"), pointer("slope"), integer("n")
		IMUL3Q(U8(vecBytes/m.bytes), n, n)
		m.pin(append([]float32{math.Ln2, logFloor / 2, -logFloor / 2}, exp2Medium...), func() {
			m.repeat(n, func() {
				y, s, d := m.load(x), m.vec(), m.vec()
				m.clamp(s, y, logFloor/2, -logFloor/2) // gradients stay clear of subnormals
				m.onePlusExp2(s, s)
				m.reciprocal(s)
				if swish {
					VMULPS(s, y, y)
				} else {
					move(s, y)
				}
				move(y, d)
				VFMSUB213PS(y, s, d)
				VMULPS(m.constant(math.Ln2), d, d)
				if swish {
					VADDPS(s, d, d)
				}
				move(y, x)
				move(d, out)
				advance(x, m.bytes)
				advance(out, m.bytes)
			})
		})
	}
}

// outer adds the dot product of each delta with each x to grad, four x at a time.
func outer(m *machine) {
	grad, delta := pointer("grad"), pointer("delta")
	sums, spare, rows := m.vecs(4), m.vecs(2), m.vecs(vecBytes/m.bytes)
	a, b, c, d, t, u := sums[0], sums[1], sums[2], sums[3], spare[0], spare[1]
	m.repeat(integer("out"), func() {
		for v, row := range rows {
			move(m.at(delta, 0, v), row)
		}
		x := pointer("x")
		m.repeat(integer("quads"), func() {
			for v, row := range rows {
				for i, sum := range sums {
					if v == 0 {
						VMULPS(m.at(x, i, v), row, sum)
					} else {
						VFMADD231PS(m.at(x, i, v), row, sum)
					}
				}
			}
			// Transpose while adding, until each 128 bits hold a part of all four sums.
			VUNPCKLPS(b, a, t)
			VUNPCKHPS(b, a, a)
			VADDPS(t, a, a)
			VUNPCKLPS(d, c, u)
			VUNPCKHPS(d, c, c)
			VADDPS(u, c, c)
			VUNPCKLPD(c, a, t)
			VUNPCKHPD(c, a, a)
			VADDPS(t, a, a)
			if m.wide {
				VEXTRACTF64X4(U8(1), a, narrow(t, 32))
				VADDPS(narrow(t, 32), narrow(a, 32), narrow(a, 32))
			}
			low, high := narrow(a, 16), narrow(t, 16)
			VEXTRACTF128(U8(1), narrow(a, 32), high)
			VADDPS(high, low, low)
			VADDPS(grad, low, low)
			move(low, grad)
			advance(grad, 16)
			advance(x, 4*vecBytes)
		})
		advance(delta, vecBytes)
	})
}
