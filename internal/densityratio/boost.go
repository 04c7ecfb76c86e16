package densityratio

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	mostTrees, depth = 80, 3
	rate             = 0.25
	// leastGain is the χ² that a split must reach. Noise seldom does, so samples that are alike get equal weights.
	leastGain = 8
	// leastSpectra would be in a leaf if the samples were alike. A smaller gap in them may be chance.
	leastSpectra = 10
	// longestStep bounds Newton's step, in ln(ratio), where one sample has hardly any rows.
	longestStep                = 2
	cutsPerSample, rowsForCuts = 24, 4000
)

// A node adds its value to ln(ratio), and passes a row on unless it lacks the feature.
type node struct {
	value        float64
	feature      int
	cut          float32
	below, above *node
}

func (n *node) at(features []float32) float64 {
	for n.below != nil {
		switch x := features[n.feature]; {
		case x < n.cut:
			n = n.below
		case x >= n.cut:
			n = n.above
		default:
			return n.value
		}
	}
	return n.value
}

// sums are over some rows: the loss's gradient and curvature, and the rows' share of their own sample.
type sums struct{ gradient, curvature, share float64 }

func (s sums) plus(t sums, sign float64) sums {
	return sums{s.gradient + sign*t.gradient, s.curvature + sign*t.curvature, s.share + sign*t.share}
}

func (s sums) step() float64 { return min(max(s.gradient/(s.curvature+1), -longestStep), longestStep) }
func (s sums) gain() float64 { return s.gradient * s.gradient / (s.curvature + 1) }

type example struct {
	features []float32
	slots    []uint8 // by feature: 0 if it is not known, or else 1 + the cuts at or below it
	sums
	isTarget, weight, logOdds float64
}

type booster struct {
	examples   []*example
	cuts       [][]float32 // by feature
	leastShare float64
}

// boost gives trees whose sum is ln(target's density/spectra's density).
func boost(spectra, target Sample) (trees []*node) {
	b := &booster{cuts: make([][]float32, spectra.Width)}
	spectraRows, targetRows := b.add(spectra, 0), b.add(target, 1)
	b.leastShare = leastSpectra / min(spectraRows, targetRows)
	for _, e := range b.examples {
		e.logOdds = math.Log(targetRows / spectraRows)
		for k, x := range e.features {
			if !math.IsNaN(float64(x)) {
				slot, found := slices.BinarySearch(b.cuts[k], x)
				if e.slots[k] = uint8(slot + 1); found {
					e.slots[k]++
				}
			}
		}
	}
	for range mostTrees {
		var all sums
		for _, e := range b.examples {
			p := 1 / (1 + math.Exp(-e.logOdds))
			e.gradient, e.curvature = e.weight*(e.isTarget-p), e.weight*p*(1-p)
			all = all.plus(e.sums, 1)
		}
		tree := b.grow(b.examples, all.step(), depth)
		if trees = append(trees, tree); tree.below == nil {
			break
		}
		for _, e := range b.examples {
			e.logOdds += tree.at(e.features)
		}
	}
	return trees
}

// add takes a sample's first rows, and cuts at its quantiles. The weights are scaled to add
// up to the effective number of rows, which it returns, so that a gain is a χ².
func (b *booster) add(s Sample, isTarget float64) float64 {
	weights := s.Weights[:min(len(s.Weights), fittedRows)]
	total, effective := floats.Sum(weights), EffectiveRows(weights)
	examples, slots := make([]example, len(weights)), make([]uint8, len(weights)*s.Width)
	for i, w := range weights {
		examples[i] = example{
			features: s.Row(i), slots: slots[i*s.Width:][:s.Width], sums: sums{share: w / total}, isTarget: isTarget, weight: w / total * effective,
		}
		b.examples = append(b.examples, &examples[i])
	}
	for k := range b.cuts {
		var known []float32
		for i := range min(len(weights), rowsForCuts) {
			if x := s.Row(i)[k]; !math.IsNaN(float64(x)) {
				known = append(known, x)
			}
		}
		slices.Sort(known)
		for c := 0; c <= cutsPerSample && known != nil; c++ { // with both ends, where a survey's limits are
			b.cuts[k] = append(b.cuts[k], known[c*(len(known)-1)/cutsPerSample])
		}
		slices.Sort(b.cuts[k])
		b.cuts[k] = slices.Compact(b.cuts[k])
	}
	return effective
}

// grow splits some rows where that gains most. Each side is judged against the rows that have
// the feature, so that nothing is learnt from its absence.
func (b *booster) grow(rows []*example, value float64, levels int) *node {
	n := &node{value: value}
	if levels == 0 {
		return n
	}
	histograms := make([][2*cutsPerSample + 4]sums, len(b.cuts))
	for _, e := range rows {
		for k, slot := range e.slots {
			histograms[k][slot] = histograms[k][slot].plus(e.sums, 1)
		}
	}
	best, steps := float64(leastGain), [2]float64{}
	for k, cuts := range b.cuts {
		var known, below sums
		for _, s := range histograms[k][1:] {
			known = known.plus(s, 1)
		}
		for c, cut := range cuts {
			below = below.plus(histograms[k][c+1], 1)
			above := known.plus(below, -1)
			if gain := below.gain() + above.gain() - known.gain(); gain > best && min(below.share, above.share) >= b.leastShare {
				best, n.feature, n.cut, steps = gain, k, cut, [2]float64{below.step() - known.step(), above.step() - known.step()}
			}
		}
	}
	if best == leastGain {
		return n
	}
	var below, above []*example
	if levels > 1 {
		below, above = make([]*example, 0, len(rows)), make([]*example, 0, len(rows))
		for _, e := range rows {
			if x := e.features[n.feature]; x < n.cut {
				below = append(below, e)
			} else if x >= n.cut {
				above = append(above, e)
			}
		}
	}
	n.below, n.above = b.grow(below, value+rate*steps[0], levels-1), b.grow(above, value+rate*steps[1], levels-1)
	return n
}
