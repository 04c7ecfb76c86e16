package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/photoz/photoz/setting"
)

// findUnit takes a band's unit from the options, the file or the spelling, in that order.
func (r *resolver) findUnit(m match, band *bandReading) (unit, error) {
	name := band.value.name
	if u, ok := r.options.declaredUnit(); ok {
		if !u.isMagnitude() && m.unit.isMagnitude() && m.pattern != placeholder && !r.options.namesColumns() {
			return u, setting.Errorf("%s is a flux, but column %q is named as a magnitude: name the flux columns with %s", u.choice(), name, settingColumns)
		}
		return u, nil
	}
	if text := r.unitText(band.value); text != "" {
		u, err := parseUnit(text)
		if err != nil {
			return u, setting.Errorf("column %q has an %w; say which with %s", name, err, settingUnit)
		}
		return u, nil
	}
	implied := m.unit
	if band.ivar && implied.isMagnitude() && !strings.Contains(fold(name), "mag") {
		implied = unit{}
	}
	if trained, ok := declaredUnit(r.layout.Training.Unit, r.layout.Training.FluxZeroPoint); ok && r.asTrained(m) && trained != implied {
		return unit{}, setting.Errorf("column %q states no unit, and the model's training file was declared to be in %s: pass %s if this one is too, or else its own unit",
			name, trained.name, trained.choice())
	}
	if implied == (unit{}) {
		return implied, setting.Errorf("column %q is a flux with no unit: pass %s with one of %s, or %s with the AB magnitude of a flux of 1",
			name, settingUnit, strings.Join(UnitNames()[1:], ", "), settingFluxZeroPoint)
	}
	return implied, nil
}

// findErrorUnit sets the unit of a band's errors: the one that their column
// states, or else the one that its name shows, or else that of the values.
func (r *resolver) findErrorUnit(m match, band *bandReading) error {
	band.errUnit = band.unit
	text := r.unitText(band.err)
	_, declared := r.options.declaredUnit()
	stated, inverseSquare, known := parseAnyUnit(text)
	valueUnit, _ := parseUnit(r.unitText(band.value))
	fluxErrors, fluxValues := namedAsFlux(band.err.name), namedAsFlux(band.value.name)
	switch {
	case known && (inverseSquare || !band.ivar):
		// A declared unit replaces a label that the values and the errors share.
		if band.ivar = inverseSquare; !declared || stated != valueUnit {
			band.errUnit = stated
		}
	case text != "" && !declared:
		return setting.Errorf("column %q has the unit %.60q, which does not fit the errors or inverse variances of %q: correct it or, if they are on the scale of the values, pass %s",
			band.err.name, text, band.value.name, settingUnit.To(string(band.unit.name)))
	case m.hasRawIvar(band.err):
		if band.unit.isMagnitude() {
			band.errUnit = nanomaggies
		}
	case band.unit.isMagnitude() && fluxErrors && !fluxValues:
		return setting.Errorf("column %q is a magnitude, but its error %q is a flux with no unit: name the fluxes with %s, or the magnitudes' errors with %s",
			band.value.name, band.err.name, settingColumns, settingErrorColumns)
	case !band.unit.isMagnitude() && fluxValues && !fluxErrors && strings.Contains(fold(band.err.name), "mag"):
		band.errUnit = magnitudes
	}
	return nil
}

// findSystem takes a band's magnitude system from the options, the file, the
// spelling or the survey, in that order.
func (r *resolver) findSystem(m match, band *bandReading) (MagSystem, error) {
	if band.unit.kind == kindJanskys {
		return "", nil
	}
	usual := cmp.Or(m.system, r.survey.MagSystem)
	if r.options.MagSystem != "" {
		return ParseMagSystem(string(r.options.MagSystem))
	}
	if stated := cmp.Or(systemOfUnit(string(r.options.Unit)), systemOfUnit(r.unitText(band.value))); stated != "" {
		return stated, nil
	}
	if text, ok := r.schema.Metadata().GetValue(MetaMagSystem); ok {
		system, err := ParseMagSystem(text)
		if err != nil {
			return "", setting.Errorf("metadata %s: %w; say which with %s", MetaMagSystem, err, settingMagSystem)
		}
		// The metadata speaks of magnitudes; maggies are never Vega's unless the options say so.
		if band.unit.isMagnitude() || system != SystemVega {
			return system, nil
		}
	}
	if !band.unit.isMagnitude() {
		usual = cmp.Or(usual, SystemAB)
	}
	if usual == "" {
		return "", setting.Errorf("%s magnitudes come in both AB and Vega, and the file does not say which: pass %s or %s", r.survey.Name, SystemAB.choice(), SystemVega.choice())
	}
	trained := MagSystem(r.layout.Training.MagSystem)
	if trained != "" && trained != usual && (r.asTrained(m) || m.system == "" && band.unit.isMagnitude()) {
		return "", setting.Errorf("the file states no magnitude system, and the model's training file was declared to be %s: pass %s if this one is too, or else %s",
			trained, trained.choice(), usual.choice())
	}
	return usual, nil
}

func (s MagSystem) choice() setting.Choice { return settingMagSystem.To(string(s)) }

// calibrate sets the constants that take band b from its units and system to AB µJy.
func (r *resolver) calibrate(b int, band *bandReading) error {
	switch band.system {
	case SystemSDSS:
		own, ok := bandNamed(sdss.Bands, fold(band.name))
		if !ok || r.survey.Name != "" && r.survey.Name != sdss.Name {
			return setting.Errorf("the magnitude system is sdss, but the model's band %s is not one of SDSS's: use a model for SDSS, or pass %s or %s",
				band.name, SystemAB.choice(), SystemVega.choice())
		}
		band.offset = own.ABOffset
		if band.unit.isMagnitude() {
			band.softening = float32(own.Softening * FluxOf(own.ABOffset))
		}
	case SystemVega:
		var err error
		if band.offset, err = r.vegaOffsets.use(r.layout.Bands[b]); err != nil {
			return err
		}
	}
	band.scale, band.errScale = band.unit.scale(band.offset), band.errUnit.scale(band.offset)
	return nil
}

// scale turns a stored number into AB µJy or into magnitudes, in a system whose
// magnitudes are offset from AB.
func (u unit) scale(offset float64) float64 {
	if u.kind == kindMaggies {
		return u.size * FluxOf(ZeroPoint+offset)
	}
	return u.size
}

// filterConstant is a property of the filters that the options can give.
type filterConstant struct {
	setting setting.Name
	meaning string
	byBand  map[string]float64
	// changed is whether the options differ from the model.
	changed, used bool
}

// newFilterConstant takes each band's value from the options, the model, the
// preset or the standard filter of its name, in that order.
func (r *resolver) newFilterConstant(name setting.Name, meaning string, given map[string]float64, trained []string, of func(Band) float64) (*filterConstant, error) {
	byBand, err := remembered(r.layout, trained, ParseBandNumbers)
	if err != nil {
		return nil, err
	}
	c := &filterConstant{setting: name, meaning: meaning, byBand: byBand}
	err = eachBand(r, name, given, func(b int, value float64) {
		kept, ok := byBand[r.layout.Bands[b]]
		byBand[r.layout.Bands[b]], c.changed = value, c.changed || !ok || kept != value
	})
	for _, known := range slices.Concat(r.survey.Bands, johnsonBands) {
		if _, ok := byBand[known.Name]; !ok {
			byBand[known.Name] = of(known)
		}
	}
	return c, err
}

func (c *filterConstant) use(band string) (float64, error) {
	value, ok := c.byBand[band]
	if c.used = true; !ok {
		return 0, setting.Errorf("%s is not known for band %s: pass %s, or train with a preset by %s", c.meaning, band, c.setting.To(band+"=NUMBER"), settingSurvey)
	}
	return value, nil
}
