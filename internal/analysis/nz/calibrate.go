package nz

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/photoz/photoz/internal/densityratio"
)

// Spectra are those in one bin: their known redshifts, the means of p(z) from a model
// that was not trained on them, and the weights that make them resemble the bin's rows.
type Spectra struct{ Z, ZMean, Weights []float64 }

// A Bin is all that is known of one bin.
type Bin struct {
	Tally
	Spectra   Spectra
	Uncovered float64 // the share of its weight that has no spectra like it
}

// A Mean is a bin's mean redshift.
type Mean struct {
	Z, Err float64
	// Stacked is the mean of the p(z) alone.
	Stacked          float64
	EffectiveSpectra float64
}

// These were set on mocks and on skewed parts of the training catalogues. The last two are over 1+z.
const (
	// learntNoise is a stack's error from its finite training set, over that of a direct average of the spectra.
	// It is below 1 because networks and templates share what they learn between bins.
	learntNoise = 0.7
	// leastError is the bias that spectra cannot show.
	leastError = 0.0005
	// uncoveredError is the bias of the p(z) of galaxies that have no spectra like them.
	uncoveredError = 0.03
)

// A check is how far the spectra say that a stack's mean is too low, and the variance of that. Both are over 1+z.
type check struct{ offset, variance float64 }

// Calibrate gives each bin's mean. That of a bin with no rows is zero.
func Calibrate(bins []Bin) []Mean {
	means, checks := make([]Mean, len(bins)), make([]check, len(bins))
	for i, b := range bins {
		checks[i].variance = math.Inf(1)
		if b.Rows > 0 {
			means[i] = Mean{Stacked: b.means / b.Weight, EffectiveSpectra: densityratio.EffectiveRows(b.Spectra.Weights)}
			checks[i] = b.check(means[i])
		}
	}
	for i, bias := range shrink(checks) {
		if b, m := &bins[i], &means[i]; b.Rows > 0 {
			scale, width := 1+m.Stacked, b.variances/b.Weight
			m.Z = max(m.Stacked+scale*bias.offset, 0)
			m.Err = math.Sqrt(learntNoise*learntNoise*width/max(m.EffectiveSpectra, 1) +
				width*b.squares/(b.Weight*b.Weight) + // the bin's own rows are a finite draw from their p(z)
				scale*scale*(bias.variance+leastError*leastError+math.Pow(uncoveredError*b.Uncovered, 2)))
		}
	}
	return means
}

// check averages the spectra's residuals. A few rare outliers make most of their variance, and
// a small sample often has none, so the variance is at least the one that the p(z) predict.
func (b *Bin) check(m Mean) check {
	s, scale := b.Spectra, 1+m.Stacked
	if len(s.Z) == 0 {
		return check{0, math.Inf(1)}
	}
	residuals := floats.SubTo(make([]float64, len(s.Z)), s.Z, s.ZMean)
	offset, total, variance := stat.Mean(residuals, s.Weights), floats.Sum(s.Weights), 0.0
	for i, r := range residuals {
		variance += math.Pow(s.Weights[i]/total*(r-offset), 2)
	}
	return check{offset / scale, max(variance, b.variances/b.Weight/m.EffectiveSpectra, 1e-12) / (scale * scale)}
}

// shrink gives the posterior mean and variance of each bin's bias. The biases are taken to be drawn from
// N(0, τ²), with one τ for all bins and a prior that is even in ln τ. Where the checks are all within
// their errors τ is small, and their noise is kept out of the answer; a model that is wrong is corrected in full.
func shrink(checks []check) []check {
	const leastTau, mostTau, steps = 1e-4, 0.1, 60
	taus, lnOdds := floats.LogSpan(make([]float64, steps), leastTau, mostTau), make([]float64, steps)
	for k, tau := range taus {
		for _, c := range checks {
			if spread := tau*tau + c.variance; !math.IsInf(spread, 1) {
				lnOdds[k] -= (c.offset*c.offset/spread + math.Log(spread)) / 2
			}
		}
	}
	total, biases := floats.LogSumExp(lnOdds), make([]check, len(checks))
	for i, c := range checks {
		var mean, square float64
		for k, tau := range taus {
			p, trust := math.Exp(lnOdds[k]-total), tau*tau/(tau*tau+c.variance)
			mean += p * trust * c.offset
			square += p * (trust*trust*c.offset*c.offset + (1-trust)*tau*tau)
		}
		biases[i] = check{mean, square - mean*mean}
	}
	return biases
}
