package main

// A scalarAt is one float in memory, for every lane.
type scalarAt mem

// A term is a value in a formula: a primitive of other terms, or else an operand.
type term struct {
	name  string
	args  []*term
	place operand // where the value is, once it is known
	uses  int     // that are still to come
	// replaces is a value that stays in a register from point to point, and that this is the next of.
	replaces *term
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
	"sqrt": unary(sqrt), "floor": unary(floor), "exp2": exponential(exp2Fine), "roughExp2": exponential(exp2Rough),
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
	if one, ok := t.place.(scalarAt); ok {
		r := m.reg()
		m.broadcast(r, mem(one))
		t.place = r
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
	if old := t.replaces; old != nil && old.uses == 1 {
		dst = old.place.(reg)
	} else if n := len(spent) - 1; n >= 0 && (m.memoryOperands || len(operands) != 3 || operands[2] == spent[n]) {
		dst, spent = spent[n], spent[:n]
	} else {
		dst = m.reg()
	}
	primitives[t.name](m, dst, operands)
	m.release(spent...)
	t.place = dst
}
