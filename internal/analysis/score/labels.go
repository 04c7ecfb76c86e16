package score

import (
	"cmp"
	"slices"
	"strings"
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

// perLabel holds a count for each number that labels gives.
type perLabel [maxLabels + 1]int64

// typeOrder runs from red to blue, so that near misses lie beside the diagonal.
var typeOrder = []string{"E", "Sbc", "Scd", "Im", "starburst"}

// sorted lists the numbers that have a count: known types first, then by name.
func (l *labels) sorted(counts *perLabel) []int {
	var used []int
	for i, n := range counts {
		if n > 0 {
			used = append(used, i)
		}
	}
	rank := func(i int) uint { return uint(slices.Index(typeOrder, l.name(i))) } // −1 wraps to last
	slices.SortFunc(used, func(a, b int) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a/maxLabels, b/maxLabels), strings.Compare(l.name(a), l.name(b)))
	})
	return used
}

func (l *labels) counts(rows *perLabel) []LabelCount {
	var counts []LabelCount
	for _, i := range l.sorted(rows) {
		counts = append(counts, LabelCount{l.name(i), rows[i]})
	}
	return counts
}

// confusion lays out pairs, which is by true and then by estimated label.
func (l *labels) confusion(pairs *[maxLabels + 1]perLabel) *Confusion {
	var seen perLabel
	var rows, right int64
	for i := range pairs {
		for j, n := range pairs[i] {
			seen[i] += n
			seen[j] += n
			rows += n
			if i == j && i != maxLabels {
				right += n
			}
		}
	}
	if rows == 0 {
		return nil
	}
	c := &Confusion{Accuracy: Number(right) / Number(rows)}
	order := l.sorted(&seen)
	for _, i := range order {
		row := make([]int64, len(order))
		for k, j := range order {
			row[k] = pairs[i][j]
		}
		c.Labels, c.Counts = append(c.Labels, l.name(i)), append(c.Counts, row)
	}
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
