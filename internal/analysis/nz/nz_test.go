package nz

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/photoz/photoz/model"
)

const width = 0.05

// gaussianBin has rows whose p(z) is N(centre, width²), and spectra whose true redshifts are higher by bias.
func gaussianBin(random *rand.Rand, centre, bias float64, spectra int) (b Bin) {
	levels, answer := []float64{}, &model.Answer{ZPhot: centre, ZMean: centre}
	for level := 0.01; level < 1; level += 0.02 {
		levels, answer.Quantiles = append(levels, level), append(answer.Quantiles, distuv.Normal{Mu: centre, Sigma: width}.Quantile(level))
	}
	var rows Tally
	for range 2000 {
		rows.Add(levels, answer, 1)
	}
	b.Take(&rows)
	for range spectra {
		s := &b.Spectra
		s.Z, s.ZMean, s.Weights = append(s.Z, centre+bias+width*random.NormFloat64()), append(s.ZMean, centre), append(s.Weights, 1)
	}
	return b
}

func TestSpectraCorrectOnlyAStackThatIsWrong(t *testing.T) {
	const spectra = 200
	random, noise := rand.New(rand.NewPCG(1, 1)), width/math.Sqrt(spectra)
	for _, c := range []struct{ bias, mostMiss, leastPull float64 }{{0, 0.5 * noise, 0}, {0.04, 1.2 * noise, 0.6}} {
		var misses, pulls []float64
		for range 10 {
			var bins []Bin
			for k := range 6 {
				bins = append(bins, gaussianBin(random, 0.4+0.2*float64(k), c.bias, spectra))
			}
			for k, mean := range Calibrate(bins) {
				miss := mean.Z - (0.4 + 0.2*float64(k) + c.bias)
				misses, pulls = append(misses, miss), append(pulls, miss/mean.Err)
			}
		}
		miss, pull := floats.Norm(misses, 2)/math.Sqrt(60), floats.Norm(pulls, 2)/math.Sqrt(60)
		if miss > c.mostMiss || pull < c.leastPull || pull > 1.2 {
			t.Errorf("with a bias of %g the rms miss is %.4f, or %.2f errors", c.bias, miss, pull)
		}
	}
}

func TestDensityAndDrawsHaveTheMeanAndItsError(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 1))
	bins := []Bin{gaussianBin(random, 0.5, 0.02, 1000), gaussianBin(random, 1, 0, 0), {}}
	means, z := Calibrate(bins), Grid(bins)
	for i, mean := range means[:2] {
		shape := NewShape(&bins[i], mean, z)
		density := shape.Density()
		if area := Step * floats.Sum(density); math.Abs(area-1) > 1e-9 || math.Abs(stat.Mean(z, density)-mean.Z) > 1e-6 {
			t.Errorf("bin %d has the area %g and the mean %g, want %g", i, area, stat.Mean(z, density), mean.Z)
		}
		if spread := stat.PopStdDev(z, density); math.Abs(spread/width-1) > 0.12 {
			t.Errorf("bin %d has the width %g", i, spread)
		}
		var drawn []float64
		for range 300 {
			drawn = append(drawn, stat.Mean(z, shape.Draw(random)))
		}
		if centre, spread := stat.MeanStdDev(drawn, nil); math.Abs(centre-mean.Z) > 0.2*mean.Err || math.Abs(spread/mean.Err-1) > 0.15 {
			t.Errorf("the draws of bin %d have means of %g ± %g, want %g ± %g", i, centre, spread, mean.Z, mean.Err)
		}
	}
}

func TestABinHoldsItsUpperEdge(t *testing.T) {
	for z, want := range map[float64]int{0.1: -1, 0.25: -1, 0.3: 0, 0.5: 0, 0.6: 1, 1: 1, 1.1: -1, math.NaN(): -1} {
		if bin, inside := (Edges{0.25, 0.5, 1}).Bin(z); inside != (want >= 0) || inside && bin != want {
			t.Errorf("%g is in bin %d (%t), want %d", z, bin, inside, want)
		}
	}
}
