package fitter

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A Galaxy has a known redshift, and photometry as for [Fitter.Fit].
type Galaxy struct {
	Flux, Err            []float32
	Magnitude, Z, Weight float32
	Class                Class
}

// A Class says which templates may explain an object.
type Class int8

// The classes.
const (
	AnyClass Class = iota
	GalaxyClass
	QuasarClass
)

// Class is GalaxyClass or QuasarClass.
func (t Template) Class() Class {
	if t.Type == TypeQuasar {
		return QuasarClass
	}
	return GalaxyClass
}

// otherClass is ln of the probability that an object's class is not the one stated.
// It is finite for the sake of a grid that lacks that class.
const otherClass = -1000

// tails is the degrees of freedom of the Student's t that residuals are taken
// to follow at a known redshift, so that outliers count for little.
const tails = 4

// A Matcher compares the templates with one galaxy at a time, at its known
// redshift. It is for one goroutine.
type Matcher struct {
	setup *Setup

	weight      []float64 // 1/σ², by band
	models      []float64 // scaled to the galaxy, [template][band]
	chi2, share []float64 // by template
	freedom     float64
}

// NewMatcher makes a Matcher for the setup's templates.
func (s *Setup) NewMatcher() *Matcher {
	bands, templates := s.Grid.Bands, len(s.Grid.Templates)
	return &Matcher{
		setup: s, weight: make([]float64, bands), models: make([]float64, templates*bands),
		chi2: make([]float64, templates), share: make([]float64, templates),
	}
}

// Match gives the probability of each template, in memory that the next call reuses.
func (m *Matcher) Match(x Galaxy) []float64 {
	g, prior := m.setup.Grid, m.setup.Prior
	n, bands := g.Redshifts.N, g.Bands
	place := min(math.Log1p(max(float64(x.Z), 0))/g.Redshifts.Step, float64(n-1))
	z := min(int(place), n-2)
	m.freedom = -1
	for b, f := range x.Flux {
		variance := float64(x.Err[b]) * float64(x.Err[b])
		if m.setup.Mismatch != nil {
			variance += float64(m.setup.floor2(z, b)) * float64(f) * float64(f)
		} else if m.setup.Floor != nil {
			floor := float64(m.setup.Floor[b] * f)
			variance += floor * floor
		}
		if m.weight[b] = 1 / variance; m.weight[b] > 0 {
			m.freedom++
		}
	}
	for t := range m.share {
		m.chi2[t] = m.fitBetween(m.models[t*bands:][:bands], g.Flux[(t*n+z)*bands:], place-float64(z), x.Flux)
		m.share[t] = -(tails + m.freedom) / 2 * math.Log(1+m.chi2[t]/tails)
		if x.Class != AnyClass && x.Class != g.Templates[t].Class() {
			m.share[t] += otherClass
		}
		if prior != nil {
			knot, fraction := prior.place(x.Magnitude)
			m.share[t] += math.Ln2 * float64(prior.at(t*n+z, knot, fraction))
		}
	}
	highest := floats.Max(m.share)
	for t, share := range m.share {
		m.share[t] = math.Exp(share - highest)
	}
	floats.Scale(1/floats.Sum(m.share), m.share)
	return m.share
}

// fitBetween scales the colours between two neighbouring cells to flux, and gives χ².
func (m *Matcher) fitBetween(model []float64, cells []float32, fraction float64, flux []float32) (chi2 float64) {
	var cross, norm float64
	for b, w := range m.weight {
		t := float64(cells[b]) + fraction*float64(cells[len(model)+b]-cells[b])
		model[b], cross, norm = t, cross+w*t*float64(flux[b]), norm+w*t*t
	}
	scale := max(cross, 0) / max(norm, 1e-300)
	for b, w := range m.weight {
		model[b] *= scale
		residual := float64(flux[b]) - model[b]
		chi2 += w * residual * residual
	}
	return chi2
}
