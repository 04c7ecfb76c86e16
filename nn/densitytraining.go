package nn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
)

// DensityOptions set up a [DensityTraining].
type DensityOptions struct {
	Inputs int
	Hidden []int
	Heads  Heads
	// Batches is the number of batches of 64 rows in an update.
	Batches int
	// Rate is the highest learning rate.
	Rate float64
	Seed uint64
}

// A DensityTraining fits one mixture-density network by AdamW, with a learning rate
// that rises briefly and then falls as a cosine.
type DensityTraining struct {
	options   DensityOptions
	widths    Architecture
	optimiser *adam
	done      float64
}

// A Stage takes a training on, until a share of its schedule is done.
type Stage struct {
	Until float64
	Steps int
	// Decay is AdamW's weight decay.
	Decay float64
	// Draw fills a batch with fresh examples, and is told the share that is done.
	Draw func(b *Batch, done float64)
}

// NewDensityTraining starts from random weights.
func NewDensityTraining(o DensityOptions) (*DensityTraining, error) {
	widths := Architecture(slices.Concat([]int{o.Inputs}, o.Hidden, []int{o.Heads.Outputs()}))
	if err := widths.validate(); err != nil {
		return nil, err
	}
	t := &DensityTraining{options: o, widths: widths, optimiser: newAdam(widths.packed())}
	initialise(t.network(), o.Heads, rand.New(rand.NewPCG(o.Seed, 0)))
	return t, nil
}

// Clone gives a training that goes on from the same point by itself.
func (t *DensityTraining) Clone() *DensityTraining {
	return &DensityTraining{t.options, t.widths, t.optimiser.clone(), t.done}
}

func (t *DensityTraining) network() *Network {
	return &Network{Widths: t.widths, Hidden: HardSwish, Weights: kernel.Floats(t.optimiser.weights)[:t.widths.packed()]}
}

// Run gives the network at the end of a stage. A later stage changes its weights.
func (t *DensityTraining) Run(ctx context.Context, s Stage) (Network, error) {
	const warmUp = 0.03
	o, net := t.options, t.network()
	in, delta := withBias(o.Inputs), make([]Vec, t.widths.Outputs())
	batch := &Batch{Inputs: in[:o.Inputs], Target: new(Vec), Weight: new(Vec), HasTarget: new(Vec)}
	kernel.Fill(batch.HasTarget, 1)
	for _, classes := range o.Heads.Classes {
		batch.Classes = append(batch.Classes, make([]Vec, classes))
	}
	tape, loss := newTape(net), newLikelihood(o.Heads)
	for step := range s.Steps {
		if ctx.Err() != nil {
			return Network{}, ctx.Err()
		}
		done := t.done + (s.Until-t.done)*(float64(step)+0.5)/float64(s.Steps)
		for range o.Batches {
			s.Draw(batch, done)
			loss.gradient(delta, tape.forward(in), batch)
			tape.backward(kernel.Floats(t.optimiser.grad), delta)
		}
		t.optimiser.step(o.Rate*min(done/warmUp, 1)*(1+math.Cos(math.Pi*done))/2, s.Decay)
	}
	t.done = s.Until
	return *net, net.Validate()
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
