package score

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// weighted holds values with their weights, which are nil while all are 1.
type weighted struct{ values, weights []float64 }

func (w *weighted) weight(i int) float64 {
	if w.weights == nil {
		return 1
	}
	return w.weights[i]
}

func (w *weighted) add(x, weight float64) {
	if w.weights == nil && weight != 1 {
		w.weights = slices.Repeat([]float64{1}, len(w.values))
	}
	if w.weights != nil {
		w.weights = appendDoubling(w.weights, weight)
	}
	w.values = appendDoubling(w.values, x)
}

// appendDoubling copies less than append, which grows a long slice by a quarter.
func appendDoubling(values []float64, x float64) []float64 {
	if len(values) == cap(values) {
		values = append(make([]float64, 0, max(2*len(values), 16)), values...)
	}
	return append(values, x)
}

func (w *weighted) histogram() histogram {
	h := make(histogram, 2*binsPerSign)
	for i, x := range w.values {
		h[binOf(x)] += w.weight(i)
	}
	return h
}

// exactRanking finds a quantile's bin in the histogram, and sorts that bin alone.
type exactRanking struct {
	weighted
	below cumulative
	// unit is the weight of one row: 1, or the least weight if that is less.
	unit float64
}

func (w *weighted) ranking() *exactRanking {
	r := &exactRanking{*w, w.histogram().cumulative(), 1}
	if w.weights != nil {
		r.unit = min(1, slices.Min(w.weights))
	}
	return r
}

// quantile lays the values end to end, each as long as its weight, and averages
// them over a stretch one unit long. For whole weights that is NumPy's default
// quantile of the repeated values, which none of gonum's definitions matches.
func (r *exactRanking) quantile(p float64) float64 {
	bins := len(r.below) - 1
	start := p * (r.below[bins] - r.unit)
	// Rounding must not lose the stretch, however small a part of the total it is.
	first := sort.Search(bins, func(bin int) bool { return r.below[bin+1] > start || r.below[bin+1] == r.below[bins] })
	last := max(first, sort.Search(bins-1, func(bin int) bool { return r.below[bin+1] >= start+r.unit }))
	type entry struct{ value, weight float64 }
	var near []entry
	for i, x := range r.values {
		if uint(binOf(x)-first) <= uint(last-first) {
			near = append(near, entry{x, r.weight(i)})
		}
	}
	slices.SortFunc(near, func(a, b entry) int { return cmp.Compare(a.value, b.value) })
	end := r.below[first]
	for i, e := range near[:len(near)-1] {
		if end += e.weight; end > start {
			return e.value + max(1-(end-start)/r.unit, 0)*(near[i+1].value-e.value)
		}
	}
	return near[len(near)-1].value
}

func (r *exactRanking) within(centre, radius float64) (weight float64) {
	for i, x := range r.values {
		if math.Abs(x-centre) <= radius {
			weight += r.weight(i)
		}
	}
	return weight
}

func (r *exactRanking) deviation(centre float64) float64 {
	distances := weighted{make([]float64, len(r.values)), r.weights}
	for i, x := range r.values {
		distances.values[i] = math.Abs(x - centre)
	}
	return distances.ranking().quantile(0.5)
}
