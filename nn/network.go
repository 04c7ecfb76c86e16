// Package nn trains and evaluates small feed-forward networks.
//
// [TrainCommittee] is the method of Firth, Lahav & Somerville (2003): sigmoid
// networks fitted by L-BFGS, whose median is the answer. A [DensityTraining] fits a
// network whose outputs are a mixture of Gaussians and class probabilities.
//
// Trained networks are immutable and safe to share. They work on 64 rows at a
// time, one [Vec] for each input or output, with a [Scratch] per goroutine.
package nn

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/photoz/photoz/internal/kernel"
)

// A Vec holds one quantity for each of 64 rows.
type Vec = kernel.Vec

// Limits on an architecture, far above what photometry needs.
const (
	MaxLayers = 16
	MaxWidth  = 1024
)

// An Architecture is the number of nodes in each layer, from the inputs to the outputs.
type Architecture []int

// ParseArchitecture reads the notation "5:6:6:6:1".
func ParseArchitecture(text string) (Architecture, error) {
	var a Architecture
	for part := range strings.SplitSeq(text, ":") {
		width, err := strconv.Atoi(strings.TrimSpace(part))
		if err != nil {
			return nil, fmt.Errorf("architecture %q: %q is not a number of nodes; write it like 5:6:6:6:1", text, part)
		}
		a = append(a, width)
	}
	return a, a.validate()
}

func (a Architecture) validate() error {
	if len(a) < 2 || len(a) > MaxLayers || slices.Min(a) < 1 || slices.Max(a) > MaxWidth {
		return fmt.Errorf("architecture %s: it needs 2 to %d layers of 1 to %d nodes, like 5:6:6:6:1", a, MaxLayers, MaxWidth)
	}
	return nil
}

func (a Architecture) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint([]int(a)), "[]"), " ", ":")
}

// Inputs is the width of the first layer.
func (a Architecture) Inputs() int { return a[0] }

// Outputs is the width of the last layer.
func (a Architecture) Outputs() int { return a[len(a)-1] }

// Weights counts the weights, biases included.
func (a Architecture) Weights() int {
	n := 0
	for l, out := range a[1:] {
		n += out * (a[l] + 1)
	}
	return n
}

// offset is where layer l's weights start among the packed ones.
func (a Architecture) offset(l int) int {
	n := 0
	for k := range l {
		n += a[k+1] * kernel.Stride(a[k])
	}
	return n
}

func (a Architecture) packed() int { return a.offset(len(a) - 1) }

// An Activation is applied to a node's sum u. They are in base 2 and mirrored,
// which saves a multiplication; the weights absorb the factor −log₂e.
type Activation int

// The activations.
const (
	Linear    = Activation(kernel.Linear)    // u
	Logistic  = Activation(kernel.Logistic)  // 1/(1 + 2^u)
	Swish     = Activation(kernel.Swish)     // u/(1 + 2^u)
	HardSwish = Activation(kernel.HardSwish) // u·(1/2 − u/8), with that factor held within [0, 1]
)

// A Network is a trained multi-layer perceptron.
type Network struct {
	Widths         Architecture
	Hidden, Output Activation
	// Weights has a row for each node, layer by layer: its weights, its bias,
	// and zeros up to a multiple of four.
	Weights []float32
}

// NewNetwork makes a network from weights as [Network.PlainWeights] gives them.
func NewNetwork(widths Architecture, hidden, output Activation, plain []float32) (Network, error) {
	if err := widths.validate(); err != nil {
		return Network{}, err
	}
	if len(plain) != widths.Weights() {
		return Network{}, fmt.Errorf("%d weights do not fit architecture %s", len(plain), widths)
	}
	n := Network{Widths: widths, Hidden: hidden, Output: output, Weights: make([]float32, widths.packed())}
	n.eachNode(func(weights []float32) { plain = plain[copy(weights, plain):] })
	return n, n.Validate()
}

// PlainWeights gives each node's weights and bias, layer by layer, without padding.
func (n *Network) PlainWeights() (plain []float32) {
	n.eachNode(func(weights []float32) { plain = append(plain, weights...) })
	return plain
}

func (n *Network) eachNode(visit func(weights []float32)) {
	for l, nodes := range n.Widths[1:] {
		for node := range nodes {
			visit(n.Weights[n.Widths.offset(l)+node*kernel.Stride(n.Widths[l]):][:n.Widths[l]+1])
		}
	}
}

// Validate reports whether a network that came from outside can be evaluated.
func (n *Network) Validate() error {
	if err := n.Widths.validate(); err != nil {
		return err
	}
	if len(n.Weights) != n.Widths.packed() || min(n.Hidden, n.Output) < Linear || max(n.Hidden, n.Output) > HardSwish {
		return fmt.Errorf("the weights or activations do not fit architecture %s", n.Widths)
	}
	if !finite(n.Weights) {
		return errors.New("a weight is not finite")
	}
	return nil
}

func finite(values []float32) bool {
	return !slices.ContainsFunc(values, func(x float32) bool { return !(math.Abs(float64(x)) <= math.MaxFloat32) })
}

func (n *Network) activation(layer int) Activation {
	if layer == len(n.Widths)-2 {
		return n.Output
	}
	return n.Hidden
}

// Scratch is one goroutine's working memory. The zero value is ready to use.
type Scratch struct {
	layers  [2][]Vec
	outputs []Vec
}

func grow(buffer *[]Vec, n int) []Vec {
	if cap(*buffer) < n {
		*buffer = make([]Vec, n)
	}
	return (*buffer)[:n]
}

// Forward evaluates the network on in, and overwrites out.
func (n *Network) Forward(out, in []Vec, s *Scratch) {
	weights, last := n.Weights, len(n.Widths)-2
	in = in[:n.Widths[0]]
	for l, width := range n.Widths[1 : last+1] {
		next := grow(&s.layers[l&1], width)
		kernel.Dense(next, in, weights, kernel.Activation(n.Hidden))
		weights, in = weights[width*kernel.Stride(len(in)):], next
	}
	kernel.Dense(out[:n.Widths[last+1]], in, weights, kernel.Activation(n.Output))
}
