package nn

import (
	"math"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
)

// An adam is AdamW that survives a rate too high for its problem. A deep network can blow up within a few
// dozen steps. It then goes back to where it was well before, and takes smaller steps from there on.
type adam struct {
	adamState
	grad []Vec
	// earlier and earliest are the last two states that were kept.
	earlier, earliest adamState
	wild              int     // the number of gradients in a row that were far too large
	brake             float64 // a factor on the rate
}

type adamState struct {
	weights, first, second []Vec

	steps   int
	typical float64 // a running mean of the gradient's norm
}

func (s *adamState) set(to *adamState) {
	s.weights, s.first, s.second = append(s.weights[:0], to.weights...), append(s.first[:0], to.first...), append(s.second[:0], to.second...)
	s.steps, s.typical = to.steps, to.typical
}

func newAdam(weights int) *adam {
	vecs := func() []Vec { return make([]Vec, (weights+kernel.Lanes-1)/kernel.Lanes) }
	return &adam{adamState: adamState{weights: vecs(), first: vecs(), second: vecs()}, grad: vecs(), brake: 1}
}

func (a *adam) clone() *adam {
	c := &adam{grad: slices.Clone(a.grad), wild: a.wild, brake: a.brake}
	c.set(&a.adamState)
	c.earlier.set(&a.earlier)
	c.earliest.set(&a.earliest)
	return c
}

// step uses up the gradient. One far outlier can make it enormous, so it is
// clipped to twice its usual norm.
func (a *adam) step(rate, decay float64) {
	const keepEvery, wildness, mostWild, slowing = 100, 1000, 20, 0.7
	var t Vec
	kernel.AddProducts(a.grad, a.grad, &t)
	norm := math.Sqrt(total(&t))
	if a.wild++; norm <= wildness*a.typical {
		a.wild = 0
	}
	if a.wild >= mostWild && len(a.earliest.weights) > 0 {
		a.set(&a.earliest)
		a.earlier.set(&a.earliest)
		a.wild, a.brake, norm = 0, a.brake*slowing, 0
	}
	if !(norm > 0 && norm < math.Inf(1)) {
		clear(a.grad)
		return
	}
	if a.steps == 0 {
		a.typical = norm
		a.earlier.set(&a.adamState)
	}
	if a.steps%keepEvery == 0 {
		a.earliest.set(&a.earlier)
		a.earlier.set(&a.adamState)
	}
	a.steps++
	rate *= a.brake
	clip := float32(min(1, 2*a.typical/norm))
	a.typical += 0.02 * (norm*float64(clip) - a.typical)
	size := rate * math.Sqrt(1-math.Pow(kernel.Beta2, float64(a.steps))) / (1 - math.Pow(kernel.Beta1, float64(a.steps)))
	kernel.Adam(a.weights, a.grad, a.first, a.second, clip, float32(1-rate*decay), float32(size))
}
