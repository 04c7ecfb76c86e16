package fitter

import "math"

// Errors returns the error that each band of a row has in its Chi2: the given one, with what the fit adds.
func (f *Fitter) Errors(r *Result, row int) []float64 {
	errs := make([]float64, len(f.order))
	for slot, b := range f.order {
		_, weight, _ := r.rows.Band(slot)
		errs[b] = float64(r.unit[row]) * math.Sqrt(bitsPerChi2/float64(weight[row]))
	}
	return errs
}
