package model

import (
	"math"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/nn"
)

// blend says how the networks' p(z) and the fitter's become the final one:
//
//	p ∝ (1 − Share)·networks·fitter^Power + Share·fitter
//
// with each term normalised, and the networks' Gaussians Widen times as wide.
type blend struct{ Widen, Power, Share float32 }

// Where a row is wholly outside the training domain, the blend is this one. It
// is reached at this many magnitudes outside.
var foreign = blend{Widen: 1.3, Power: 0.1, Share: 0.3}

const foreignExcess = 0.75

// evidence is what the estimators say of a tile.
type evidence struct {
	mixture *nn.Mixture    // nil without density networks
	fit     *fitter.Result // nil without templates
	// excess is the distance outside the domain; freedom is that of the fit's χ².
	// gapped is 1 for a row that lacks a band.
	excess, star, freedom, gapped *vec
}

// A blender turns evidence into densities in ln(1+z). It is for one goroutine.
type blender struct {
	grid             fitter.Redshifts
	parts            []kernel.Gaussian
	networks, fitted []vec
	total            vec // of networks
}

func newBlender(grid fitter.Redshifts, gaussians int) *blender {
	return &blender{grid: grid, parts: make([]kernel.Gaussian, gaussians), networks: kernel.NewPlane(grid.N), fitted: kernel.NewPlane(grid.N)}
}

// between gives, for each row, the value that share of the way from inside to outside.
func between(dst, excess *vec, inside, outside float32) {
	kernel.Clamp(dst, excess, 0, foreignExcess)
	kernel.Affine(dst, dst, max(outside-inside, 0)/foreignExcess, inside)
}

// spreadNetworks leaves the networks' own density in b.networks.
func (b *blender) spreadNetworks(how blend, e evidence) {
	m, step := e.mixture, float32(b.grid.Step)
	var widen, sigma, t, unit vec
	between(&widen, e.excess, how.Widen, how.Widen*foreign.Widen)
	// The members' scatter adds to the width of their average, and most where a band is missing.
	kernel.Affine(&t, e.gapped, -0.025, 1)
	kernel.Mul(&widen, &widen, &t)
	kernel.Fill(&unit, float32(math.Sqrt(math.Log2E/2)))
	for k := range m.Weight {
		rate, centre, height := &b.parts[k].Rate, &b.parts[k].Centre, &b.parts[k].Height
		kernel.Affine(centre, &m.Mean[k], 1/step, 0)
		kernel.Clamp(centre, centre, 0, float32(b.grid.N-1))
		kernel.Mul(&sigma, &m.Sigma[k], &widen)
		kernel.Affine(&sigma, &sigma, 1/step, 0)
		kernel.Div(rate, &unit, &sigma)
		kernel.Clamp(rate, rate, 0, kernel.MaxRate)
		// A Gaussian keeps its weight when z < 0 is cut off. 1/Φ(x) is near 1 + e^(−1.702x).
		kernel.Div(&t, centre, &sigma)
		kernel.Affine(&t, &t, -1.702*math.Log2E, 0)
		kernel.Clamp(&t, &t, kernel.LogFloor, 0)
		kernel.Exp2(&t, &t)
		kernel.MulAdd(height, &m.Weight[k], &t, &m.Weight[k])
		kernel.Mul(height, height, rate)
		kernel.Log2(height, height)
		kernel.Affine(height, height, 1, kernel.MaxHeight-1)
		kernel.Clamp(height, height, kernel.MinHeight, kernel.MaxHeight)
	}
	kernel.Mixture(b.networks, &b.total, b.parts)
}

// blend gives the final density. b.networks and b.fitted are visited on the way,
// before they are overwritten.
func (b *blender) blend(how blend, e evidence, networks, fitted func([]vec)) []vec {
	var t, trust, galaxy, fitTotal, share vec
	if e.fit != nil {
		// The fit's p(z) is flattened where χ² shows the errors to be too small for the templates.
		kernel.Affine(&trust, e.freedom, 1, 2)
		kernel.Div(&trust, &trust, &e.fit.Chi2)
		kernel.Clamp(&trust, &trust, 1e-6, 1)
		kernel.Weigh(b.fitted, &fitTotal, e.fit.Sum, e.fit.Level, &e.fit.Peak, &trust)
		fitted(b.fitted)
	}
	if e.mixture == nil {
		return b.fitted
	}
	b.spreadNetworks(how, e)
	networks(b.networks)
	if e.fit == nil {
		return b.networks
	}
	kernel.Affine(&galaxy, e.star, -1, 1) // the templates know nothing of stars
	between(&t, e.excess, how.Power, foreign.Power)
	kernel.Mul(&t, &t, &galaxy)
	kernel.Mul(&t, &t, &trust)
	kernel.Weigh(b.networks, &b.total, b.networks, e.fit.Level, &e.fit.Peak, &t)

	between(&share, e.excess, how.Share, foreign.Share)
	kernel.Mul(&share, &share, &galaxy)
	kernel.Affine(&t, &share, -1, 1)
	kernel.Div(&t, &t, &b.total)
	kernel.Div(&share, &share, &fitTotal)
	kernel.Mix(b.networks, b.networks, b.fitted, &t, &share)
	return b.networks
}
