package main

import "slices"

// The loops and branches of a machine. Each frees the registers that its body takes.

// value copies a gpr, an int or an argument to a new register.
func (m *machine) value(from any) gpr {
	r := m.gpr()
	m.integer(set, r, from)
	return r
}

func (m *machine) count(name string) gpr   { return m.value(argument(name)) }
func (m *machine) pointer(name string) mem { return mem{base: m.count(name)} }

// clone gives a pointer to the same place that can be advanced by itself.
func (m *machine) clone(p mem) mem { return mem{base: m.value(p.base), offset: p.offset} }

// advance moves p by a gpr or an int of bytes.
func (m *machine) advance(p mem, bytes any) { m.integer(increase, p.base, bytes) }

// scratch reserves the function's frame, aligned to a cache line.
func (m *machine) scratch(bytes int) mem {
	const line = 64
	p := mem{base: m.gpr()}
	m.frame = bytes + line
	m.stack(p.base)
	m.advance(p, line-1)
	m.integer(mask, p.base, -line)
	return p
}

// repeat runs body a gpr, an int or an argument of times, and at least once.
func (m *machine) repeat(times any, body func()) {
	defer m.scope()()
	left, top := m.value(times), m.label()
	m.mark(top)
	body()
	m.countDown(left, top)
}

// whileAtLeast runs body until n is less than limit.
func (m *machine) whileAtLeast(n gpr, limit int, body func()) {
	defer m.scope()()
	top, done := m.label(), m.label()
	m.jumpIf(n, below, limit, done)
	m.mark(top)
	body()
	m.jumpIf(n, above, limit-1, top)
	m.mark(done)
}

// when runs body unless a gpr or an argument is zero.
func (m *machine) when(flag any, body func()) {
	skip, undo := m.label(), m.scope()
	r, ok := flag.(gpr)
	if !ok {
		r = m.value(flag)
	}
	m.jumpIf(r, equal, 0, skip)
	undo()
	defer m.scope()()
	body()
	m.mark(skip)
}

// A strip loads a pointer parameter, moved to the lanes that are being worked on.
type strip func(name string) mem

// strips runs body for each group of so many registers across a Vec.
func (m *machine) strips(registers int, body func(strip)) {
	defer m.scope()()
	if registers*m.bytes() == vecBytes {
		body(m.pointer)
		return
	}
	offset, top := m.value(0), m.label()
	m.mark(top)
	body(func(name string) mem {
		p := m.pointer(name)
		m.advance(p, offset)
		return p
	})
	m.integer(increase, offset, registers*m.bytes())
	m.jumpIf(offset, below, vecBytes, top)
}

// sweep walks the planes n Vecs on, calling visit at each.
func (m *machine) sweep(n any, planes []mem, visit func()) {
	m.hoist(func() {
		m.repeat(n, func() {
			visit()
			for _, p := range planes {
				m.advance(p, vecBytes)
			}
		})
	})
}

// interleave writes n runs of straight code, each with registers of its own, an instruction of each in turn.
// A processor sees too few instructions ahead to overlap long chains by itself.
func (m *machine) interleave(n int, body func(i int)) {
	defer m.scope()()
	start, streams := len(m.lines), make([][]string, n)
	for m.stream = range n {
		m.taken = nil
		undo := m.scope()
		body(m.stream)
		undo()
		for _, r := range slices.Clone(m.taken) {
			m.take(r)
		}
		streams[m.stream], m.lines = slices.Clone(m.lines[start:]), m.lines[:start]
	}
	m.stream = 0
	for line := 0; slices.ContainsFunc(streams, func(s []string) bool { return line < len(s) }); line++ {
		for _, s := range streams {
			m.lines = append(m.lines, s[min(line, len(s)):min(line+1, len(s))]...)
		}
	}
}
