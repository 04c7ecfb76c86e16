package infer

import (
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/schema"
)

const (
	// DriftNoise is the error, in magnitudes, below which a band counts towards drift.
	DriftNoise = 0.2
	// driftReach bounds one row's part in it, so that junk cannot pass for a zero-point error.
	driftReach = 1
)

// Residual sets dst to a band's magnitude less the best template's, and valid to 1 where it counts.
// The model has templates.
func (e *Engine) Residual(dst, valid *vec, b int) {
	kernel.Below(valid, &e.View.Noise[b], DriftNoise)
	kernel.Residual(dst, &e.fit.Model[b], &e.View.Flux[b], driftReach)
}

// Drift sums, lane by lane, how each band departs from the templates and from
// the training set. Only rows with every band count.
type Drift struct {
	tilt, rows, template, training []vec
}

// NewDrift makes empty sums.
func NewDrift(bands int) *Drift {
	return &Drift{make([]vec, bands), make([]vec, bands), make([]vec, bands), make([]vec, bands)}
}

// Add counts the tile that e has just answered.
func (d *Drift) Add(e *Engine) {
	var complete, residual, tilt vec
	e.View.Tilt(d.tilt, &complete)
	clear(complete[e.View.N:])
	for lane := range kernel.EachLane(e.left) {
		complete[lane] = 0
	}
	for b := range d.tilt {
		var usualResidual, usualTilt float32
		if e.fit != nil {
			kernel.Residual(&residual, &e.fit.Model[b], &e.View.Flux[b], driftReach)
			usualResidual = e.Templates.Residual[b]
		}
		if e.Domain != nil {
			tilt, usualTilt = d.tilt[b], e.Domain.Tilt[b]
		}
		kernel.Drift(&d.rows[b], &d.template[b], &d.training[b], &residual, &tilt, &e.View.Noise[b], &complete, DriftNoise, usualResidual, usualTilt)
	}
}

// Take gives the sums so far, and starts again.
func (d *Drift) Take(bands []string) []schema.BandDrift {
	sum := func(v *vec) (total float64) {
		for _, x := range v {
			total += float64(x)
		}
		*v = vec{}
		return total
	}
	sums := make([]schema.BandDrift, len(bands))
	for b, name := range bands {
		sums[b] = schema.BandDrift{Band: name, N: int(sum(&d.rows[b])), Template: sum(&d.template[b]), Training: sum(&d.training[b])}
	}
	return sums
}
