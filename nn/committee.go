package nn

import (
	"errors"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
)

// A Committee is networks of one architecture, trained from different seeds.
type Committee []Network

// Validate reports whether a committee that came from outside can be evaluated.
func (c Committee) Validate() error {
	if len(c) == 0 {
		return errors.New("a committee has no members")
	}
	for i := range c {
		if err := c[i].Validate(); err != nil {
			return err
		}
		if !slices.Equal(c[i].Widths, c[0].Widths) {
			return errors.New("a committee's members differ in architecture")
		}
	}
	return nil
}

// Answers gives every member's outputs, member by member, in memory that s owns.
func (c Committee) Answers(in []Vec, s *Scratch) []Vec {
	width := c[0].Widths.Outputs()
	answers := grow(&s.outputs, len(c)*width)
	for i := range c {
		c[i].Forward(answers[i*width:], in, s)
	}
	return answers
}

// Median sets dst to the median of the answers, which it reorders.
func Median(dst *Vec, answers []Vec) {
	kernel.Sort(answers)
	kernel.Combine(dst, &answers[(len(answers)-1)/2], &answers[len(answers)/2], 0.5, 0.5)
}

// Scatter sets dst to the sample standard deviation of the answers: 0 if there is one.
func Scatter(dst *Vec, answers []Vec) {
	var mean, d, squares Vec
	for i := range answers {
		kernel.Combine(&mean, &mean, &answers[i], 1, 1/float32(len(answers)))
	}
	for i := range answers {
		kernel.Sub(&d, &answers[i], &mean)
		kernel.MulAdd(&squares, &d, &d, &squares)
	}
	kernel.Affine(dst, &squares, 1/float32(max(len(answers)-1, 1)), 0)
	kernel.Sqrt(dst, dst)
}

// Predict gives the members' median of each output. Both x and the result are row by row.
func (c Committee) Predict(x []float32) []float32 {
	inputs, outputs := c[0].Widths.Inputs(), c[0].Widths.Outputs()
	rows := len(x) / inputs
	y, in, votes := make([]float32, rows*outputs), make([]Vec, inputs), make([]Vec, len(c))
	var (
		s      Scratch
		median Vec
	)
	for start := 0; start < rows; start += kernel.Lanes {
		n := transpose(in, x[start*inputs:])
		answers := c.Answers(in, &s)
		for o := range outputs {
			for m := range votes {
				votes[m] = answers[m*outputs+o]
			}
			Median(&median, votes)
			for i, value := range median[:n] {
				y[(start+i)*outputs+o] = value
			}
		}
	}
	return y
}

// transpose moves up to 64 rows of len(dst) values into lanes, and says how many there were.
func transpose(dst []Vec, rows []float32) int {
	n := min(len(rows)/len(dst), kernel.Lanes)
	for k := range dst {
		for i := range n {
			dst[k][i] = rows[i*len(dst)+k]
		}
	}
	return n
}
