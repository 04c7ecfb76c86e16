package kernel

import (
	"math"
	"unsafe"
)

// The functions of this file work on planes: a Vec for each point of a grid.

// LogFloor is log₂ of the least relative probability. It keeps every density
// positive, and products of two of them clear of subnormal numbers.
const LogFloor = -60

const mixtureBlock = 6

// Pad is the capacity that a plane of n points needs.
func Pad(n int) int { return (n + mixtureBlock - 1) / mixtureBlock * mixtureBlock }

// NewPlane makes a plane of n points, with the capacity that the kernels need.
func NewPlane(n int) []Vec { return make([]Vec, n, Pad(n)) }

// Argmax finds each row's highest value, and the first point that has it.
func Argmax(best, index *Vec, values []Vec) { argmaxKernel(best, index, &values[0], len(values)) }

// Weigh sets dst[z] = factor[z]·2^(power·(level[z] − peak)), and total to their sum.
func Weigh(dst []Vec, total *Vec, factor, level []Vec, peak, power *Vec) {
	n := len(dst)
	weighKernel(&dst[0], total, &factor[:n][0], &level[:n][0], peak, power, n)
}

// Mix sets dst[z] = a[z]·wa + b[z]·wb.
func Mix(dst, a, b []Vec, wa, wb *Vec) {
	n := len(dst)
	mixKernel(&dst[0], &a[:n][0], &b[:n][0], wa, wb, n)
}

// A Gaussian is 2^(Height − (Rate·(z − Centre))²) at grid point z.
type Gaussian struct {
	Rate, Centre, Height Vec
}

// The limits of a Gaussian, within which float32 holds its tails.
const (
	MaxRate   = 1
	MinHeight = -12
	MaxHeight = 26
)

// SetGaussians gives parts the weights, means and widths of a mixture, with each width times widen.
// The grid's n points are step apart, from 0. A part's sum over them is 2.13·2^(MaxHeight − 1) times its weight.
func SetGaussians(parts []Gaussian, weight, mean, sigma []Vec, widen *Vec, step float32, n int) {
	for k := range weight {
		g := &parts[k]
		OnGrid(&g.Rate, &g.Centre, &g.Height, &weight[k], &mean[k], &sigma[k], widen, 1/step, float32(n-1))
	}
}

// onGridLane is [SetGaussians] for one. It keeps its weight when what is below 0 is cut off. In grid points:
//
//	rate = √(log₂e/2)/σ    height = log₂(weight·rate/Φ(centre/σ)) + MaxHeight − 1
//
//kernel:lanewise
func onGridLane(rate, centre, height *float32, weight, mean, sigma, widen float32, perStep, last uniform) {
	const (
		unitRate      = 0.8493218002880191 // √(log₂e/2)
		logisticSlope = 1.702              // makes 1/(1 + e^(−logisticSlope·x)) close to the normal CDF Φ(x)
	)
	perSigma := 1 / (sigma * widen * perStep)
	*centre = clamp(mean*perStep, 0, last)
	*rate = clamp(unitRate*perSigma, 0, MaxRate)
	whole := weight + weight*exp2(clamp(*centre*perSigma*(-logisticSlope*math.Log2E), LogFloor, 0))
	*height = clamp(log2(whole**rate)+(MaxHeight-1), MinHeight, MaxHeight)
}

// Mixture sets dst to 1 plus the sum of the Gaussians, and total to the sum over
// the padded plane. Its time follows the range of points that neighbouring rows' Gaussians reach.
func Mixture(dst []Vec, total *Vec, parts []Gaussian) {
	n := Pad(len(dst))
	mixtureKernel(&dst[:n][0], total, &parts[0].Rate, len(parts), n/mixtureBlock)
}

// Cumulate integrates p into cdf, another plane, by trapezoids of unit width.
func Cumulate(cdf, p []Vec) { cumulateKernel(&cdf[:len(p)][0], &p[0], len(p)) }

// Rescale sets moment = Σ p[z]·arm[z], and then multiplies each p[z] by scale[z].
func Rescale(moment *Vec, p []Vec, scale, arm []float32) {
	n := len(p)
	rescaleKernel(moment, &p[0], &scale[:n][0], &arm[:n][0], n)
}

// Gather sets dst = values[⌊index⌋], with each row's index limited to the plane.
func Gather(dst *Vec, values []Vec, index *Vec) { gatherKernel(dst, &values[0], index, len(values)-1) }

// Search finds the last point of an ascending plane that is below target, or else 0.
func Search(dst *Vec, values []Vec, target *Vec) {
	// Halving an interval costs as much as comparing some 30 points. Odd strides share the cache's sets evenly.
	last, stride := len(values)-1, 15
	switch {
	case last < 64:
		stride = 1
	case last < 512:
		stride = 7
	}
	searchKernel(dst, &values[0], target, last, stride, last/stride)
}

// Sort orders each row's values. It is meant for the few members of a committee.
func Sort(values []Vec) {
	if len(values) > 1 {
		sortKernel(&values[0], len(values))
	}
}

// probability is 2^x for x ≤ 0, and at least 2^LogFloor. It has no branch to mispredict.
func probability(x float32) float32 {
	return exp2(math.Float32frombits(min(math.Float32bits(x), math.Float32bits(LogFloor))))
}

func argmaxGo(best, index, values *Vec, n int) {
	*best, *index = *values, Vec{}
	plane := unsafe.Slice(values, n)
	for z := range plane {
		for i, x := range &plane[z] {
			if x > best[i] {
				best[i], index[i] = x, float32(z)
			}
		}
	}
}

func weighGo(dst, total, factor, level, peak, power *Vec, n int) {
	out, factors, levels := unsafe.Slice(dst, n), unsafe.Slice(factor, n), unsafe.Slice(level, n)
	*total = Vec{}
	for z := range out {
		for i := range total {
			out[z][i] = factors[z][i] * probability(power[i]*(levels[z][i]-peak[i]))
			total[i] += out[z][i]
		}
	}
}

func mixGo(dst, a, b, wa, wb *Vec, n int) {
	out, as, bs := unsafe.Slice(dst, n), unsafe.Slice(a, n), unsafe.Slice(b, n)
	for z := range out {
		for i := range Lanes {
			out[z][i] = as[z][i]*wa[i] + bs[z][i]*wb[i]
		}
	}
}

func mixtureGo(dst, total, parts *Vec, count, blocks int) {
	out, part := unsafe.Slice(dst, blocks*mixtureBlock), unsafe.Slice((*Gaussian)(unsafe.Pointer(parts)), count)
	for z := range out {
		Fill(&out[z], 1)
	}
	for k := range part {
		g := &part[k]
		for i, centre := range &g.Centre {
			rate, height := g.Rate[i], clamp(g.Height[i], MinHeight, MaxHeight)
			reach := float32(math.Sqrt(float64(height-MinHeight+4))) / rate
			for z := int(clamp(centre-reach, 0, float32(len(out)))); z < len(out) && float32(z) < centre+reach; z++ {
				d := rate * (float32(z) - centre)
				out[z][i] += exp2(height - d*d)
			}
		}
	}
	*total = Vec{}
	for z := range out {
		addGo(total, total, &out[z])
	}
}

func cumulateGo(cdf, p *Vec, n int) {
	out, plane := unsafe.Slice(cdf, n), unsafe.Slice(p, n)
	*cdf = Vec{}
	for z := range n - 1 {
		for i := range Lanes {
			out[z+1][i] = out[z][i] + (plane[z][i]+plane[z+1][i])/2
		}
	}
}

func rescaleGo(moment, p *Vec, scale, arm *float32, n int) {
	plane, scales := unsafe.Slice(p, n), unsafe.Slice(scale, n)
	*moment = Vec{}
	for z, length := range unsafe.Slice(arm, n) {
		for i, x := range &plane[z] {
			moment[i] += x * length
			plane[z][i] = x * scales[z]
		}
	}
}

func gatherGo(dst, values, index *Vec, last int) {
	plane := unsafe.Slice(values, last+1)
	for i, at := range index {
		dst[i] = plane[int(clamp(at, 0, float32(last)))][i]
	}
}

func searchGo(dst, values, target *Vec, last, _, _ int) {
	plane := unsafe.Slice(values, last+1)
	for i, want := range target {
		low := 0
		for left := len(plane); left > 1; left -= left / 2 {
			if plane[low+left/2][i] < want {
				low += left / 2
			}
		}
		dst[i] = float32(low)
	}
}

func sortGo(values *Vec, n int) {
	plane := unsafe.Slice(values, n)
	for ; n > 1; n-- {
		for z := range n - 1 {
			for i, next := range &plane[z+1] {
				plane[z][i], plane[z+1][i] = min(plane[z][i], next), max(plane[z][i], next)
			}
		}
	}
}
