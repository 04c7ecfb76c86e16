package main

import (
	"cmp"
	"slices"
)

const vecBytes = 256 // one kernel.Vec

// An op is a vector instruction with one or two operands.
type op int

const (
	add op = iota
	sub
	mul
	div
	atMost  // the lesser, where the second operand is not NaN
	atLeast // the greater, likewise
	lesser  // the second operand if either is NaN
	greater
	addInt
	subInt
	minInt
	maxInt
	// higherNegative is the maximum of numbers that are not positive. It compares their
	// bits, because AMD runs a float maximum on the same ports as multiplications.
	higherNegative
	zipLow // interleaves the first two floats of each four
	zipHigh

	sqrt
	floor
	toInt // rounds towards zero
	toFloat

	// Only AVX-512 has these.
	scale           // a·2^⌊b⌋
	fraction        // a − ⌊a⌋
	roughReciprocal // to 6e-5
)

// An intOp changes a general register.
type intOp int

const (
	set intOp = iota
	increase
	decrease
	multiply
	shiftLeft
	shiftRight
	mask
)

type condition int

const (
	below condition = iota
	equal
	above
)

// A backEnd writes one instruction set. An operand that it gets is a reg or,
// if it has traits.memoryOperands, a mem or a constant too.
type backEnd interface {
	// copy also takes a mem, a constant or a uniform.
	copy(dst reg, from operand)
	store(to mem, from reg)
	broadcast(dst reg, from mem)
	broadcastInt(dst reg, from gpr)

	unary(o op, dst, a reg)
	binary(o op, dst, a reg, b operand)
	// shift moves integers left, or right with their sign if bits is negative.
	shift(dst, a reg, bits int)
	// tag sets x = x&keep | label.
	tag(x, keep, label reg)
	// fuse sets dst = c + a·b, or c − a·b. dst is a or c.
	fuse(dst, a reg, b, c operand, subtract bool)
	// addMultiples adds rows[v] times the float at factor to each sums[v].
	addMultiples(sums, rows []reg, factor mem)
	// compare marks the lanes in which a < b, in a new register if it needs one.
	compare(a reg, b operand) (less reg)
	// pick sets dst to yes in the lanes last marked, and to no elsewhere.
	pick(dst, less reg, yes operand, no reg)

	// tableIndex turns integers from 0 to 7 into the form that lookUp reads.
	tableIndex(x reg)
	// lookUp passes use each index's entries in a table of eight floats.
	lookUp(table mem, indices []operand, use func(v int, entry reg))
	// fetch loads, for each lane, that lane of the Vec whose integer index it holds.
	fetch(dst reg, values mem, index reg)
	// loadQuads fills a register four floats at a time, from addresses step bytes apart.
	loadQuads(dst reg, from mem, step int)
	// addQuads adds every four floats of x, which it overwrites, to the four at to.
	addQuads(to mem, x reg)
	// least sets dst to the least integer in x, which it overwrites.
	least(dst gpr, x reg)
	// maskBelow sets a bit of dst for each lane in which x, which it overwrites, is less than limit.
	maskBelow(dst gpr, x, limit reg)

	storeInt(to mem, from gpr)
	// integer takes a gpr, an int or, to set, an argument.
	integer(o intOp, dst gpr, from any)
	// stack sets dst to the address of the frame.
	stack(dst gpr)
	// jumpIf compares a with a gpr or an int.
	jumpIf(a gpr, c condition, b any, label string)
	jumpUnlessAnyPositive(x reg, label string)
	// countDown takes 1 from n, and jumps if any is left.
	countDown(n gpr, label string)
	// finish completes the listing.
	finish()
}

type traits struct {
	lanes          int
	across         int  // registers' worth of rows that a blocked loop handles at once
	memoryOperands bool // and a multiply-add that can overwrite a factor
	avx512         bool
}

// A machine is what kernels are described against. It takes any operand in any
// place, and loads those that the back end cannot.
type machine struct {
	*listing
	backEnd
	traits
	pinned map[operand]reg
	wanted []operand // each use of something that could have been pinned
}

func (m *machine) bytes() int { return 4 * m.lanes }

// at addresses register v of the n-th Vec after p.
func (m *machine) at(p mem, n, v int) mem { return p.plus(n*vecBytes + v*m.bytes()) }

// resolve gives the register that x is pinned in, if there is one.
func (m *machine) resolve(x operand) operand {
	if r, ok := m.pinned[x]; ok {
		return r
	}
	switch x := x.(type) {
	case constant, uniform:
		m.wanted = append(m.wanted, x)
	case invariant:
		m.wanted = append(m.wanted, x)
		return mem(x)
	}
	return x
}

// hoist runs body with the constants that it uses most in the registers that it leaves free.
func (m *machine) hoist(body func()) {
	lines, undo := len(m.lines), m.scope()
	m.wanted, m.fewest = nil, len(m.vectors)
	body()
	undo()
	m.lines = m.lines[:lines]

	uses := map[operand]int{}
	distinct := slices.DeleteFunc(m.wanted, func(x operand) bool { uses[x]++; return uses[x] > 1 })
	slices.SortStableFunc(distinct, func(a, b operand) int { return cmp.Compare(uses[b], uses[a]) })
	defer m.scope()()
	for _, x := range slices.Clone(distinct[:min(len(distinct), m.fewest)]) {
		m.pinned[x] = m.load(x)
	}
	body()
	clear(m.pinned)
}

func (m *machine) move(dst reg, from operand) {
	if from = m.resolve(from); from != dst {
		m.copy(dst, from)
	}
}

// load copies an operand to a new register.
func (m *machine) load(from operand) reg {
	r := m.reg()
	m.move(r, from)
	return r
}

// inRegister gives x in a register that must not be changed.
func (m *machine) inRegister(x operand) reg {
	if r, ok := m.pinned[x]; ok {
		return r
	}
	if r, ok := x.(reg); ok {
		return r
	}
	return m.load(x)
}

// source gives x in a form that can be an instruction's last operand.
func (m *machine) source(x operand) operand {
	if _, scalar := x.(uniform); scalar || !m.memoryOperands {
		return m.inRegister(x)
	}
	return m.resolve(x)
}

func (m *machine) isRegister(x operand) bool {
	_, pinned := m.pinned[x]
	_, ok := x.(reg)
	return ok || pinned
}

// do sets dst = a o b.
func (m *machine) do(o op, dst reg, a, b operand) {
	defer m.scope()()
	if (o == add || o == mul) && !m.isRegister(a) {
		a, b = b, a
	}
	if !m.isRegister(a) && b != dst {
		m.move(dst, a)
		a = dst
	}
	m.binary(o, dst, m.inRegister(a), m.source(b))
}

func (m *machine) apply(o op, dst reg, a operand) {
	if !m.isRegister(a) {
		m.move(dst, a)
		a = dst
	}
	m.unary(o, dst, m.inRegister(a))
}

// mulAdd sets dst = c + a·b.
func (m *machine) mulAdd(dst reg, a, b, c operand) { m.fused(dst, a, b, c, false) }

// mulSub sets dst = c − a·b.
func (m *machine) mulSub(dst reg, a, b, c operand) { m.fused(dst, a, b, c, true) }

func (m *machine) fused(dst reg, a, b, c operand, subtract bool) {
	defer m.scope()()
	if b == dst || !m.isRegister(a) {
		a, b = b, a
	}
	if a != dst && c != dst {
		m.move(dst, c)
		c = dst
	}
	if !m.isRegister(c) {
		b = m.inRegister(b)
	}
	m.fuse(dst, m.inRegister(a), m.source(b), m.source(c), subtract)
}

// ifLess sets dst to yes where a < b, and to no elsewhere.
func (m *machine) ifLess(dst reg, a, b, yes, no operand) {
	defer m.scope()()
	m.whereLess(a, b)(dst, yes, no)
}

// whereLess makes one comparison for several choices. No other may come between them.
func (m *machine) whereLess(a, b operand) (choose func(dst reg, yes, no operand)) {
	less := m.compare(m.inRegister(a), m.source(b))
	return func(dst reg, yes, no operand) {
		defer m.scope()()
		m.pick(dst, less, m.source(yes), m.inRegister(no))
	}
}

func (m *machine) filled(n int, with operand) []reg {
	out := m.regs(n)
	for _, r := range out {
		m.move(r, with)
	}
	return out
}

func (m *machine) loadAcross(from mem, n int) []reg {
	out := m.regs(n)
	for v, r := range out {
		m.move(r, m.at(from, 0, v))
	}
	return out
}

func (m *machine) storeAcross(to mem, rs []reg) {
	for v, r := range rs {
		m.store(m.at(to, 0, v), r)
	}
}
