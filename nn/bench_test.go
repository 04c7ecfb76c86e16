package nn

import (
	"math/rand/v2"
	"testing"

	"github.com/photoz/photoz/internal/kernel"
)

const benchTiles = 64

func randomFloats(dst []float32, spread float64) []float32 {
	random := rand.New(rand.NewPCG(uint64(len(dst)), 0))
	for i := range dst {
		dst[i] = float32(spread * random.NormFloat64())
	}
	return dst
}

func benchmarkTiles(b *testing.B, a Architecture, hidden Activation, spread float64, run func(Committee) func(in []Vec)) {
	committee := make(Committee, 5)
	for i := range committee {
		committee[i] = Network{Widths: a, Hidden: hidden, Weights: randomFloats(make([]float32, a.packed()), spread)}
	}
	in, each := make([]Vec, benchTiles*a.Inputs()), run(committee)
	randomFloats(kernel.Floats(in), 1)
	for b.Loop() {
		for t := range benchTiles {
			each(in[t*a.Inputs():])
		}
	}
	b.ReportMetric(float64(b.N*benchTiles*kernel.Lanes)/b.Elapsed().Seconds(), "rows/s")
}

func BenchmarkPaperCommittee(b *testing.B) {
	benchmarkTiles(b, Architecture{5, 6, 6, 6, 1}, Logistic, 1, func(c Committee) func([]Vec) {
		s, median := new(Scratch), new(Vec)
		return func(in []Vec) { Median(median, c.Answers(in, s)) }
	})
}

func BenchmarkDensityCommittee(b *testing.B) {
	heads := Heads{Gaussians: 4, Classes: []int{5}, Spread: 1, MinSigma: 0.003}
	benchmarkTiles(b, Architecture{24, 64, 64, 64, 32, heads.Outputs()}, Swish, 0.2, func(c Committee) func([]Vec) {
		d, s := &Density{Heads: heads, Members: c}, new(Scratch)
		m := d.NewMixture()
		return func(in []Vec) { d.Predict(m, in, s) }
	})
}

// An iteration includes its line search, and the validation pass over a further quarter of the rows.
func BenchmarkLBFGSIteration(b *testing.B) {
	a := Architecture{5, 6, 6, 6, 1}
	train, validation := examples(10_000, a, 0.02, 1), examples(2500, a, 0.02, 2)
	scale, cost := newScaling(train, a.Inputs(), false), newSquaredError(a, Linear, 1e-4)
	tiles, held := scale.tiles(train, a), scale.tiles(validation, a)
	d := newDescent(cost, tiles, rand.New(rand.NewPCG(0, 0)))
	for b.Loop() {
		if !d.step() {
			d = newDescent(cost, tiles, rand.New(rand.NewPCG(0, 0)))
		}
		cost.misfit(held)
	}
}
