package kernel

import (
	"math"
	"slices"
	"testing"
	"unsafe"
)

// gaussians makes a mixture on n points that are 1 apart, from the narrowest parts to the widest.
func (a *arena) gaussians(count, n int) []Gaussian {
	parts, sigma := make([]Gaussian, count), a.vecs(count, -2, 7)
	for k := range sigma {
		Exp2(&sigma[k], &sigma[k])
	}
	weight := a.vecs(count, 0, 1)
	for k := range weight {
		weight[k][a.IntN(Lanes)] = 1e-9
	}
	// Every path must get the same blocks, whatever its rounding.
	defer func(p int) { path = p }(path)
	path = portable
	SetGaussians(parts, weight, a.vecs(count, -20, float32(n+20)), sigma, &a.vecs(1, 1, 1)[0], 1, 1e-6*float32(a.IntN(2)), n)
	return parts
}

func (a *arena) mixture(n int, end *Vec, parts []Gaussian) (p, cdf []Vec, total *Vec) {
	p, cdf, total = a.vecs(n, 0, 1), a.vecs(n, 0, 1), &a.vecs(1, 0, 1)[0]
	Mixture(p, cdf, total, end, parts, a.vecs(len(MixtureScratch(n)), 0, 1))
	return p, cdf, total
}

func TestMixture(t *testing.T) {
	agree(t, 1e-3, func(r *arena) []float32 {
		n := 1 + r.IntN([]int{30, 300, 1200}[r.IntN(3)])
		end := &r.vecs(1, 0, float32(2*n))[0]
		Nearest(end, end)
		p, cdf, total := r.mixture(n, end, r.gaussians(1+r.IntN(7), n+r.IntN(30)))
		return slices.Concat(Floats(p), Floats(cdf), total[:])
	})
}

// Blocks are skipped by what all the lanes hold, which must change none of them.
func TestMixtureIgnoresNeighbours(t *testing.T) {
	agree(t, 0, func(r *arena) []float32 {
		const n = 200
		mixed, alike, lane, end := r.gaussians(5, n), make([]Gaussian, 5), r.IntN(Lanes), &r.vecs(1, n, n)[0]
		all := func(parts []Gaussian) []Vec {
			return unsafe.Slice(&parts[0].Rate, len(parts)*int(unsafe.Sizeof(Gaussian{})/unsafe.Sizeof(Vec{})))
		}
		for k, field := range all(mixed) {
			Fill(&all(alike)[k], field[lane])
		}
		p, _, _ := r.mixture(n, end, mixed)
		q, _, _ := r.mixture(n, end, alike)
		for z := range p {
			if p[z][lane] != q[z][lane] {
				t.Fatalf("%s: point %d is %g among other rows, and %g among its like", Path(), z, p[z][lane], q[z][lane])
			}
		}
		return nil
	})
}

// Each Gaussian keeps its weight and its mean on the grid.
func TestSetGaussians(t *testing.T) {
	const n, step = 200, 0.01
	agree(t, 1e-5, func(r *arena) []float32 {
		weight, mean, parts := r.vecs(1, 0.1, 1), r.vecs(1, 0.8, 1.2), make([]Gaussian, 1)
		SetGaussians(parts, weight, mean, r.vecs(1, 0.01, 0.05), &r.vecs(1, 1, 2)[0], step, 1e-6, n)
		p, _, total := r.mixture(n, &r.vecs(1, n, n)[0], parts)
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

// Coarse points of a Gaussian peak give every point between them.
func TestAParabolaIsFollowed(t *testing.T) {
	const stride, n = 4, 8
	agree(t, 3e-4, func(r *arena) []float32 {
		levels, sums, bends, out := r.vecs(5, 0, 1), r.vecs(3, 1, 3), r.vecs(2, 0, 1), r.vecs(2, 0, 0)
		centre, peak, power := levels[0], &r.vecs(1, -1, 0)[0], &r.vecs(1, 0, 1)[0]
		parabola := func(x float32, i int) float32 { return -2 * (x - 3*centre[i]) * (x - 3*centre[i]) }
		for x := range levels {
			for i := range Lanes {
				levels[x][i] = parabola(float32(x), i)
			}
		}
		GentlerBend(bends, levels, levels[1:], levels[2:], levels[3:], 32)
		along, p, cdf, tempered := []float32{0, 0.25, 0.5, 0.75, 0, 0.25, 0.5, 0.75}, r.vecs(n, 0, 1), r.vecs(n, 0, 1), r.vecs(n, 1, 1)
		FitDensity(p, cdf, &out[0], levels[1:], levels[2:], bends, sums, sums[1:], along, peak, power, stride)
		Temper(tempered, &out[1], levels[1:], levels[2:], bends, along, peak, power, stride)
		for z, share := range along {
			for i := range Lanes {
				best := math.Exp2(float64(power[i] * (parabola(1+float32(z)/stride, i) - peak[i])))
				all := best * float64((1-share)*sums[z/stride][i]+share*sums[z/stride+1][i])
				if math.Abs(float64(p[z][i])/all-1) > 2e-4 || math.Abs(float64(tempered[z][i])/best-1) > 2e-4 {
					t.Fatalf("%s: point %d has %g and %g, want %g and %g", Path(), z, p[z][i], tempered[z][i], all, best)
				}
			}
		}
		return Floats(slices.Concat(cdf, out))
	})
}

// Quantile changes its stride with the length of the plane.
func TestQuantileAndInterpolate(t *testing.T) {
	agree(t, 1e-5, func(r *arena) []float32 {
		n := 2 + r.IntN([]int{20, 200, 1500}[r.IntN(3)])
		cdf, out, share := r.vecs(n, 0, 1), r.vecs(3, 0, 1), []float32{1e-4, r.Float32(), 0.9999}[r.IntN(3)]
		cumulate(cdf, r.vecs(n, 0.1, 1), new(Vec))
		Quantile(&out[1], cdf, share, n)
		Quantile(&out[0], cdf, share, int(slices.Max(out[1][:])))
		if out[0] != out[1] {
			t.Fatalf("%s: the limit changes a quantile", Path())
		}
		Interpolate(&out[1], cdf, &out[0])
		Interpolate(&out[2], cdf, &r.vecs(1, -2, float32(n+2))[0])
		for i, found := range out[1] {
			if got := (found - cdf[0][i]) / (cdf[n-1][i] - cdf[0][i]); math.Abs(float64(got-share)) > 1e-5 {
				t.Fatalf("%s: the quantile %g of %d points has %g below it", Path(), share, n, got)
			}
		}
		return Floats(out)
	})
}

func TestDensities(t *testing.T) {
	agree(t, 3e-4, func(r *arena) []float32 {
		n := 1 + r.IntN(70)
		p, q, cdf, level, out := r.vecs(n, 0, 1), r.vecs(n, 0, 1), r.vecs(n, 0, 1), r.vecs(n, -90, 0), r.vecs(12, 0, 1)
		table := func() []float32 { return Floats(r.vecs(2, 0, 1)) }
		Argmax(&out[0], &out[1], level)
		Mix(p, p, q, &out[4], &out[5])
		Blend(p, cdf, q, &out[4], &out[5], table(), table(), table(), &out[2], &out[3], &out[8], &out[9])
		Gather(&out[7], level, &r.vecs(1, -3, float32(n+3))[0])
		Reaching(q, r.vecs(n, 0, 1), r.vecs(n, 0.1, 1), &out[10], 0.8, 1.1)
		Gaps(q, cdf, p, table(), &out[6])
		Valley(&out[11], &out[6], &q[0], &out[4], 0.1)
		AddProducts(p, q, &out[10])
		PlaceAtZero(p, cdf, &r.vecs(1, -1, 1)[0], 0.3)
		Sort(level)
		MergeScores(level, q, r.vecs(n, -90, 0), r.vecs(n, -90, 0), r.vecs(n, 0, 9), cdf, p, table(), &r.vecs(1, -1, 1)[0], 1+r.IntN(4))
		Normalise(p, &out[11], table(), 0.3, 1e-6)
		return slices.Concat(Floats(p), Floats(q), Floats(cdf), Floats(out), Floats(level))
	})
}

func TestLanesAndRows(t *testing.T) {
	agree(t, 0, func(r *arena) []float32 {
		plane := r.vecs(1+r.IntN(50), 0, 1)
		stride, below := len(plane)+r.IntN(3), LanesBelow(&plane[0], 0.4)
		rows := Floats(r.vecs(stride, 0, 1))
		Transpose(rows, stride, plane)
		for i := range Lanes {
			if below>>i&1 == 1 != (plane[0][i] < 0.4) {
				t.Fatalf("%s: lane %d holds %g, and the mask is %x", Path(), i, plane[0][i], below)
			}
			for z := range plane {
				if rows[i*stride+z] != plane[z][i] {
					t.Fatalf("%s: point %d of %d is not in row %d", Path(), z, len(plane), i)
				}
			}
		}
		return rows
	})
}
