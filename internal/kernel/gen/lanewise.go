package main

import (
	"fmt"
	"slices"
)

// A lanewise applies a formula to a Vec, or to planes of n.
type lanewise struct {
	*machine
	vars []variable
	// formula replaces the values of the variables that it writes.
	formula  func(map[string]*term)
	pointers map[string]mem
	// carried holds the common variables that are written.
	carried map[string][]reg
}

func (v variable) isCarried() bool { return v.kind == "common" && v.written }

func (l lanewise) write(planes bool) {
	if slices.ContainsFunc(l.vars, variable.isCarried) {
		l.inStrips()
		return
	}
	for _, v := range l.vars {
		if v.kind != "uniform" {
			l.pointers[v.name] = l.pointer(v.name)
		}
	}
	const longest = 48 // instructions in a loop
	length, streams := l.measure()
	registers, unrolled := vecBytes/l.bytes(), vecBytes/l.bytes()
	for unrolled > streams && unrolled*length > longest {
		unrolled /= 2
	}
	walked, wholeVec := 0, func() { l.applyAcross(unrolled, streams) }
	if unrolled < registers {
		walked, wholeVec = vecBytes, func() {
			l.repeat(registers/unrolled, func() {
				l.applyAcross(unrolled, streams)
				l.step(unrolled*l.bytes(), "float32", "common", "coarse", "array")
			})
			l.step(-vecBytes, "common", "coarse")
		}
	}
	if planes {
		l.eachPoint(vecBytes-walked, wholeVec)
	} else {
		l.hoist(wholeVec)
	}
}

// measure gives the instructions that the formula has, and how many copies of it to interleave.
func (l lanewise) measure() (length, streams int) {
	const (
		short = 16 // instructions, which overlap as they are
		spare = 4  // registers, for constants
	)
	start, fewest, wanted := len(l.lines), l.fewest, l.wanted
	l.fewest = len(l.vectors)
	l.applyTo(0)
	length, streams = len(l.lines)-start, 4
	for streams > 1 && (length < short || streams*(len(l.vectors)-l.fewest) > len(l.vectors)-spare) {
		streams /= 2
	}
	l.lines, l.fewest, l.wanted = l.lines[:start], fewest, wanted
	return length, streams
}

// inStrips walks the planes once for each group of rows whose carried values fit half the registers.
func (l lanewise) inStrips() {
	carried := slices.DeleteFunc(slices.Clone(l.vars), func(v variable) bool { return !v.isCarried() })
	across := min(2*l.across, vecBytes/l.bytes())
	for across*len(carried) > len(l.vectors)/2 {
		across /= 2
	}
	l.strips(across, func(strip strip) {
		for _, v := range carried {
			l.carried[v.name] = l.regs(across)
			undo := l.scope()
			from := strip(v.name)
			for i, r := range l.carried[v.name] {
				l.move(r, l.at(from, 0, i))
			}
			undo()
		}
		undo := l.scope()
		for _, v := range l.vars {
			if v.kind == "perPoint" {
				l.pointers[v.name] = l.pointer(v.name)
			} else if v.kind != "uniform" && !v.isCarried() {
				l.pointers[v.name] = strip(v.name)
			}
		}
		_, streams := l.measure()
		l.eachPoint(vecBytes, func() { l.applyAcross(across, min(streams, across)) })
		undo()
		for _, v := range carried {
			l.storeAcross(strip(v.name), l.carried[v.name])
		}
	})
}

// eachPoint calls visit, and then moves the planes on by so many bytes.
func (l lanewise) eachPoint(bytes int, visit func()) {
	const stride = argument("stride")
	var left gpr
	if hasKind(l.vars, "coarse") {
		left = l.value(stride)
	}
	l.sweep(points, nil, func() {
		visit()
		l.step(bytes, "float32")
		l.step(4, "perPoint")
		if left != "" {
			same := l.label()
			l.countDown(left, same)
			l.integer(set, left, stride)
			l.step(vecBytes, "coarse")
			l.mark(same)
		}
	})
}

// step moves the pointers of some kinds of variable.
func (l lanewise) step(bytes int, kinds ...string) {
	for _, v := range l.vars {
		if bytes != 0 && slices.Contains(kinds, v.kind) {
			l.advance(l.pointers[v.name], bytes)
		}
	}
}

func (l lanewise) applyAcross(registers, streams int) {
	for first := 0; first < registers; first += streams {
		l.interleave(streams, func(i int) { l.applyTo(first + i) })
	}
}

func (l lanewise) input(v variable, register int) *term {
	switch at := l.at(l.pointers[v.name], 0, register); {
	case v.kind == "uniform":
		return &term{place: uniform(v.name)}
	case v.kind == "perPoint":
		return &term{place: scalarAt(l.pointers[v.name])}
	case v.isCarried():
		return &term{place: l.carried[v.name][register], uses: 1} // so that its register is never freed
	case v.kind == "common" && len(l.carried) > 0:
		return &term{place: invariant(at)}
	default:
		return &term{place: at}
	}
}

// applyTo works on one register of each Vec. It stores nothing until it has read everything.
func (l lanewise) applyTo(register int) {
	defer l.scope()()
	inputs, values := map[string]*term{}, map[string]*term{}
	for _, v := range l.vars {
		for k := range v.length {
			values[fmt.Sprintf("%s[%d]", v.name, k)] = &term{place: l.at(l.pointers[v.name], k, register)}
		}
		inputs[v.name] = l.input(v, register)
		values[v.name] = inputs[v.name]
	}
	l.formula(values)
	results := slices.DeleteFunc(slices.Clone(l.vars), func(v variable) bool { return !v.written })
	for _, v := range results {
		if values[v.name].countUse(); v.isCarried() {
			values[v.name].replaces = inputs[v.name]
		}
	}
	held := make([]reg, len(results))
	for i, v := range results {
		l.evaluate(values[v.name])
		held[i] = l.inRegister(values[v.name].place)
	}
	for i, v := range results {
		if v.isCarried() {
			l.move(l.carried[v.name][register], held[i])
		} else {
			l.store(l.at(l.pointers[v.name], 0, register), held[i])
		}
	}
}
