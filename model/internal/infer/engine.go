package infer

import (
	"math"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/nn"
	"github.com/photoz/photoz/schema"
)

// An estimator is what differs between the kinds of model. It leaves its answers in the engine.
type estimator interface {
	// estimate runs everything on the engine's view.
	estimate()
	// estimateNetworks finds z_ann alone.
	estimateNetworks()
	// redshift is z_phot.
	redshift() Floats
}

// An Engine answers one tile at a time. It is for one goroutine, and allocates nothing.
type Engine struct {
	*Model
	View *View
	Evidence
	estimator estimator
	joint     *Joint // nil if the domain has no mixture
	// blender and summary are nil without a final p(z).
	blender *blender
	summary *summary

	zANN, scatter, zTemplate, typeProbability, pStar, pQuasar *vec
	types                                                     []vec
	sedType                                                   [kernel.Lanes]int32
	// A lane is set in answered where the row has enough bands, and in networked
	// where the networks could use it too.
	answered, networked uint64
	// left holds the lanes that were not answered, if mayLeave allowed that.
	left     uint64
	mayLeave bool
}

// NewEngine makes one goroutine's engine.
func (m *Model) NewEngine() *Engine {
	e := &Engine{
		Model: m, View: NewView(&m.Photometry), types: make([]vec, len(m.Types)),
		Evidence: m.newEvidence(),
		zANN:     new(vec), scatter: new(vec), zTemplate: new(vec), typeProbability: new(vec), pStar: new(vec), pQuasar: new(vec),
	}
	if m.Domain != nil && m.Domain.Mixture != nil {
		e.joint = NewJoint(m.Domain.Mixture)
	}
	if m.Kind.HasPosterior() {
		e.blender = newBlender(m)
		e.summary = newSummary(m, e.blender.cdf)
	}
	e.estimator = m.newEstimator(e)
	return e
}

// Evidence is what the estimators say of a tile, before it is blended.
type Evidence struct {
	mixture *nn.Mixture    // nil without density networks
	fit     *fitter.Result // nil without templates
	// excess is the distance outside the domain; freedom is that of the fit's χ².
	// gapped is 1 for a row that lacks a band, and star is how far a row is taken for one.
	excess, star, freedom, gapped *vec
	// The planes have so many points. A row has no probability from its end on, which is the grid's if it has 1 in far.
	points   int
	end, far *vec
}

func (m *Model) newEvidence() Evidence {
	e := Evidence{excess: new(vec), star: new(vec), freedom: new(vec), gapped: new(vec), end: new(vec), far: new(vec), points: m.grid.N}
	kernel.Fill(e.end, float32(e.points))
	if m.fitter != nil {
		e.fit = m.fitter.NewResult()
	}
	return e
}

// Answer runs every estimator on a tile, and adds to its flags.
func (e *Engine) Answer(t *schema.Tile) { e.answer(t, false) }

// AnswerMost is [Engine.Answer], but may leave a few rows that would slow the others.
// It gives their lanes, whose outputs and flags mean nothing.
func (e *Engine) AnswerMost(t *schema.Tile) (left uint64) {
	e.answer(t, true)
	return e.left
}

func (e *Engine) answer(t *schema.Tile, mayLeave bool) {
	e.left, e.mayLeave = 0, mayLeave
	e.load(t)
	e.estimator.estimate()
	if len(e.types) > 0 {
		e.chooseType()
	}
	e.flag(t)
}

func (e *Engine) load(t *schema.Tile) {
	if e.Domain == nil {
		forgetUnknownLimits(t)
	}
	e.View.Load(t)
	e.answered = ^kernel.LanesBelow(e.View.Observed, float32(e.Flags.LeastBands))
	e.networked = e.answered
	if e.Domain != nil {
		domainExcess(e.excess, e.Domain, e.View)
	}
	if e.joint != nil {
		e.joint.widen(e.excess, e.View)
	}
}

// fitTemplates runs the fitter, if there is one.
func (e *Engine) fitTemplates() {
	if e.fit == nil {
		return
	}
	v := e.View
	kernel.Affine(e.freedom, v.Observed, 1, -1)
	kernel.Clamp(e.freedom, e.freedom, 1, math.MaxFloat32)
	if e.Kind.HasPosterior() {
		e.fitter.FitPDF(e.fit, v.Flux, v.Err, v.Magnitude)
	} else {
		e.fitter.Fit(e.fit, v.Flux, v.Err, v.Magnitude)
		*e.zTemplate = e.fit.Z
	}
}

// ReducedChi2 sets dst to the best template's χ² per degree of freedom.
func (e *Engine) ReducedChi2(dst *vec) { kernel.Div(dst, &e.fit.Chi2, e.freedom) }

// forgetUnknownLimits drops a non-detection that has no limit, for a model that knows no depth.
func forgetUnknownLimits(t *schema.Tile) {
	for b := range t.Err {
		for i, err := range &t.Err[b] {
			if err == 0 && t.Flux[b][i] == 0 {
				t.Err[b][i] = infinity
				t.Flags[i] |= schema.FlagBandMissing
			}
		}
	}
}
