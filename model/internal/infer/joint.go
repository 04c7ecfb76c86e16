package infer

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/stored"
)

// A Joint scores rows against a mixture of Gaussians in their magnitudes. It is for one goroutine.
//
// A component's covariance is C = WWᵀ + D, where D is diagonal and includes the row's own
// noise. With δ the row's offset from the mean, M = 1 + WᵀD⁻¹W and g = WᵀD⁻¹δ,
//
//	δᵀC⁻¹δ = δᵀD⁻¹δ − gᵀM⁻¹g,    det C = det D · det M
//
// so noise and missing bands cost only the factoring of M, which is small.
type Joint struct {
	*stored.Mixture
	// toM and toG are each component's weights, for kernel.Dense, from D⁻¹ to M's lower triangle and from D⁻¹δ to g.
	toM, toG [][]float32
	order    []int // of the components, the heaviest first

	mag, variance, perReference, inverse, weighted []vec
	m                                              *[10]vec
	g                                              *[MostRank]vec
	// Surprise holds, for each component, −2·ln(weight·density), on the scale that [stored.Mixture] gives.
	Surprise []vec
}

// MostRank is the rank that the kernel solves for. A lower one has loadings of 0 for the rest.
const MostRank = 4

func validMixture(x *stored.Mixture, bands int) bool {
	return x.Rank > 0 && x.Rank <= min(bands, MostRank) && len(x.Components) > 0 && len(x.Reference) == bands && x.Span > 0 &&
		!slices.ContainsFunc(x.Components, func(c stored.Component) bool {
			return len(c.Mean) != bands || len(c.Variance) != bands || len(c.Loadings) != bands*x.Rank
		})
}

// NewJoint keeps x.
func NewJoint(x *stored.Mixture) *Joint {
	bands, rank := len(x.Reference), x.Rank
	vecs := func(n int) []vec { return make([]vec, n) }
	j := &Joint{
		Mixture: x, mag: vecs(bands), variance: vecs(bands), perReference: vecs(bands), inverse: vecs(bands), weighted: vecs(bands),
		m: new([10]vec), g: new([MostRank]vec), Surprise: vecs(len(x.Components)),
	}
	stride := kernel.Stride(bands)
	for k, c := range x.Components {
		toM, toG := make([]float32, len(j.m)*stride), make([]float32, len(j.g)*stride)
		for r := range MostRank {
			toM[triangle(r, r)*stride+bands] = 1
		}
		for r := range rank {
			for b := range bands {
				toG[r*stride+b] = c.Loadings[b*rank+r]
				for s := range r + 1 {
					toM[triangle(r, s)*stride+b] = c.Loadings[b*rank+r] * c.Loadings[b*rank+s]
				}
			}
		}
		j.toM, j.toG = append(j.toM, toM), append(j.toG, toG)
		j.order = append(j.order, k)
	}
	slices.SortStableFunc(j.order, func(a, b int) int { return cmp.Compare(x.Components[b].LnWeight, x.Components[a].LnWeight) })
	return j
}

func triangle(row, column int) int { return row*(row+1)/2 + column }

// Score sets dst to each row's least surprise.
func (j *Joint) Score(dst *vec, v *View) { j.scoreUntil(dst, v, -infinity) }

// scoreUntil is Score, but may stop once every row has a surprise below enough.
func (j *Joint) scoreUntil(dst *vec, v *View, enough float32) {
	var dimming, det vec
	kernel.Fill(&det, 1)
	kernel.Affine(&dimming, v.Magnitude, -1, j.Brightest)
	kernel.Clamp(&dimming, &dimming, 0, math.MaxFloat32)
	kernel.BandVariance(j.mag, j.variance, j.perReference, v.Mag, v.Noise, v.Seen, &dimming, j.Reference)
	kernel.Fill(dst, math.MaxFloat32)
	for _, k := range j.order {
		j.score(k, &det)
		kernel.Min(dst, &j.Surprise[k], dst)
		if bits.TrailingZeros64(^kernel.LanesBelow(dst, enough)) >= v.N {
			return
		}
	}
}

// score takes det as 1, and leaves it so.
func (j *Joint) score(k int, det *vec) {
	// A product of this many ratios of variances stays within float32.
	const factors = 8
	c, surprise := &j.Components[k], &j.Surprise[k]
	kernel.Fill(surprise, -2*c.LnWeight)
	for b, bands := 0, len(j.mag); b < bands; b += factors {
		kernel.DiagonalTerms(j.inverse[b:min(b+factors, bands)], j.weighted[b:], surprise, det, j.mag[b:], j.variance[b:], j.perReference[b:], c.Mean[b:], c.Variance[b:])
		if b+factors <= bands {
			kernel.AddLog(surprise, det)
		}
	}
	kernel.Dense(j.m[:], j.inverse, j.toM[k], kernel.Linear)
	kernel.Dense(j.g[:], j.weighted, j.toG[k], kernel.Linear)
	kernel.LowRankTerm(surprise, det, j.m, j.g)
	kernel.AddLog(surprise, det)
}

// widen raises excess to (surprise − Limit)/Span, where that is more.
func (j *Joint) widen(excess *vec, v *View) {
	var x vec
	const margin = 0.01 // for rounding
	j.scoreUntil(&x, v, j.Limit-margin)
	kernel.Affine(&x, &x, 1/j.Span, -j.Limit/j.Span)
	kernel.Max(excess, &x, excess)
}
