package stored

import "github.com/photoz/photoz/fitter"

// Drawing places the bands and the templates' sketches on an axis of wavelength. It shapes no answer.
type Drawing struct {
	Bands []Passband `cbor:"bands"`
	// Wavelengths are those of each Template.Sketch, in Å at rest.
	Wavelengths Floats `cbor:"wavelengths"`
	// NoIGM says that the templates' fluxes leave out the intergalactic medium.
	NoIGM bool `cbor:"no_igm,omitempty"`
}

// Passband is a filter's pivot wavelength, and where its response is half its peak, in Å.
type Passband struct {
	Pivot float32 `cbor:"pivot"`
	Blue  float32 `cbor:"blue"`
	Red   float32 `cbor:"red"`
}

// NewDrawing describes the bands of a new model.
func NewDrawing(curves []fitter.Filter, noIGM bool) *Drawing {
	return &Drawing{Wavelengths: fitter.SketchWavelengths(), NoIGM: noIGM, Bands: each(curves, func(f fitter.Filter) Passband {
		blue, red := f.HalfPower()
		return Passband{Pivot: float32(f.Pivot()), Blue: float32(blue), Red: float32(red)}
	})}
}
