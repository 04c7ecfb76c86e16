package fitter

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/interp"
)

// libraryFile is written by tools/library.
//
//go:embed library.json.gz
var libraryFile []byte

// A library is galaxies' spectra, with how common and how exact they are.
type library struct {
	Wavelengths []float64 // Å
	Templates   []population
	// Knots are the values of ln(1+z) at which the populations are given.
	Knots []float64
	// Cutoff is the power of the luminosity in the bright end's exponential.
	Cutoff float64
	// Errors are shares of the flux, at rest wavelengths in Å.
	ErrorWavelengths, Errors []float64
	Tails                    float32
}

// A population is the galaxies of one template.
type population struct {
	// Steps add up to ln f_ν at each wavelength, in thousandths.
	Steps []int
	// The luminosity function has ln φ* and M* in the B band at each knot, and a faint slope of α + 1.
	Density, Knee []float64
	Slope         float64
}

var learnt = sync.OnceValue(func() *library {
	l := new(library)
	return embedded(l, json.NewDecoder(embedded(gzip.NewReader(bytes.NewReader(libraryFile)))).Decode(l))
})

// LearntSEDs returns the spectra that were learnt from several surveys, from red to blue.
// They have dust and emission lines, and run from the Lyman limit to the far infrared.
func LearntSEDs() []SED {
	l := learnt()
	seds, fLambda := make([]SED, len(l.Templates)), make([]float64, len(l.Wavelengths))
	for t, template := range l.Templates {
		level := 0
		for i, wave := range l.Wavelengths {
			level += template.Steps[i]
			fLambda[i] = math.Exp(float64(level)/1000) / (wave * wave)
		}
		seds[t] = embedded(NewSED(fmt.Sprintf("learnt_%03d", t+1), l.Wavelengths, fLambda))
	}
	return seds
}

// LearntOptions set up [NewLearntSetup].
type LearntOptions struct {
	Redshifts Redshifts
	// Reference is the filter whose AB magnitude the prior takes.
	Reference int
	NoIGM     bool
}

// NewLearntSetup puts [LearntSEDs] through any filters, with their own prior and template
// error. It leaves Floor, which should cover the errors of the zero points, to the caller.
func NewLearntSetup(filters []Filter, o LearntOptions) (Setup, error) {
	if o.Reference < 0 || o.Reference >= len(filters) {
		return Setup{}, fmt.Errorf("the reference band is number %d, of %d filters", o.Reference, len(filters))
	}
	grid, err := NewGrid(filters, LearntSEDs(), GridOptions{Redshifts: o.Redshifts, NoIGM: o.NoIGM})
	if err != nil {
		return Setup{}, err
	}
	l := learnt()
	return Setup{Grid: grid, Prior: l.prior(grid, o.Reference), Mismatch: l.mismatch(filters, o.Redshifts)}, nil
}

// mismatchSpan is short enough that the steps between spans do not show in p(z).
const mismatchSpan = 6

func (l *library) mismatch(filters []Filter, r Redshifts) *Mismatch {
	logs := make([]float64, len(l.ErrorWavelengths))
	for i, wave := range l.ErrorWavelengths {
		logs[i] = math.Log(wave)
	}
	curve, m := polyline(logs, l.Errors), &Mismatch{Span: mismatchSpan, Tails: l.Tails}
	m.Error = slices.Grow(m.Error, m.spans(r.N)*len(filters))
	pivots := make([]float64, len(filters))
	for b, f := range filters {
		pivots[b] = math.Log(f.Pivot())
	}
	for span := range m.spans(r.N) {
		middle := (float64(span*m.Span) + float64(m.Span-1)/2) * r.Step
		for _, pivot := range pivots {
			m.Error = append(m.Error, float32(curve.Predict(pivot-middle)))
		}
	}
	return m
}

// polyline joins built-in points by straight lines, and is level beyond them.
func polyline(x, y []float64) *interp.PiecewiseLinear {
	line := new(interp.PiecewiseLinear)
	return embedded(line, line.Fit(x, y))
}
