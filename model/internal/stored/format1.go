package stored

import (
	"errors"
	"slices"
)

// The types of format 1, which release 0.1.0 wrote. They never change.
type (
	model1 struct {
		Layout     Input      // format 2 has the same keys
		Provenance Provenance // format 2 has the same keys
		Redshifts  redshifts1
		ZeroPoints []float32
		Sky        struct {
			Bands            []band1
			Order, Reference []int
		}
		Domain *struct {
			Magnitudes, Colours, Extras []range1
			Tilt                        []float32
		}
		Types     []string
		Stars     bool
		Templates *templates1
		Paper     *struct {
			Scales                 []scale1
			Redshift, Types, Stars []network1
		}
		Density *density1
	}
	redshifts1 struct {
		Step float64
		N    int
	}
	band1      struct{ Depth, Knee, Slope, Colour float32 }
	range1     struct{ Low, High float32 }
	scale1     struct{ Centre, Spread float32 }
	templates1 struct {
		Grid struct {
			Redshifts redshifts1
			Bands     int
			Templates []template1
			Flux      []float32
		}
		Floor []float32
		Prior *struct {
			Brightest, Step float32
			Log2            []float32
		}
		PoorFit  float32
		Residual []float32
	}
	template1 struct {
		Name, Type string
		Av         float64
	}
	network1 struct {
		Widths         []int
		Hidden, Output uint
		Weights        []float32 // each node's are padded to a multiple of four
	}
	density1 struct {
		Heads struct {
			Gaussians                int
			Classes                  []int
			Centre, Spread, MinSigma float32
		}
		Members []network1
		Scales  []scale1
		Blend   struct{ Widen, Power, Share float32 }
	}
)

// readFormat1 migrates a body of format 1. The numbers written out here were in that release's code.
func readFormat1(body []byte) (*Model, error) {
	var old model1
	if err := unmarshal(body, &old); err != nil {
		return nil, err
	}
	m := &Model{
		Kind: KindTemplates, Provenance: old.Provenance, Input: old.Layout, ZeroPoints: old.ZeroPoints,
		Redshifts: Redshifts(old.Redshifts), Types: old.Types,
		Photometry: Photometry{
			Bands: each(old.Sky.Bands, func(b band1) Band { return Band(b) }), Order: old.Sky.Order, Reference: old.Sky.Reference,
			Bend: 2, HopelessError: 8,
		},
		Summary: Summary{OddsWindow: 0.06, Levels: []float64{
			0.005, 0.025, 0.05, 0.1, 0.16, 0.22, 0.29, 0.36, 0.43, 0.5, 0.57, 0.64, 0.71, 0.78, 0.84, 0.9, 0.95, 0.975, 0.995,
		}},
		Flags: Flags{LeastBands: 2, EnoughBands: 3, Disagree: 0.15, ValleyDepth: 3, ValleyWidth: 0.03, EdgeShare: 0.05, EdgePercent: 2, Class: 0.5},
	}
	if old.Provenance.Recipe == "paper" {
		m.Kind = KindChi2
	}
	if old.Layout.Survey == "lsst" { // the preset has other coefficients now; the last entry for a band counts
		m.Input.Training.EBVCoefficients = append([]string{"u=4.81", "g=3.64", "r=2.7", "i=2.06", "z=1.58", "y=1.31"}, old.Layout.Training.EBVCoefficients...)
	}
	if old.Stars {
		m.Classes = []string{ClassGalaxy, ClassStar}
	}
	if d := old.Domain; d != nil {
		ranges := func(all []range1) []Range { return each(all, func(r range1) Range { return Range(r) }) }
		m.Domain = &Domain{Magnitudes: ranges(d.Magnitudes), Colours: ranges(d.Colours), Extras: ranges(d.Extras), Tilt: d.Tilt, NoiseAllowance: 2}
	}
	if t := old.Templates; t != nil {
		if t.Grid.Redshifts != old.Redshifts || t.Grid.Bands != len(old.Layout.Bands) {
			return nil, errors.New("its templates are for other bands or redshifts")
		}
		m.Templates = t.migrate()
	}
	if p := old.Paper; p != nil {
		m.Kind, m.Paper = KindPaper, &Paper{
			Scaling: scaling1(p.Scales), Redshift: each(p.Redshift, network1.migrate),
			Types: each(p.Types, network1.migrate), Classes: each(p.Stars, network1.migrate),
		}
	}
	if d := old.Density; d != nil {
		m.Kind, m.Density = KindDensity, d.migrate(len(old.Types) > 0, old.Stars)
	}
	return m, nil
}

func (t *templates1) migrate() *Templates {
	templates := &Templates{
		List: each(t.Grid.Templates, func(x template1) Template { return Template{Name: x.Name, Type: x.Type, Av: x.Av} }),
		Flux: t.Grid.Flux, Floor: t.Floor, Tolerance: 2, PoorFit: t.PoorFit, Residual: t.Residual,
	}
	if p := t.Prior; p != nil {
		templates.Prior = &Prior{Brightest: p.Brightest, Step: p.Step, Log2: p.Log2}
	}
	return templates
}

func (d *density1) migrate(types, stars bool) *Density {
	density := &Density{
		Members: each(d.Members, network1.migrate), Gaussians: d.Heads.Gaussians, Scaling: scaling1(d.Scales), MissingMark: 2,
		Target: Scale{d.Heads.Centre, d.Heads.Spread}, MinSigma: d.Heads.MinSigma,
		Inside: Blend(d.Blend), Outside: Blend{Widen: 1.3, Power: 0.1, Share: 0.3}, OutsideAt: 0.75, MissingNarrowing: 0.025,
	}
	if types {
		density.Heads = append(density.Heads, HeadType)
	}
	if stars {
		density.Heads = append(density.Heads, HeadClass)
	}
	return density
}

func scaling1(scales []scale1) Scaling {
	return Scaling{Inputs: each(scales, func(s scale1) Scale { return Scale(s) }), Limit: 8}
}

// migrate drops the padding. A network that is not whole comes out empty, and is refused later.
func (n network1) migrate() Network {
	if len(n.Widths) < 2 || slices.Min(n.Widths) < 1 || slices.Max(n.Widths) > len(n.Weights) || max(n.Hidden, n.Output) >= format1Activations {
		return Network{}
	}
	network, rest := Network{Widths: n.Widths, Hidden: activations[n.Hidden], Output: activations[n.Output]}, n.Weights
	for l, nodes := range n.Widths[1:] {
		inputs := n.Widths[l]
		for range nodes {
			padded := (inputs + 4) &^ 3
			if len(rest) < padded {
				return Network{}
			}
			network.Weights, rest = append(network.Weights, rest[:inputs+1]...), rest[padded:]
		}
	}
	return network
}

func each[A, B any](values []A, f func(A) B) (out []B) {
	for _, value := range values {
		out = append(out, f(value))
	}
	return out
}

// format1Activations is the number of activations that the format had.
const format1Activations = 3
