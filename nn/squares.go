package nn

import (
	"math"

	"github.com/photoz/photoz/internal/kernel"
)

// A tile is 64 normalised examples. Lanes past the last example weigh nothing.
type tile struct {
	x, y   []Vec
	weight *Vec
}

// squaredError is the paper's cost, ½Σ(y − F(w, x))² + ½βΣw², as a function of
// the natural weights: those of the sigmoid 1/(1 + e^−u), without padding.
type squaredError struct {
	net   *Network
	decay float64
	tape  *tape

	place []int     // of each natural weight among the packed ones
	gain  []float64 // packed weight ÷ natural weight

	grad       []float32
	out, delta []Vec
	scratch    Scratch
}

func newSquaredError(widths Architecture, output Activation, decay float64) *squaredError {
	net := &Network{Widths: widths, Hidden: Logistic, Output: output, Weights: make([]float32, widths.packed())}
	e := &squaredError{
		net: net, decay: decay, tape: newTape(net), grad: make([]float32, widths.packed()),
		out: make([]Vec, widths.Outputs()), delta: make([]Vec, widths.Outputs()),
	}
	for l, out := range widths[1:] {
		gain := 1.0
		if net.activation(l) == Logistic {
			gain = -math.Log2E
		}
		for node := range out {
			for i := range widths[l] + 1 {
				e.place, e.gain = append(e.place, widths.offset(l)+node*kernel.Stride(widths[l])+i), append(e.gain, gain)
			}
		}
	}
	return e
}

func (e *squaredError) set(w []float64) {
	for i, at := range e.place {
		e.net.Weights[at] = float32(w[i] * e.gain[i])
	}
}

// residuals leaves the weighted residuals in e.delta, and adds their squares to sum.
func (e *squaredError) residuals(sum *Vec, out []Vec, t tile) {
	var r Vec
	for o := range out {
		kernel.Sub(&r, &out[o], &t.y[o])
		kernel.Mul(&e.delta[o], &r, t.weight)
		kernel.MulAdd(sum, &r, &e.delta[o], sum)
	}
}

// Float32 sums are moved to float64 this often, so that large sets stay accurate.
const tilesPerSum = 32

// cost sets the weights to w, and gives the cost and its gradient.
func (e *squaredError) cost(grad, w []float64, tiles []tile) float64 {
	e.set(w)
	cost := 0.0
	for i, weight := range w {
		cost += e.decay * weight * weight / 2
		grad[i] = e.decay * weight
	}
	for len(tiles) > 0 {
		n := min(len(tiles), tilesPerSum)
		var squares Vec
		clear(e.grad)
		for _, t := range tiles[:n] {
			e.residuals(&squares, e.tape.forward(t.x), t)
			e.tape.backward(e.grad, e.delta)
		}
		for i, at := range e.place {
			grad[i] += float64(e.grad[at]) * e.gain[i]
		}
		cost, tiles = cost+total(&squares)/2, tiles[n:]
	}
	return cost
}

// misfit is the sum of squares with the weights last set.
func (e *squaredError) misfit(tiles []tile) float64 {
	var squares Vec
	for _, t := range tiles {
		e.net.Forward(e.out, t.x, &e.scratch)
		e.residuals(&squares, e.out, t)
	}
	return total(&squares)
}

func total(v *Vec) float64 {
	sum := 0.0
	for _, x := range v {
		sum += float64(x)
	}
	return sum
}
