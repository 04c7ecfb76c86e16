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
func (e *Engine) Residual(dst, valid *vec, b int) {
	kernel.Below(valid, &e.View.Noise[b], DriftNoise)
	*dst = vec{}
	if e.fit != nil {
		kernel.Div(dst, &e.fit.Model[b], &e.View.Flux[b])
		kernel.Log2(dst, dst)
		kernel.Affine(dst, dst, magsPerBit, 0)
		kernel.Clamp(dst, dst, -driftReach, driftReach)
	}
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
	var complete, valid, x vec
	e.View.Tilt(d.tilt, &complete)
	for b := range d.tilt {
		e.Residual(&x, &valid, b)
		kernel.Mul(&valid, &valid, &complete)
		kernel.Add(&d.rows[b], &d.rows[b], &valid)
		if e.fit != nil {
			kernel.Affine(&x, &x, 1, -e.Templates.Residual[b])
			kernel.MulAdd(&d.template[b], &x, &valid, &d.template[b])
		}
		if e.Domain != nil {
			kernel.Affine(&x, &d.tilt[b], 1, -e.Domain.Tilt[b])
			kernel.MulAdd(&d.training[b], &x, &valid, &d.training[b])
		}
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
