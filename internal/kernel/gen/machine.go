package main

import (
	"fmt"
	"log"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const vecBytes = 256 // one kernel.Vec

// A machine is one instruction set. It hands out vector registers itself,
// because avo's allocator would give AVX2 code registers that only AVX-512 has.
type machine struct {
	suffix string
	wide   bool // AVX-512
	bytes  int  // in a register
	across int  // registers' worth of rows that a blocked loop handles at once
	free   []reg.Register
	pinned map[uint32]reg.Register
	labels int
}

func newMachine(suffix string, lanes, registers int) *machine {
	m := &machine{suffix: suffix, wide: lanes == 16, bytes: 4 * lanes, across: lanes / 4, pinned: map[uint32]reg.Register{}}
	for i := registers - 1; i >= 0; i-- {
		m.free = append(m.free, vectorRegister(reg.Index(i), m.bytes))
	}
	return m
}

func vectorRegister(index reg.Index, bytes int) reg.Register {
	return reg.Vector.Lookup(index, map[int]reg.Spec{16: reg.S128, 32: reg.S256, 64: reg.S512}[bytes])
}

// narrow is the low part of a register.
func narrow(r reg.Register, bytes int) reg.Register {
	return vectorRegister(r.(reg.Physical).PhysicalIndex(), bytes)
}

func (m *machine) vec() reg.Register {
	r := m.free[len(m.free)-1]
	m.free = m.free[:len(m.free)-1]
	return r
}

func (m *machine) vecs(n int) []reg.Register {
	out := make([]reg.Register, n)
	for i := range out {
		out[i] = m.vec()
	}
	return out
}

func (m *machine) release(rs ...reg.Register) { m.free = append(m.free, rs...) }

func (m *machine) load(from Op) reg.Register {
	r := m.vec()
	move(from, r)
	return r
}

func move(from, to Op) { VMOVUPS(from, to) }
func zero(r Op)        { VXORPS(r, r, r) }

func (m *machine) broadcast(from Mem) reg.Register {
	r := m.vec()
	VBROADCASTSS(from, r)
	return r
}

// scalar broadcasts a float32 parameter. avo's Load would emit a legacy MOVSS,
// which stalls some processors for 100 ns when wide registers are in use.
func (m *machine) scalar(name string) reg.Register {
	param, err := Param(name).Resolve()
	if err != nil {
		log.Fatal(err)
	}
	return m.broadcast(param.Addr)
}

func integer(name string) reg.Register { return Load(Param(name), GP64()) }
func pointer(name string) Mem          { return Mem{Base: integer(name)} }

func clone(p Mem) Mem {
	r := GP64()
	LEAQ(p, r)
	return Mem{Base: r}
}

func advance(p Mem, bytes int) { ADDQ(I32(bytes), p.Base) }

// at addresses register v of the n-th Vec after p.
func (m *machine) at(p Mem, n, v int) Mem { return p.Offset(n*vecBytes + v*m.bytes) }

var constants = map[uint32]Mem{}

// bits is a constant in every lane: a pinned register, or else memory.
func (m *machine) bits(value uint32) Op {
	if r, ok := m.pinned[value]; ok {
		return r
	}
	return constantData(value)
}

func (m *machine) constant(value float32) Op { return m.bits(math.Float32bits(value)) }

func constantData(value uint32) Mem {
	if _, ok := constants[value]; !ok {
		constants[value] = GLOBL(fmt.Sprintf("c%08x", value), RODATA|NOPTR)
		for i := range 8 {
			DATA(8*i, U64(uint64(value)<<32|uint64(value)))
		}
	}
	return constants[value]
}

// pin keeps constants in registers while body runs, where there are registers to spare.
func (m *machine) pin(values []float32, body func()) {
	if m.wide {
		for _, value := range values {
			bits := math.Float32bits(value)
			m.pinned[bits] = m.broadcast(constantData(bits))
			defer func() {
				m.release(m.pinned[bits])
				delete(m.pinned, bits)
			}()
		}
	}
	body()
}

func (m *machine) label() LabelRef {
	m.labels++
	return LabelRef(fmt.Sprintf("l%d", m.labels))
}

// repeat runs body count times, at least once, and uses up the register.
func (m *machine) repeat(count reg.Register, body func()) {
	top := m.label()
	Label(string(top))
	body()
	DECQ(count)
	JG(top)
}

// when runs body unless the register is zero.
func (m *machine) when(r reg.Register, body func()) {
	skip := m.label()
	TESTQ(r, r)
	JZ(skip)
	body()
	Label(string(skip))
}

// strips runs body for each group of `registers` registers across a Vec.
// Its argument loads a pointer parameter, moved to that group.
func (m *machine) strips(registers int, body func(strip func(string) Mem)) {
	if registers*m.bytes == vecBytes {
		body(pointer)
		return
	}
	offset, top := GP64(), m.label()
	XORQ(offset, offset)
	Label(string(top))
	body(func(name string) Mem {
		p := pointer(name)
		ADDQ(offset, p.Base)
		return p
	})
	ADDQ(I32(registers*m.bytes), offset)
	CMPQ(offset, I32(vecBytes))
	JL(top)
}

// ifLess sets dst to yes where a < b and to no elsewhere. Only b and yes may be memory.
func (m *machine) ifLess(dst, a, b, yes, no Op) {
	const lessThan = 0x11
	if m.wide {
		VCMPPS(U8(lessThan), b, a, reg.K1)
		VBLENDMPS(yes, no, reg.K1, dst)
		return
	}
	mask := m.vec()
	VCMPPS(U8(lessThan), b, a, mask)
	VBLENDVPS(mask, yes, no, dst)
	m.release(mask)
}
