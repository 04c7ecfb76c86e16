package score

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestWholeWeightsAreRepeatedValues(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for n := 1; n < 200; n++ {
		var w weighted
		var repeated []float64
		for range n {
			x, copies := math.Round(random.NormFloat64()*50)/1000, 1+n%2+random.IntN(1+n%5)
			w.add(x, float64(copies))
			repeated = append(repeated, slices.Repeat([]float64{x}, copies)...)
		}
		slices.Sort(repeated)
		for _, p := range []float64{0, 0.16, 0.5, 0.84, 1} {
			rank := p * float64(len(repeated)-1)
			low, high := repeated[int(rank)], repeated[int(math.Ceil(rank))]
			near(t, "quantile", w.ranking().quantile(p), low+(rank-math.Floor(rank))*(high-low), 1e-12)
		}
	}
}

func TestWeightedPointByHand(t *testing.T) {
	// Δz/(1+z) is −0.02, 0.01 and 0.5 with weights 1, 1 and 3. One row has no estimate, and three do not count.
	estimate := []float64{0.96, 1.02, 2, math.NaN(), 9, 9, 9}
	for _, scale := range []float64{1e-30, 0.1, 1, 1e30} {
		weights := floats.ScaleTo(make([]float64, 7), scale, []float64{1, 1, 3, 5, 0, -1, math.NaN()})
		s := WeightedPoint(estimate, slices.Repeat([]float64{1}, 7), weights)
		near(t, "rows", float64(s.Rows), 4, 0)
		near(t, "bias", s.Bias, 0.5, 1e-12)
		near(t, "mean bias", s.MeanBias, (-0.02+0.01+1.5)/5, 1e-12)
		near(t, "rms", s.RMS, math.Sqrt((0.0016+0.0004+3)/5), 1e-12)
		near(t, "outliers", s.Outliers, 0.8, 1e-12)
		near(t, "unanswered", s.Unanswered, 0.5, 1e-12)
	}
}

func TestStackSpreadsMassOverItsBins(t *testing.T) {
	var s stack
	s.spread(-0.005, 0.0125, 7) // 2 to a whole bin
	s.spread(15.99, 16.01, 4)
	s.spread(1.001, 1.002, 3)
	want := make([]float64, stackBins)
	want[0], want[1], want[2], want[200], want[stackBins-2], want[stackBins-1] = 4, 2, 1, 3, 1, 3
	if got := s.masses(); !floats.EqualApprox(got, want, 1e-9) {
		t.Errorf("got %v … %v", got[:4], got[stackBins-3:])
	}
}

func TestWeightsReachTheFigures(t *testing.T) {
	s, err := summarise(t, Options{}, "z_spec z_phot weight", `[{"z_spec": 1, "z_phot": 2, "weight": 3}, {"z_spec": 1, "z_phot": 1, "weight": 0.5}]`)
	if err != nil {
		t.Fatal(err)
	}
	f := s.Figures
	if got := []float64{f.True[200], f.Estimated[200], f.Estimated[400], f.Weight[0], f.Weight[1]}; !slices.Equal(got, []float64{3.5, 0.5, 3, 3, 0.5}) {
		t.Errorf("got %v", got)
	}
	// The rows' weights are their magnitudes, which are 22 on average.
	for _, column := range []string{"z_pdf", "z_quantiles"} {
		e := NewEvaluator(Options{Weight: "mag_i"})
		if err := e.Add(gaussianBatch(t, 2000, column)); err != nil {
			t.Fatal(err)
		}
		f = e.Summary().Figures
		near(t, "stacked weight", floats.Sum(f.Stacked)/2000, 22, 0.1)
		near(t, "PIT weight", floats.Sum(f.PIT)/2000, 22, 0.1)
	}
}
