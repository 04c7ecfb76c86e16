package score

import (
	"cmp"
	"slices"
	"strings"

	"github.com/photoz/photoz/fitter"
)

const (
	maxLabels     = 24
	maxLabelRunes = 80
	otherLabel    = "(other)"
)

// labels numbers the values of a text column. Past maxLabels, new values share
// one number, so that free text cannot fill the memory.
type labels struct {
	names []string
}

func (l *labels) number(name string) int {
	if name = shorten(name); len(l.names) == maxLabels && !slices.Contains(l.names, name) {
		return maxLabels
	}
	i := slices.Index(l.names, name)
	if i < 0 {
		// The text of an Arrow array lives only as long as its batch.
		i, l.names = len(l.names), append(l.names, strings.Clone(name))
	}
	return i
}

func (l *labels) name(i int) string {
	if i == maxLabels {
		return otherLabel
	}
	return l.names[i]
}

// tally counts rows and adds up their weights.
type tally struct {
	rows   int64
	weight float64
}

func (t *tally) add(weight float64) {
	t.rows++
	t.weight += weight
}

// perLabel holds a tally for each number that labels gives.
type perLabel [maxLabels + 1]tally

// notGalaxies are the values of sed_type for a row judged a quasar or a star.
var notGalaxies = []string{fitter.TypeQuasar, "star"}

// typeOrder runs from red to blue, so that near misses lie beside the diagonal.
var typeOrder = slices.Concat(fitter.Types(), notGalaxies)

func isGalaxyType(name string) bool {
	return name != "" && !slices.ContainsFunc(notGalaxies, func(other string) bool { return len(name) == len(other) && strings.EqualFold(name, other) })
}

// sorted lists the numbers that are in use: known types first, then by name.
func (l *labels) sorted(used func(int) bool) []int {
	var order []int
	for i := range maxLabels + 1 {
		if used(i) {
			order = append(order, i)
		}
	}
	rank := func(i int) uint { return uint(slices.Index(typeOrder, l.name(i))) } // −1 wraps to last
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a/maxLabels, b/maxLabels), strings.Compare(l.name(a), l.name(b)))
	})
	return order
}

// counts lists the tallies, with their shares of the weight total.
func (l *labels) counts(rows *perLabel, total float64) []LabelCount {
	var counts []LabelCount
	for _, i := range l.sorted(func(i int) bool { return rows[i].rows > 0 }) {
		counts = append(counts, LabelCount{l.name(i), rows[i].rows, Number(rows[i].weight / total)})
	}
	return counts
}

// pairs is by true and then by estimated label.
type pairs [maxLabels + 1]perLabel

// has reports whether any row has label i, as its true or its estimated one.
func (p *pairs) has(i int) bool {
	for j := range p {
		if p[i][j].rows+p[j][i].rows > 0 {
			return true
		}
	}
	return false
}

// confusion lays out the labels of order, or is nil if there are none.
func (p *pairs) confusion(order []int, name func(int) string, weighted bool) *Confusion {
	if len(order) == 0 {
		return nil
	}
	c := &Confusion{}
	var total, right float64
	for _, i := range order {
		counts, weights := make([]int64, len(order)), make([]float64, len(order))
		for k, j := range order {
			counts[k], weights[k] = p[i][j].rows, p[i][j].weight
			total += weights[k]
		}
		if i != maxLabels {
			right += p[i][i].weight
		}
		c.Labels, c.Counts = append(c.Labels, name(i)), append(c.Counts, counts)
		if weighted {
			c.Weights = append(c.Weights, weights)
		}
	}
	c.Accuracy = Number(right / total)
	return c
}

func shorten(text string) string {
	if len(text) <= maxLabelRunes {
		return text
	}
	runes := 0
	for offset := range text {
		if runes++; runes > maxLabelRunes {
			return text[:offset] + "…"
		}
	}
	return text
}
