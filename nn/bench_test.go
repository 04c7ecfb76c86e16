package nn

import (
	"math/rand/v2"
	"testing"

	"github.com/photoz/photoz/internal/kernel"
)

const benchTiles = 64

func randomFloats(dst []float32) []float32 {
	random := rand.New(rand.NewPCG(uint64(len(dst)), 0))
	for i := range dst {
		dst[i] = float32(random.NormFloat64())
	}
	return dst
}

func BenchmarkPaperCommittee(b *testing.B) {
	a, committee := Architecture{5, 6, 6, 6, 1}, make(Committee, 5)
	for i := range committee {
		committee[i] = Network{Widths: a, Hidden: Logistic, Weights: randomFloats(make([]float32, a.packed()))}
	}
	in, s, median := make([]Vec, benchTiles*a.Inputs()), new(Scratch), new(Vec)
	randomFloats(kernel.Floats(in))
	for b.Loop() {
		for t := range benchTiles {
			Median(median, committee.Answers(in[t*a.Inputs():], s))
		}
	}
	b.ReportMetric(float64(b.N*benchTiles*kernel.Lanes)/b.Elapsed().Seconds(), "rows/s")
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
