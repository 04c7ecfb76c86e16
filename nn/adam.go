package nn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
)

// DensityOptions set up [TrainDensity].
type DensityOptions struct {
	Inputs int
	Hidden []int
	Heads  Heads
	// Steps is the number of updates, each from Batches batches of 64 rows.
	Steps, Batches int
	// Rate is the highest learning rate, and Decay AdamW's weight decay.
	Rate, Decay float64
	Seed        uint64
}

// TrainDensity fits one mixture-density network by AdamW, with a learning rate
// that rises briefly and then falls as a cosine. draw fills a batch with fresh
// examples, and is told the share of the training that is done.
func TrainDensity(ctx context.Context, o DensityOptions, draw func(b *Batch, done float64)) (Network, error) {
	widths := Architecture(slices.Concat([]int{o.Inputs}, o.Hidden, []int{o.Heads.Outputs()}))
	if err := widths.validate(); err != nil {
		return Network{}, err
	}
	opt := newAdam(widths.packed())
	net := Network{Widths: widths, Hidden: Swish, Weights: kernel.Floats(opt.weights)[:widths.packed()]}
	initialise(&net, o.Heads, rand.New(rand.NewPCG(o.Seed, 0)))

	in, delta := withBias(o.Inputs), make([]Vec, widths.Outputs())
	batch := &Batch{Inputs: in[:o.Inputs], Target: new(Vec), Weight: new(Vec), HasTarget: new(Vec)}
	kernel.Fill(batch.HasTarget, 1)
	for _, classes := range o.Heads.Classes {
		batch.Classes = append(batch.Classes, make([]Vec, classes))
	}
	tape, loss := newTape(&net), newLikelihood(o.Heads)
	for step := range o.Steps {
		if ctx.Err() != nil {
			return Network{}, ctx.Err()
		}
		done := (float64(step) + 0.5) / float64(o.Steps)
		for range o.Batches {
			draw(batch, done)
			loss.gradient(delta, tape.forward(in), batch)
			tape.backward(kernel.Floats(opt.grad), delta)
		}
		opt.step(o.Rate*min(done/0.03, 1)*(1+math.Cos(math.Pi*done))/2, o.Decay)
	}
	return net, net.Validate()
}

// initialise keeps the signal's size through the layers, and starts with broad
// Gaussians spread over the targets.
func initialise(net *Network, h Heads, random *rand.Rand) {
	last := len(net.Widths) - 2
	for l, out := range net.Widths[1:] {
		in := net.Widths[l]
		spread := math.Sqrt(1 / float64(in))
		if l == last {
			spread /= 10
		}
		for node := range out {
			row := net.Weights[net.Widths.offset(l)+node*kernel.Stride(in):]
			for i := range in + 1 {
				row[i] = float32(spread * random.NormFloat64())
			}
			if k := node - h.Gaussians; l == last && k >= 0 && k < h.Gaussians {
				row[in] = float32(2*k+1)/float32(h.Gaussians) - 1
			}
		}
	}
}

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
	kernel.AddSquares(a.grad, &t)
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
