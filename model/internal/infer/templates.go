package infer

import (
	"slices"

	"github.com/photoz/photoz/fitter"
)

// A templateEstimator has the fitter alone.
type templateEstimator struct {
	*Engine
	blender *blender // nil for plain χ²
	matcher *fitter.Matcher
	galaxy  fitter.Galaxy
}

func newTemplateEstimator(e *Engine) estimator {
	bands := len(e.Layout.Bands)
	t := &templateEstimator{Engine: e, matcher: e.fitter.NewMatcher(), galaxy: fitter.Galaxy{Flux: make([]float32, bands), Err: make([]float32, bands)}}
	if e.Kind.HasPosterior() {
		t.blender = newBlender(e.Model)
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
		t.summary.describe(t.blender.fitterDensity(t.Evidence))
		*t.zTemplate = *t.summary.quantile(0.5)
	}
	t.matchTypes()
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
