package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// arm64 is the back end for NEON. Go's assembler lacks most of its arithmetic, so that is written
// as words, each with the text that a disassembler must give for it (TestNEONEncodings).
type arm64 struct {
	*machine
	constants *[]constant
}

// constantBase holds the address of the table of constants.
const constantBase = "R26"

func newARM64(constants *[]constant) *machine {
	m := newMachine(traits{lanes: 4, across: 4}, 32, "R0 R1 R2 R3 R4 R5 R6 R7 R8 R9 R10 R11 R12 R13 R14 R15 R19 R20")
	m.backEnd = arm64{m, constants}
	return m
}

func arm64Data(constants []constant) (lines []string) {
	for i := range 2 * len(constants) {
		lines = append(lines, fmt.Sprintf("DATA constants<>+%d(SB)/8, $0x%08[2]x%08[2]x", 8*i, constants[i/2]))
	}
	return append(lines, fmt.Sprintf("GLOBL constants<>(SB), RODATA|NOPTR, $%d", 16*len(constants)))
}

// An encoding is an instruction with zeros for its registers.
type encoding struct {
	name string
	bits uint32
}

var (
	arm64Encodings = map[op]encoding{
		add: {"fadd", 0x4e20d400}, sub: {"fsub", 0x4ea0d400}, mul: {"fmul", 0x6e20dc00}, div: {"fdiv", 0x6e20fc00},
		atMost: {"fminnm", 0x4ea0c400}, atLeast: {"fmaxnm", 0x4e20c400},
		addInt: {"add", 0x4ea08400}, subInt: {"sub", 0x6ea08400},
		minInt: {"smin", 0x4ea06c00}, maxInt: {"smax", 0x4ea06400}, higherNegative: {"umin", 0x6ea06c00},
		zipLow: {"zip1", 0x4e803800}, zipHigh: {"zip2", 0x4e807800},
		sqrt: {"fsqrt", 0x6ea1f800}, floor: {"frintm", 0x4e219800}, toInt: {"fcvtzs", 0x4ea1b800}, toFloat: {"scvtf", 0x4e21d800},
	}
	fmla, fmls    = encoding{"fmla", 0x4e20cc00}, encoding{"fmls", 0x4ea0cc00}
	fcmgt, mulInt = encoding{"fcmgt", 0x6ea0e400}, encoding{"mul", 0x4ea09c00}
	xtn           = encoding{"xtn", 0x0e612800}
	sminv, umaxv  = encoding{"sminv", 0x4eb1a800}, encoding{"umaxv", 0x6eb0a800}
)

// word writes an instruction whose registers are in the usual fields, and are shown as the format says.
func (a arm64) word(e encoding, format string, rs ...reg) {
	numbers := make([]any, len(rs))
	for i, r := range rs {
		e.bits |= uint32(r) << [...]int{0, 5, 16}[i]
		numbers[i] = r
	}
	a.emit("WORD $0x%08x // %s %s", e.bits, e.name, fmt.Sprintf(format, numbers...))
}

func (a arm64) three(e encoding, dst, x, y reg) { a.word(e, "v%d.4s, v%d.4s, v%d.4s", dst, x, y) }

// bitwise writes one of the logical instructions, which Go's assembler has.
func (a arm64) bitwise(name string, dst, x, y reg) {
	a.emit("%s V%d.B16, V%d.B16, V%d.B16", name, y, x, dst)
}

func (arm64) address(p mem) string {
	if p.index == "" {
		return fmt.Sprintf("%d(%s)", p.offset, p.base)
	}
	if p.offset != 0 {
		panic("arm64 has no address with both an index and an offset")
	}
	return fmt.Sprintf("(%s)(%s)", p.base, p.index)
}

func (a arm64) copy(dst reg, from operand) {
	switch from := from.(type) {
	case reg:
		a.emit("VMOV V%d.B16, V%d.B16", from, dst)
	case mem:
		a.emit("FMOVQ %s, F%d", a.address(from), dst)
	case uniform:
		a.spread(dst, a.slot(string(from)))
	case constant:
		if from == 0 {
			a.emit("VMOVI $0, V%d.B16", dst)
			return
		}
		if !slices.Contains(*a.constants, from) {
			*a.constants = append(*a.constants, from)
		}
		a.copy(dst, mem{base: constantBase, offset: 16 * slices.Index(*a.constants, from)})
	}
}

func (a arm64) spread(dst reg, address string) {
	a.emit("FMOVS %s, F%d", address, dst)
	a.emit("VDUP V%d.S[0], V%[1]d.S4", dst)
}

func (a arm64) store(to mem, from reg)         { a.emit("FMOVQ F%d, %s", from, a.address(to)) }
func (a arm64) broadcast(dst reg, from mem)    { a.spread(dst, a.address(from)) }
func (a arm64) broadcastInt(dst reg, from gpr) { a.emit("VDUP %s, V%d.S4", from, dst) }
func (a arm64) unary(o op, dst, x reg)         { a.word(arm64Encodings[o], "v%d.4s, v%d.4s", dst, x) }

func (a arm64) binary(o op, dst, x reg, y operand) {
	switch o {
	case lesser:
		a.ifLess(dst, x, y, x, y)
	case greater:
		a.ifLess(dst, y, x, x, y)
	default:
		a.three(arm64Encodings[o], dst, x, y.(reg))
	}
}

func (a arm64) shift(dst, x reg, bits int) {
	e := encoding{"shl", 0x4f005400 | uint32(32+bits)<<16}
	if bits < 0 {
		e, bits = encoding{"sshr", 0x4f000400 | uint32(64+bits)<<16}, -bits
	}
	a.word(e, "v%d.4s, v%d.4s, #"+strconv.Itoa(bits), dst, x)
}

func (a arm64) tag(x, keep, label reg) { a.bitwise("VBIF", x, label, keep) }

func (a arm64) fuse(dst, x reg, y, c operand, subtract bool) {
	defer a.scope()()
	e, sum := fmla, dst
	if subtract {
		e = fmls
	}
	if c != dst {
		sum = a.load(c)
	}
	a.three(e, sum, x, y.(reg))
	a.move(dst, sum)
}

func (a arm64) addMultiples(sums, rows []reg, factor mem) {
	defer a.scope()()
	w := a.reg()
	a.emit("FMOVS %s, F%d", a.address(factor), w)
	for v, row := range rows {
		a.word(encoding{"fmla", 0x4f801000}, "v%d.4s, v%d.4s, v%d.s[0]", sums[v], row, w)
	}
}

func (a arm64) compare(x reg, y operand) (less reg) {
	less = a.reg()
	a.three(fcmgt, less, y.(reg), x)
	return less
}

func (a arm64) pick(dst, less reg, yes operand, no reg) {
	if dst == yes {
		a.bitwise("VBIF", dst, no, less)
		return
	}
	a.move(dst, no)
	a.bitwise("VBIT", dst, yes.(reg), less)
}

// tableIndex gives the places of each entry's four bytes.
func (a arm64) tableIndex(x reg) {
	defer a.scope()()
	a.three(mulInt, x, x, a.inRegister(constant(0x04040404)))
	a.do(addInt, x, x, constant(0x03020100))
}

func (a arm64) lookUp(table mem, indices []operand, use func(int, reg)) {
	defer a.scope()()
	// The table must be in neighbouring registers.
	first := a.vectors[slices.IndexFunc(a.vectors, func(r reg) bool { return slices.Contains(a.vectors, r+1) })]
	a.copy(a.take(first), table)
	a.copy(a.take(first+1), table.plus(16))
	entry := a.reg()
	for v, index := range indices {
		if !a.isRegister(index) {
			a.move(entry, index)
			index = entry
		}
		a.emit("VTBL V%d.B16, [V%d.B16, V%d.B16], V%d.B16", a.inRegister(index), first, first+1, entry)
		use(v, entry)
	}
}

func (a arm64) fetch(dst reg, values mem, index reg) {
	defer a.scope()()
	row, one := a.gpr(), a.reg()
	for lane := range a.lanes {
		a.emit("VMOV V%d.S[%d], %s", index, lane, row)
		a.emit("ADD %s<<8, %s, %[1]s", row, values.base)
		from := a.address(mem{base: row, offset: values.offset + 4*lane})
		if lane == 0 {
			a.emit("FMOVS %s, F%d", from, dst)
			continue
		}
		a.emit("FMOVS %s, F%d", from, one)
		a.emit("VMOV V%d.S[0], V%d.S[%d]", one, dst, lane)
	}
}

func (a arm64) loadQuads(dst reg, from mem, _ int) { a.copy(dst, from) }

func (a arm64) addQuads(to mem, x reg) {
	a.do(add, x, x, to)
	a.store(to, x)
}

func (a arm64) fold(e encoding, dst gpr, x reg) {
	a.word(e, "s%d, v%d.4s", x, x)
	a.emit("VMOV V%d.S[0], %s", x, dst)
}

func (a arm64) least(dst gpr, x reg) {
	a.fold(sminv, dst, x)
	a.emit("SXTW %s, %[1]s", dst)
}

// maskBelow narrows each lane's mask to 16 bits, and gathers one bit of each by a multiplication.
func (a arm64) maskBelow(dst gpr, x, limit reg) {
	a.three(fcmgt, x, limit, x)
	a.word(xtn, "v%d.4h, v%d.4s", x, x)
	a.emit("VMOV V%d.D[0], %s", x, dst)
	a.integer(mask, dst, 1<<48|1<<32|1<<16|1)
	a.integer(multiply, dst, 1<<60|1<<45|1<<30|1<<15)
	a.integer(shiftRight, dst, 60)
}

func (a arm64) storeInt(to mem, from gpr) { a.emit("MOVD %s, %s", from, a.address(to)) }

func (a arm64) scalar(x any) string {
	switch x := x.(type) {
	case int:
		return fmt.Sprintf("$%d", x)
	case argument:
		return a.slot(string(x))
	}
	return fmt.Sprint(x)
}

func (a arm64) integer(o intOp, dst gpr, from any) {
	defer a.scope()()
	if _, immediate := from.(int); immediate && o == multiply {
		from = a.value(from)
	}
	names := [...]string{set: "MOVD", increase: "ADD", decrease: "SUB", multiply: "MUL", shiftLeft: "LSL", shiftRight: "LSR", mask: "AND"}
	a.emit("%s %s, %s", names[o], a.scalar(from), dst)
}

// stack skips the saved link register.
func (a arm64) stack(dst gpr) { a.emit("ADD $8, RSP, %s", dst) }

func (a arm64) jumpIf(x gpr, c condition, y any, label string) {
	a.emit("CMP %s, %s", a.scalar(y), x)
	a.emit("%s %s", [...]string{below: "BLT", equal: "BEQ", above: "BGT"}[c], label)
}

func (a arm64) jumpUnlessAnyPositive(x reg, label string) {
	defer a.scope()()
	found := a.gpr()
	a.three(fcmgt, x, x, a.inRegister(constant(0)))
	a.fold(umaxv, found, x)
	a.emit("CBZ %s, %s", found, label)
}

func (a arm64) countDown(n gpr, label string) {
	a.emit("SUBS $1, %s", n)
	a.emit("BGT %s", label)
}

func (a arm64) finish() {
	a.emit("RET")
	if slices.ContainsFunc(a.lines, func(line string) bool { return strings.Contains(line, constantBase) }) {
		a.lines = slices.Insert(a.lines, 0, "\tMOVD $constants<>(SB), "+constantBase)
	}
}
