package nz

import (
	"gonum.org/v1/gonum/floats"

	"github.com/photoz/photoz/internal/analysis/score"
)

// A Tally holds the sums over one bin's rows. Its size does not depend on their number.
type Tally struct {
	Rows   int64
	Weight float64
	// These are Σw², and Σw times the mean and the variance of each p(z).
	squares, means, variances float64

	stacker *score.Stacker // the rows that were added
	merged  []float64      // the masses of other tallies
}

// Add counts a row that r gave. It reports false if the row's quantiles are no distribution.
func (t *Tally) Add(r *Reader, a Answer, weight float64) bool {
	if t.stacker == nil {
		t.stacker = score.NewStacker(r.levels)
	}
	if !t.stacker.Add(a.Quantiles, weight) {
		return false
	}
	t.Rows++
	t.Weight += weight
	t.squares += weight * weight
	t.means += weight * a.ZMean
	t.variances += weight * a.Variance
	return true
}

// Merge takes in the rows that were added to another tally. Only merged rows are calibrated.
func (t *Tally) Merge(other *Tally) {
	if other.Rows == 0 {
		return
	}
	if masses := other.stacker.Masses(); t.merged == nil {
		t.merged = masses
	} else {
		floats.Add(t.merged, masses)
	}
	t.Rows += other.Rows
	t.Weight += other.Weight
	t.squares += other.squares
	t.means += other.means
	t.variances += other.variances
}
