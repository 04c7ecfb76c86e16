package infer

import (
	"math"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/stored"
)

// unseenVariance stands for the infinite error of a band that is not observed.
const unseenVariance = 1e6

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

	mag, variance, perReference, inverse, weighted, m, g []vec
	// Surprise holds, for each component, −2·ln(weight·density), on the scale that [stored.Mixture] gives.
	Surprise []vec
}

func validMixture(x *stored.Mixture, bands int) bool {
	return x.Rank > 0 && x.Rank <= bands && len(x.Components) > 0 && len(x.Reference) == bands && x.Span > 0 &&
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
		m: vecs(triangle(rank, 0)), g: vecs(rank), Surprise: vecs(len(x.Components)),
	}
	stride := kernel.Stride(bands)
	for _, c := range x.Components {
		toM, toG := make([]float32, len(j.m)*stride), make([]float32, rank*stride)
		for r := range rank {
			toM[triangle(r, r)*stride+bands] = 1
			for b := range bands {
				toG[r*stride+b] = c.Loadings[b*rank+r]
				for s := range r + 1 {
					toM[triangle(r, s)*stride+b] = c.Loadings[b*rank+r] * c.Loadings[b*rank+s]
				}
			}
		}
		j.toM, j.toG = append(j.toM, toM), append(j.toG, toG)
	}
	return j
}

func triangle(row, column int) int { return row*(row+1)/2 + column }

// Score sets dst to each row's least surprise.
func (j *Joint) Score(dst *vec, v *View) {
	var dimming, t, one vec
	kernel.Fill(&one, 1)
	kernel.Affine(&dimming, v.Magnitude, -1, j.Brightest)
	kernel.Clamp(&dimming, &dimming, 0, math.MaxFloat32)
	for b := range j.mag {
		kernel.Add(&j.mag[b], &v.Mag[b], &dimming)
		kernel.Affine(&t, &v.Seen[b], -unseenVariance, unseenVariance)
		kernel.MulAdd(&j.variance[b], &v.Noise[b], &v.Noise[b], &t)
		kernel.Affine(&t, &j.variance[b], 1, j.Reference[b])
		kernel.Div(&j.perReference[b], &one, &t)
	}
	kernel.Fill(dst, math.MaxFloat32)
	for k := range j.Components {
		j.score(k, &one)
		kernel.Min(dst, &j.Surprise[k], dst)
	}
}

func (j *Joint) score(k int, one *vec) {
	// A product of this many ratios of variances stays within float32.
	const factors = 8
	c, surprise := &j.Components[k], &j.Surprise[k]
	var t, u vec
	det := *one
	addLogDet := func() {
		kernel.Log2(&det, &det)
		kernel.Combine(surprise, surprise, &det, 1, math.Ln2)
		det = *one
	}
	kernel.Fill(surprise, -2*c.LnWeight)
	for b := range j.mag {
		kernel.Affine(&t, &j.variance[b], 1, c.Variance[b])
		kernel.Div(&j.inverse[b], one, &t)
		kernel.Mul(&t, &t, &j.perReference[b])
		kernel.Mul(&det, &det, &t)
		kernel.Affine(&t, &j.mag[b], 1, -c.Mean[b])
		kernel.Mul(&j.weighted[b], &t, &j.inverse[b])
		kernel.MulAdd(surprise, &t, &j.weighted[b], surprise)
		if b%factors == factors-1 {
			addLogDet()
		}
	}
	kernel.Dense(j.m, j.inverse, j.toM[k], kernel.Linear)
	kernel.Dense(j.g, j.weighted, j.toG[k], kernel.Linear)
	// Gaussian elimination: each pivot p multiplies det M, and takes g²/p from the surprise.
	for r := range j.g {
		pivot := &j.m[triangle(r, r)]
		kernel.Clamp(pivot, pivot, 1, math.MaxFloat32)
		kernel.Mul(&det, &det, pivot)
		kernel.Affine(&u, pivot, -1, 0)
		kernel.Div(&u, one, &u)
		kernel.Mul(&t, &j.g[r], &u)
		kernel.MulAdd(surprise, &t, &j.g[r], surprise)
		for row := r + 1; row < len(j.g); row++ {
			kernel.Mul(&t, &j.m[triangle(row, r)], &u)
			kernel.MulAdd(&j.g[row], &t, &j.g[r], &j.g[row])
			for column := r + 1; column <= row; column++ {
				cell := &j.m[triangle(row, column)]
				kernel.MulAdd(cell, &t, &j.m[triangle(column, r)], cell)
			}
		}
	}
	addLogDet()
}

// widen raises excess to (surprise − Limit)/Span, where that is more.
func (j *Joint) widen(excess *vec, v *View) {
	var x vec
	j.Score(&x, v)
	kernel.Affine(&x, &x, 1/j.Span, -j.Limit/j.Span)
	kernel.Max(excess, &x, excess)
}
