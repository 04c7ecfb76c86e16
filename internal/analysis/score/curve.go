package score

import (
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
)

// minWidth keeps the density between two equal quantiles finite.
const minWidth = 1e-6

// Curve is one row's p(z): a density that is linear between its points, where
// two points at the same Z make a step.
type Curve struct {
	Z, Density []float64
}

// A density turns one row of a list column at a time into its p(z).
type density interface {
	// set borrows a row's values, and reports whether they are a distribution.
	set(values []float64) bool
	// judge gives the probability below truth, and the row's term of the
	// conditional density estimation loss, ∫p² dz − 2p(truth).
	judge(truth float64) (pit, loss float64)
	// addTo may hold the row back until flush.
	addTo(s *stack, weight float64)
	flush(s *stack)
	curve() Curve
}

// sampled is a p(z) given at the points of a grid, and integrated by the trapezoid rule.
type sampled struct {
	grid, widths []float64 // widths are the rule's weights
	samples      []float64
	area         float64
	sum          []float64 // of the rows not yet flushed
}

func newSampled(grid []float64) *sampled {
	p := &sampled{grid: grid, widths: make([]float64, len(grid)), sum: make([]float64, len(grid))}
	for i := range grid {
		p.widths[i] = (grid[min(i+1, len(grid)-1)] - grid[max(i-1, 0)]) / 2
	}
	return p
}

func (p *sampled) set(values []float64) bool {
	if len(values) != len(p.grid) {
		return false
	}
	p.samples, p.area = values, floats.Dot(values, p.widths)
	return p.area > 0 && finite(p.area) && finite(1/p.area)
}

func (p *sampled) judge(truth float64) (pit, loss float64) {
	z, y := p.grid, p.samples
	for i, width := range p.widths[:len(y)] {
		loss += width * y[i] * y[i]
	}
	loss /= p.area * p.area
	switch {
	case truth < z[0]:
		return 0, loss
	case truth > z[len(z)-1]:
		return 1, loss
	}
	i := max(sort.SearchFloat64s(z, truth)-1, 0)
	part := (truth - z[i]) / (z[i+1] - z[i])
	below := floats.Dot(y[:i], p.widths[:i]) + y[i]*(z[i]-z[max(i-1, 0)])/2 + (y[i]+y[i+1])/2*(truth-z[i])
	return below / p.area, loss - 2*(y[i]+part*(y[i+1]-y[i]))/p.area
}

func (p *sampled) addTo(_ *stack, weight float64) { floats.AddScaled(p.sum, weight/p.area, p.samples) }

func (p *sampled) flush(s *stack) {
	for i := range len(p.grid) - 1 {
		s.spread(p.grid[i], p.grid[i+1], (p.sum[i]+p.sum[i+1])/2*(p.grid[i+1]-p.grid[i]))
	}
	clear(p.sum)
}

func (p *sampled) curve() Curve {
	return Curve{p.grid, floats.ScaleTo(make([]float64, len(p.grid)), 1/p.area, p.samples)}
}

// steps is a p(z) given by quantiles, with the mass spread evenly between
// neighbours. Each tail goes on at half the density beside it, the lower one
// not past z = 0.
type steps struct {
	masses, below []float64 // in each step, and before it
	edges         []float64 // one more than there are steps
	heights       []float64
	squared       float64 // ∫p² dz
}

func newSteps(levels []float64) *steps {
	n := len(levels) + 1
	p := &steps{below: append([]float64{0}, levels...), edges: make([]float64, n+1), heights: make([]float64, n)}
	p.masses = floats.SubTo(make([]float64, n), append(slices.Clone(levels), 1), p.below)
	return p
}

func (p *steps) set(z []float64) bool {
	n, masses := len(z), p.masses
	if n+1 != len(masses) || !finite(z[n-1]-z[0]) {
		return false
	}
	edges, heights := p.edges[:n+2], p.heights[:n+1]
	edges[0] = max(z[0]-2*masses[0]*(z[1]-z[0])/masses[1], min(z[0], 0))
	copy(edges[1:], z)
	edges[n+1] = z[n-1] + 2*masses[n]*(z[n-1]-z[n-2])/masses[n-1]
	from, previous, squared := edges[0], edges[0], 0.0
	for i, mass := range masses {
		to := edges[i+1]
		if !(to >= previous) {
			return false
		}
		previous = to
		width := to - from
		if width < minWidth {
			width, to = minWidth, from+minWidth
			edges[i+1] = to
		}
		from, heights[i] = to, mass/width
		squared += mass * heights[i]
	}
	p.squared = squared
	return true
}

func (p *steps) judge(truth float64) (pit, loss float64) {
	if truth < p.edges[0] {
		return 0, p.squared
	}
	for i, end := range p.edges[1:] {
		if truth <= end {
			return p.below[i] + p.heights[i]*(truth-p.edges[i]), p.squared - 2*p.heights[i]
		}
	}
	return 1, p.squared
}

func (p *steps) addTo(s *stack, weight float64) {
	last := p.edges[len(p.heights)]
	if p.edges[0] < 0 || last >= stackTop {
		for i, mass := range p.masses {
			s.spread(p.edges[i], p.edges[i+1], weight*mass)
		}
		return
	}
	before, edges := 0.0, p.edges[:len(p.heights)]
	for i, height := range p.heights {
		s.rise(edges[i], weight*(height-before))
		before = height
	}
	s.rise(last, -weight*before)
}

func (p *steps) flush(*stack) {}

func (p *steps) curve() (c Curve) {
	for i, height := range p.heights {
		c.Z, c.Density = append(c.Z, p.edges[i], p.edges[i+1]), append(c.Density, height, height)
	}
	return c
}
