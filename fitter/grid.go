package fitter

import (
	"errors"
	"fmt"
	"math"
)

// Limits on a grid, far above what a fit can use in reasonable time.
const (
	maxTemplates  = 4096
	maxGridFluxes = 1 << 25
	maxAv         = 10.0
)

// A Template is an SED, or a mixture of two, behind some dust.
type Template struct {
	Name string
	Type string // one of [Types], for the SED with its dust, or [TypeQuasar]
	Av   float64
	// Sketch is its spectrum, as [SED.Sketch] gives it. It is for drawing, and may be nil.
	Sketch []float32
}

// A Grid holds the flux of each template at each redshift in each band.
type Grid struct {
	Redshifts Redshifts
	Bands     int
	Templates []Template
	// Flux is the mean f_ν, indexed [template][redshift][band]. NewGrid gives it in units of the
	// template's rest-frame B flux, with no dimming by distance.
	Flux []float32
}

// GridOptions says which templates and redshifts a grid has.
type GridOptions struct {
	Redshifts   Redshifts
	Interpolate int       // the mixtures to put between each SED and the next
	Av          []float64 // each SED and mixture appears behind each of these; nil means no dust
	NoIGM       bool      // leaves out absorption by the intergalactic medium
}

// NewGrid computes the photon-counting mean of f_ν for every template, redshift and filter.
// Templates are in the order of the SEDs, with Av varying fastest.
func NewGrid(filters []Filter, seds []SED, o GridOptions) (*Grid, error) {
	if len(o.Av) == 0 {
		o.Av = []float64{0}
	}
	if err := o.check(len(filters), len(seds)); err != nil {
		return nil, err
	}
	if err := checkCoverage(filters, seds, o.Redshifts.At(o.Redshifts.N-1)); err != nil {
		return nil, err
	}
	g := &Grid{Redshifts: o.Redshifts, Bands: len(filters)}
	var spectra []SED
	for _, s := range interpolate(seds, o.Interpolate) {
		for _, av := range o.Av {
			dusty := s.Reddened(av)
			spectra = append(spectra, dusty)
			g.Templates = append(g.Templates, Template{Name: s.Name, Type: dusty.Type(), Av: av, Sketch: dusty.Sketch()})
		}
	}
	g.Flux = make([]float32, len(spectra)*o.Redshifts.N*g.Bands)
	var rest Filter
	for b, f := range filters {
		for i, z := range o.Redshifts.Values() {
			rest = f.atRest(z, rest.weight)
			if !o.NoIGM {
				rest.absorb(z)
			}
			for t, s := range spectra {
				g.Flux[(t*o.Redshifts.N+i)*g.Bands+b] = float32(rest.mean(s.cells))
			}
		}
	}
	return g, nil
}

// Append adds the templates of another grid of the same filters and redshifts.
func (g *Grid) Append(other *Grid) {
	g.Templates, g.Flux = append(g.Templates, other.Templates...), append(g.Flux, other.Flux...)
}

func (o GridOptions) check(filters, seds int) error {
	if filters == 0 || seds == 0 {
		return fmt.Errorf("a grid needs filters and SEDs, and has %d and %d", filters, seds)
	}
	if r := o.Redshifts; r.N < 1 || r.N > maxRedshifts || !(r.Step > 0 && r.At(r.N-2) <= maxRedshift) {
		return fmt.Errorf("%d redshifts with a step of %g are no usable grid: make one with NewRedshifts", r.N, r.Step)
	}
	for _, av := range o.Av {
		if !(av >= 0 && av <= maxAv) {
			return fmt.Errorf("A_V is %g: it must be from 0 to %g magnitudes", av, maxAv)
		}
	}
	if o.Interpolate < 0 {
		return fmt.Errorf("the number of mixtures between SEDs is %d: it cannot be negative", o.Interpolate)
	}
	templates := (float64(seds) + float64(seds-1)*float64(o.Interpolate)) * float64(len(o.Av))
	if templates > maxTemplates || templates*float64(o.Redshifts.N)*float64(filters) > maxGridFluxes {
		return fmt.Errorf("a grid of %.0f templates × %d redshifts × %d bands is past the limit of %d templates and %d fluxes: "+
			"use fewer SEDs, mixtures or values of A_V, or a coarser redshift step", templates, o.Redshifts.N, filters, maxTemplates, maxGridFluxes)
	}
	return nil
}

// checkCoverage refuses a filter that would look past an end of an SED, where a flux of zero
// would be a guess that passes for a break.
func checkCoverage(filters []Filter, seds []SED, zMax float64) error {
	for _, f := range filters {
		if f.weight == nil {
			return errors.New("a filter is empty: make it with NewFilter")
		}
		blue, red := f.span()
		for _, s := range seds {
			if red > s.red {
				return fmt.Errorf("SED %q ends at %.0f Å, but filter %q reaches %.0f Å at z = 0: "+
					"leave that band out, or use SEDs that go further (the cosmos set ends at 20 µm, and the default library at 300 µm)", s.Name, s.red, f.Name, red)
			}
			if blue/(1+zMax) < s.blue {
				return fmt.Errorf("SED %q starts at %.0f Å, so it covers filter %q only to z = %.2f and the grid goes to %.2f: "+
					"lower the highest redshift, or extend the SED to 912 Å", s.Name, s.blue, f.Name, math.Max(blue/s.blue-1, 0), zMax)
			}
		}
	}
	return nil
}

func interpolate(seds []SED, between int) []SED {
	all := []SED{seds[0]}
	for i, next := range seds[1:] {
		for k := range between {
			all = append(all, seds[i].Mix(next, float64(k+1)/float64(between+1)))
		}
		all = append(all, next)
	}
	return all
}
