// Package properties finds a galaxy's rest-frame magnitudes and stellar mass at a given redshift.
//
// The photometry is fitted with a sum of stellar populations of known mass, none
// older than the universe. A [Library] holds them as one survey sees them, a [Table]
// places them in a universe, and a [Fitter] answers 64 galaxies at a time.
package properties

import (
	"errors"
	"math"
	"slices"

	"github.com/photoz/photoz/fitter"
)

// restFilters are measured at rest after the survey's own bands.
var restFilters = [...]string{"bessell-U", "bessell-V", "twomass-J"}

// restV is the place of the V band among them.
const restV = 1

// A Library is all that a fit needs, but for the universe.
type Library struct {
	Redshifts   fitter.Redshifts
	Populations []Population
	// Pivots are the wavelengths in Å of the survey's bands, and then of U, V and J.
	Pivots []float64
	// Flux is indexed [population][redshift][band], and Rest [population][pivot]. Both are
	// f_ν in units of the population's rest-frame V flux, with no dimming by distance.
	Flux, Rest []float32
	Constants
}

// A Population is stars of one history behind some dust.
type Population struct {
	Name string
	// Mass is in solar masses, for an absolute V magnitude of 0. Age is in Gyr.
	Mass, Age float64
	// Weight·(1 − Age/the universe's age)² is its share of the V light, before any data.
	Weight float64
}

// Constants shape the fit.
type Constants struct {
	// Shape is that of each population's gamma prior. The larger, the closer a fit keeps to the usual shares.
	Shape float32
	// Steps is the number of Newton steps at the redshift, and EndSteps at each end of its interval.
	Steps, EndSteps int
	// Errors says how well the populations describe galaxies, by rising rest wavelength.
	Errors []TemplateError
	// A rest-frame flux follows the residuals of the bands within about AnchorWidth of it in ln λ.
	// Those have the fractional error AnchorFloor at least, and the fit itself has AnchorError.
	AnchorWidth, AnchorFloor, AnchorError float32
	// MassScatter, in dex, is added in quadrature for the histories that the populations lack.
	MassScatter float32
}

// A TemplateError holds at one rest wavelength, in Å.
type TemplateError struct {
	Wave float64
	// Fraction of the flux is added in quadrature to a band's error, and its weight is multiplied by Trust.
	Fraction, Trust float64
}

func defaultConstants() Constants {
	return Constants{
		Shape: 0.3, Steps: 8, EndSteps: 6, AnchorWidth: 0.15, AnchorFloor: 0.04, AnchorError: 0.18, MassScatter: 0.1,
		// The intergalactic medium varies in the far ultraviolet. Past 2 µm, hot dust and active nuclei take over from stars.
		Errors: []TemplateError{
			{1000, 0.5, 1}, {1300, 0.09, 1}, {2000, 0.06, 1}, {3500, 0.04, 1},
			{16_000, 0.04, 1}, {30_000, 0.3, 1}, {50_000, 0.6, 1}, {80_000, 0.6, 0},
		},
	}
}

// The library reaches any redshift that a user may know, whatever the grid of the redshift
// estimates. Its step is fine enough for a line to cross a medium band.
const lastRedshift, redshiftStep = 20, 0.005

// LibraryOptions set up [NewLibrary].
type LibraryOptions struct {
	// Offsets, unless nil, say how much too faint each band's measurements are, in magnitudes.
	Offsets []float64
	// NoIGM leaves out absorption by the intergalactic medium.
	NoIGM bool
}

// NewLibrary puts the built-in populations through a survey's filters.
func NewLibrary(filters []fitter.Filter, o LibraryOptions) (*Library, error) {
	if o.Offsets != nil && len(o.Offsets) != len(filters) {
		return nil, errors.New("there must be an offset for each filter, or none")
	}
	builtin, err := builtinPopulations()
	if err != nil {
		return nil, err
	}
	l := &Library{Populations: slices.Clone(builtin.populations), Constants: defaultConstants()}
	if l.Redshifts, err = fitter.NewRedshifts(lastRedshift, redshiftStep); err != nil {
		return nil, err
	}
	all := slices.Clone(filters)
	for _, name := range restFilters {
		filter, err := fitter.BuiltinFilter(name)
		if err != nil {
			return nil, err
		}
		all = append(all, filter)
	}
	rest, err := fitter.NewGrid(all, builtin.seds, fitter.GridOptions{Redshifts: fitter.Redshifts{Step: redshiftStep, N: 1}, NoIGM: true})
	if err != nil {
		return nil, err
	}
	for _, filter := range all {
		l.Pivots = append(l.Pivots, filter.Pivot())
	}
	l.Rest = rest.Flux
	l.Flux = make([]float32, len(builtin.seds)*l.Redshifts.N*len(filters))
	for b := range filters {
		if err := l.observe(filters, b, builtin.seds, o.NoIGM); err != nil {
			return nil, err
		}
	}
	l.normalise(o.Offsets)
	return l, nil
}

// observe fills one band's fluxes. It stops at the redshift where the whole filter is past the
// Lyman limit: the populations are dark there, and the absorption is slow to compute.
func (l *Library) observe(filters []fitter.Filter, b int, seds []fitter.SED, noIGM bool) error {
	const lymanLimit, wing = 912, 1.25
	_, red := filters[b].HalfPower()
	lit := l.Redshifts
	lit.N = min(lit.N, int(math.Log(wing*red/lymanLimit)/lit.Step)+1)
	grid, err := fitter.NewGrid(filters[b:b+1], seds, fitter.GridOptions{Redshifts: lit, NoIGM: noIGM})
	if err != nil {
		return err
	}
	for i, flux := range grid.Flux {
		l.Flux[(i/lit.N*l.Redshifts.N+i%lit.N)*len(filters)+b] = flux
	}
	return nil
}

// normalise divides each population by its V flux, and dims each band by its offset.
func (l *Library) normalise(offsets []float64) {
	bands := l.Bands()
	factors := slices.Repeat([]float32{1}, bands)
	for b, offset := range offsets {
		factors[b] = float32(math.Pow(10, -0.4*offset))
	}
	for p := range l.Populations {
		rest, flux := l.rest(p), l.Flux[p*l.Redshifts.N*bands:][:l.Redshifts.N*bands]
		v := rest[bands+restV]
		for i := range rest {
			rest[i] /= v
		}
		for i := range flux {
			flux[i] *= factors[i%bands] / v
		}
	}
}

// Bands is the number of the survey's bands.
func (l *Library) Bands() int { return len(l.Pivots) - len(restFilters) }

func (l *Library) rest(population int) []float32 {
	return l.Rest[population*len(l.Pivots):][:len(l.Pivots)]
}

// Validate checks a library that was stored.
func (l *Library) Validate() error {
	const mostPopulations, mostSteps, mostRedshifts = 64, 100, 10_000
	populations, r := len(l.Populations), l.Redshifts
	positive := func(values ...float64) bool {
		return !slices.ContainsFunc(values, func(x float64) bool { return !(x > 0 && x < math.MaxFloat32) })
	}
	sound := positive(l.Pivots...) && positive(r.Step, float64(l.Shape), float64(l.AnchorWidth), float64(l.AnchorFloor), float64(l.AnchorError)) &&
		min(l.Steps, l.EndSteps) > 0 && max(l.Steps, l.EndSteps) <= mostSteps && len(l.Errors) > 1
	for i, e := range l.Errors {
		sound = sound && positive(e.Wave, e.Fraction) && e.Trust >= 0 && (i == 0 || math.Log(e.Wave) > math.Log(l.Errors[i-1].Wave))
	}
	for _, p := range l.Populations {
		sound = sound && positive(p.Mass, p.Age, p.Weight)
	}
	switch {
	case populations < 1 || populations > mostPopulations || r.N < 2 || r.N > mostRedshifts || l.Bands() < 1,
		len(l.Flux) != populations*r.N*l.Bands() || len(l.Rest) != populations*len(l.Pivots):
		return errors.New("the fluxes of its stellar populations do not match their bands and redshifts")
	case !sound:
		return errors.New("a constant of its stellar populations is out of range")
	}
	return nil
}
