package fitter

import (
	"fmt"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// An SED is a galaxy's spectrum in its rest frame. It is immutable.
type SED struct {
	Name string
	// Quasar marks an SED that is not a galaxy's.
	Quasar bool

	blue, red float64   // the wavelengths that it covers, Å
	cells     []float64 // f_ν, with a mean of 1 in the B band
}

// NewSED makes an SED from f_λ, on any scale, at wavelengths in Å that rise or fall. It must cover
// the B and I bands, which give its type. One that reaches the Lyman limit is dark below its table.
func NewSED(name string, wave, fLambda []float64) (SED, error) {
	wave, fLambda, err := cleanCurve(wave, fLambda)
	if err != nil {
		return SED{}, fmt.Errorf("SED %q %w", name, err)
	}
	const advice = "give wavelengths in Å (nm × 10, µm × 10000) in the first column, and f_λ in the second"
	s := SED{Name: name, blue: wave[0], red: wave[len(wave)-1], cells: fNu(wave, fLambda)}
	c := classes()
	blue, _ := c.b.span()
	_, red := c.i.span()
	if s.blue > blue || s.red < red || !(min(c.b.mean(s.cells), c.i.mean(s.cells)) > 1e-30) {
		return SED{}, fmt.Errorf("SED %q runs from %g to %g and must have light in the B and I bands, %.0f to %.0f Å: %s",
			name, s.blue, s.red, blue, red, advice)
	}
	// Even the youngest stars send out less than this; a table in nm puts its visible light there.
	if share := ionisingShare(s.cells); share > 0.35 {
		return SED{}, fmt.Errorf("SED %q has %.0f%% of its light below the Lyman limit at 912 Å: %s", name, 100*share, advice)
	}
	floats.Scale(1/c.b.mean(s.cells), s.cells)
	if s.blue <= lymanLimit+10 {
		s.blue = 0
	}
	return s, nil
}

// Covers reports whether the SED goes as far to the red as a filter does.
func (s SED) Covers(f Filter) bool {
	_, red := f.span()
	return red <= s.red
}

func fNu(wave, fLambda []float64) []float64 {
	cells, edges := rebin(wave, fLambda), cellEdges()
	for i := range cells {
		cells[i] *= edges[i] * edges[i+1]
	}
	return cells
}

func ionisingShare(cells []float64) float64 {
	energy := floats.DivTo(make([]float64, cellCount), cells, cellEdges()[:cellCount])
	return floats.Sum(energy[:int(cellOf(lymanLimit))]) / floats.Sum(energy)
}

// Reddened returns the SED behind av magnitudes of dust in V, by the law of Calzetti et al. (2000).
// Like every SED it is scaled to the same flux in the B band.
func (s SED) Reddened(av float64) SED {
	if av == 0 {
		return s
	}
	cells := make([]float64, cellCount)
	for i, k := range calzettiCells() {
		if s.cells[i] > 0 {
			cells[i] = s.cells[i] * math.Exp(-0.4*math.Ln10*av*k)
		}
	}
	floats.Scale(1/classes().b.mean(cells), cells)
	s.cells = cells
	return s
}

// Mix returns the SED of a galaxy that has the given share of its B-band light from other.
func (s SED) Mix(other SED, share float64) SED {
	cells := floats.ScaleTo(make([]float64, cellCount), 1-share, s.cells)
	floats.AddScaled(cells, share, other.cells)
	return SED{
		Quasar: s.Quasar && other.Quasar,
		Name:   fmt.Sprintf("%.2f*%s+%.2f*%s", 1-share, s.Name, share, other.Name),
		blue:   max(s.blue, other.blue), red: min(s.red, other.red), cells: cells,
	}
}

// TypeQuasar is the type, and the class, of a quasar's template.
const TypeQuasar = "QSO"

// Types lists the spectral types of galaxies, from red to blue.
func Types() []string { return []string{"E", "Sbc", "Scd", "Im", "starburst"} }

// Type returns the class that is nearest to the SED in rest-frame B−I, or else [TypeQuasar].
func (s SED) Type() string {
	if s.Quasar {
		return TypeQuasar
	}
	return TypeOfColour(classes().colour(s.cells))
}

// TypeOfColour returns the class nearest to a rest-frame B−I (AB, Bessell): E, Sbc, Scd or Im, as
// the CWW templates define them, or starburst, which is a population 25 million years old.
func TypeOfColour(colour float64) string {
	c, best := classes(), 0
	for t, anchor := range c.anchors {
		if math.Abs(anchor-colour) < math.Abs(c.anchors[best]-colour) {
			best = t
		}
	}
	return Types()[best]
}

type classification struct {
	b, i    Filter
	anchors []float64 // B−I of each of Types
}

func (c *classification) colour(cells []float64) float64 {
	return 2.5 * math.Log10(c.i.mean(cells)/c.b.mean(cells))
}

var classes = sync.OnceValue(func() *classification {
	c := &classification{b: embedded(BuiltinFilter("bessell-B")), i: embedded(BuiltinFilter("bessell-I"))}
	files := curvesUnder("seds/cwwsb")
	for _, t := range []int{0, 1, 2, 3, 6} {
		_, wave, fLambda := readCurve(files[t])
		c.anchors = append(c.anchors, c.colour(fNu(wave, fLambda)))
	}
	return c
})
