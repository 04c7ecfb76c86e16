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
	leastError = 0.0003
	// uncoveredError is the bias of the p(z) of galaxies that have no spectra like them.
	uncoveredError = 0.02
)

// A check is what the spectra say of a stack's bias, in units of the rms width of its p(z).
type check struct {
	offset, variance float64
	// scatter is the variance of one spectrum's residual. A few rare outliers make most of it, and
	// a small sample often has none, so it is at least the 1 that the p(z) predict.
	scatter float64
}

// Calibrate gives each bin's mean. That of a bin with no rows is zero.
func Calibrate(bins []Bin) []Mean {
	checks, means := make([]check, len(bins)), make([]Mean, len(bins))
	for i := range bins {
		checks[i] = bins[i].check()
	}
	for i, bias := range shrink(checks) {
		b := &bins[i]
		if b.Rows == 0 {
			continue
		}
		m := Mean{Stacked: b.means / b.Weight, EffectiveSpectra: densityratio.EffectiveRows(b.Spectra.Weights)}
		m.Z = max(m.Stacked+b.width()*bias.offset, 0)
		// The second part is for the bin's own rows, which are a finite draw from their p(z).
		finite := (learntNoise*learntNoise/max(m.EffectiveSpectra, 1) + b.squares/(b.Weight*b.Weight)) * (1 + checks[i].scatter) / 2
		m.Err = math.Hypot(b.width()*math.Sqrt(finite+bias.variance), (1+m.Z)*math.Hypot(leastError, uncoveredError*b.Uncovered))
		means[i] = m
	}
	return means
}

// width is the rms width of the rows' p(z).
func (t *Tally) width() float64 { return max(math.Sqrt(t.variances/t.Weight), 1e-6) }

// check averages the spectra's residuals.
func (b *Bin) check() check {
	s := b.Spectra
	if b.Rows == 0 || len(s.Z) == 0 {
		return check{variance: math.Inf(1), scatter: 1}
	}
	residuals := floats.SubTo(make([]float64, len(s.Z)), s.Z, s.ZMean)
	floats.Scale(1/b.width(), residuals)
	offset, total, variance := stat.Mean(residuals, s.Weights), floats.Sum(s.Weights), 0.0
	for i, r := range residuals {
		part := s.Weights[i] / total * (r - offset)
		variance += part * part
	}
	effective := densityratio.EffectiveRows(s.Weights)
	scatter := max(variance*effective, 1)
	return check{offset, scatter / effective, scatter}
}

// shrink gives the posterior mean and variance of each bin's bias. The biases are taken to be drawn from
// N(0, τ²), with one τ for all bins and a prior that is even in ln τ. Where the checks are all within
// their errors τ is small, and their noise is kept out of the answer; a model that is wrong is corrected in full.
func shrink(checks []check) []check {
	const leastTau, mostTau, steps = 5e-4, 2, 60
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
		biases[i] = check{offset: mean, variance: square - mean*mean}
	}
	return biases
}
