package nn

import (
	"math"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
)

type adam struct {
	weights, grad, first, second []Vec

	steps   int
	typical float64 // a running mean of the gradient's norm
}

func newAdam(weights int) *adam {
	vecs := func() []Vec { return make([]Vec, (weights+kernel.Lanes-1)/kernel.Lanes) }
	return &adam{weights: vecs(), grad: vecs(), first: vecs(), second: vecs()}
}

// step uses up the gradient. One far outlier can make it enormous, so it is
// clipped to twice its usual norm.
func (a *adam) step(rate, decay float64) {
	var t Vec
	kernel.AddProducts(a.grad, a.grad, &t)
	norm := math.Sqrt(total(&t))
	if !(norm > 0 && norm < math.Inf(1)) {
		clear(a.grad)
		return
	}
	if a.steps++; a.steps == 1 {
		a.typical = norm
	}
	clip := float32(min(1, 2*a.typical/norm))
	a.typical += 0.02 * (norm*float64(clip) - a.typical)
	size := rate * math.Sqrt(1-math.Pow(kernel.Beta2, float64(a.steps))) / (1 - math.Pow(kernel.Beta1, float64(a.steps)))
	kernel.Adam(a.weights, a.grad, a.first, a.second, clip, float32(1-rate*decay), float32(size))
}

func (a *adam) clone() *adam {
	return &adam{slices.Clone(a.weights), slices.Clone(a.grad), slices.Clone(a.first), slices.Clone(a.second), a.steps, a.typical}
}
