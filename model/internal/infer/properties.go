package infer

import (
	"fmt"
	"math"

	"github.com/photoz/photoz/fitter/properties"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/schema"
)

func (m *Model) validateProperties() error {
	if m.Properties == nil {
		return nil
	}
	library := m.Properties.Library()
	if bands := len(m.Layout.Bands); library.Bands() != bands {
		return fmt.Errorf("its stellar populations are not for %d bands", bands)
	}
	return library.Validate()
}

// A PropertyFit finds rest-frame magnitudes and masses. It is for one goroutine.
type PropertyFit struct {
	engine       *Engine
	fitter       *properties.Fitter
	z, low, high *vec
}

// NewPropertyFit prepares a fit for each tile that e answers.
func (e *Engine) NewPropertyFit(table *properties.Table) *PropertyFit {
	return &PropertyFit{engine: e, fitter: table.NewFitter(), z: new(vec), low: new(vec), high: new(vec)}
}

// Outputs are in the order of [schema.PropertyFields].
func (p *PropertyFit) Outputs() (outputs []Output) {
	r := &p.fitter.Result
	for i := range r.Magnitudes {
		outputs = append(outputs, Floats{&r.Magnitudes[i], &r.Valid})
	}
	return append(outputs, Floats{r.LogMass, &r.Valid}, Floats{r.LogMassLow, &r.Valid}, Floats{r.LogMassHigh, &r.Valid})
}

// Answer fits the galaxies of t, which the engine has just answered, and flags any that it cannot fit.
// redshifts, unless empty, replace z_phot where they are not NaN.
func (p *PropertyFit) Answer(t *schema.Tile, redshifts []float64) {
	e := p.engine
	estimated, known := p.loadEstimates(), uint64(0)
	for i, z := range redshifts[:min(len(redshifts), t.N)] {
		if !math.IsNaN(z) {
			p.z[i], p.low[i], p.high[i] = float32(z), float32(z), float32(z)
			known |= 1 << i
		}
	}
	for i := t.N; i < kernel.Lanes; i++ { // so that padding asks for no fit of its own
		p.z[i], p.low[i], p.high[i] = 1, 1, 1
	}
	p.fitter.Fit(properties.Galaxies{Flux: e.View.Flux, Err: e.View.Err, Z: p.z, ZLow: p.low, ZHigh: p.high})

	wanted := (estimated | known) & e.answered
	for i := range t.N {
		switch lane := uint64(1) << i; {
		case t.Flags[i]&(schema.FlagLikelyStar|schema.FlagLikelyQuasar) != 0:
			wanted &^= lane
		case wanted&^p.fitter.Valid&lane == 0:
		case p.z[i] > 0:
			t.Flags[i] |= schema.FlagTooFewBands
		case known&lane != 0:
			t.Flags[i] |= schema.FlagInvalidValue
		default:
			t.Flags[i] |= schema.FlagGridEdge
		}
	}
	p.fitter.Valid &= wanted
}

// loadEstimates takes z_phot and its 68% interval, and returns the lanes that have them.
func (p *PropertyFit) loadEstimates() uint64 {
	e := p.engine
	estimate := e.estimator.redshift()
	*p.z = *estimate.Values
	if e.summary != nil {
		*p.low, *p.high = *e.summary.quantile(Low68), *e.summary.quantile(High68)
		return *estimate.Valid
	}
	// 1 + end = (1 + z)·exp(±error), with the lower end kept from reaching zero.
	const leastShare = 0.25
	factor := float32(math.Exp(float64(e.Properties.RedshiftError)))
	kernel.Affine(p.high, p.z, leastShare, 0)
	kernel.Affine(p.low, p.z, 1/factor, 1/factor-1)
	kernel.Max(p.low, p.low, p.high)
	kernel.Affine(p.high, p.z, factor, factor-1)
	return *estimate.Valid
}
