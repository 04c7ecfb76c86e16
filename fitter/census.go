package fitter

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/photoz/photoz/internal/kernel"
)

// A census compares how often each template fits a catalogue with how often the prior expects it to.
// A catalogue that was chosen by colour would otherwise pass for one with wrong zero points.
type census struct {
	found []float64             // by template
	rows  [kernel.Knots]float64 // near each of the prior's magnitudes
}

// unseenShare of the galaxies is added to each template's counts, so that a rare one keeps its prior.
const unseenShare = 0.002

func (c *census) count(p *Prior, magnitude float32, shares []float64) {
	knot, fraction := p.place(magnitude)
	c.rows[knot] += float64(1 - fraction)
	c.rows[min(knot+1, kernel.Knots-1)] += float64(fraction)
	floats.Add(c.found, shares)
}

// reweighted gives the prior with each template as common as it was found to be, and starts the count again.
func (c *census) reweighted(p *Prior) *Prior {
	cells := len(p.Log2) / kernel.Knots
	n, expected := cells/len(c.found), make([]float64, len(c.found))
	var tables [kernel.Knots][]float64
	for knot := range tables {
		tables[knot] = make([]float64, cells)
		for cell := range cells {
			tables[knot][cell] = math.Exp2(float64(p.at(cell, knot, 0)))
			expected[cell/n] += c.rows[knot] * tables[knot][cell]
		}
	}
	next, unseen := &Prior{Brightest: p.Brightest, Step: p.Step, Log2: slices.Clone(p.Log2)}, unseenShare*floats.Sum(c.found)
	for knot, table := range tables {
		for t, found := range c.found {
			floats.Scale((found+unseen)/(expected[t]+unseen), table[t*n:][:n])
		}
		next.set(knot, table)
	}
	clear(c.found)
	clear(c.rows[:])
	return next
}
