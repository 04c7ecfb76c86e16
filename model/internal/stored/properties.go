package stored

import (
	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/fitter/properties"
)

// Properties is what rest-frame magnitudes and masses need. [properties.Library] explains the fields.
type Properties struct {
	Redshifts   Redshifts    `cbor:"redshifts"`
	Populations []Population `cbor:"populations"`
	Pivots      []float64    `cbor:"pivots"`
	Flux        Floats       `cbor:"flux"` // [population][redshift][band]
	Rest        Floats       `cbor:"rest"` // [population][pivot]

	Shape       float32         `cbor:"shape"`
	Steps       int             `cbor:"steps"`
	EndSteps    int             `cbor:"end_steps"`
	Errors      []TemplateError `cbor:"errors"`
	AnchorWidth float32         `cbor:"anchor_width"`
	AnchorFloor float32         `cbor:"anchor_floor"`
	AnchorError float32         `cbor:"anchor_error"`
	MassScatter float32         `cbor:"mass_scatter"`

	// RedshiftError is that of ln(1 + z_phot), in a model that has no p(z).
	RedshiftError float32 `cbor:"redshift_error,omitempty"`
}

// Population is stars of one history behind some dust.
type Population struct {
	Name   string  `cbor:"name"`
	Mass   float64 `cbor:"mass"`
	Age    float64 `cbor:"age"`
	Weight float64 `cbor:"weight"`
}

// TemplateError is the populations' error at one rest wavelength.
type TemplateError struct {
	Wave     float64 `cbor:"wave"`
	Fraction float64 `cbor:"fraction"`
	Trust    float64 `cbor:"trust"`
}

// Library gives the properties as their fitter takes them. It shares their memory.
func (p *Properties) Library() *properties.Library {
	return &properties.Library{
		Redshifts: fitter.Redshifts{Step: p.Redshifts.Step, N: p.Redshifts.N}, Pivots: p.Pivots, Flux: p.Flux, Rest: p.Rest,
		Populations: each(p.Populations, func(x Population) properties.Population { return properties.Population(x) }),
		Constants: properties.Constants{
			Shape: p.Shape, Steps: p.Steps, EndSteps: p.EndSteps, MassScatter: p.MassScatter,
			AnchorWidth: p.AnchorWidth, AnchorFloor: p.AnchorFloor, AnchorError: p.AnchorError,
			Errors: each(p.Errors, func(x TemplateError) properties.TemplateError { return properties.TemplateError(x) }),
		},
	}
}

// FromLibrary stores a library.
func FromLibrary(l *properties.Library) *Properties {
	return &Properties{
		Redshifts: Redshifts{Step: l.Redshifts.Step, N: l.Redshifts.N}, Pivots: l.Pivots, Flux: l.Flux, Rest: l.Rest,
		Populations: each(l.Populations, func(x properties.Population) Population { return Population(x) }),
		Shape:       l.Shape, Steps: l.Steps, EndSteps: l.EndSteps, MassScatter: l.MassScatter,
		AnchorWidth: l.AnchorWidth, AnchorFloor: l.AnchorFloor, AnchorError: l.AnchorError,
		Errors: each(l.Errors, func(x properties.TemplateError) TemplateError { return TemplateError(x) }),
	}
}
