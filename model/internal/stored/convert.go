package stored

import (
	"fmt"
	"slices"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/nn"
)

// Grid gives the redshifts as the fitter takes them.
func (m *Model) Grid() fitter.Redshifts {
	return fitter.Redshifts{Step: m.Redshifts.Step, N: m.Redshifts.N}
}

// Setup gives the templates as the fitter takes them. It shares their memory.
func (m *Model) Setup() fitter.Setup {
	t := m.Templates
	setup := fitter.Setup{Floor: t.Floor, Grid: &fitter.Grid{
		Redshifts: m.Grid(), Bands: len(m.Input.Bands), Flux: t.Flux,
		Templates: each(t.List, func(x Template) fitter.Template {
			return fitter.Template{Name: x.Name, Type: x.Type, Av: x.Av, Sketch: x.Sketch}
		}),
	}}
	if p := t.Prior; p != nil {
		setup.Prior = &fitter.Prior{Brightest: p.Brightest, Step: p.Step, Log2: p.Log2}
	}
	if e := t.Mismatch; e != nil {
		setup.Mismatch = &fitter.Mismatch{Span: e.Span, Error: e.Error, Tails: e.Tails}
	}
	if t.Stride != 0 {
		setup.Coarse = &fitter.Coarse{Stride: t.Stride, QuasarStride: t.QuasarStride, GalaxyEnd: t.GalaxyEnd}
	}
	return setup
}

// FromSetup stores a fitter's setup. The thresholds are left to the caller.
func FromSetup(s fitter.Setup) *Templates {
	t := &Templates{
		List: each(s.Grid.Templates, func(x fitter.Template) Template {
			return Template{Name: x.Name, Type: x.Type, Av: x.Av, Sketch: x.Sketch, Class: map[fitter.Class]string{fitter.QuasarClass: ClassQuasar}[x.Class()]}
		}),
		Flux: s.Grid.Flux, Floor: s.Floor, Residual: make([]float32, s.Grid.Bands),
	}
	if p := s.Prior; p != nil {
		t.Prior = &Prior{Brightest: p.Brightest, Step: p.Step, Log2: p.Log2}
	}
	if e := s.Mismatch; e != nil {
		t.Mismatch = &Mismatch{Span: e.Span, Error: e.Error, Tails: e.Tails}
	}
	return t
}

// liveActivations is in the order of activations.
var liveActivations = []nn.Activation{nn.Linear, nn.Logistic, nn.Swish, nn.HardSwish}

// Committee checks stored networks, and readies them for evaluation.
func Committee(networks []Network) (committee nn.Committee, err error) {
	for _, n := range networks {
		hidden, output := slices.Index(activations, n.Hidden), slices.Index(activations, n.Output)
		if min(hidden, output) < 0 {
			return nil, fmt.Errorf("a network has the activations %q and %q", n.Hidden, n.Output)
		}
		network, err := nn.NewNetwork(n.Widths, liveActivations[hidden], liveActivations[output], n.Weights)
		if err != nil {
			return nil, err
		}
		committee = append(committee, network)
	}
	return committee, committee.Validate()
}

// FromCommittee stores networks.
func FromCommittee(committee nn.Committee) []Network {
	name := func(a nn.Activation) string { return activations[slices.Index(liveActivations, a)] }
	return each(committee, func(n nn.Network) Network {
		return Network{Widths: n.Widths, Hidden: name(n.Hidden), Output: name(n.Output), Weights: n.PlainWeights()}
	})
}

// DensityHeads says what the outputs of the density networks mean.
func (m *Model) DensityHeads() nn.Heads {
	d, sizes := m.Density, map[string]int{HeadType: len(m.Types), HeadClass: len(m.Classes)}
	return nn.Heads{
		Gaussians: d.Gaussians, Classes: each(d.Heads, func(head string) int { return sizes[head] }),
		Centre: d.Target.Centre, Spread: d.Target.Spread, MinSigma: d.MinSigma,
	}
}
