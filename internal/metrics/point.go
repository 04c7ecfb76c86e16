// Package metrics scores redshift estimates and their distributions against
// true redshifts.
package metrics

import (
	"math"
	"slices"
)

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
	Rows       int     // rows with a true redshift
	NMAD       float64 // 1.4826 × the median absolute deviation of Δz/(1+z)
	RMS        float64 // root mean square of Δz itself
	Bias       float64 // median of Δz/(1+z)
	Sigma68    float64 // half the central 68.27% range of Δz/(1+z)
	Outliers   float64 // share of Rows beyond OutlierLimit or without an estimate
	Unanswered float64 // share of Rows without an estimate
}

// Point scores estimates against the true redshifts of the same rows. NaN
// stands for a missing value in either.
func Point(estimate, truth []float64) PointScores {
	var s PointScores
	var scaled []float64
	var squares, inside float64
	for i, z := range truth {
		if math.IsNaN(z) {
			continue
		}
		s.Rows++
		dz := estimate[i] - z
		if math.IsNaN(dz) || math.IsInf(dz, 0) {
			continue
		}
		squares += dz * dz
		scaled = append(scaled, dz/(1+z))
		if math.Abs(dz/(1+z)) <= OutlierLimit {
			inside++
		}
	}
	slices.Sort(scaled)
	s.Bias = quantile(scaled, 0.5)
	s.Sigma68 = (quantile(scaled, 1-oneSigmaTail) - quantile(scaled, oneSigmaTail)) / 2
	s.RMS = math.Sqrt(squares / float64(len(scaled)))
	s.Outliers = 1 - inside/float64(s.Rows)
	s.Unanswered = 1 - float64(len(scaled))/float64(s.Rows)
	for i, x := range scaled {
		scaled[i] = math.Abs(x - s.Bias)
	}
	slices.Sort(scaled)
	s.NMAD = madToSigma * quantile(scaled, 0.5)
	return s
}

// quantile interpolates between order statistics as NumPy does by default,
// which none of gonum's definitions matches.
func quantile(sorted []float64, p float64) float64 {
	if len(sorted) == 0 {
		return math.NaN()
	}
	whole, part := math.Modf(p * float64(len(sorted)-1))
	low := sorted[int(whole)]
	return low + part*(sorted[min(int(whole)+1, len(sorted)-1)]-low)
}
