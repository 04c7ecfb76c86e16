package main

import "slices"

// A term is a value in a formula: a primitive of other terms, or else an operand.
type term struct {
	name  string
	args  []*term
	place operand // where the value is, once it is known
	uses  int     // that are still to come
}

// arithmetic joins two terms, and fuses a product with a sum.
func arithmetic(operator string, a, b *term) *term {
	switch {
	case b.name == "*" && operator == "+":
		return &term{name: "fma", args: []*term{b.args[0], b.args[1], a}}
	case b.name == "*" && operator == "-":
		return &term{name: "fms", args: []*term{b.args[0], b.args[1], a}}
	case a.name == "*" && operator == "+":
		return arithmetic(operator, b, a)
	}
	return &term{name: operator, args: []*term{a, b}}
}

// A primitive sets dst, which may be the register of any of its operands.
type primitive func(m *machine, dst reg, x []operand)

func binary(o op) primitive {
	return func(m *machine, dst reg, x []operand) { m.do(o, dst, x[0], x[1]) }
}

func unary(o op) primitive { return func(m *machine, dst reg, x []operand) { m.apply(o, dst, x[0]) } }

func exponential(polynomial []float32) primitive {
	return func(m *machine, dst reg, x []operand) {
		defer m.scope()()
		m.exp2(dst, m.inRegister(x[0]), polynomial)
	}
}

var primitives = map[string]primitive{
	"+": binary(add), "-": binary(sub), "*": binary(mul), "/": binary(div),
	"atMost": binary(atMost), "atLeast": binary(atLeast), "lesser": binary(lesser), "greater": binary(greater),
	"sqrt": unary(sqrt), "floor": unary(floor), "exp2": exponential(exp2Fine), "roughExp2": exponential(exp2Medium),
	"log2":   func(m *machine, dst reg, x []operand) { m.log2(dst, x[0]) },
	"fma":    func(m *machine, dst reg, x []operand) { m.mulAdd(dst, x[0], x[1], x[2]) },
	"fms":    func(m *machine, dst reg, x []operand) { m.mulSub(dst, x[0], x[1], x[2]) },
	"ifLess": func(m *machine, dst reg, x []operand) { m.ifLess(dst, x[0], x[1], x[2], x[3]) },
}

func (t *term) countUse() {
	if t.uses++; t.uses == 1 {
		for _, arg := range t.args {
			arg.countUse()
		}
	}
}

// evaluate gives t a place. A register is freed at the last use of its term.
func (m *machine) evaluate(t *term) {
	if _, inMemory := t.place.(mem); inMemory && t.uses > 1 {
		t.place = m.load(t.place)
	}
	if t.place != nil {
		return
	}
	for _, arg := range t.args {
		m.evaluate(arg)
	}
	var (
		operands []operand
		spent    []reg
	)
	for _, arg := range t.args {
		operands = append(operands, arg.place)
		arg.uses--
		if r, ok := arg.place.(reg); ok && arg.uses == 0 {
			spent = append(spent, r)
		}
	}
	// The last is what a multiply-add adds to, and NEON can overwrite only that.
	var dst reg
	if n := len(spent) - 1; n >= 0 && (m.memoryOperands || len(operands) != 3 || operands[2] == spent[n]) {
		dst, spent = spent[n], spent[:n]
	} else {
		dst = m.reg()
	}
	primitives[t.name](m, dst, operands)
	m.release(spent...)
	t.place = dst
}

// lanewise applies a formula to a Vec, or to planes of n. The formula replaces the values of the variables that it writes.
func (m *machine) lanewise(vars []variable, planes bool, formula func(map[string]*term)) {
	const longestUnrolled = 48 // instructions
	pointers := map[string]mem{}
	for _, v := range vars {
		if !v.scalar {
			pointers[v.name] = m.pointer(v.name)
		}
	}
	registers, start := vecBytes/m.bytes(), len(m.lines)
	m.applyFormula(vars, pointers, 0, formula)
	length, unrolled := len(m.lines)-start, registers
	for unrolled > 1 && unrolled*length > longestUnrolled {
		unrolled /= 2
	}
	m.lines = m.lines[:start]

	body := func() {
		for v := range unrolled {
			m.applyFormula(vars, pointers, v, formula)
		}
	}
	step := func(bytes func(variable) int) {
		for _, v := range vars {
			if n := bytes(v); n != 0 && !v.scalar {
				m.advance(pointers[v.name], n)
			}
		}
	}
	walked := 0
	wholeVec := body
	if unrolled < registers {
		walked = vecBytes
		wholeVec = func() {
			m.repeat(registers/unrolled, func() {
				body()
				step(func(variable) int { return unrolled * m.bytes() })
			})
		}
	}
	if !planes {
		m.hoist(wholeVec)
		return
	}
	m.sweep(points, nil, func() {
		wholeVec()
		step(func(v variable) int {
			if v.common {
				return -walked
			}
			return vecBytes - walked
		})
	})
}

// applyFormula works on one register of each Vec. It stores nothing until it has read everything.
func (m *machine) applyFormula(vars []variable, pointers map[string]mem, register int, formula func(map[string]*term)) {
	defer m.scope()()
	values := map[string]*term{}
	for _, v := range vars {
		if values[v.name] = (&term{place: uniform(v.name)}); !v.scalar {
			values[v.name].place = m.at(pointers[v.name], 0, register)
		}
	}
	formula(values)
	results := slices.DeleteFunc(slices.Clone(vars), func(v variable) bool { return !v.written })
	for _, v := range results {
		values[v.name].countUse()
	}
	held := make([]reg, len(results))
	for i, v := range results {
		m.evaluate(values[v.name])
		held[i] = m.inRegister(values[v.name].place)
	}
	for i, v := range results {
		m.store(m.at(pointers[v.name], 0, register), held[i])
	}
}
