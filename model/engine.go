package model

import (
	"math"
	"slices"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/nn"
	"github.com/photoz/photoz/schema"
)

// An engine answers one tile at a time. It is for one goroutine, and allocates nothing.
type engine struct {
	*Model
	view     *view
	featurer *featurer
	inputs   []vec
	scratch  nn.Scratch
	evidence
	blender *blender
	summary *summary
	matcher *fitter.Matcher
	galaxy  fitter.Galaxy
	members []vec

	zANN, scatter, zTemplate, typeProbability *vec
	types                                     []vec
	sedType                                   [kernel.Lanes]int32
	// A lane is set in answered where the row has enough bands, and in networked
	// where the networks could use it too.
	answered, networked uint64
}

func (m *Model) newEngine() *engine {
	bands, extras := len(m.contents.Layout.Bands), len(m.contents.Layout.Extras)
	e := &engine{
		Model: m, view: newView(bands), types: make([]vec, len(m.Types)),
		evidence: m.newEvidence(),
		zANN:     new(vec), scatter: new(vec), zTemplate: new(vec), typeProbability: new(vec),
	}
	gaussians := 0
	switch {
	case m.Density != nil:
		e.featurer, e.inputs = newFeaturer(&m.Sky, m.Density.Scales), make([]vec, featureCount(bands, extras))
		e.members = make([]vec, len(m.Density.Members))
		gaussians = len(e.mixture.Weight)
	case m.Paper != nil:
		e.inputs = make([]vec, bands+extras)
	default:
		e.matcher, e.galaxy = m.fitter.NewMatcher(), fitter.Galaxy{Flux: make([]float32, bands), Err: make([]float32, bands)}
	}
	if m.hasPosterior() {
		e.blender, e.summary = newBlender(m.Redshifts, gaussians), newSummary(m.Redshifts)
	}
	return e
}

func (m *Model) newEvidence() evidence {
	e := evidence{excess: new(vec), star: new(vec), freedom: new(vec), gapped: new(vec)}
	if m.fitter != nil {
		e.fit = m.fitter.NewResult()
	}
	if m.Density != nil {
		e.mixture = m.Density.NewMixture()
	}
	return e
}

// leastBands is the number below which a row has no colour, and so no answer.
const leastBands = 2

// answer runs every estimator on a tile, and adds to its flags.
func (e *engine) answer(t *schema.Tile) {
	e.gather(t)
	if e.hasPosterior() {
		var how blend
		if e.Density != nil {
			how = e.Density.Blend
			e.disagreement()
		}
		e.summary.describe(e.blender.blend(how, e.evidence,
			func(p []vec) { e.summary.median(e.zANN, p) },
			func(p []vec) { e.summary.median(e.zTemplate, p) }))
	} else if e.fit != nil {
		*e.zTemplate = e.fit.Z
	}
	if e.matcher != nil {
		e.matchTypes(t.N)
	}
	if len(e.types) > 0 {
		var best vec
		kernel.Argmax(e.typeProbability, &best, e.types)
		kernel.Clamp(e.typeProbability, e.typeProbability, 0, 1)
		for i, index := range &best {
			e.sedType[i] = int32(index)
		}
	}
	e.flag(t)
}

// gather collects the evidence.
func (e *engine) gather(t *schema.Tile) {
	e.consult(t)
	v := e.view
	if e.fit == nil {
		return
	}
	kernel.Affine(e.freedom, v.observed, 1, -1)
	kernel.Clamp(e.freedom, e.freedom, 1, math.MaxFloat32)
	if e.hasPosterior() {
		e.fitter.FitPDF(e.fit, v.flux, v.err, v.magnitude)
	} else {
		e.fitter.Fit(e.fit, v.flux, v.err, v.magnitude)
	}
}

// consult looks at a tile, and runs the networks on it.
func (e *engine) consult(t *schema.Tile) {
	v := e.view
	if e.Domain == nil {
		forgetUnknownLimits(t)
	}
	e.Sky.look(v, t)
	e.answered = ^lanesBelow(v.observed, leastBands)
	e.networked = e.answered
	if e.Domain != nil {
		e.Domain.excess(e.excess, &e.Sky, v)
	}
	switch {
	case e.Paper != nil:
		e.consultPaper()
	case e.Density != nil:
		kernel.Below(e.gapped, v.observed, float32(len(v.flux)))
		e.featurer.fill(e.inputs, v)
		e.Density.Predict(e.mixture, e.inputs, &e.scratch)
		classes := e.mixture.Classes
		if len(e.types) > 0 {
			e.types = classes[0]
		}
		if e.Stars {
			kernel.Clamp(e.star, &classes[len(classes)-1][1], 0, 1)
		}
	}
}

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

func lanesBelow(v *vec, limit float32) (lanes uint64) {
	for i, x := range v {
		var bit uint64
		if x < limit {
			bit = 1
		}
		lanes |= bit << i
	}
	return lanes
}

// disagreement is the scatter of the members' mean redshifts.
func (e *engine) disagreement() {
	each := e.Density.Heads.Gaussians
	clear(e.members)
	for k := range e.mixture.Weight {
		mean := &e.members[k/each]
		kernel.MulAdd(mean, &e.mixture.Weight[k], &e.mixture.Mean[k], mean)
	}
	for m := range e.members {
		place := &e.members[m]
		kernel.Affine(place, place, float32(1/e.Redshifts.Step), 0)
		kernel.Clamp(place, place, 0, float32(e.Redshifts.N-1))
		e.Redshifts.Convert(place, place)
	}
	nn.Scatter(e.scatter, e.members)
}

// matchTypes takes the types from the templates at the fitted redshift, in a model with no networks.
func (e *engine) matchTypes(rows int) {
	clear(e.types)
	for i := range rows {
		for b := range e.galaxy.Flux {
			e.galaxy.Flux[b], e.galaxy.Err[b] = e.view.flux[b][i], e.view.err[b][i]
		}
		e.galaxy.Magnitude, e.galaxy.Z = e.view.magnitude[i], e.fit.Z[i]
		for t, share := range e.matcher.Match(e.galaxy) {
			if kind := slices.Index(e.Types, e.fitter.Grid.Templates[t].Type); kind >= 0 {
				e.types[kind][i] += float32(share)
			}
		}
	}
}
