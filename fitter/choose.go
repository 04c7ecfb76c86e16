package fitter

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Choose lists, in the grid's order, count templates that together explain the
// galaxies well. It drops the least missed template until count are left, but
// keeps one of each type if it can, for galaxies unlike these.
func (s *Setup) Choose(galaxies []Galaxy, count int) []int {
	const unexplained = 1e-4 // so that no odd galaxy keeps a template to itself
	m, shares := s.NewMatcher(), make([][]float64, len(galaxies))
	for i, x := range galaxies {
		shares[i] = slices.Clone(m.Match(x))
	}
	kept := make([]int, len(s.Grid.Templates))
	for t := range kept {
		kept[t] = t
	}
	for len(kept) > count {
		loss := make([]float64, len(kept))
		for i, share := range shares {
			total := floats.Sum(share) + unexplained
			for k, t := range kept {
				loss[k] -= float64(galaxies[i].Weight) * math.Log1p(-share[t]/total)
			}
		}
		for k, t := range kept {
			if !slices.ContainsFunc(kept, func(u int) bool { return u != t && s.Grid.Templates[u].Type == s.Grid.Templates[t].Type }) {
				loss[k] = math.Inf(1)
			}
		}
		k := floats.MinIdx(loss)
		for _, share := range shares {
			share[kept[k]] = 0
		}
		kept = slices.Delete(kept, k, k+1)
	}
	return kept
}
