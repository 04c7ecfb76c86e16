package kernel

import (
	"math"
	"slices"
	"testing"
)

func TestLearningFormulas(t *testing.T) {
	agree(t, 2e-5, func(r *arena) []float32 {
		n := 1 + r.IntN(7)
		plane := func() []Vec { return r.vecs(n, -2, 2) }
		logits, means, widths, p, mean, sigma := plane(), plane(), plane(), plane(), plane(), plane()
		Softmax(p, logits)
		for i := range Lanes {
			sum := 0.0
			for k := range logits {
				sum += math.Exp2(float64(logits[k][i]))
			}
			if want := math.Exp2(float64(logits[0][i])) / sum; math.Abs(float64(p[0][i])-want) > 1e-6 {
				t.Fatalf("%s: softmax gives %g, want %g", Path(), p[0][i], want)
			}
		}
		GaussianOutputs(mean, sigma, means, widths, 0.3, 0.2, 0.01)
		q, rate, free, residual, shared := plane(), plane(), plane(), plane(), r.vecs(5, 0.1, 1)
		GaussianLikelihood(q, rate, free, residual, logits, means, widths, &shared[0], 0.1)
		Softmax(q, q)
		GaussianGradient(logits, means, widths, q, rate, free, residual, &shared[1])
		AddShare(mean, q, 0.3)
		allowed := r.vecs(n, 0, 1)
		AllowedShare(p, allowed, &shared[2], &shared[3])
		ClassGradient(p, allowed, &shared[2], &shared[3], &shared[1])
		weight, grad, first, second := plane(), plane(), plane(), r.vecs(n, 0, 1)
		AddProducts(grad, grad, &shared[4])
		Adam(weight, grad, first, second, 0.7, 0.9, 0.1)
		return Floats(slices.Concat(p, mean, sigma, logits, means, widths, shared, weight, grad, first, second))
	})
}

func TestDomainFormulas(t *testing.T) {
	agree(t, 1e-4, func(r *arena) []float32 {
		n, v, table := 1+r.IntN(8), r.vecs(8, 0.5, 2), Floats(r.vecs(1, 0.1, 1))
		plane := func() []Vec { return r.vecs(n, 0.1, 1) }
		mag, variance, perReference, inverse, weighted := plane(), plane(), plane(), plane(), plane()
		BandVariance(mag, variance, perReference, plane(), plane(), r.vecs(n, 1, 1), &v[0], table)
		DiagonalTerms(inverse, weighted, &v[1], &v[2], mag, variance, perReference, table[8:], table[16:])
		m := r.vecs(10, -1, 1)
		for _, diagonal := range []int{0, 2, 5, 9} {
			Affine(&m[diagonal], &m[diagonal], 1, 6)
		}
		LowRankTerm(&v[1], &v[2], (*[10]Vec)(m), (*[4]Vec)(r.vecs(4, -2, 2)))
		AddLog(&v[1], &v[2])
		Outside(&v[3], &mag[0], &inverse[0], &v[0], 1, 1.5, 9, 0.2)
		Residual(&v[4], &v[4], &v[0], 1)
		Drift(&v[5], &v[6], &v[7], &v[4], &v[3], &v[0], &v[2], 1, 0.1, 0.2)
		return Floats(slices.Concat(v, inverse, weighted))
	})
}

func TestFitFormulas(t *testing.T) {
	agree(t, 1e-5, func(r *arena) []float32 {
		flux, err, v := r.vecs(3, -30, 300), r.vecs(3, 1, 9), r.vecs(12, 0.5, 2)
		err[0][1] = float32(math.Inf(1))
		FitUnit(flux, err, &v[0], &v[1])
		FitWeight(&v[2], &v[3], &v[4], &v[5], &flux[0], &err[0], &v[0], &v[6], 0.01, 1e20)
		Project(&v[7], &v[8], &v[2], &v[3], &v[6])
		Misfit(&v[9], &v[6], &v[4], &v[3], &v[10], &v[0])
		Knot(&v[10], &v[11], &flux[1], 15, 16)
		Redshift(&v[1], &v[1], 0.3)
		return Floats(v)
	})
}

func TestPhotometryFormulas(t *testing.T) {
	agree(t, 1e-4, func(r *arena) []float32 {
		flux, given, v := &r.vecs(1, -30, 300)[0], &r.vecs(1, 0, 9)[0], r.vecs(18, 0.5, 2)
		given[0], given[1], flux[2] = 0, float32(math.Inf(1)), -1e9
		err, mag, noise, seen, known := &v[0], &v[1], &v[2], &v[3], &v[4]
		BandError(err, &v[7], &v[8], flux, given, 2, 0.1, 0.5)
		AsinhMagnitude(mag, noise, seen, known, flux, err, given, 2, 23.9, 3)
		if seen[1] != 0 || known[0] != 0 || seen[0] != 1 || err[0] != v[7][0] {
			t.Fatalf("%s: seen %v, known %v, errors %v", Path(), seen[:2], known[:2], err[:2])
		}
		Feature(err, mag, seen, 0.5, -10, -1, 1)
		MissingMarks(v[3:4], v[4:5], v[9:], &v[10], 2, 0.4)
		AddBands(v[1:3], v[3:], &v[14], &v[15], 0.5)
		Less(v[16:], v[1:], &v[14])
		Doubt(&v[7], flux, flux, given, 250, 1, 280, 0.5, 8, 0.01)
		Extremes(r.vecs(3, -9, 9), &v[11], &v[12], &v[13])
		return Floats(v)
	})
}

func TestSolving(t *testing.T) {
	agree(t, 1e-4, func(r *arena) []float32 {
		n := 1 + r.IntN(13)
		plane := func() []Vec { return r.vecs(n, 0.5, 2) }
		cells, curvature, pull, side, amount, dual, v := r.vecs(n*(n+3)/2, -1, 1), plane(), plane(), plane(), plane(), r.vecs(n, 40, 50), r.vecs(2, 0, 1)
		Barrier(curvature, pull, side, amount, dual, &v[0], &v[1])
		Eliminate(cells, curvature, side)
		BarrierStep(amount, dual, cells, curvature, pull)
		AddMultiple(pull, side, &v[0])
		Along(side, amount, &v[1])
		Anchor(&side[0], &pull[0], &v[0], &v[1], &amount[0], 9, -2)
		x := Vec{0, 1e-7, 1e-3, 0.4, 20}
		Log1p(&v[0], &x)
		for i, got := range v[0] {
			if want := math.Log1p(float64(x[i])); math.Abs(float64(got)-want) > 4e-7*want {
				t.Fatalf("%s: ln(1 + %g) = %g, want %g", Path(), x[i], got, want)
			}
		}
		return Floats(slices.Concat(cells, pull, side, amount, dual))
	})
}
