package infer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/stored"
)

// Densities are each estimator's p(z) per unit redshift, on the grid. One that the model lacks is nil.
type Densities struct{ Networks, Fitter, Final []float64 }

// A Fit is the best template's.
type Fit struct {
	Template int
	Z        float64
	// Flux is the template's in each band, and Err the error that the fit took the band to have.
	Flux, Err []float64
}

// Explain describes the first row of the tile just answered, and may be called once for it.
// The fit is nil without templates, and all is nil for a row with too few bands. It allocates.
func (e *Engine) Explain() (d Densities, fit *Fit) {
	if e.answered&1 == 0 {
		return d, nil
	}
	b := newBlender(e.Model)
	if e.summary != nil {
		d.Final = make([]float64, e.grid.N)
		for z, p := range e.summary.pdf() {
			d.Final[z] = float64(p[0])
		}
	}
	if e.mixture != nil {
		d.Networks = e.perRedshift(b.networksDensity(e.Density.Inside, &e.Evidence))
	}
	if e.fit == nil {
		return d, nil
	}
	switch e.Kind {
	case stored.KindTemplates:
		d.Fitter = slices.Clone(d.Final)
	case stored.KindDensity:
		d.Fitter = e.perRedshift(b.fitterDensity(&e.Evidence))
	default: // the plain likelihood, which such a model has no other use for
		kernel.Fill(b.trust, 1)
		e.fitter.FitPDF(e.fit, e.View.Flux, e.View.Err, e.View.Magnitude)
		e.fit.Density(b.fitted, b.cdf, b.fitTotal, b.trust)
		d.Fitter = e.perRedshift(b.fitted)
	}
	return d, e.firstFit()
}

func (e *Engine) firstFit() *Fit {
	fit := &Fit{Template: int(e.fit.Template[0]), Z: float64(e.fit.Z[0]), Err: e.fitter.Errors(e.fit, 0)}
	for b := range e.fit.Model {
		fit.Flux = append(fit.Flux, float64(e.fit.Model[b][0]))
	}
	return fit
}

// perRedshift normalises the first lane of a density in ln(1+z).
func (e *Engine) perRedshift(p []vec) []float64 {
	density, redshifts := make([]float64, e.grid.N), e.grid.Values()
	for i, z := range redshifts[:len(p)] {
		density[i] = float64(p[i][0]) / (1 + z)
	}
	total := integrate.Trapezoidal(redshifts, density)
	if !(total > 0 && total < math.Inf(1)) {
		return nil
	}
	floats.Scale(1/total, density)
	return density
}

func validDrawing(m *stored.Model) bool {
	d := m.Drawing
	if d == nil {
		return true
	}
	misplaced := func(b stored.Passband) bool {
		return !(b.Pivot > 0 && b.Blue > 0 && b.Red >= b.Blue && b.Pivot+b.Red < infinity)
	}
	otherLength := func(t stored.Template) bool { return len(t.Sketch) > 0 && len(t.Sketch) != len(d.Wavelengths) }
	return len(d.Bands) == len(m.Input.Bands) && !slices.ContainsFunc(d.Bands, misplaced) &&
		(m.Templates == nil || !slices.ContainsFunc(m.Templates.List, otherLength))
}
