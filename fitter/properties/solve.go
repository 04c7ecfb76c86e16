package properties

import (
	"math"

	"github.com/photoz/photoz/internal/kernel"
)

// A solver finds, in each lane, the amounts c > 0 of the populations that minimise
//
//	½·cᵀGc − bᵀc + α·Σ(c/A − ln c)
//
// which is χ²/2 with a gamma prior of shape α on each amount. The prior's mean A is the mean of c,
// so that it favours no brightness. The logarithms are a barrier, and the steps are those of a
// primal-dual interior-point method. Their number is fixed, so that no lane waits for another.
type solver struct {
	// system is G, with −b as a last column. factor is the last step's system after elimination,
	// with each row divided by minus its pivot, and 1/pivot on the diagonal.
	system, factor triangle
	amount, dual   []Vec // c, and s, which tends to α/c
	// signal is the (S/N)² of the usual shares at c = 1.
	signal *Vec

	curvature, pull, work []Vec
}

// A triangle is the upper half of a symmetric matrix and one more column. Row i starts at the diagonal.
type triangle struct {
	cells []Vec
	rows  [][]Vec
}

func newTriangle(n int) triangle {
	t := triangle{cells: make([]Vec, n*(n+3)/2)}
	rest := t.cells
	for width := n + 1; width > 1; width-- {
		t.rows, rest = append(t.rows, rest[:width]), rest[width:]
	}
	return t
}

func last(row []Vec) *Vec { return &row[len(row)-1] }

// zeros and ones are never written.
var (
	zeros Vec
	ones  = func() (v Vec) {
		kernel.Fill(&v, 1)
		return v
	}()
)

func newSolver(n int) solver {
	return solver{
		system: newTriangle(n), factor: newTriangle(n), signal: new(Vec),
		amount: make([]Vec, n), dual: make([]Vec, n), curvature: make([]Vec, n), pull: make([]Vec, n), work: make([]Vec, n+1),
	}
}

func (s *solver) reset() { clear(s.system.cells) }

// add takes in one band: G += w·t·tᵀ and b += w·f·t.
func (s *solver) add(templates []Vec, flux, weight *Vec) {
	kernel.Mix(s.work[:len(templates)], templates, templates, weight, &zeros)
	kernel.Mul(last(s.work), flux, weight)
	kernel.Sub(last(s.work), &zeros, last(s.work))
	for i, row := range s.system.rows {
		kernel.Mix(row, row, s.work[i:], &ones, &templates[i])
	}
}

// leastSignal is the signal below which the bands see none of the populations' light.
const leastSignal = 1e-9

func (s *solver) solve(shape float32, steps int) {
	// least = 1/√signal, a detection at 1σ. It keeps the prior of an undetected object from collapsing.
	var alpha, least, mean Vec
	kernel.Fill(&alpha, shape)
	*s.signal = Vec{}
	for _, row := range s.system.rows {
		kernel.Add(s.signal, s.signal, &row[0])
		for k := 1; k < len(row)-1; k++ {
			kernel.Combine(s.signal, s.signal, &row[k], 1, 2)
		}
		kernel.Sub(&mean, &mean, last(row))
	}
	kernel.Clamp(s.signal, s.signal, leastSignal, math.MaxFloat32)
	kernel.Sqrt(&least, s.signal)
	kernel.Div(&least, &least, s.signal)

	// Start from the usual shares, at their best scale.
	kernel.Div(&mean, &mean, s.signal)
	kernel.Max(&mean, &mean, &least)
	for i := range s.amount {
		s.amount[i] = mean
		kernel.Div(&s.dual[i], &alpha, &mean)
	}
	for range steps {
		mean = Vec{}
		for i := range s.amount {
			kernel.Combine(&mean, &mean, &s.amount[i], 1, 1/float32(len(s.amount)))
		}
		kernel.Max(&mean, &mean, &least)
		kernel.Div(&mean, &alpha, &mean)
		s.step(&alpha, &mean)
	}
}

// step solves (G + s/c)·c′ = b − rate + α/c + s, and sets s′ = α/c + s − (s/c)·c′.
func (s *solver) step(alpha, rate *Vec) {
	copy(s.factor.cells, s.system.cells)
	for i, row := range s.factor.rows {
		kernel.Div(&s.curvature[i], &s.dual[i], &s.amount[i])
		kernel.Div(&s.pull[i], alpha, &s.amount[i])
		kernel.Add(&s.pull[i], &s.pull[i], &s.dual[i])
		kernel.Add(last(row), last(row), rate)
		kernel.Sub(last(row), last(row), &s.pull[i])
	}
	s.eliminate()
	s.substitute()
	var dual Vec
	for i, row := range s.factor.rows {
		kernel.Mul(&dual, &s.curvature[i], last(row))
		kernel.Sub(&dual, &s.pull[i], &dual)
		moveTo(&s.dual[i], &dual)
		moveTo(&s.amount[i], last(row))
	}
}

// moveTo sets x to next, but lets it fall at most tenfold, so that it stays positive.
func moveTo(x, next *Vec) {
	kernel.Affine(x, x, 0.1, 0)
	kernel.Max(x, next, x)
}

// eliminate adds the curvature to the diagonal of factor, and does Gaussian elimination in place.
func (s *solver) eliminate() {
	var negative Vec
	for j, row := range s.factor.rows {
		// What is left of G's diagonal is negative only by rounding.
		pivot, rest := &row[0], s.work[:len(row)-1]
		kernel.Max(pivot, pivot, &zeros)
		kernel.Add(pivot, pivot, &s.curvature[j])
		kernel.Div(pivot, &ones, pivot)
		kernel.Sub(&negative, &zeros, pivot)
		copy(rest, row[1:])
		kernel.Mix(row[1:], rest, rest, &negative, &zeros)
		for k, below := range s.factor.rows[j+1:] {
			kernel.Mix(below, below, rest[k:], &ones, &row[1+k])
		}
	}
}

// substitute leaves the solution in the last column of factor.
func (s *solver) substitute() {
	rows := s.factor.rows
	for j := len(rows) - 1; j > 0; j-- {
		known := last(rows[j])
		for i, row := range rows[:j] {
			kernel.MulAdd(last(row), &row[j-i], known, last(row))
		}
	}
}

// variance sets dst = uᵀH⁻¹u, with H the last step's Hessian: the variance of uᵀc in Laplace's
// approximation. It overwrites u.
func (s *solver) variance(dst *Vec, u []Vec) {
	*dst = Vec{}
	for j, row := range s.factor.rows {
		if after := u[j+1:]; len(after) > 0 {
			kernel.Mix(after, after, row[1:], &ones, &u[j])
		}
		kernel.Mul(&u[j], &u[j], &u[j])
		kernel.MulAdd(dst, &u[j], &row[0], dst)
	}
}
