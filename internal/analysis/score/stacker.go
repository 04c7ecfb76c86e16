package score

import "github.com/apache/arrow-go/v18/arrow"

// A Stacker adds up p(z) that are given by their quantiles.
type Stacker struct {
	sum stack
	row *steps
}

// NewStacker takes quantiles at two or more rising levels.
func NewStacker(levels []float64) *Stacker { return &Stacker{row: newSteps(levels)} }

// Add reports whether the quantiles are a distribution, and adds it if so.
func (s *Stacker) Add(quantiles []float64, weight float64) bool {
	ok := s.row.set(quantiles)
	if ok {
		s.row.addTo(&s.sum, weight)
	}
	return ok
}

// Take moves the sum of another stacker into this one.
func (s *Stacker) Take(other *Stacker) {
	for i, bin := range &other.sum.bins {
		s.sum.bins[i].rise += bin.rise
		s.sum.bins[i].lack += bin.lack
	}
	other.sum = stack{}
}

// Masses gives the weight in each step of 1/[StackBinsPerUnit] in z, from 0.
func (s *Stacker) Masses() []float64 { return s.sum.masses() }

// Numbers copies a numeric column, with NaN for null.
func Numbers(column arrow.Array) ([]float64, error) { return toFloat64(nil, column) }
