package properties

import (
	"math"
	"slices"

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
	// even is 1/n for each amount, and repeats says how often each cell of a row of the triangle is in G.
	even, repeats []Vec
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
	var share, two Vec
	kernel.Fill(&share, 1/float32(n))
	kernel.Fill(&two, 2)
	return solver{
		even: slices.Repeat([]Vec{share}, n), repeats: append([]Vec{ones}, slices.Repeat([]Vec{two}, n)...),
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
		kernel.AddMultiple(row, s.work[i:], &templates[i])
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
		kernel.AddProducts(row[:len(row)-1], s.repeats, s.signal)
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
		kernel.AddProducts(s.amount, s.even, &mean)
		kernel.Max(&mean, &mean, &least)
		kernel.Div(&mean, &alpha, &mean)
		s.step(&alpha, &mean)
	}
}

// step solves (G + s/c)·c′ = b − rate + α/c + s, and sets s′ = α/c + s − (s/c)·c′.
func (s *solver) step(alpha, rate *Vec) {
	copy(s.factor.cells, s.system.cells)
	kernel.Barrier(s.curvature, s.pull, s.work, s.amount, s.dual, alpha, rate)
	kernel.Eliminate(s.factor.cells, s.curvature, s.work)
	next := s.work[:len(s.amount)]
	for j, row := range slices.Backward(s.factor.rows) {
		if next[j] = *last(row); j+1 < len(next) {
			kernel.AddProducts(next[j+1:], row[1:], &next[j])
		}
	}
	kernel.BarrierStep(s.amount, s.dual, next, s.curvature, s.pull)
}

// variance sets dst = uᵀH⁻¹u, with H the last step's Hessian: the variance of uᵀc in Laplace's
// approximation. It overwrites u.
func (s *solver) variance(dst *Vec, u []Vec) {
	*dst = Vec{}
	for j, row := range s.factor.rows {
		if after := u[j+1:]; len(after) > 0 {
			kernel.AddMultiple(after, row[1:], &u[j])
		}
		kernel.Mul(&u[j], &u[j], &u[j])
		kernel.MulAdd(dst, &u[j], &row[0], dst)
	}
}
