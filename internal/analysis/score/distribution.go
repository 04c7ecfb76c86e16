package score

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// The histogram is even in the bits of float32(|x| + linearBelow): a bin is
// 8e-6 wide near zero, and under 1% of |x| from there up to 64.
const (
	linearBelow     = 1.0 / 1024
	linearBelowBits = (127 - 10) << 23
	droppedBits     = 16
	binsPerSign     = 16 << (23 - droppedBits)
)

// distribution gives weighted quantiles in bounded memory. It keeps its values,
// and is exact, until it has more than limit of them; from then on it keeps a
// histogram, and interpolates within a bin.
type distribution struct {
	limit  int
	total  float64 // of the weights
	kept   weighted
	counts counter // without bins while values are kept
}

// histogram holds the weight in each bin that binOf gives.
type histogram []float64

// add takes a value, its binOf, and a weight above zero.
func (d *distribution) add(x float64, bin int, weight float64) {
	d.total += weight
	if d.counts.bins == nil {
		if len(d.kept.values) < d.limit {
			d.kept.add(x, weight)
			return
		}
		d.toHistogram()
	}
	d.counts.add(bin, weight)
}

func (d *distribution) toHistogram() {
	if d.counts.bins == nil {
		d.counts, d.kept = counter{bins: d.kept.histogram()}, weighted{}
	}
}

func (d *distribution) merge(other *distribution) {
	for i, x := range other.kept.values {
		d.add(x, binOf(x), other.kept.weight(i))
	}
	if other.counts.bins != nil {
		d.toHistogram()
		floats.Add(d.counts.sums(), other.counts.sums())
		d.total += other.total
	}
}

func binOf(x float64) int {
	k := min(int((math.Float32bits(float32(math.Abs(x)+linearBelow))-linearBelowBits)>>droppedBits), binsPerSign-1)
	if x < 0 {
		return binsPerSign - 1 - k
	}
	return binsPerSign + k
}

func lowerEdge(bin int) float64 {
	if bin < binsPerSign {
		return -lowerEdge(2*binsPerSign - bin)
	}
	return float64(math.Float32frombits(uint32(bin-binsPerSign)<<droppedBits+linearBelowBits)) - linearBelow
}

// ranking answers questions of order about a set of values that is not empty.
type ranking interface {
	quantile(p float64) float64
	// within is the weight of the values no further than radius from centre.
	within(centre, radius float64) float64
	// deviation is the median distance from centre.
	deviation(centre float64) float64
}

func (d *distribution) ranking() ranking {
	if d.counts.bins == nil {
		return d.kept.ranking()
	}
	return histogram(d.counts.sums()).cumulative()
}

func (h histogram) cumulative() cumulative {
	below := make(cumulative, len(h)+1)
	floats.CumSum(below[1:], h)
	return below
}

// cumulative holds the weight below each edge of the histogram.
type cumulative []float64

func (c cumulative) below(x float64) float64 {
	bin := binOf(x)
	low, high := lowerEdge(bin), lowerEdge(bin+1)
	return c[bin] + (c[bin+1]-c[bin])*min(max((x-low)/(high-low), 0), 1)
}

func (c cumulative) quantile(p float64) float64 {
	return solve(c.below, p*c[len(c)-1])
}

func (c cumulative) within(centre, radius float64) float64 {
	return c.below(centre+radius) - c.below(centre-radius)
}

func (c cumulative) deviation(centre float64) float64 {
	return solve(func(radius float64) float64 { return c.within(centre, radius) }, c[len(c)-1]/2)
}

// solve bisects for the least x at which a rising function reaches target.
func solve(rising func(float64) float64, target float64) float64 {
	low, high := 2*lowerEdge(0), 2*lowerEdge(2*binsPerSign)
	for range 50 {
		if middle := (low + high) / 2; rising(middle) < target {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}
