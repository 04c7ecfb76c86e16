package model

import (
	"github.com/photoz/photoz/fitter/properties"
	"github.com/photoz/photoz/internal/cosmology"
	"github.com/photoz/photoz/setting"
)

const (
	settingProperties setting.Name = "Properties"
	settingAtRedshift setting.Name = "AtRedshift"
	settingH0         setting.Name = "H0"
	settingOmegaM     setting.Name = "OmegaM"
)

// cosmology is the default, but for what the options give.
func (o Options) cosmology() cosmology.Flat {
	universe := cosmology.Default()
	if o.H0 != nil {
		universe.H0 = *o.H0
	}
	if o.OmegaM != nil {
		universe.OmegaM = *o.OmegaM
	}
	return universe
}

// propertyTable checks the options of the properties. It is nil if they are not wanted.
func (m *Model) propertyTable(o Options) (*properties.Table, error) {
	const (
		unused          = "%s has no effect without %s: add that, or drop it"
		leastH0, mostH0 = 20, 150
		leastOmegaM     = 0.01
	)
	switch universe := o.cosmology(); {
	case !o.Properties && o.AtRedshift != "":
		return nil, setting.Errorf(unused, settingAtRedshift, settingProperties)
	case !o.Properties && o.H0 != nil:
		return nil, setting.Errorf(unused, settingH0, settingProperties)
	case !o.Properties && o.OmegaM != nil:
		return nil, setting.Errorf(unused, settingOmegaM, settingProperties)
	case !o.Properties:
		return nil, nil
	case !(universe.H0 >= leastH0 && universe.H0 <= mostH0):
		return nil, setting.Errorf("%s is %g: it is in km/s/Mpc, from %d to %d", settingH0, universe.H0, leastH0, mostH0)
	case !(universe.OmegaM >= leastOmegaM && universe.OmegaM <= 1):
		return nil, setting.Errorf("%s is %g: it must be from %g to 1", settingOmegaM, universe.OmegaM, leastOmegaM)
	case m.ready.Templates == nil:
		return nil, setting.Errorf("%s: model %s has no filter curves, which rest-frame magnitudes and masses need: train it again with %s, or %s for each band",
			settingProperties, m.ID(), setting.Name("Survey"), setting.Name("Filters"))
	case m.ready.Properties == nil:
		return nil, setting.Errorf("%s: model %s is from an earlier photoz, and lacks the stellar populations that rest-frame magnitudes and masses need: train it again with this version",
			settingProperties, m.ID())
	default:
		return properties.NewTable(m.ready.Properties.Library(), universe)
	}
}

// propertySettings is the part of the recorded settings that the properties add.
type propertySettings struct {
	Properties bool    `json:"properties,omitempty"`
	AtRedshift string  `json:"at_redshift,omitempty"`
	H0         float64 `json:"h0,omitempty"`
	OmegaM     float64 `json:"omega_m,omitempty"`
}

// propertySettings records the cosmology even if it is the default, which a reader should not have to know.
func (o Options) propertySettings() propertySettings {
	if !o.Properties {
		return propertySettings{}
	}
	universe := o.cosmology()
	return propertySettings{Properties: true, AtRedshift: o.AtRedshift, H0: universe.H0, OmegaM: universe.OmegaM}
}
