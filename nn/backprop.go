package nn

import "github.com/photoz/photoz/internal/kernel"

// A tape keeps a forward pass, so that errors can be carried back through it.
type tape struct {
	net    *Network
	values [][]Vec // of each layer, followed by the bias node and padding
	slopes [][]Vec // the activations' derivatives, which backward turns into errors
}

func newTape(net *Network) *tape {
	t := &tape{net: net}
	for _, width := range net.Widths {
		t.values, t.slopes = append(t.values, withBias(width)), append(t.slopes, make([]Vec, width))
	}
	return t
}

// withBias makes a layer in the form that kernel.Outer reads.
func withBias(width int) []Vec {
	layer := make([]Vec, kernel.Stride(width))
	kernel.Fill(&layer[width], 1)
	return layer
}

// forward evaluates the network on a layer made by withBias, and returns its outputs.
func (t *tape) forward(in []Vec) []Vec {
	widths := t.net.Widths
	t.values[0] = in
	for l, width := range widths[1:] {
		layer := t.values[l+1][:width]
		kernel.Dense(layer, t.values[l][:widths[l]], t.net.Weights[widths.offset(l):], kernel.Linear)
		if act := t.net.activation(l); act != Linear {
			kernel.Activate(layer, t.slopes[l+1], kernel.Activation(act))
		}
	}
	return t.values[len(widths)-1][:widths.Outputs()]
}

// backward adds to grad the gradient of a loss whose derivative by each output
// is delta, which it overwrites.
func (t *tape) backward(grad []float32, delta []Vec) {
	widths := t.net.Widths
	last := len(widths) - 1
	if t.net.Output != Linear {
		for o := range delta {
			kernel.Mul(&delta[o], &delta[o], &t.slopes[last][o])
		}
	}
	for l := last - 1; l >= 0; l-- {
		at := widths.offset(l)
		kernel.Outer(grad[at:], delta, t.values[l])
		if l > 0 {
			kernel.Back(t.slopes[l], delta, t.net.Weights[at:])
			delta = t.slopes[l]
		}
	}
}
