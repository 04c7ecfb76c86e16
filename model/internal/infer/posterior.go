package infer

import (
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

// networksDensity gives the networks' own density.
func (b *blender) networksDensity(how stored.Blend, e Evidence) []vec {
	m, step := e.mixture, float32(b.grid.Step)
	var widen, t vec
	b.between(&widen, e.excess, how.Widen, how.Widen*b.Density.Outside.Widen)
	kernel.Affine(&t, e.gapped, -b.Density.MissingNarrowing, 1)
	kernel.Mul(&widen, &widen, &t)
	kernel.SetGaussians(b.parts, m.Weight, m.Mean, m.Sigma, &widen, step, b.grid.N)
	b.networks = b.networks[:e.points]
	kernel.Mixture(b.networks, &b.total, b.parts)
	if e.nearEnd > 0 {
		var zero vec
		beyond := b.networks[e.nearEnd:]
		kernel.Mix(beyond, beyond, beyond, e.far, &zero)
	}
	return b.networks
}

// fitterDensity gives the fit's p(z), flattened where χ² shows the errors to be too small for the templates:
//
//	trust = min((freedom + Tolerance)/χ², 1),    p = Sum·2^(trust·(Level − Peak))
func (b *blender) fitterDensity(e Evidence) []vec {
	kernel.Affine(&b.trust, e.freedom, 1, b.Templates.Tolerance)
	kernel.Div(&b.trust, &b.trust, &e.fit.Chi2)
	kernel.Clamp(&b.trust, &b.trust, 1e-6, 1)
	b.fitted = b.fitted[:e.points]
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
