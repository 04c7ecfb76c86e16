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
		allowed := r.vecs(n, 0, 1)
		AllowedShare(p, allowed, &shared[2], &shared[3])
		ClassGradient(p, allowed, &shared[2], &shared[3], &shared[1])
		weight, grad, first, second := plane(), plane(), plane(), r.vecs(n, 0, 1)
		AddSquares(grad, &shared[4])
		Adam(weight, grad, first, second, 0.7, 0.9, 0.1)
		return Floats(slices.Concat(p, mean, sigma, logits, means, widths, shared, weight, grad, first, second))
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
		err, mag, noise, seen, known, surprise, det := &v[0], &v[1], &v[2], &v[3], &v[4], &v[5], &v[6]
		BandError(err, &v[7], &v[8], flux, given, 2, 0.1, 0.5)
		AsinhMagnitude(mag, noise, seen, known, flux, err, given, 2, 23.9, 3)
		if seen[1] != 0 || known[0] != 0 || seen[0] != 1 || err[0] != v[7][0] {
			t.Fatalf("%s: seen %v, known %v, errors %v", Path(), seen[:2], known[:2], err[:2])
		}
		Feature(err, mag, seen, 0.5, -10, -1, 1)
		MissingMarks(v[3:4], v[4:5], v[9:], &v[10], 2, 0.4)
		BandVariance(&v[11], &v[12], noise, seen, 0.1)
		DiagonalTerm(&v[13], &v[14], surprise, det, mag, &v[11], &v[12], 20, 0.3)
		Pivot(&v[15], surprise, det, &v[10])
		Eliminate(&v[16], &v[17], &v[8], &v[9], &v[15], &v[10])
		AddLog(surprise, det)
		Doubt(&v[7], flux, flux, given, 250, 1, 280, 0.5, 8, 0.01)
		Extremes(r.vecs(3, -9, 9), &v[11], &v[12], &v[13])
		return Floats(v)
	})
}
