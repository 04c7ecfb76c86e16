package nz

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/photoz/photoz/internal/analysis/score"
)

// Step is the width in z of each step of an n(z). The first starts at 0.
const Step = 1.0 / score.StackBinsPerUnit

// Grid gives the middles of enough steps to hold every bin.
func Grid(bins []Bin) []float64 {
	const negligible = 1e-6
	last := 1
	for _, b := range bins {
		if b.Rows > 0 {
			_, end := score.Bulk(b.stacker.Masses(), negligible)
			last = max(last, end)
		}
	}
	z := make([]float64, last+1)
	for i := range z {
		z[i] = float64(2*i+1) / (2 * score.StackBinsPerUnit)
	}
	return z
}

// sliceLevels cut a stack into the slices whose shares the spectra check: narrow ones in the tails, which move the mean.
var sliceLevels = []float64{0.005, 0.025, 0.08, 0.2, 0.35, 0.5, 0.65, 0.8, 0.92, 0.975, 0.995}

// A Shape gives a bin's n(z), and draws of it.
type Shape struct {
	mean     Mean
	z, logs  []float64 // the grid, and ln(1+z)
	stack    []float64 // adds up to 1
	middles  []float64 // the mean redshift of each slice
	stacked  []float64 // each slice's share of the stack
	expected []float64 // and its share once the spectra have corrected it
}

// NewShape takes a bin that has rows, and the [Grid].
func NewShape(b *Bin, mean Mean, z []float64) *Shape {
	s := &Shape{mean: mean, z: z, stack: b.stacker.Masses()[:len(z)]}
	floats.Scale(1/floats.Sum(s.stack), s.stack)
	var tops []float64 // of each slice but the last
	var below, share, moment float64
	for i, mass := range s.stack {
		s.logs = append(s.logs, math.Log1p(z[i]))
		cut := sort.SearchFloat64s(sliceLevels, below) != sort.SearchFloat64s(sliceLevels, below+mass)
		if below, share, moment = below+mass, share+mass, moment+mass*z[i]; cut || i == len(z)-1 && share > 0 {
			tops, s.stacked, s.middles = append(tops, z[i]+Step/2), append(s.stacked, share), append(s.middles, moment/share)
			share, moment = 0, 0
		}
	}
	s.correct(b.Spectra, tops[:len(tops)-1])
	return s
}

// correct moves the slices' shares towards the spectra's, by the part of their χ² that is not noise.
func (s *Shape) correct(spectra Spectra, tops []float64) {
	direct, total := make([]float64, len(s.stacked)), floats.Sum(spectra.Weights)
	for i, z := range spectra.Z {
		direct[sort.SearchFloat64s(tops, z)] += spectra.Weights[i] / total
	}
	var chi2 float64
	for k, share := range s.stacked {
		chi2 += s.mean.EffectiveSpectra * (direct[k] - share) * (direct[k] - share) / (share + 1/max(s.mean.EffectiveSpectra, 1))
	}
	noise := float64(len(s.stacked))
	trust := 1 - noise/max(chi2, noise)
	s.expected = floats.ScaleTo(make([]float64, len(direct)), 1-trust, s.stacked)
	floats.AddScaled(s.expected, trust, direct)
}

// Density gives the n(z), which integrates to 1 and has the bin's mean.
func (s *Shape) Density() []float64 { return s.with(s.expected, s.mean.Z) }

// Draw gives a random n(z). The slices' shares scatter as they would among the bin's spectra, and the mean by its error.
func (s *Shape) Draw(random *rand.Rand) []float64 {
	const fewestSpectra = 10 // with fewer, a draw would lose whole parts of the bin
	shares := make([]float64, len(s.expected))
	for k, share := range s.expected {
		shares[k] = distuv.Gamma{Alpha: max(s.mean.EffectiveSpectra, fewestSpectra) * share, Beta: 1, Src: random}.Rand()
	}
	floats.Scale(1/floats.Sum(shares), shares)
	return s.with(shares, s.mean.Z+s.mean.Err*random.NormFloat64())
}

// with scales the stack smoothly towards the slices' shares, and then gives it a mean.
func (s *Shape) with(shares []float64, mean float64) []float64 {
	masses := slices.Clone(s.stack)
	if len(shares) > 1 {
		var factor interp.PiecewiseLinear
		_ = factor.Fit(s.middles, floats.DivTo(make([]float64, len(shares)), shares, s.stacked)) // it returns no error
		for i, z := range s.z {
			masses[i] *= factor.Predict(z)
		}
	}
	s.tilt(masses, mean)
	floats.Scale(1/(Step*floats.Sum(masses)), masses)
	return masses
}

// tilt multiplies masses by the power of 1+z that gives them a mean, found by Newton's method. Unlike
// a shift it puts nothing below z = 0, and changes most the far tails, which are the least known.
func (s *Shape) tilt(masses []float64, mean float64) {
	const rounds, closeEnough, longestStep = 60, 1e-7, 4
	for range rounds {
		floats.Scale(1/floats.Sum(masses), masses)
		now, centre, slope := floats.Dot(masses, s.z), floats.Dot(masses, s.logs), 0.0
		for i, mass := range masses {
			slope += mass * (s.z[i] - now) * (s.logs[i] - centre)
		}
		if math.Abs(mean-now) < closeEnough || slope <= 0 {
			return
		}
		// A long step would overshoot, where there is a thin and far tail.
		power := min(max((mean-now)/slope, -longestStep), longestStep)
		for i := range masses {
			masses[i] *= math.Exp(power * (s.logs[i] - centre))
		}
	}
}
