package train

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/photoz/photoz/fitter/properties"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/schema"
)

// usualRedshiftError is σ_NMAD of a plain χ² fit, for a model that has neither a p(z) nor a validation.
const usualRedshiftError = 0.05

// addProperties gives a model with filter curves what rest-frame magnitudes and masses need.
func (t *trainer) addProperties() error {
	if t.curves == nil {
		return nil
	}
	m := t.model
	// Calibration sees only colours, so the middle band is taken to be right.
	offsets := slices.Clone(m.Provenance.CalibratedZeroPoints)
	if n := len(offsets); n > 0 {
		sorted := slices.Sorted(slices.Values(offsets))
		floats.AddConst(-(sorted[(n-1)/2]+sorted[n/2])/2, offsets)
	}
	library, err := properties.NewLibrary(t.curves, properties.LibraryOptions{Offsets: offsets, NoIGM: t.NoIGM})
	if err != nil {
		return err
	}
	m.Properties = stored.FromLibrary(library)
	if !m.Kind.HasPosterior() {
		m.Properties.RedshiftError = usualRedshiftError
		if i := slices.IndexFunc(m.Provenance.Scores, func(s stored.Score) bool { return s.Column == schema.ColumnZPhot }); i >= 0 {
			m.Properties.RedshiftError = float32(m.Provenance.Scores[i].NMAD)
		}
	}
	return nil
}
