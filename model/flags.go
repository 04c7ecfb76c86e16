package model

import (
	"math"
	"math/bits"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/schema"
)

// The thresholds of the flags. docs/output.md states them too.
const (
	enoughBands   = 3    // or all of them, if the model has fewer
	disagreeLimit = 0.15 // in |Δz|/(1+z)
	valleyDepth   = 3    // the density at the lower peak over that in the gap
	edgeShare     = 0.05 // of the probability, in the last 2% of the grid
	starLimit     = 0.5
)

func (e *engine) flag(t *schema.Tile) {
	raise := func(flag schema.Flags, lanes uint64) {
		for ; lanes != 0; lanes &= lanes - 1 {
			t.Flags[bits.TrailingZeros64(lanes)] |= flag
		}
	}
	atLeast := func(v *vec, limit float32) uint64 { return ^lanesBelow(v, limit) & e.answered }
	var x, y vec

	useful := e.view.observed
	if e.Domain != nil { // the survey's depth is known, and so which errors are hopeless
		useful = &x
		for b := range e.view.seen {
			kernel.Add(useful, useful, &e.view.seen[b])
		}
	}
	raise(schema.FlagTooFewBands, lanesBelow(useful, float32(min(enoughBands, len(t.Flux)))))
	raise(schema.FlagOutsideDomain, atLeast(e.excess, math.SmallestNonzeroFloat32))
	if e.Stars {
		raise(schema.FlagLikelyStar, atLeast(e.star, starLimit)&e.networked)
	}
	if e.summary != nil {
		raise(schema.FlagSeveralPeaks, atLeast(e.summary.valley, valleyDepth))
		raise(schema.FlagGridEdge, atLeast(e.summary.edge, edgeShare))
	}
	if e.fit == nil {
		return
	}
	kernel.Div(&x, &e.fit.Chi2, e.freedom)
	raise(schema.FlagPoorFit, atLeast(&x, e.Templates.PoorFit))
	raise(schema.FlagGridEdge, atLeast(e.zTemplate, float32(e.Redshifts.At(e.Redshifts.N-2))))
	if e.matcher == nil {
		kernel.Sub(&x, e.zANN, e.zTemplate)
		kernel.Affine(&y, e.zANN, 1, 1)
		kernel.Div(&x, &x, &y)
		kernel.Mul(&x, &x, &x)
		raise(schema.FlagDisagree, atLeast(&x, disagreeLimit*disagreeLimit)&e.networked)
	}
}
