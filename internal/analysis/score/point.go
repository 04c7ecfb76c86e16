// Package score scores redshift estimates and their distributions against
// true redshifts, in memory that does not grow with the number of rows.
package score

import "math"

const (
	// OutlierLimit is the |Δz|/(1+z) beyond which an estimate is an outlier.
	OutlierLimit = 0.15

	madToSigma = 1.4826
	// oneSigmaTail is the mass of a Gaussian below −1σ.
	oneSigmaTail = 0.15865525393145705
)

// PointScores describes Δz = estimate − truth over the rows with a true
// redshift. A score that no row defines is NaN.
type PointScores struct {
	Rows           int     // rows with a true redshift
	NMAD           float64 // 1.4826 × the median absolute deviation of Δz/(1+z)
	RMS            float64 // root mean square of Δz itself
	Bias           float64 // median of Δz/(1+z)
	Sigma68        float64 // half the central 68.27% range of Δz/(1+z)
	Outliers       float64 // share of Rows beyond OutlierLimit or without an estimate
	Outliers3Sigma float64 // share of Rows beyond 3 × NMAD or without an estimate
	Unanswered     float64 // share of Rows without an estimate
}

// Point scores estimates against the true redshifts of the same rows. NaN
// stands for a missing value in either.
func Point(estimate, truth []float64) PointScores {
	r := residuals{scaled: distribution{limit: len(truth)}}
	for i, z := range truth {
		if finite(z) {
			r.add(estimate[i], z)
		}
	}
	return r.scores()
}

// residuals accumulates what PointScores needs.
type residuals struct {
	rows, inliers int64
	squares       float64
	scaled        distribution
}

func (r *residuals) add(estimate, truth float64) {
	r.rows++
	if !finite(estimate) {
		return
	}
	dz := estimate - truth
	r.squares += dz * dz
	r.scaled.add(dz / (1 + truth))
	if !isOutlier(estimate, truth) {
		r.inliers++
	}
}

func (r *residuals) merge(other *residuals) {
	r.rows += other.rows
	r.inliers += other.inliers
	r.squares += other.squares
	r.scaled.merge(&other.scaled)
}

func (r *residuals) scores() PointScores {
	rows, answered := float64(r.rows), float64(r.scaled.n)
	s := PointScores{
		Rows:       int(r.rows),
		RMS:        math.Sqrt(r.squares / answered),
		Outliers:   1 - float64(r.inliers)/rows,
		Unanswered: 1 - answered/rows,
	}
	if answered == 0 {
		s.NMAD, s.Bias, s.Sigma68, s.Outliers3Sigma = math.NaN(), math.NaN(), math.NaN(), s.Outliers
		return s
	}
	ranks := r.scaled.ranking()
	s.Bias = ranks.quantile(0.5)
	s.NMAD = madToSigma * ranks.deviation(s.Bias)
	s.Sigma68 = (ranks.quantile(1-oneSigmaTail) - ranks.quantile(oneSigmaTail)) / 2
	s.Outliers3Sigma = 1 - ranks.within(0, 3*s.NMAD)/rows
	return s
}

// isOutlier is also true of a missing estimate.
func isOutlier(estimate, truth float64) bool {
	return !(math.Abs((estimate-truth)/(1+truth)) <= OutlierLimit)
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
