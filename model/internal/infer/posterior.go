package infer

import (
	"math"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/stored"
)

// A blender turns evidence into densities in ln(1+z), on any scale. It is for one goroutine.
type blender struct {
	*Model
	parts                     []kernel.Gaussian
	networks, fitted, scratch []vec
	// cdf is that of the density last given.
	cdf []vec
	// total and fitTotal are their sums, and trust is the power that the fit's p(z) was raised to.
	total, fitTotal, trust *vec
}

// A blend is the density p·own + other·share.
type blend struct {
	p, other   []vec
	own, share vec
}

// alone is the blend of one density.
func alone(p []vec) (b blend) {
	b.p, b.other = p, p
	kernel.Fill(&b.own, 1)
	return b
}

func newBlender(m *Model) *blender {
	n := m.grid.N
	b := &blender{Model: m, fitted: make([]vec, n), cdf: make([]vec, n), total: new(vec), fitTotal: new(vec), trust: new(vec)}
	if d := m.Density; d != nil {
		b.parts, b.networks, b.scratch = make([]kernel.Gaussian, len(d.Members)*d.Gaussians), make([]vec, n), kernel.MixtureScratch(n)
	}
	return b
}

// between sets dst = inside + max(outside − inside, 0)·min(excess/OutsideAt, 1).
func (b *blender) between(dst, excess *vec, inside, outside float32) {
	kernel.Clamp(dst, excess, 0, b.Density.OutsideAt)
	kernel.Affine(dst, dst, max(outside-inside, 0)/b.Density.OutsideAt, inside)
}

// median sets z to that of the density last given.
func (b *blender) median(z *vec) {
	kernel.Quantile(z, b.cdf, 0.5, len(b.cdf))
	b.grid.Convert(z, z)
}

// networksDensity gives the networks' own density.
func (b *blender) networksDensity(how stored.Blend, e *Evidence) []vec {
	m, step := e.mixture, float32(b.grid.Step)
	var widen, t vec
	b.between(&widen, e.excess, how.Widen, how.Widen*b.Density.Outside.Widen)
	kernel.Affine(&t, e.gapped, -b.Density.MissingNarrowing, 1)
	kernel.Mul(&widen, &widen, &t)
	kernel.SetGaussians(b.parts, m.Weight, m.Mean, m.Sigma, &widen, step, b.Density.Cutoff, b.grid.N)
	b.networks, b.cdf = b.networks[:e.points], b.cdf[:e.points]
	kernel.Mixture(b.networks, b.cdf, b.total, e.end, b.parts, b.scratch)
	return b.networks
}

// fitterDensity gives the fit's p(z), flattened where χ² shows the errors to be too small for the templates:
//
//	trust = min((freedom + Tolerance)/χ², 1),    p = sum·2^(trust·(level − peak))
func (b *blender) fitterDensity(e *Evidence) []vec {
	kernel.Affine(b.trust, e.freedom, 1, b.Templates.Tolerance)
	kernel.Div(b.trust, b.trust, &e.fit.Chi2)
	kernel.Clamp(b.trust, b.trust, 1e-6, 1)
	b.fitted, b.cdf = b.fitted[:e.points], b.cdf[:e.points]
	e.fit.Density(b.fitted, b.cdf, b.fitTotal, b.trust)
	return b.fitted
}

// combine blends the two densities just given, as [stored.Blend] says, and overwrites the networks'.
func (b *blender) combine(how stored.Blend, e *Evidence) (final blend) {
	var power, galaxy vec
	outside := b.Density.Outside
	kernel.Affine(&galaxy, e.star, -1, 1) // the templates know nothing of stars
	b.between(&power, e.excess, how.Power, outside.Power)
	kernel.Mul(&power, &power, &galaxy)
	kernel.Mul(&power, &power, b.trust)
	if ^kernel.LanesBelow(&power, math.SmallestNonzeroFloat32) != 0 { // a power of 0 changes no bit
		e.fit.Temper(b.networks, b.total, &power)
	}

	b.between(&final.share, e.excess, how.Share, outside.Share)
	kernel.Mul(&final.share, &final.share, &galaxy)
	kernel.Affine(&final.own, &final.share, -1, 1)
	kernel.Div(&final.own, &final.own, b.total)
	kernel.Div(&final.share, &final.share, b.fitTotal)
	final.p, final.other = b.networks, b.fitted
	return final
}
