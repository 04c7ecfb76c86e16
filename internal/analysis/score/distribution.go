package score

import (
	"math"
	"slices"
	"sort"
)

// The histogram is even in the bits of float32(|x| + linearBelow): a bin is
// 8e-6 wide near zero, and under 1% of |x| from there up to 64.
const (
	linearBelow     = 1.0 / 1024
	linearBelowBits = (127 - 10) << 23
	droppedBits     = 16
	binsPerSign     = 16 << (23 - droppedBits)
)

// distribution gives quantiles in bounded memory. It keeps its values, and is
// exact, until it has more than limit of them; from then on it keeps a
// histogram, and interpolates within a bin.
type distribution struct {
	limit  int
	n      int64
	values []float64
	counts []int64
}

func (d *distribution) add(x float64) {
	d.n++
	if d.counts == nil && len(d.values) < d.limit {
		d.values = append(d.values, x)
		return
	}
	d.toHistogram()
	d.counts[binOf(x)]++
}

func (d *distribution) toHistogram() {
	if d.counts != nil {
		return
	}
	d.counts = make([]int64, 2*binsPerSign)
	for _, x := range d.values {
		d.counts[binOf(x)]++
	}
	d.values = nil
}

func (d *distribution) merge(other *distribution) {
	for _, x := range other.values {
		d.add(x)
	}
	if other.counts != nil {
		d.toHistogram()
		addCounts(d.counts, other.counts)
		d.n += other.n
	}
}

func addCounts(sum, more []int64) {
	for i, n := range more {
		sum[i] += n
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
	// within counts the values no further than radius from centre.
	within(centre, radius float64) float64
	// deviation is the median distance from centre.
	deviation(centre float64) float64
}

func (d *distribution) ranking() ranking {
	if d.counts == nil {
		slices.Sort(d.values)
		return sortedValues(d.values)
	}
	below := make(cumulative, len(d.counts)+1)
	for i, n := range d.counts {
		below[i+1] = below[i] + float64(n)
	}
	return below
}

type sortedValues []float64

// quantile interpolates between order statistics as NumPy does by default,
// which none of gonum's definitions matches.
func (s sortedValues) quantile(p float64) float64 {
	whole, part := math.Modf(p * float64(len(s)-1))
	low := s[int(whole)]
	return low + part*(s[min(int(whole)+1, len(s)-1)]-low)
}

func (s sortedValues) within(centre, radius float64) float64 {
	end := sort.Search(len(s), func(i int) bool { return s[i] > centre+radius })
	return float64(end - sort.SearchFloat64s(s, centre-radius))
}

func (s sortedValues) deviation(centre float64) float64 {
	distances := make(sortedValues, len(s))
	for i, x := range s {
		distances[i] = math.Abs(x - centre)
	}
	slices.Sort(distances)
	return distances.quantile(0.5)
}

// cumulative holds the number of values below each edge of the histogram.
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
