package score

import (
	"math"
	"sort"
)

// minWidth keeps the density between two equal quantiles finite.
const minWidth = 1e-6

// Curve is one row's p(z): a density that is linear between its points, where
// two points at the same Z make a step.
type Curve struct {
	Z, Density []float64
}

// setSamples takes a density sampled on grid and normalises it. It reports
// whether the samples were a density at all.
func (c *Curve) setSamples(grid, samples []float64) bool {
	c.Z, c.Density = append(c.Z[:0], grid...), append(c.Density[:0], samples...)
	area := c.massBelow(math.Inf(1))
	if !(area > 0) || !finite(area) {
		return false
	}
	for i := range c.Density {
		c.Density[i] /= area
	}
	return true
}

// setQuantiles spreads the mass evenly between neighbouring quantiles. Each
// tail goes on at half the density beside it, the lower one not past z = 0.
func (c *Curve) setQuantiles(levels, z []float64) bool {
	last := len(z) - 1
	for i := range last {
		if !(z[i] <= z[i+1]) || !finite(z[i+1]-z[i]) {
			return false
		}
	}
	c.Z, c.Density = c.Z[:0], c.Density[:0]
	lowTail := 2 * levels[0] * (z[1] - z[0]) / (levels[1] - levels[0])
	highTail := 2 * (1 - levels[last]) * (z[last] - z[last-1]) / (levels[last] - levels[last-1])
	from := c.addStep(max(z[0]-lowTail, min(z[0], 0)), z[0], levels[0])
	for i := range last {
		from = c.addStep(from, z[i+1], levels[i+1]-levels[i])
	}
	c.addStep(from, z[last]+highTail, 1-levels[last])
	return true
}

// addStep appends a flat stretch that holds mass, and returns where it ends.
func (c *Curve) addStep(from, to, mass float64) float64 {
	width := max(to-from, minWidth)
	c.Z = append(c.Z, from, from+width)
	c.Density = append(c.Density, mass/width, mass/width)
	return from + width
}

// mass is the probability between points i and i+1.
func (c *Curve) mass(i int) float64 {
	return (c.Density[i] + c.Density[i+1]) / 2 * (c.Z[i+1] - c.Z[i])
}

// massBelow integrates by the trapezoid rule, and is linear between points.
func (c *Curve) massBelow(z float64) float64 {
	sum := 0.0
	for i := 0; i+1 < len(c.Z) && c.Z[i] < z; i++ {
		if z < c.Z[i+1] {
			return sum + c.mass(i)*(z-c.Z[i])/(c.Z[i+1]-c.Z[i])
		}
		sum += c.mass(i)
	}
	return sum
}

func (c *Curve) at(z float64) float64 {
	i := sort.SearchFloat64s(c.Z, z)
	switch {
	case i == len(c.Z) || z < c.Z[0]:
		return 0
	case i == 0:
		return c.Density[0]
	}
	part := (z - c.Z[i-1]) / (c.Z[i] - c.Z[i-1])
	return c.Density[i-1] + part*(c.Density[i]-c.Density[i-1])
}

// loss is the row's term of the conditional density estimation loss,
// ∫p² dz − 2p(truth).
func (c *Curve) loss(truth float64) float64 {
	squared := 0.0
	for i := range len(c.Z) - 1 {
		p, q := c.Density[i], c.Density[i+1]
		squared += (p*p + q*q) / 2 * (c.Z[i+1] - c.Z[i])
	}
	return squared - 2*c.at(truth)
}

// Redshift histograms have StackBinsPerUnit bins to a unit of z, from 0 to 16.
const (
	StackBinsPerUnit = 200
	stackBins        = 16 * StackBinsPerUnit
)

// stack is a histogram of redshift. What lies outside goes in its end bins.
type stack [stackBins]float64

func stackBin(z float64) int {
	return clampBin(z*StackBinsPerUnit, stackBins)
}

// clampBin is the whole part of x, kept within n bins.
func clampBin(x float64, n int) int {
	switch {
	case x >= float64(n):
		return n - 1
	case x > 0:
		return int(x)
	}
	return 0
}

func (s *stack) addCurve(c *Curve) {
	for i := range len(c.Z) - 1 {
		from, to := c.Z[i], c.Z[i+1]
		if from == to {
			continue
		}
		density := (c.Density[i] + c.Density[i+1]) / 2
		bin, last := stackBin(from), stackBin(to)
		for ; bin < last; bin++ {
			edge := float64(bin+1) / StackBinsPerUnit
			s[bin] += density * (edge - from)
			from = edge
		}
		s[last] += density * (to - from)
	}
}
