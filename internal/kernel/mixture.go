package kernel

import (
	"math"
	"unsafe"
)

// mixtureBlock is the number of points that a Gaussian is stepped along at once. With more, float32 would underflow.
const mixtureBlock = 8

// A Gaussian is 2^(Height − (Rate·(z − Centre))²) at each grid point z of the blocks from First to Last, and 0 elsewhere.
type Gaussian struct {
	Rate, Centre, Height, First, Last Vec
	// The vector kernels take no exponentials. The k-th point of the first block is start·ratio^k·bend^(k²).
	// For each next block, start is multiplied by leap², and then leap and ratio by their falls.
	start, ratio, leap, ratioFall, leapFall, bend Vec
}

// The limits of a Gaussian, within which float32 holds its tails.
const (
	MaxRate   = 1
	MaxHeight = 26
)

// SetGaussians gives parts the weights, means and widths of a mixture, with each width times widen.
// The grid's n points are step apart, from 0. A part's sum over them is 2.13·2^(MaxHeight − 1) times its weight.
// It ends where a point would get less weight than cutoff, or less than the 1 that a mixture starts from.
func SetGaussians(parts []Gaussian, weight, mean, sigma []Vec, widen *Vec, step, cutoff float32, n int) {
	minHeight := float32(math.Log2(max(float64(cutoff)*2.13*(1<<(MaxHeight-1)), 1)))
	for k := range weight {
		g := &parts[k]
		OnGrid(&g.Rate, &g.Centre, &g.Height, &g.First, &g.Last, &weight[k], &mean[k], &sigma[k], widen, 1/step, float32(n-1), minHeight)
		Stepping(&g.start, &g.ratio, &g.leap, &g.ratioFall, &g.leapFall, &g.bend, &g.Rate, &g.Centre, &g.Height, &g.First)
	}
}

// onGridLane is [SetGaussians] for one. It keeps its weight when what is below 0 is cut off. In grid points:
//
//	rate = √(log₂e/2)/σ    height = log₂(weight·rate/Φ(centre/σ)) + MaxHeight − 1
//
//kernel:lanewise
func onGridLane(rate, centre, height, first, last *float32, weight, mean, sigma, widen float32, perStep, end, minHeight uniform) {
	const (
		unitRate      = 0.8493218002880191 // √(log₂e/2)
		logisticSlope = 1.702              // makes 1/(1 + e^(−logisticSlope·x)) close to the normal CDF Φ(x)
	)
	perSigma := 1 / (sigma * widen * perStep)
	*centre = clamp(mean*perStep, 0, end)
	*rate = clamp(unitRate*perSigma, 1e-9, MaxRate)
	whole := weight + weight*exp2(clamp(*centre*perSigma*(-logisticSlope*math.Log2E), LogFloor, 0))
	*height = clamp(log2(whole**rate)+(MaxHeight-1), 0, MaxHeight)
	reach := sqrt(atLeast(*height-minHeight, 0)) / *rate
	*first = ifLess(0, reach, floor(atLeast(*centre-reach+1, 0)*(1./mixtureBlock)), end)
	*last = ifLess(0, reach, floor(atMost(*centre+reach, end)*(1./mixtureBlock)), -1)
}

// steppingLane gives the factors of a [Gaussian].
//
//kernel:lanewise
func steppingLane(start, ratio, leap, ratioFall, leapFall, bend *float32, rate, centre, height, first float32) {
	const n, farthest = mixtureBlock, 12.3 // which only a Gaussian that reaches no block would pass
	d := clamp(rate*(n*first-centre), -farthest, 1)
	slope, curve := -2*rate*d, 0-rate*rate
	*start, *ratio, *leap = exp2(atLeast(height-d*d, -126)), exp2(slope), exp2(n/2*slope+n*n/2*curve)
	*ratioFall, *leapFall, *bend = exp2(2*n*curve), exp2(n*n*curve), exp2(curve)
}

// MixtureScratch makes the working memory of [Mixture] on n points.
func MixtureScratch(n int) []Vec { return make([]Vec, scratchLength(n)) }

func scratchLength(n int) int { return (n + mixtureBlock - 1) / mixtureBlock * 2 }

// Mixture sets dst to 1 plus the sum of the Gaussians, or to 0 from each row's end on, and cumulates it.
// Its time follows the range of points that neighbouring rows' Gaussians reach.
func Mixture(dst, cdf []Vec, total, end *Vec, parts []Gaussian, scratch []Vec) {
	n := len(dst)
	mixtureKernel(&dst[0], &cdf[:n][0], total, end, &parts[0].Rate, &scratch[:scratchLength(n)][0], len(parts), n)
}

func mixtureGo(dst, cdf, total, end, parts, _ *Vec, count, n int) {
	out, part := unsafe.Slice(dst, n), unsafe.Slice((*Gaussian)(unsafe.Pointer(parts)), count)
	for z := range out {
		Fill(&out[z], 1)
	}
	for k := range part {
		g := &part[k]
		for i, centre := range &g.Centre {
			for z := int(g.First[i]) * mixtureBlock; z < min(int(g.Last[i]+1)*mixtureBlock, n); z++ {
				d := g.Rate[i] * (float32(z) - centre)
				out[z][i] += probability(g.Height[i] - d*d)
			}
		}
	}
	for i, from := range end {
		for z := int(from); z < n; z++ {
			out[z][i] = 0
		}
	}
	cumulate(unsafe.Slice(cdf, n), out, total)
}

func cumulate(cdf, p []Vec, total *Vec) {
	*total = Vec{}
	for z := range p {
		combineGo(&cdf[z], total, &p[z], 1, 0.5)
		addGo(total, total, &p[z])
	}
}

// reachingLane adds weight·exp(−x²/2) to beyond, with x = max(end − mean, 0)·narrow/sigma.
//
//kernel:planes
func reachingLane(weight, mean, sigma float32, beyond *common, end, narrow uniform) {
	x := clamp((end-mean)*narrow/sigma, 0, 10)
	*beyond += weight * roughExp2(-math.Log2E/2*x*x)
}

// placeAtZeroLane gives each Gaussian a mean of 0 and a width, except where keep is positive.
//
//kernel:planes
func placeAtZeroLane(mean, sigma *float32, keep common, width uniform) {
	*mean, *sigma = ifLess(0, keep, *mean, 0), ifLess(0, keep, *sigma, width)
}

// addProductsLane adds each a·b to sum.
//
//kernel:planes
func addProductsLane(a, b float32, sum *common) { *sum += a * b }
