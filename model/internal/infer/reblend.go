package infer

import (
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/stored"
)

// TakeEvidence hands over the evidence on the tile just answered by density networks.
// The engine's outputs must be asked for again afterwards.
func (e *Engine) TakeEvidence() Evidence {
	taken := e.Evidence
	e.Evidence = e.newEvidence()
	e.mixture = e.estimator.(*densityEstimator).networks.NewMixture()
	return taken
}

// Reblend finds, under another blend, the final density per unit redshift and the CDF, at one place on the grid for each row.
func (e *Engine) Reblend(density, below *vec, how stored.Blend, evidence *Evidence, place *vec) {
	b, s := e.blender, e.summary
	final := alone(b.networksDensity(how, evidence))
	if evidence.fit != nil {
		b.fitterDensity(evidence)
		final = b.combine(how, evidence)
	}
	s.take(&final)
	kernel.Interpolate(density, s.density, place)
	kernel.Div(density, density, s.total)
	s.probabilityBelow(below, place)
}
