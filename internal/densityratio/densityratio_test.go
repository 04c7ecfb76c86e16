package densityratio

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// normal draws rows of two independent features, and keeps those that edit accepts.
func normal(seed uint64, rows int, edit func(row []float32) bool) Sample {
	s, random := Sample{Width: 2, Weights: slices.Repeat([]float64{1}, rows)}, rand.New(rand.NewPCG(seed, 1))
	for len(s.Features) < 2*rows {
		if row := []float32{float32(random.NormFloat64()), float32(random.NormFloat64())}; edit(row) {
			s.Features = append(s.Features, row...)
		}
	}
	return s
}

func plain([]float32) bool { return true }

func TestFit(t *testing.T) {
	const rows = 3000
	for name, c := range map[string]struct {
		spectra, target            func([]float32) bool
		mean, effective, uncovered float64
	}{
		"alike": {plain, plain, 0, 1, 0},
		// For a shift d the ratio is exp(dx − d²/2), whose mean square is exp(d²).
		"shifted": {plain, func(x []float32) bool { x[0] += 0.7; return true }, 0.7, math.Exp(-0.49), 0},
		// 15.9% of a Gaussian is above 1, and the rest has a mean of −0.288.
		"a sharp cut":                   {func(x []float32) bool { return x[0] < 1 }, plain, -0.288, 1, 0.159},
		"a feature that a target lacks": {plain, func(x []float32) bool { x[1] = float32(math.NaN()); return true }, 0, 1, 0},
	} {
		spectra := normal(1, rows, c.spectra)
		r, err := Fit(spectra, normal(2, 10_000, c.target))
		if err != nil {
			t.Fatal(name, err)
		}
		var first []float64
		for i := range rows {
			first = append(first, float64(spectra.Row(i)[0]))
		}
		mean, effective := stat.Mean(first, r.Weights), EffectiveRows(r.Weights)/rows
		if math.Abs(mean-c.mean) > 0.07 || math.Abs(effective-c.effective) > 0.08 || math.Abs(r.Uncovered-c.uncovered) > 0.015 {
			t.Errorf("%s: mean %.3f, effective share %.3f and uncovered %.3f, want %.3f, %.3f and %.3f", name, mean, effective, r.Uncovered, c.mean, c.effective, c.uncovered)
		}
	}
}

func TestNoOverlap(t *testing.T) {
	for _, rows := range []int{50, 3000} {
		far := normal(2, rows, func(x []float32) bool { x[0] += 10; return true })
		if _, err := Fit(normal(1, 1000, plain), far); !errors.Is(err, ErrNoOverlap) {
			t.Errorf("%d rows: %v", rows, err)
		}
	}
}
