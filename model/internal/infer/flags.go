package infer

import (
	"math"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/schema"
)

func (e *Engine) flag(t *schema.Tile) {
	raise := func(flag schema.Flags, lanes uint64) {
		for lane := range kernel.EachLane(lanes) {
			t.Flags[lane] |= flag
		}
	}
	atLeast := func(v *vec, limit float32) uint64 { return ^kernel.LanesBelow(v, limit) & e.answered }
	limits := &e.Flags
	var x, y vec

	useful := e.View.Observed
	if e.Domain != nil { // the survey's depth is known, and so which errors are hopeless
		useful = &x
		for b := range e.View.Seen {
			kernel.Add(useful, useful, &e.View.Seen[b])
		}
	}
	raise(schema.FlagTooFewBands, kernel.LanesBelow(useful, float32(min(limits.EnoughBands, len(t.Flux)))))
	raise(schema.FlagOutsideDomain, atLeast(e.excess, math.SmallestNonzeroFloat32))
	quasars := e.likely(stored.ClassQuasar)
	raise(schema.FlagLikelyStar, e.likely(stored.ClassStar))
	raise(schema.FlagLikelyQuasar, quasars)
	if e.summary != nil {
		raise(schema.FlagSeveralPeaks, atLeast(e.summary.valley, limits.ValleyDepth))
		raise(schema.FlagGridEdge, atLeast(e.summary.edge, limits.EdgeShare))
	}
	if e.fit == nil {
		return
	}
	e.ReducedChi2(&x)
	poor := atLeast(&x, e.Templates.PoorFit)
	if limit := e.Templates.PoorQuasarFit; limit > 0 {
		poor = poor&^quasars | atLeast(&x, limit)&quasars
	}
	raise(schema.FlagPoorFit, poor)
	raise(schema.FlagGridEdge, atLeast(e.zTemplate, float32(e.grid.At(e.grid.N-2))))
	if e.Kind.HasNetworks() {
		// x = ((z_ann − z_template)/(1 + z_ann))²
		kernel.Sub(&x, e.zANN, e.zTemplate)
		kernel.Affine(&y, e.zANN, 1, 1)
		kernel.Div(&x, &x, &y)
		kernel.Mul(&x, &x, &x)
		raise(schema.FlagDisagree, atLeast(&x, limits.Disagree*limits.Disagree)&e.networked)
	}
}
