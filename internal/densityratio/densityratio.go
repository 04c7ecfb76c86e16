// Package densityratio finds how much denser a target catalogue is than its spectra, at each
// magnitude and colour. That ratio weights the spectra, and shows where there are none.
//
// It is the odds of a classifier that tells the two apart: small trees, boosted on the logistic
// loss until no split is significant. Trees follow a survey's sharp cuts as well as a slow decline.
package densityratio

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Sample is rows of features, in random order. NaN is a feature that is not known, and is no evidence either way.
type Sample struct {
	Width    int
	Features []float32
	Weights  []float64 // one for each row, and positive
}

// Row gives one row's features.
func (s Sample) Row(i int) []float32 { return s.Features[i*s.Width:][:s.Width] }

// PhotometryWidth is the number of features that [AppendPhotometry] adds.
func PhotometryWidth(bands int) int { return 2*bands - 1 }

// AppendPhotometry adds a row's fluxes and the colours of its neighbouring bands. A band with an
// infinite error was not observed. Trees use only the order of values, so no logarithm is needed.
func AppendPhotometry(features, flux, err []float32) []float32 {
	start := len(features)
	for b, f := range flux {
		if err[b] > math.MaxFloat32 {
			f = float32(math.NaN())
		}
		features = append(features, max(f, 0))
	}
	for b := start; b < start+len(flux)-1; b++ {
		features = append(features, features[b]/(features[b]+features[b+1]))
	}
	return features
}

// A Ratio is a fitted ratio of densities. It is safe for concurrent use.
type Ratio struct {
	// Weights has one for each of the spectra, with a mean of 1: its own weight times the ratio.
	Weights []float64
	// Uncovered is the share of the target that no spectra cover.
	Uncovered float64

	trees []*node
	limit float64 // the highest ln(ratio) that is covered
}

// ErrNoOverlap is for spectra that cover hardly any of the target.
var ErrNoOverlap = errors.New("the spectra and the target do not overlap in magnitude and colour")

const (
	// fittedRows of each sample fix the ratio to a few per cent.
	fittedRows = 20_000
	// Spectra cover the ratios up to their own highest, leaving aside a few strays, and any up to plainRatio.
	strays, plainRatio = 3, 10
	// mostUncovered is the share from which there is no overlap.
	mostUncovered = 0.98
)

// Fit compares two samples that have rows. The only error is [ErrNoOverlap].
func Fit(spectra, target Sample) (*Ratio, error) {
	r := &Ratio{trees: boost(spectra, target), Weights: make([]float64, len(spectra.Weights))}
	for i := range r.Weights {
		r.Weights[i] = r.ln(spectra.Row(i))
	}
	sorted := slices.Sorted(slices.Values(r.Weights))
	highest := sorted[max(len(sorted)-1-strays, 0)]
	r.limit = max(highest, math.Log(plainRatio))
	for i, ln := range r.Weights {
		r.Weights[i] = spectra.Weights[i] * math.Exp(min(ln, highest))
	}
	floats.Scale(float64(len(r.Weights))/floats.Sum(r.Weights), r.Weights)
	total := floats.Sum(target.Weights)
	for i, weight := range target.Weights {
		if !r.Covers(target.Row(i)) {
			r.Uncovered += weight / total
		}
	}
	if r.Uncovered >= mostUncovered {
		return nil, ErrNoOverlap
	}
	return r, nil
}

// Covers reports whether there are spectra like this row.
func (r *Ratio) Covers(features []float32) bool { return r.ln(features) <= r.limit }

func (r *Ratio) ln(features []float32) (sum float64) {
	for _, tree := range r.trees {
		sum += tree.at(features)
	}
	return sum
}

// EffectiveRows is the number of equal rows that would fix a mean as well: (Σw)²/Σw².
func EffectiveRows(weights []float64) float64 {
	sum := floats.Sum(weights)
	return sum * sum / max(floats.Dot(weights, weights), math.SmallestNonzeroFloat64)
}
