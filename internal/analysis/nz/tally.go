package nz

import (
	"cmp"

	"github.com/photoz/photoz/internal/analysis/score"
	"github.com/photoz/photoz/model"
)

// A Tally holds the sums over one bin's rows. Its size does not depend on their number.
type Tally struct {
	Rows   int64
	Weight float64
	// These are Σw², and Σw times the mean and the variance of each p(z).
	squares, means, variances float64

	stacker *score.Stacker
}

// Add counts a row whose quantiles are at these levels. It reports false if they are no distribution.
func (t *Tally) Add(levels []float64, a *model.Answer, weight float64) bool {
	if t.stacker == nil {
		t.stacker = score.NewStacker(levels)
	}
	if !t.stacker.Add(a.Quantiles, weight) {
		return false
	}
	t.Rows++
	t.Weight += weight
	t.squares += weight * weight
	t.means += weight * a.ZMean
	t.variances += weight * Variance(levels, a)
	return true
}

// Variance is that of a row's p(z). Each quantile stands for the probability that is nearest to its level.
func Variance(levels []float64, a *model.Answer) (variance float64) {
	below, last := 0.0, len(levels)-1
	for k, z := range a.Quantiles[:last] {
		upTo := (levels[k] + levels[k+1]) / 2
		variance, below = variance+(upTo-below)*(z-a.ZMean)*(z-a.ZMean), upTo
	}
	return variance + (1-below)*(a.Quantiles[last]-a.ZMean)*(a.Quantiles[last]-a.ZMean)
}

// Take moves the rows of another tally into this one. The other can then be used again.
func (t *Tally) Take(other *Tally) {
	if t.stacker == nil || other.stacker == nil {
		t.stacker, other.stacker = cmp.Or(t.stacker, other.stacker), nil
	} else if other.Rows > 0 {
		t.stacker.Take(other.stacker)
	}
	t.Rows += other.Rows
	t.Weight += other.Weight
	t.squares += other.squares
	t.means += other.means
	t.variances += other.variances
	*other = Tally{stacker: other.stacker}
}
