package main

import (
	"fmt"
	"slices"
	"strings"
)

// x86 is the back end for AVX2 and AVX-512. It writes only VEX and EVEX forms,
// because legacy SSE stalls some processors for 100 ns when wide registers are in use.
type x86 struct {
	*machine
	constants *[]constant
}

func newX86(lanes, registers int) func(*[]constant) *machine {
	return func(constants *[]constant) *machine {
		m := newMachine(traits{lanes: lanes, across: lanes / 4, memoryOperands: true, avx512: lanes == 16}, registers,
			"AX BX CX DX SI DI R8 R9 R10 R11 R12 R13 R14")
		m.backEnd = x86{m, constants}
		return m
	}
}

// x86Data lays each constant out for AVX2, which cannot broadcast an operand, and numbers the lanes.
func x86Data(constants []constant) (lines []string) {
	for _, c := range constants {
		for i := range 4 {
			lines = append(lines, fmt.Sprintf("DATA c%08x<>+%d(SB)/8, $0x%08[1]x%08[1]x", c, 8*i))
		}
		lines = append(lines, fmt.Sprintf("GLOBL c%08x<>(SB), RODATA|NOPTR, $32", c))
	}
	for lane := range 16 {
		lines = append(lines, fmt.Sprintf("DATA lanes<>+%d(SB)/4, $%d", 4*lane, lane))
	}
	return append(lines, "GLOBL lanes<>(SB), RODATA|NOPTR, $64")
}

var x86Names = map[op]string{
	add: "VADDPS", sub: "VSUBPS", mul: "VMULPS", div: "VDIVPS",
	atMost: "VMINPS", atLeast: "VMAXPS", lesser: "VMINPS", greater: "VMAXPS",
	addInt: "VPADDD", subInt: "VPSUBD", minInt: "VPMINSD", maxInt: "VPMAXSD", higherNegative: "VPMINUD",
	zipLow: "VUNPCKLPS", zipHigh: "VUNPCKHPS", sqrt: "VSQRTPS", toInt: "VCVTTPS2DQ", toFloat: "VCVTDQ2PS",
	scale: "VSCALEFPS", roughReciprocal: "VRCP14PS",
}

const (
	roundDown = 9
	lessThan  = 0x11
)

func xmm(r reg) string { return fmt.Sprintf("X%d", r) }
func ymm(r reg) string { return fmt.Sprintf("Y%d", r) }

// either picks the name for AVX-512 or that for AVX2.
func (x x86) either(avx512, avx2 string) string {
	if x.avx512 {
		return avx512
	}
	return avx2
}

// put writes an instruction, with its operands in Go's order.
func (x x86) put(name string, operands ...any) {
	texts := make([]string, len(operands))
	for i, o := range operands {
		switch o := o.(type) {
		case reg:
			texts[i] = fmt.Sprintf("%s%d", x.either("Z", "Y"), o)
		case mem:
			if texts[i] = fmt.Sprintf("%d(%s)", o.offset, o.base); o.index != "" {
				texts[i] += fmt.Sprintf("(%s*1)", o.index)
			}
		case constant:
			if !slices.Contains(*x.constants, o) {
				*x.constants = append(*x.constants, o)
			}
			if texts[i] = fmt.Sprintf("c%08x<>(SB)", o); name != "VBROADCASTSS" {
				name += x.either(".BCST", "")
			}
		case uniform:
			texts[i] = x.slot(string(o))
		case argument:
			texts[i] = x.slot(string(o))
		case int:
			texts[i] = fmt.Sprintf("$%d", o)
		default:
			texts[i] = fmt.Sprint(o)
		}
	}
	x.emit("%s %s", name, strings.Join(texts, ", "))
}

func (x x86) copy(dst reg, from operand) {
	switch from.(type) {
	case reg, mem:
		x.put("VMOVUPS", from, dst)
	default:
		if from == constant(0) {
			x.put("VXORPS", dst, dst, dst)
		} else {
			x.put("VBROADCASTSS", from, dst)
		}
	}
}

func (x x86) store(to mem, from reg)      { x.put("VMOVUPS", from, to) }
func (x x86) broadcast(dst reg, from mem) { x.put("VBROADCASTSS", from, dst) }

func (x x86) broadcastInt(dst reg, from gpr) {
	x.put("VMOVQ", from, xmm(dst))
	x.put("VPBROADCASTD", xmm(dst), dst)
}

func (x x86) unary(o op, dst, a reg) {
	switch o {
	case floor:
		x.put(x.either("VRNDSCALEPS", "VROUNDPS"), roundDown, a, dst)
	case fraction:
		x.put("VREDUCEPS", roundDown, a, dst)
	default:
		x.put(x86Names[o], a, dst)
	}
}

func (x x86) binary(o op, dst, a reg, b operand) { x.put(x86Names[o], b, a, dst) }

func (x x86) shift(dst, a reg, bits int) {
	if bits < 0 {
		x.put("VPSRAD", -bits, a, dst)
	} else {
		x.put("VPSLLD", bits, a, dst)
	}
}

func (x x86) tag(r, keep, label reg) {
	if x.avx512 {
		x.put("VPTERNLOGD", 0xea, label, keep, r)
		return
	}
	x.put("VPAND", keep, r, r)
	x.put("VPOR", label, r, r)
}

func (x x86) fuse(dst, a reg, b, c operand, subtract bool) {
	name := "VFMADD"
	if subtract {
		name = "VFNMADD"
	}
	switch _, inRegister := b.(reg); {
	case c == dst:
		x.put(name+"231PS", b, a, dst)
	case inRegister:
		x.put(name+"213PS", c, b, dst)
	default:
		x.put(name+"132PS", b, c, dst)
	}
}

func (x x86) addMultiples(sums, rows []reg, factor mem) {
	defer x.scope()()
	w := x.reg()
	x.broadcast(w, factor)
	for v, row := range rows {
		x.fuse(sums[v], row, w, sums[v], false)
	}
}

// marks is the mask register of the present stream.
func (x x86) marks() string { return fmt.Sprintf("K%d", 3+x.stream) }

func (x x86) compare(a reg, b operand) (less reg) {
	if x.avx512 {
		x.put("VCMPPS", lessThan, b, a, x.marks())
		return less
	}
	less = x.reg()
	x.put("VCMPPS", lessThan, b, a, less)
	return less
}

func (x x86) pick(dst, less reg, yes operand, no reg) {
	if x.avx512 {
		x.put("VBLENDMPS", yes, no, x.marks(), dst)
	} else {
		x.put("VBLENDVPS", less, yes, no, dst)
	}
}

func (x86) tableIndex(reg) {}

func (x x86) lookUp(table mem, indices []operand, use func(int, reg)) {
	defer x.scope()()
	entries, entry := x.reg(), x.reg()
	x.put("VMOVUPS", table, ymm(entries))
	for v, index := range indices {
		undo := x.scope()
		x.put("VPERMPS", entries, x.inRegister(index), entry)
		undo()
		use(v, entry)
	}
}

func (x x86) fetch(dst reg, values mem, index reg) {
	defer x.scope()()
	offsets := x.reg()
	x.shift(offsets, index, 6)
	x.put("VPADDD", "lanes<>(SB)", offsets, offsets)
	x.copy(dst, constant(0)) // so that the gather does not wait for what it held
	from := fmt.Sprintf("%d(%s)(%s%d*4)", values.offset, values.base, x.either("Z", "Y"), offsets)
	if x.avx512 {
		x.put("KXNORW", "K0", "K0", "K2")
		x.put("VGATHERDPS", from, "K2", dst)
		return
	}
	all := x.reg()
	x.put("VPCMPEQD", all, all, all)
	x.put("VGATHERDPS", all, from, dst)
}

func (x x86) loadQuads(dst reg, from mem, step int) {
	x.put("VMOVUPS", from, xmm(dst))
	for place := 1; place < x.lanes/4; place++ {
		x.put(x.either("VINSERTF32X4", "VINSERTF128"), place, from.plus(place*step), dst, dst)
	}
}

// foldQuads combines every four lanes of r into its first four.
func (x x86) foldQuads(o op, r reg) {
	defer x.scope()()
	high := x.reg()
	if x.avx512 {
		x.put("VEXTRACTF64X4", 1, r, ymm(high))
		x.put(x86Names[o], ymm(high), ymm(r), ymm(r))
	}
	x.put(x.either("VEXTRACTF32X4", "VEXTRACTF128"), 1, ymm(r), xmm(high))
	x.put(x86Names[o], xmm(high), xmm(r), xmm(r))
}

func (x x86) addQuads(to mem, r reg) {
	x.foldQuads(add, r)
	x.put("VADDPS", to, xmm(r), xmm(r))
	x.put("VMOVUPS", xmm(r), to)
}

func (x x86) least(dst gpr, r reg) {
	defer x.scope()()
	x.foldQuads(minInt, r)
	other := xmm(x.reg())
	for _, swap := range []int{0b01001110, 0b10110001} { // halves, then neighbours
		x.put("VPSHUFD", swap, xmm(r), other)
		x.put("VPMINSD", other, xmm(r), xmm(r))
	}
	x.put("VMOVD", xmm(r), dst)
	x.put("MOVLQSX", dst, dst)
}

func (x x86) maskBelow(dst gpr, r, limit reg) {
	if x.avx512 {
		x.put("VCMPPS", lessThan, limit, r, "K1")
		x.put("KMOVW", "K1", dst)
		return
	}
	x.put("VCMPPS", lessThan, limit, r, r)
	x.put("VMOVMSKPS", r, dst)
}

func (x x86) storeInt(to mem, from gpr) { x.put("MOVQ", from, to) }

func (x x86) integer(o intOp, dst gpr, from any) {
	names := [...]string{set: "MOVQ", increase: "ADDQ", decrease: "SUBQ", multiply: "IMULQ", shiftLeft: "SHLQ", shiftRight: "SHRQ", mask: "ANDQ"}
	x.put(names[o], from, dst)
}

func (x x86) stack(dst gpr) { x.put("MOVQ", "SP", dst) }

func (x x86) jumpIf(a gpr, c condition, b any, label string) {
	x.put("CMPQ", a, b)
	x.put([...]string{below: "JLT", equal: "JEQ", above: "JGT"}[c], label)
}

func (x x86) jumpUnlessAnyPositive(r reg, label string) {
	const greaterThan = 0x1e
	if x.avx512 {
		x.put("VCMPPS", greaterThan, x.source(constant(0)), r, "K1")
		x.put("KORTESTW", "K1", "K1")
	} else {
		x.put("VCMPPS", greaterThan, x.source(constant(0)), r, r)
		x.put("VTESTPS", r, r)
	}
	x.put("JEQ", label)
}

func (x x86) countDown(n gpr, label string) {
	x.put("DECQ", n)
	x.put("JGT", label)
}

func (x x86) finish() {
	x.emit("VZEROUPPER")
	x.emit("RET")
}
