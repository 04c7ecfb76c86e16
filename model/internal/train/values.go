package train

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/photoz/photoz/model/internal/stored"
)

// values collects one quantity of the training set, for robust statistics.
// Each statistic is 0 for no values.
type values []float64

func (v *values) add(lanes []float32, valid *vec) {
	for i, x := range lanes {
		if valid[i] > 0 {
			*v = append(*v, float64(x))
		}
	}
}

func (v values) quantile(level float64) float32 {
	if len(v) == 0 {
		return 0
	}
	slices.Sort(v)
	return float32(stat.Quantile(level, stat.Empirical, v, nil))
}

func (v values) mean() float32 {
	if len(v) == 0 {
		return 0
	}
	return float32(stat.Mean(v, nil))
}

// span leaves out a thousandth at each end, and a few more values if they stand
// apart from the rest. It then adds a share of its width.
func (v values) span(margin float32) stored.Range {
	const strays = 5
	low, high := v.quantile(0.001), v.quantile(0.999)
	if apart := float64(v.quantile(0.75) - v.quantile(0.25)); apart > 0 {
		for k := 1; k <= min(strays, len(v)/20); k++ {
			if v[k]-v[k-1] > apart {
				low = max(low, float32(v[k]))
			}
			if last := len(v) - k; v[last]-v[last-1] > apart {
				high = min(high, float32(v[last-1]))
			}
		}
	}
	return stored.Range{Low: low - margin*(high-low), High: high + margin*(high-low)}
}

// scale is the mean and standard deviation, with the outermost values clipped.
func (v values) scale(floor float32) stored.Scale {
	if len(v) == 0 {
		return stored.Scale{Spread: 1}
	}
	low, high := float64(v.quantile(0.005)), float64(v.quantile(0.995))
	clipped := slices.Clone(v)
	for i := range clipped {
		if high > low {
			clipped[i] = min(max(clipped[i], low), high)
		}
	}
	mean, spread := stat.PopMeanStdDev(clipped, nil)
	if s := max(float32(spread), floor); s > 1e-30 {
		return stored.Scale{Centre: float32(mean), Spread: s}
	}
	return stored.Scale{Centre: float32(mean), Spread: 1}
}

// weightedValues is values with a weight for each.
type weightedValues struct{ x, weight []float64 }

func (v *weightedValues) add(x, weight float32) {
	v.x, v.weight = append(v.x, float64(x)), append(v.weight, float64(weight))
}

func (v weightedValues) quantile(level float64) float32 {
	if len(v.x) == 0 {
		return 0
	}
	stat.SortWeighted(v.x, v.weight)
	return float32(stat.Quantile(level, stat.Empirical, v.x, v.weight))
}

func (v weightedValues) mean() float32 {
	if len(v.x) == 0 {
		return 0
	}
	return float32(stat.Mean(v.x, v.weight))
}
