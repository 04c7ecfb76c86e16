package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const mixtureBlock = 6 // kernel.Pad

func density() []routine {
	return []routine{
		{"argmax", "best, index, values V, n int", argmax},
		{"weigh", "dst, total, factor, level, peak, power V, n int", weigh},
		{"mix", "dst, a, b, wa, wb V, n int", mix},
		{"mixture", "dst, total, parts V, count, blocks int", mixture},
		{"cumulate", "cdf, p V, n int", cumulate},
		{"rescale", "moment, p V, scale, arm *float32, n int", rescale},
		{"gather", "dst, values, index V, last int", gather},
		{"search", "dst, values, target V, n int", search},
		{"sort", "values V, n int", bubbleSort},
	}
}

// sweep walks the planes n Vecs on, visiting register v of each.
func (m *machine) sweep(planes []Mem, visit func(v int), step func()) {
	m.repeat(integer("n"), func() {
		for v := range m.across {
			visit(v)
		}
		for _, p := range planes {
			advance(p, vecBytes)
		}
		if step != nil {
			step()
		}
	})
}

func (m *machine) zeros(n int) []reg.Register {
	out := m.vecs(n)
	for _, r := range out {
		zero(r)
	}
	return out
}

func (m *machine) storeAcross(rs []reg.Register, to Mem) {
	for v, r := range rs {
		move(r, m.at(to, 0, v))
	}
}

func argmax(m *machine) {
	m.strips(m.across, func(strip func(string) Mem) {
		values := strip("values")
		best, index, here := m.loadAcross(values), m.zeros(m.across), m.zeros(1)[0]
		m.sweep([]Mem{values}, func(v int) {
			m.ifLess(index[v], best[v], m.at(values, 0, v), here, index[v])
			VMAXPS(m.at(values, 0, v), best[v], best[v])
		}, func() { VADDPS(m.constant(1), here, here) })
		m.storeAcross(best, strip("best"))
		m.storeAcross(index, strip("index"))
	})
}

func weigh(m *machine) {
	m.strips(m.across, func(strip func(string) Mem) {
		dst, factor, level := strip("dst"), strip("factor"), strip("level")
		peak, power, total := m.loadAcross(strip("peak")), m.loadAcross(strip("power")), m.zeros(m.across)
		m.pin(probabilityConstants, func() {
			m.sweep([]Mem{dst, factor, level}, func(v int) {
				x := m.load(m.at(level, 0, v))
				VSUBPS(peak[v], x, x)
				VMULPS(power[v], x, x)
				m.probability(x, exp2Rough)
				VMULPS(m.at(factor, 0, v), x, x)
				move(x, m.at(dst, 0, v))
				VADDPS(x, total[v], total[v])
				m.release(x)
			}, nil)
		})
		m.storeAcross(total, strip("total"))
	})
}

func mix(m *machine) {
	m.strips(m.across, func(strip func(string) Mem) {
		dst, a, b := strip("dst"), strip("a"), strip("b")
		wa, wb, x := m.loadAcross(strip("wa")), m.loadAcross(strip("wb")), m.vec()
		m.sweep([]Mem{dst, a, b}, func(v int) {
			VMULPS(m.at(a, 0, v), wa[v], x)
			VFMADD231PS(m.at(b, 0, v), wb[v], x)
			move(x, m.at(dst, 0, v))
		}, nil)
	})
}

// mixture takes two exponentials for each Gaussian and block: its first value, and
// the ratio of the second to that. The ratios of a Gaussian fall geometrically.
func mixture(m *machine) {
	const (
		rate, centre, height, bend, gaussianVecs = 0, 1, 2, 3, 4 // kernel.Gaussian
		// Past this distance the block is moved nearer, so that its first value does not underflow.
		far = 5.65
	)
	m.pin(append([]float32{far, -far, 1 - mixtureBlock, -2}, exp2Rough...), func() {
		m.strips(1, func(strip func(string) Mem) {
			dst, total := strip("dst"), strip("total")
			here := m.zeros(1)[0]
			move(here, total)
			m.repeat(integer("blocks"), func() {
				sums, parts := m.vecs(mixtureBlock), strip("parts")
				for _, sum := range sums {
					move(m.constant(1), sum)
				}
				m.repeat(integer("count"), func() {
					r, d, value, ratio := m.load(m.at(parts, rate, 0)), m.vec(), m.load(m.at(parts, height, 0)), m.load(m.constant(-far))
					VSUBPS(m.at(parts, centre, 0), here, d)
					VMULPS(r, d, d)
					VFMADD231PS(m.constant(1-mixtureBlock), r, ratio)
					VMAXPS(ratio, d, d)
					VMINPS(m.constant(far), d, d)
					VFNMADD231PS(d, d, value)
					VFMSUB132PS(m.constant(-2), r, d)
					VMULPS(r, d, ratio)
					m.exp2(value, value, exp2Rough)
					m.exp2(ratio, ratio, exp2Rough)
					move(m.at(parts, bend, 0), r)
					for z, sum := range sums {
						if z > 1 {
							VMULPS(r, ratio, ratio)
						}
						if z > 0 {
							VMULPS(ratio, value, value)
						}
						VADDPS(value, sum, sum)
					}
					m.release(r, d, value, ratio)
					advance(parts, gaussianVecs*vecBytes)
				})
				running := m.load(total)
				for z, sum := range sums {
					move(sum, m.at(dst, z, 0))
					VADDPS(sum, running, running)
				}
				move(running, total)
				m.release(append(sums, running)...)
				VADDPS(m.constant(mixtureBlock), here, here)
				advance(dst, mixtureBlock*vecBytes)
			})
		})
	})
}

func cumulate(m *machine) {
	m.strips(m.across, func(strip func(string) Mem) {
		cdf, p := strip("cdf"), strip("p")
		previous, total, t := m.loadAcross(p), m.zeros(m.across), m.vec()
		for v := range total { // so that the first trapezoid, of no width, leaves zero
			VSUBPS(previous[v], total[v], total[v])
		}
		m.sweep([]Mem{cdf, p}, func(v int) {
			VADDPS(m.at(p, 0, v), previous[v], t)
			move(m.at(p, 0, v), previous[v])
			VFMADD231PS(m.constant(0.5), t, total[v])
			move(total[v], m.at(cdf, 0, v))
		}, nil)
	})
}

func rescale(m *machine) {
	m.strips(m.across, func(strip func(string) Mem) {
		p, scale, arm := strip("p"), pointer("scale"), pointer("arm")
		moment, by, length, x := m.zeros(m.across), m.vec(), m.vec(), m.vec()
		m.sweep([]Mem{p}, func(v int) {
			if v == 0 {
				VBROADCASTSS(scale, by)
				VBROADCASTSS(arm, length)
			}
			move(m.at(p, 0, v), x)
			VFMADD231PS(length, x, moment[v])
			VMULPS(by, x, x)
			move(x, m.at(p, 0, v))
		}, func() {
			advance(scale, 4)
			advance(arm, 4)
		})
		m.storeAcross(moment, strip("moment"))
	})
}

var laneNumbers *Mem

// lanes holds 0, 1, 2, … as integers.
func (m *machine) lanes() reg.Register {
	if laneNumbers == nil {
		data := GLOBL("lanes", RODATA|NOPTR)
		for i := range 16 {
			DATA(4*i, U32(i))
		}
		laneNumbers = &data
	}
	return m.load(*laneNumbers)
}

// fetch loads, for each lane, that lane of the Vec whose integer index it holds.
func (m *machine) fetch(values Mem, index, lanes reg.Register) reg.Register {
	dst, offset := m.zeros(1)[0], m.vec()
	VPSLLD(U8(6), index, offset)
	VPADDD(lanes, offset, offset)
	if m.wide {
		KXNORW(reg.K0, reg.K0, reg.K2)
		VGATHERDPS(values.Idx(offset, 4), reg.K2, dst)
	} else {
		all := m.vec()
		VPCMPEQD(all, all, all)
		VGATHERDPS(all, values.Idx(offset, 4), dst)
		m.release(all)
	}
	m.release(offset)
	return dst
}

func (m *machine) broadcastInteger(from reg.Register) reg.Register {
	r := m.vec()
	VMOVQ(from, narrow(r, 16))
	VPBROADCASTD(narrow(r, 16), r)
	return r
}

func gather(m *machine) {
	lanes, last := m.lanes(), m.broadcastInteger(integer("last"))
	m.strips(1, func(strip func(string) Mem) {
		index := m.vec()
		VCVTTPS2DQ(strip("index"), index)
		VPMAXSD(m.bits(0), index, index)
		VPMINSD(last, index, index)
		move(m.fetch(strip("values"), index, lanes), strip("dst"))
	})
}

// search halves every lane's interval in step, since their lengths stay equal.
func search(m *machine) {
	lanes := m.lanes()
	m.strips(m.across, func(strip func(string) Mem) {
		values, target, n := strip("values"), strip("target"), integer("n")
		low := m.zeros(m.across)
		top := m.label()
		Label(string(top))
		half := GP64()
		MOVQ(n, half)
		SHRQ(U8(1), half)
		step := m.broadcastInteger(half)
		for v := range low {
			probe := m.vec()
			VPADDD(step, low[v], probe)
			found := m.fetch(m.at(values, 0, v), probe, lanes)
			m.ifLess(low[v], found, m.at(target, 0, v), probe, low[v])
			m.release(probe, found)
		}
		SUBQ(half, n)
		CMPQ(n, I32(1))
		JG(top)
		for _, index := range low {
			VCVTDQ2PS(index, index)
		}
		m.storeAcross(low, strip("dst"))
	})
}

// bubbleSort carries the greatest value to the end, in ever shorter passes.
func bubbleSort(m *machine) {
	m.strips(m.across, func(strip func(string) Mem) {
		passes := integer("n")
		DECQ(passes)
		m.repeat(passes, func() {
			values, steps := strip("values"), GP64()
			MOVQ(passes, steps)
			carried, low := m.loadAcross(values), m.vec()
			m.repeat(steps, func() {
				for v, high := range carried {
					VMINPS(m.at(values, 1, v), high, low)
					VMAXPS(m.at(values, 1, v), high, high)
					move(low, m.at(values, 0, v))
				}
				advance(values, vecBytes)
			})
			m.storeAcross(carried, values)
		})
	})
}
