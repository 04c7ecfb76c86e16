package nn

import (
	"errors"
	"math"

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
	var norm Vec
	for _, classes := range m.Classes {
		clear(classes)
	}
	for member := range d.Members {
		d.Members[member].Forward(out, in, s)
		first := member * h.Gaussians
		softmax(m.Weight[first:], &norm, out[:h.Gaussians])
		for k := range h.Gaussians {
			kernel.Affine(&m.Mean[first+k], &out[h.Gaussians+k], h.Spread, h.Centre)
			sigma := &m.Sigma[first+k]
			width(sigma, &out[2*h.Gaussians+k])
			kernel.Affine(sigma, sigma, h.Spread, h.MinSigma)
		}
		for set, classes := range m.Classes {
			logits := out[h.classStart(set):][:len(classes)]
			softmax(logits, &norm, logits)
			for c := range classes {
				kernel.Combine(&classes[c], &classes[c], &logits[c], 1, share)
			}
		}
	}
}

// width turns a network's output into a Gaussian's width, short of MinSigma.
func width(dst, output *Vec) {
	kernel.Clamp(dst, output, -20, 4)
	kernel.Exp2(dst, dst)
}

// softmax sets p ∝ 2^logits, and norm to log₂ of their sum. p may be logits.
func softmax(p []Vec, norm *Vec, logits []Vec) {
	var sum Vec
	*norm = logits[0]
	for k := range logits[1:] {
		kernel.Max(norm, norm, &logits[k+1])
	}
	for k := range logits {
		kernel.Sub(&p[k], &logits[k], norm)
		kernel.Clamp(&p[k], &p[k], kernel.LogFloor/2, 0)
		kernel.Exp2(&p[k], &p[k])
		kernel.Add(&sum, &sum, &p[k])
	}
	for k := range logits {
		kernel.Div(&p[k], &p[k], &sum)
	}
	kernel.Log2(&sum, &sum)
	kernel.Add(norm, norm, &sum)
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
	heads                                  Heads
	share, rate, free, residual, posterior []Vec
}

func newLikelihood(h Heads) *likelihood {
	vecs := func() []Vec { return make([]Vec, h.Gaussians) }
	return &likelihood{h, vecs(), vecs(), vecs(), vecs(), vecs()}
}

// gradient sets delta to the derivative of the weighted loss by each output.
// With r = (y − μ)/σ, and q each Gaussian's posterior share of the target y:
//
//	logit: π − q    mean: −q·r/σ·log₂e    log width: q·(1 − r²)·(σ − MinSigma)/σ
func (l *likelihood) gradient(delta, out []Vec, b *Batch) {
	h, n := l.heads, l.heads.Gaussians
	logits, means, widths := out[:n], out[n:2*n], out[2*n:3*n]
	var t, y, one Vec
	kernel.Fill(&one, 1)
	softmax(delta, &t, logits)
	for k := range n {
		width(&l.free[k], &widths[k])
		kernel.Affine(&t, &l.free[k], 1, h.MinSigma/h.Spread)
		kernel.Div(&l.rate[k], &one, &t)
		kernel.Mul(&l.free[k], &l.free[k], &l.rate[k])
		kernel.Log2(&t, &t)
		kernel.Sub(&l.share[k], &logits[k], &t)
	}
	kernel.Affine(&y, b.Target, 1/h.Spread, -h.Centre/h.Spread)
	for k := range n {
		kernel.Sub(&t, &y, &means[k])
		kernel.Mul(&l.residual[k], &t, &l.rate[k])
		kernel.Mul(&t, &l.residual[k], &l.residual[k])
		kernel.Combine(&l.posterior[k], &l.share[k], &t, 1, -math.Log2E/2)
	}
	softmax(l.posterior, &t, l.posterior)
	for k := range n {
		posterior, residual := &l.posterior[k], &l.residual[k]
		kernel.Sub(&delta[k], &delta[k], posterior)
		kernel.Mul(&y, posterior, residual)
		kernel.Mul(&t, &y, &l.rate[k])
		kernel.Affine(&delta[n+k], &t, -math.Log2E, 0)
		kernel.Mul(&t, &y, residual)
		kernel.Sub(&t, posterior, &t)
		kernel.Mul(&delta[2*n+k], &t, &l.free[k])
	}
	for o := range 3 * n {
		kernel.Mul(&delta[o], &delta[o], b.HasTarget)
	}
	// With a = 1 for the classes allowed, the loss is −log₂ Σ a·p, and its derivative p·(1 − a/Σ a·p).
	for set, allowed := range b.Classes {
		d := delta[h.classStart(set):]
		softmax(d, &t, out[h.classStart(set):][:len(allowed)])
		var importance, scale Vec
		for c := range allowed {
			kernel.Max(&importance, &importance, &allowed[c])
			kernel.MulAdd(&scale, &allowed[c], &d[c], &scale)
		}
		kernel.Clamp(&scale, &scale, 1e-30, math.MaxFloat32)
		kernel.Div(&scale, &importance, &scale)
		for c := range allowed {
			kernel.Mul(&t, &allowed[c], &scale)
			kernel.Sub(&t, &importance, &t)
			kernel.Mul(&d[c], &d[c], &t)
		}
	}
	for o := range delta {
		kernel.Mul(&delta[o], &delta[o], b.Weight)
	}
}
