package main

import (
	"fmt"
	"math"
	"slices"
)

// An operand is a reg, a mem, a constant, a uniform or an invariant.
type operand any

type (
	reg int    // a vector register
	gpr string // a general register, by its name in Go's assembler

	// A mem is the address base + index + offset. Only a load of one float may have an index.
	mem struct {
		base, index gpr
		offset      int
	}

	constant  uint32 // the same bits in every lane
	uniform   string // a float32 parameter, in every lane
	invariant mem    // memory that does not change while [machine.hoist] runs
	argument  string // an integer or pointer parameter
)

func number(x float32) constant { return constant(math.Float32bits(x)) }

func (p mem) plus(bytes int) mem {
	p.offset += bytes
	return p
}

// A listing is one function as it is written: its lines, and the registers that are still free.
type listing struct {
	params  []param
	lines   []string
	frame   int // bytes of stack
	labels  int
	vectors []reg
	general []gpr
	fewest  int   // free vector registers, at the worst point so far
	taken   []reg // since [machine.interleave] began its present stream
	stream  int
}

func (l *listing) emit(format string, args ...any) {
	l.lines = append(l.lines, "\t"+fmt.Sprintf(format, args...))
}

func (l *listing) label() string {
	l.labels++
	return fmt.Sprintf("l%d", l.labels)
}

func (l *listing) mark(label string) { l.lines = append(l.lines, label+":") }

// slot is where the caller left a parameter.
func (l *listing) slot(name string) string {
	p := l.params[slices.IndexFunc(l.params, func(p param) bool { return p.name == name })]
	return fmt.Sprintf("%s+%d(FP)", p.name, p.offset)
}

func (l *listing) reg() reg { return l.take(slices.Min(l.vectors)) }

func (l *listing) take(r reg) reg {
	l.vectors = slices.DeleteFunc(l.vectors, func(free reg) bool { return free == r })
	l.fewest, l.taken = min(l.fewest, len(l.vectors)), append(l.taken, r)
	return r
}

func (l *listing) regs(n int) []reg {
	out := make([]reg, n)
	for i := range out {
		out[i] = l.reg()
	}
	return out
}

func (l *listing) release(rs ...reg) { l.vectors = append(l.vectors, rs...) }

func (l *listing) gpr() gpr {
	r := l.general[0]
	l.general = l.general[1:]
	return r
}

// scope frees every register that is taken before the function that it returns is called.
func (l *listing) scope() func() {
	vectors, general := slices.Clone(l.vectors), l.general
	return func() { l.vectors, l.general = vectors, general }
}
