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
	gram, factor triangle // G, and the LDLᵀ of the last step's Hessian with −L below 1/D
	target       []Vec    // b
	amount, dual []Vec    // c, and s, which tends to α/c
	// signal is the (S/N)² of the usual shares at c = 1.
	signal *Vec

	curvature, pull, work []Vec
}

// A triangle is the lower half of a symmetric matrix, row by row.
type triangle []Vec

func (t triangle) row(i int) []Vec { return t[i*(i+1)/2:][:i+1] }

func newSolver(n int) solver {
	vecs := func() []Vec { return make([]Vec, n) }
	return solver{
		gram: make(triangle, n*(n+1)/2), factor: make(triangle, n*(n+1)/2), signal: new(Vec),
		target: vecs(), amount: vecs(), dual: vecs(), curvature: vecs(), pull: vecs(), work: vecs(),
	}
}

func (s *solver) reset() {
	clear(s.gram)
	clear(s.target)
}

// add takes in one band: G += w·t·tᵀ and b += w·f·t.
func (s *solver) add(templates []Vec, flux, weight *Vec) {
	var weighted Vec
	for i := range templates {
		kernel.Mul(&weighted, weight, &templates[i])
		kernel.MulAdd(&s.target[i], &weighted, flux, &s.target[i])
		row := s.gram.row(i)
		for k := range row {
			kernel.MulAdd(&row[k], &weighted, &templates[k], &row[k])
		}
	}
}

// leastSignal is the signal below which the bands see none of the populations' light.
const leastSignal = 1e-9

func (s *solver) solve(shape float32, steps int) {
	// least = 1/√signal, a detection at 1σ. It keeps the prior of an undetected object from collapsing.
	var alpha, least, mean Vec
	kernel.Fill(&alpha, shape)
	*s.signal = Vec{}
	for i := range s.target {
		row := s.gram.row(i)
		for k := range i {
			kernel.Combine(s.signal, s.signal, &row[k], 1, 2)
		}
		kernel.Add(s.signal, s.signal, &row[i])
		kernel.Add(&mean, &mean, &s.target[i])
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
	copy(s.factor, s.gram)
	for i := range s.amount {
		kernel.Div(&s.curvature[i], &s.dual[i], &s.amount[i])
		kernel.Div(&s.pull[i], alpha, &s.amount[i])
		kernel.Add(&s.pull[i], &s.pull[i], &s.dual[i])
		kernel.Sub(&s.work[i], &s.target[i], rate)
		kernel.Add(&s.work[i], &s.work[i], &s.pull[i])
	}
	s.decompose()
	s.forward(s.work)
	s.backward(s.work)
	var next Vec
	for i := range s.amount {
		kernel.Mul(&next, &s.curvature[i], &s.work[i])
		kernel.Sub(&next, &s.pull[i], &next)
		moveTo(&s.dual[i], &next)
		moveTo(&s.amount[i], &s.work[i])
	}
}

// moveTo sets x to next, but lets it fall at most tenfold, so that it stays positive.
func moveTo(x, next *Vec) {
	kernel.Affine(x, x, 0.1, 0)
	kernel.Max(x, next, x)
}

// decompose adds the curvature to the diagonal of factor, and factorises it in place.
func (s *solver) decompose() {
	var one, negative Vec
	kernel.Fill(&one, 1)
	n := len(s.amount)
	for j := range n {
		// What is left of G's diagonal is negative only by rounding.
		pivot := &s.factor.row(j)[j]
		kernel.Clamp(pivot, pivot, 0, math.MaxFloat32)
		kernel.Add(pivot, pivot, &s.curvature[j])
		kernel.Div(pivot, &one, pivot)
		kernel.Affine(&negative, pivot, -1, 0)
		// From the last row up, since each row needs column j of those above it as it was.
		for i := n - 1; i > j; i-- {
			row := s.factor.row(i)
			var scaled Vec
			kernel.Mul(&scaled, &row[j], &negative)
			for k := j + 1; k <= i; k++ {
				kernel.MulAdd(&row[k], &scaled, &s.factor[k*(k+1)/2+j], &row[k])
			}
			row[j] = scaled
		}
	}
}

// forward sets x = L⁻¹x.
func (s *solver) forward(x []Vec) {
	for j := range x {
		for i := j + 1; i < len(x); i++ {
			kernel.MulAdd(&x[i], &s.factor.row(i)[j], &x[j], &x[i])
		}
	}
}

// backward sets x = L⁻ᵀD⁻¹x.
func (s *solver) backward(x []Vec) {
	for i := range x {
		kernel.Mul(&x[i], &x[i], &s.factor.row(i)[i])
	}
	for i := len(x) - 1; i > 0; i-- {
		row := s.factor.row(i)
		for j := range i {
			kernel.MulAdd(&x[j], &row[j], &x[i], &x[j])
		}
	}
}

// variance sets dst = uᵀH⁻¹u, the variance of uᵀc in Laplace's approximation. It overwrites u.
func (s *solver) variance(dst *Vec, u []Vec) {
	s.forward(u)
	*dst = Vec{}
	for i := range u {
		kernel.Mul(&u[i], &u[i], &u[i])
		kernel.MulAdd(dst, &u[i], &s.factor.row(i)[i], dst)
	}
}
