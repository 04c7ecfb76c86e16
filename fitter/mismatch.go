package fitter

import (
	"math"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
)

// A Mismatch is how far real galaxies lie from the nearest template. That depends on the rest
// wavelength, and so on the band and the redshift.
type Mismatch struct {
	// Span is the number of neighbouring redshifts that share their errors: a multiple of 3.
	Span int
	// Error is a share of the flux that is added in quadrature, indexed [span][band].
	Error []float32
	// Tails is the degrees of freedom of the Student's t that the residuals follow.
	Tails float32
}

func (m *Mismatch) spans(redshifts int) int { return (redshifts + m.Span - 1) / m.Span }

func (m *Mismatch) fits(g *Grid) bool {
	return m.Span > 0 && m.Span%3 == 0 && m.Span <= maxRedshifts && len(m.Error) == m.spans(g.Redshifts.N)*g.Bands &&
		m.Tails >= 1 && m.Tails <= 1000 && !slices.ContainsFunc(m.Error, func(e float32) bool { return !(e >= 0 && e <= 10) })
}

// floor2 is the square of the share of a band's flux that is added to its error at grid point z.
func (s *Setup) floor2(z, band int) (sum float32) {
	if s.Floor != nil {
		sum = s.Floor[band] * s.Floor[band]
	}
	if m := s.Mismatch; m != nil {
		e := m.Error[z/m.Span*s.Grid.Bands+band]
		sum += e * e
	}
	return sum
}

// fitSpans scores each span of redshifts with its own errors. It leaves the kernel's scores,
// which name the best templates, in r.scores, and the heavy-tailed ones in r.whole.level.
func (f *Fitter) fitSpans(r *Result, sum, flux, err []Vec) {
	var t Vec
	kernel.Fill(&r.power, -(f.Mismatch.Tails-1)/2)
	for b := range err {
		kernel.Below(&t, &err[b], math.MaxFloat32)
		kernel.Combine(&r.power, &r.power, &t, 1, -0.5)
	}
	for span, packed := range f.packed {
		first := span * f.Mismatch.Span
		f.weigh(r, flux, err, func(b int) *Vec {
			kernel.Fill(&r.floor2, f.floor2(first, b))
			return &r.floor2
		})
		if sum == nil {
			packed.Fit(r.scores[first:], nil, r.rows)
		} else {
			packed.Fit(r.scores[first:], sum[first:], r.rows)
		}
		f.normalise(r)
		for z := first; z < min(first+f.Mismatch.Span, len(r.whole.level)); z++ {
			f.widenTails(r, z)
		}
	}
}

// normalise finds the part of log₂ likelihood that depends on the weights alone, once the
// scale is integrated out. A band that is not observed adds the same at every redshift.
//
//	norm = (Σ log₂ w − log₂(1 + Σ w·f²))/2
func (f *Fitter) normalise(r *Result) {
	var t Vec
	norm := &r.norm
	kernel.Affine(norm, r.rows.Offset(), -1, 0)
	kernel.Log2(norm, norm)
	kernel.Affine(norm, norm, -0.5, 0)
	for slot := range f.order {
		_, weight, _ := r.rows.Band(slot)
		kernel.Log2(&t, weight)
		kernel.Combine(norm, norm, &t, 1, 0.5)
	}
}

// widenTails takes the χ² of the best template at one redshift out of its score, and puts Student's t in its place:
//
//	level = log₂ prior + norm + power·log₂(1 + χ²/ν),    power = −(ν + bands − 1)/2
func (f *Fitter) widenTails(r *Result, z int) {
	var prior, t Vec
	if f.Prior != nil {
		n, packed := f.Grid.Redshifts.N, f.packed[0]
		whole, fraction := r.rows.Knot()
		for i, score := range &r.scores[z] {
			prior[i] = f.Prior.at(packed.Template(score)*n+z, int(whole[i]), fraction[i])
		}
	}
	kernel.Sub(&t, &r.scores[z], &prior)
	f.Mismatch.logSpread(&t, &t)
	kernel.MulAdd(&t, &t, &r.power, &r.norm)
	kernel.Add(&r.whole.level[z], &t, &prior)
}

// logSpread turns a score of −1 − χ²·log₂e/2 into log₂(1 + χ²/ν).
func (m *Mismatch) logSpread(dst, score *Vec) {
	perBit := 1 / (bitsPerChi2 * m.Tails)
	kernel.Affine(dst, score, -perBit, 1-perBit)
	kernel.Clamp(dst, dst, 1, math.MaxFloat32)
	kernel.Log2(dst, dst)
}

// weighAtBest gives each row the weights of its own best redshift.
func (f *Fitter) weighAtBest(r *Result, flux, err []Vec) {
	f.weigh(r, flux, err, func(b int) *Vec {
		for i, z := range &r.index {
			r.floor2[i] = f.floor2(int(z), b)
		}
		return &r.floor2
	})
	f.normalise(r)
}
