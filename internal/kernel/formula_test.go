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
		return Floats(v)
	})
}

// Each Gaussian keeps its weight and its mean on the grid.
func TestSetGaussians(t *testing.T) {
	const n, step = 200, 0.01
	agree(t, 1e-5, func(r *arena) []float32 {
		weight, mean, parts := r.vecs(1, 0.1, 1), r.vecs(1, 0.8, 1.2), make([]Gaussian, 1)
		SetGaussians(parts, weight, mean, r.vecs(1, 0.02, 0.05), &r.vecs(1, 1, 2)[0], step, n)
		p, total := r.vecs(n, 0, 1), &r.vecs(1, 0, 1)[0]
		Mixture(p, total, parts)
		for i := range Lanes {
			moment := 0.0
			for z := range p {
				moment += float64(z) * step * float64(p[z][i]/total[i])
			}
			// The integral of 2^−x² is √(π/ln 2).
			sum := float64(weight[0][i]) * (1 << (MaxHeight - 1)) * math.Sqrt(math.Pi/math.Ln2)
			if math.Abs(float64(total[i])/sum-1) > 1e-3 || math.Abs(moment-float64(mean[0][i])) > 1e-4 {
				t.Fatalf("%s: sum %g and mean %g, want %g and %g", Path(), total[i], moment, sum, mean[0][i])
			}
		}
		return slices.Concat(parts[0].Rate[:], parts[0].Centre[:], parts[0].Height[:])
	})
}

// Four points of a parabola give every point between the middle two.
func TestAParabolaIsFollowed(t *testing.T) {
	agree(t, 1e-4, func(r *arena) []float32 {
		points, sums, out := r.vecs(4, 0, 1), r.vecs(2, 1, 3), r.vecs(3, 0, 1)
		centre := points[0]
		parabola := func(x float32, i int) float32 { return -2 * (x - 3*centre[i]) * (x - 3*centre[i]) }
		for x := range points {
			for i := range Lanes {
				points[x][i] = parabola(float32(x), i)
			}
		}
		GentlerBend(out[:1], points, points[1:], points[2:], points[3:], 32)
		AlongParabola(&out[1], &out[2], &points[1], &points[2], &out[0], &sums[0], &sums[1], 0.25)
		for i := range Lanes {
			if math.Abs(float64(out[1][i]-parabola(1.25, i))) > 1e-4 || math.Abs(float64(out[2][i]-0.75*sums[0][i]-0.25*sums[1][i])) > 1e-5 {
				t.Fatalf("%s: the level is %g, want %g; the sum is %g", Path(), out[1][i], parabola(1.25, i), out[2][i])
			}
		}
		return Floats(out)
	})
}
