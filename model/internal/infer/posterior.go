package infer

import (
	"math"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/stored"
)

// A blender turns evidence into densities in ln(1+z), on any scale. It is for one goroutine.
type blender struct {
	*Model
	parts            []kernel.Gaussian
	networks, fitted []vec
	// total and fitTotal are their sums, and trust is the power that the fit's p(z) was raised to.
	total, fitTotal, trust vec
}

func newBlender(m *Model) *blender {
	b := &blender{Model: m, fitted: kernel.NewPlane(m.grid.N)}
	if d := m.Density; d != nil {
		b.parts, b.networks = make([]kernel.Gaussian, len(d.Members)*d.Gaussians), kernel.NewPlane(m.grid.N)
	}
	return b
}

// between sets dst = inside + max(outside − inside, 0)·min(excess/OutsideAt, 1).
func (b *blender) between(dst, excess *vec, inside, outside float32) {
	kernel.Clamp(dst, excess, 0, b.Density.OutsideAt)
	kernel.Affine(dst, dst, max(outside-inside, 0)/b.Density.OutsideAt, inside)
}

// logisticSlope makes 1/(1 + e^(−logisticSlope·x)) close to the normal CDF Φ(x).
const logisticSlope = 1.702

// networksDensity gives the networks' own density.
func (b *blender) networksDensity(how stored.Blend, e Evidence) []vec {
	m, step := e.mixture, float32(b.grid.Step)
	var widen, sigma, t, unit vec
	b.between(&widen, e.excess, how.Widen, how.Widen*b.Density.Outside.Widen)
	kernel.Affine(&t, e.gapped, -b.Density.MissingNarrowing, 1)
	kernel.Mul(&widen, &widen, &t)
	kernel.Fill(&unit, float32(math.Sqrt(math.Log2E/2)))
	for k := range m.Weight {
		// In grid points: centre = μ/step,  rate = √(log₂e/2)·step/(widen·σ)
		rate, centre, height := &b.parts[k].Rate, &b.parts[k].Centre, &b.parts[k].Height
		kernel.Affine(centre, &m.Mean[k], 1/step, 0)
		kernel.Clamp(centre, centre, 0, float32(b.grid.N-1))
		kernel.Mul(&sigma, &m.Sigma[k], &widen)
		kernel.Affine(&sigma, &sigma, 1/step, 0)
		kernel.Div(rate, &unit, &sigma)
		kernel.Clamp(rate, rate, 0, kernel.MaxRate)
		// height = log₂(weight·rate/Φ(μ/σ)), so that a Gaussian keeps its weight when z < 0 is cut off
		kernel.Div(&t, centre, &sigma)
		kernel.Affine(&t, &t, -logisticSlope*math.Log2E, 0)
		kernel.Clamp(&t, &t, kernel.LogFloor, 0)
		kernel.Exp2(&t, &t)
		kernel.MulAdd(height, &m.Weight[k], &t, &m.Weight[k])
		kernel.Mul(height, height, rate)
		kernel.Log2(height, height)
		kernel.Affine(height, height, 1, kernel.MaxHeight-1)
		kernel.Clamp(height, height, kernel.MinHeight, kernel.MaxHeight)
	}
	kernel.Mixture(b.networks, &b.total, b.parts)
	return b.networks
}

// fitterDensity gives the fit's p(z), flattened where χ² shows the errors to be too small for the templates:
//
//	trust = min((freedom + Tolerance)/χ², 1),    p = Sum·2^(trust·(Level − Peak))
func (b *blender) fitterDensity(e Evidence) []vec {
	kernel.Affine(&b.trust, e.freedom, 1, b.Templates.Tolerance)
	kernel.Div(&b.trust, &b.trust, &e.fit.Chi2)
	kernel.Clamp(&b.trust, &b.trust, 1e-6, 1)
	kernel.Weigh(b.fitted, &b.fitTotal, e.fit.Sum, e.fit.Level, &e.fit.Peak, &b.trust)
	return b.fitted
}

// combine blends the two densities just given, as [stored.Blend] says, and overwrites the networks'.
func (b *blender) combine(how stored.Blend, e Evidence) []vec {
	var t, galaxy, share vec
	outside := b.Density.Outside
	kernel.Affine(&galaxy, e.star, -1, 1) // the templates know nothing of stars
	b.between(&t, e.excess, how.Power, outside.Power)
	kernel.Mul(&t, &t, &galaxy)
	kernel.Mul(&t, &t, &b.trust)
	kernel.Weigh(b.networks, &b.total, b.networks, e.fit.Level, &e.fit.Peak, &t)

	b.between(&share, e.excess, how.Share, outside.Share)
	kernel.Mul(&share, &share, &galaxy)
	kernel.Affine(&t, &share, -1, 1)
	kernel.Div(&t, &t, &b.total)
	kernel.Div(&share, &share, &b.fitTotal)
	kernel.Mix(b.networks, b.networks, b.fitted, &t, &share)
	return b.networks
}
