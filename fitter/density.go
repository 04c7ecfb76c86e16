package fitter

import "github.com/photoz/photoz/internal/kernel"

// Density sets p to the probability at the first len(p) points of the grid, after [Fitter.FitPDF]. It is 1 or
// a little more at the peak, and the best template's part of it is raised to a power. total is its
// sum, and cdf[z] − cdf[0] its integral by trapezoids of unit width.
func (f *Fitter) Density(p, cdf []Vec, total *Vec, r *Result, power *Vec) {
	*total = Vec{}
	kernel.FitDensity(p, cdf, total, r.Level, r.Level[1:], r.bends, r.Sum, r.Sum[1:], f.along, &r.Peak, power, f.stride())
}

// Temper multiplies a density by a power of the best template's probability, and sets total to its sum.
func (f *Fitter) Temper(p []Vec, total *Vec, r *Result, power *Vec) {
	*total = Vec{}
	kernel.Temper(p, total, r.Level, r.Level[1:], r.bends, f.along, &r.Peak, power, f.stride())
}

func (f *Fitter) stride() int {
	if f.Coarse == nil {
		return 1
	}
	return f.Coarse.Stride
}
