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
// redshift. Medians, means and shares are weighted. A score that no row defines is NaN.
type PointScores struct {
	Rows           int     // rows with a true redshift and a weight above zero
	NMAD           float64 // 1.4826 × the median absolute deviation of Δz/(1+z)
	RMS            float64 // root mean square of Δz itself
	Bias           float64 // median of Δz/(1+z)
	MeanBias       float64 // mean of Δz, over 1 + the mean of z
	ScaledRMS      float64 // root mean square of Δz/(1+z)
	Sigma68        float64 // half the central 68.27% range of Δz/(1+z)
	Outliers       float64 // share of Rows beyond OutlierLimit or without an estimate
	Outliers3Sigma float64 // share of Rows beyond 3 × NMAD or without an estimate
	Unanswered     float64 // share of Rows without an estimate
}

// Point is [WeightedPoint] with equal weights.
func Point(estimate, truth []float64) PointScores { return WeightedPoint(estimate, truth, nil) }

// WeightedPoint scores estimates against the true redshifts of the same rows.
// NaN stands for a missing value in either. A row of weight n counts as n
// copies of it, and one whose weight is NaN or negative as none. Nil weights
// are all 1.
func WeightedPoint(estimate, truth, weights []float64) PointScores {
	r := residuals{scaled: distribution{limit: len(truth)}}
	for i, z := range truth {
		weight := 1.0
		if weights != nil {
			weight = weights[i]
		}
		if finite(z) && counts(weight) {
			var one residual
			one.set(estimate[i], z)
			r.add(&one, z, weight)
		}
	}
	return r.scores()
}

// counts reports whether a row of this weight enters the scores.
func counts(weight float64) bool { return weight > 0 && weight < math.MaxFloat32 }

// residual is one estimate's error, worked out once for all the groups of its row.
type residual struct {
	answered, outlier bool // a missing estimate is an outlier too
	dz, scaled        float64
	bin               int // of scaled
}

func (r *residual) set(estimate, truth float64) {
	r.answered, r.dz = finite(estimate), estimate-truth
	r.scaled = r.dz / (1 + truth)
	r.outlier, r.bin = !(math.Abs(r.scaled) <= OutlierLimit), binOf(r.scaled)
}

// residuals accumulates what PointScores needs.
type residuals struct {
	rows                         int64
	weight, outliers, unanswered float64
	// Weighted sums over the rows with an estimate.
	truth, dz, squares, scaledSquares float64
	scaled                            distribution
}

func (r *residuals) add(one *residual, truth, weight float64) {
	r.rows++
	r.weight += weight
	if one.outlier {
		r.outliers += weight
		if !one.answered {
			r.unanswered += weight
			return
		}
	}
	r.truth += weight * truth
	r.dz += weight * one.dz
	r.squares += weight * one.dz * one.dz
	r.scaledSquares += weight * one.scaled * one.scaled
	r.scaled.add(one.scaled, one.bin, weight)
}

func (r *residuals) merge(other *residuals) {
	r.rows += other.rows
	r.weight += other.weight
	r.outliers += other.outliers
	r.unanswered += other.unanswered
	r.truth += other.truth
	r.dz += other.dz
	r.squares += other.squares
	r.scaledSquares += other.scaledSquares
	r.scaled.merge(&other.scaled)
}

func (r *residuals) scores() PointScores {
	answered := r.scaled.total
	s := PointScores{
		Rows:       int(r.rows),
		RMS:        math.Sqrt(r.squares / answered),
		ScaledRMS:  math.Sqrt(r.scaledSquares / answered),
		MeanBias:   r.dz / (answered + r.truth),
		Outliers:   r.outliers / r.weight,
		Unanswered: r.unanswered / r.weight,
	}
	if answered == 0 {
		s.NMAD, s.Bias, s.Sigma68, s.Outliers3Sigma = math.NaN(), math.NaN(), math.NaN(), s.Outliers
		return s
	}
	ranks := r.scaled.ranking()
	s.Bias = ranks.quantile(0.5)
	s.NMAD = madToSigma * ranks.deviation(s.Bias)
	s.Sigma68 = (ranks.quantile(1-oneSigmaTail) - ranks.quantile(oneSigmaTail)) / 2
	s.Outliers3Sigma = r.beyond(ranks, 3*s.NMAD)
	return s
}

// beyond is the share with |Δz|/(1+z) over limit, or with no estimate.
func (r *residuals) beyond(ranks ranking, limit float64) float64 {
	return max(1-ranks.within(0, limit)/r.weight, 0)
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
