package fitter

import (
	"fmt"
	"math"

	"github.com/photoz/photoz/internal/kernel"
)

const (
	maxRedshift  = 20.0
	maxRedshifts = 10000
)

// Redshifts is a grid of N redshifts that is even in ln(1+z): z_i = exp(i·Step) − 1.
type Redshifts struct {
	Step float64
	N    int
}

// NewRedshifts returns the shortest grid with the given step that reaches zMax.
func NewRedshifts(zMax, step float64) (Redshifts, error) {
	if !(zMax > 0 && zMax <= maxRedshift) {
		return Redshifts{}, fmt.Errorf("the highest redshift is %g: it must be above 0 and at most %g", zMax, maxRedshift)
	}
	n := math.Ceil(math.Log1p(zMax)/step-1e-9) + 1
	if !(n >= 3 && n <= maxRedshifts) {
		return Redshifts{}, fmt.Errorf("a step of %g in ln(1+z) does not give 3 to %d redshifts up to z = %g: choose one from %.2g to %.2g",
			step, maxRedshifts, zMax, 1.05*math.Log1p(zMax)/maxRedshifts, math.Log1p(zMax)/2)
	}
	return Redshifts{Step: step, N: int(n)}, nil
}

// At returns redshift i.
func (r Redshifts) At(i int) float64 { return math.Expm1(float64(i) * r.Step) }

// Values returns all the redshifts.
func (r Redshifts) Values() []float64 {
	z := make([]float64, r.N)
	for i := range z {
		z[i] = r.At(i)
	}
	return z
}

// Convert turns places on the grid, which may be fractional, into redshifts.
func (r Redshifts) Convert(z, place *Vec) { kernel.Redshift(z, place, float32(r.Step*math.Log2E)) }
