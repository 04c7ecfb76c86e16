package nn

import (
	"errors"

	"github.com/photoz/photoz/internal/kernel"
)

// Heads say what a density network's outputs mean: for each Gaussian a logit,
// then for each a mean, then a log width; then the logits of each set of classes.
type Heads struct {
	Gaussians int
	Classes   []int
	// The networks see the target as (target − Centre)/Spread.
	Centre, Spread float32
	// MinSigma is added to every width, in the target's units.
	MinSigma float32
}

// Outputs is the width of the last layer.
func (h Heads) Outputs() int { return h.classStart(len(h.Classes)) }

func (h Heads) classStart(set int) int {
	n := 3 * h.Gaussians
	for _, classes := range h.Classes[:set] {
		n += classes
	}
	return n
}

// A Density is a committee of mixture-density networks. Its answer is the
// average of its members' distributions.
type Density struct {
	Heads   Heads
	Members Committee
}

// Validate reports whether a committee that came from outside can be evaluated.
func (d *Density) Validate() error {
	if err := d.Members.Validate(); err != nil {
		return err
	}
	h := d.Heads
	sound := h.Gaussians > 0 && h.Gaussians < MaxWidth && h.Spread > 0 && h.MinSigma > 0
	for _, classes := range h.Classes {
		sound = sound && classes > 0 && classes < MaxWidth
	}
	if !sound || h.Outputs() != d.Members[0].Widths.Outputs() {
		return errors.New("the density networks' heads do not fit their outputs")
	}
	return nil
}

// A Mixture is a density committee's answer for 64 rows.
type Mixture struct {
	// Weight, Mean and Sigma describe the Gaussians, member by member.
	// Each member's weights add up to 1.
	Weight, Mean, Sigma []Vec
	// Classes holds the probabilities in each set of classes.
	Classes [][]Vec
}

// NewMixture makes room for the committee's answer.
func (d *Density) NewMixture() *Mixture {
	n := len(d.Members) * d.Heads.Gaussians
	m := &Mixture{Weight: make([]Vec, n), Mean: make([]Vec, n), Sigma: make([]Vec, n)}
	for _, classes := range d.Heads.Classes {
		m.Classes = append(m.Classes, make([]Vec, classes))
	}
	return m
}

// Predict overwrites m with the committee's answer for the inputs.
func (d *Density) Predict(m *Mixture, in []Vec, s *Scratch) {
	h, share := d.Heads, 1/float32(len(d.Members))
	out := grow(&s.outputs, h.Outputs())
	for _, classes := range m.Classes {
		clear(classes)
	}
	for member := range d.Members {
		d.Members[member].Forward(out, in, s)
		n, first := h.Gaussians, member*h.Gaussians
		kernel.Softmax(m.Weight[first:], out[:n])
		kernel.GaussianOutputs(m.Mean[first:][:n], m.Sigma[first:], out[n:], out[2*n:], h.Centre, h.Spread, h.MinSigma)
		for set, classes := range m.Classes {
			logits := out[h.classStart(set):][:len(classes)]
			kernel.Softmax(logits, logits)
			kernel.AddShare(classes, logits, share)
		}
	}
}

// A Batch is 64 examples for a density network.
type Batch struct {
	Inputs         []Vec
	Target, Weight *Vec
	// HasTarget is 1, or 0 for a row from which only classes are learnt.
	HasTarget *Vec
	// Classes holds, for each set, the importance of that set in each class that
	// the row may have, and 0 in the others. A row of zeros has no label.
	Classes [][]Vec
}

// likelihood is the loss of a density network, in bits.
type likelihood struct {
	heads                           Heads
	rate, free, residual, posterior []Vec
}

func newLikelihood(h Heads) *likelihood {
	vecs := func() []Vec { return make([]Vec, h.Gaussians) }
	return &likelihood{h, vecs(), vecs(), vecs(), vecs()}
}

// gradient sets delta to the derivative of the weighted loss by each output.
func (l *likelihood) gradient(delta, out []Vec, b *Batch) {
	h, n := l.heads, l.heads.Gaussians
	var y, weight Vec
	kernel.Affine(&y, b.Target, 1/h.Spread, -h.Centre/h.Spread)
	kernel.Mul(&weight, b.Weight, b.HasTarget)
	kernel.Softmax(delta, out[:n])
	kernel.GaussianLikelihood(l.posterior, l.rate, l.free, l.residual, out, out[n:], out[2*n:], &y, h.MinSigma/h.Spread)
	kernel.Softmax(l.posterior, l.posterior)
	kernel.GaussianGradient(delta[:n], delta[n:], delta[2*n:], l.posterior, l.rate, l.free, l.residual, &weight)
	for set, allowed := range b.Classes {
		var importance, share Vec
		p := delta[h.classStart(set):][:len(allowed)]
		kernel.Softmax(p, out[h.classStart(set):][:len(allowed)])
		kernel.AllowedShare(p, allowed, &importance, &share)
		kernel.ClassGradient(p, allowed, &importance, &share, b.Weight)
	}
}
