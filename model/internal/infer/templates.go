package infer

import (
	"slices"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/kernel"
)

// A templateEstimator has the fitter alone.
type templateEstimator struct {
	*Engine
	matcher *fitter.Matcher
	galaxy  fitter.Galaxy
	blurred []vec
}

func prepareTemplates(m *Model) func(*Engine) estimator {
	if m.fitter.Mismatch != nil && m.fitter.Prior != nil {
		m.classifier = m.fitter.NewClassifier(m.Types)
	}
	return newTemplateEstimator
}

func newTemplateEstimator(e *Engine) estimator {
	bands := len(e.Layout.Bands)
	t := &templateEstimator{Engine: e, matcher: e.fitter.NewMatcher(), galaxy: fitter.Galaxy{Flux: make([]float32, bands), Err: make([]float32, bands)}}
	if e.Kind.HasPosterior() {
		t.blurred = make([]vec, e.grid.N)
	}
	return t
}

func (t *templateEstimator) redshift() Floats {
	if t.blender == nil {
		return Floats{t.zTemplate, &t.answered}
	}
	return Floats{t.summary.quantile(0.5), &t.answered}
}

func (t *templateEstimator) estimateNetworks() {}

func (t *templateEstimator) estimate() {
	t.fitTemplates()
	if t.blender != nil {
		t.summary.describe(alone(t.blur(t.blender.fitterDensity(&t.Evidence))))
		*t.zTemplate = *t.summary.quantile(0.5)
	}
	if t.classifier != nil {
		t.classifier.Classify(t.types, t.fit)
	} else {
		t.matchTypes()
	}
}

// blur smooths a density, which is mirrored at the grid's ends so that none is lost.
func (t *templateEstimator) blur(p []vec) []vec {
	bell := t.Templates.Blur
	if len(bell) == 0 {
		return p
	}
	last := len(p) - 1
	for z := range p {
		sum := &t.blurred[z]
		*sum = p[z]
		for d, weight := range bell[:min(len(bell), last)] {
			kernel.Combine(sum, sum, &p[max(z-d-1, d+1-z)], 1, weight)
			kernel.Combine(sum, sum, &p[min(z+d+1, 2*last-z-d-1)], 1, weight)
		}
	}
	return t.blurred
}

// matchTypes takes the types from the templates at the fitted redshift.
func (t *templateEstimator) matchTypes() {
	clear(t.types)
	v := t.View
	for i := range v.N {
		for b := range t.galaxy.Flux {
			t.galaxy.Flux[b], t.galaxy.Err[b] = v.Flux[b][i], v.Err[b][i]
		}
		t.galaxy.Magnitude, t.galaxy.Z = v.Magnitude[i], t.fit.Z[i]
		for k, share := range t.matcher.Match(t.galaxy) {
			if kind := slices.Index(t.Types, t.Templates.List[k].Type); kind >= 0 {
				t.types[kind][i] += float32(share)
			}
		}
	}
}
