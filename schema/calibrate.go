package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// findUnit takes a band's unit from the flag, the file or the spelling, in that order.
func (r *resolver) findUnit(m match, band *bandReading) (unit, error) {
	name := band.value.name
	if r.options.Unit != "" {
		u, err := parseUnit(r.options.Unit)
		if err == nil && !u.isMagnitude() && m.unit.isMagnitude() && m.pattern != placeholder && !r.options.namesColumns() {
			err = fmt.Errorf("--unit %s is a flux, but column %q is named as a magnitude: name the flux columns with --columns", u.name, name)
		}
		return u, err
	}
	if text := r.unitText(band.value); text != "" {
		u, err := parseUnit(text)
		if err != nil {
			return u, fmt.Errorf("column %q has an %w; say which with --unit", name, err)
		}
		if errUnit, err := parseUnit(r.unitText(band.err)); err == nil && !band.ivar && errUnit != u {
			return u, fmt.Errorf("column %q is in %s but its error %q is in %s: convert one or, if a label is wrong, pass --unit", name, u.name, band.err.name, errUnit.name)
		}
		return u, nil
	}
	implied := m.unit
	if band.ivar && implied.isMagnitude() && !strings.Contains(fold(name), "mag") {
		implied = unit{}
	}
	if trained, err := parseUnit(r.layout.Training.Unit); err == nil && r.asTrained(m) && trained != implied {
		return unit{}, fmt.Errorf("column %q states no unit, and the model's training file was declared to be in %s: pass --unit %s if this one is too, or else its own unit", name, trained.name, trained.name)
	}
	if implied == (unit{}) {
		return implied, fmt.Errorf("column %q is a flux with no unit: pass --unit with one of %s", name, strings.Join(UnitNames()[1:], ", "))
	}
	return implied, nil
}

// findSystem takes a band's magnitude system from the flag, the file, the
// spelling or the survey, in that order.
func (r *resolver) findSystem(m match, band *bandReading) (string, error) {
	if !band.unit.relative {
		return "", nil
	}
	usual := cmp.Or(m.system, r.survey.MagSystem)
	if r.options.MagSystem != "" {
		return ParseMagSystem(r.options.MagSystem)
	}
	if stated := cmp.Or(systemOfUnit(r.options.Unit), systemOfUnit(r.unitText(band.value))); stated != "" {
		return stated, nil
	}
	if text, ok := r.schema.Metadata().GetValue(MetaMagSystem); ok {
		system, err := ParseMagSystem(text)
		if err != nil {
			return "", fmt.Errorf("metadata %s: %w; say which with --mag-system", MetaMagSystem, err)
		}
		// The metadata speaks of magnitudes; maggies are never Vega's unless a flag says so.
		if band.unit.isMagnitude() || system != SystemVega {
			return system, nil
		}
	}
	if !band.unit.isMagnitude() {
		usual = cmp.Or(usual, SystemAB)
	}
	if usual == "" {
		return "", fmt.Errorf("%s magnitudes come in both AB and Vega, and the file does not say which: pass --mag-system ab or --mag-system vega", r.survey.Name)
	}
	trained := r.layout.Training.MagSystem
	if trained != "" && trained != usual && (r.asTrained(m) || m.system == "" && band.unit.isMagnitude()) {
		return "", fmt.Errorf("the file states no magnitude system, and the model's training file was declared to be %s: pass --mag-system %s if this one is too, or else --mag-system %s", trained, trained, usual)
	}
	return usual, nil
}

// calibrate sets the constants that take band b from its unit and system to AB µJy.
func (r *resolver) calibrate(b int, band *bandReading) error {
	switch band.system {
	case SystemSDSS:
		own, ok := bandNamed(sdss.Bands, fold(band.name))
		if !ok || r.survey.Name != "" && r.survey.Name != sdss.Name {
			return fmt.Errorf("the magnitude system is sdss, but the model's band %s is not one of SDSS's: use a model for SDSS, or pass --mag-system ab or vega", band.name)
		}
		band.offset = own.ABOffset
		if band.unit.isMagnitude() {
			band.softening = float32(own.Softening * FluxOf(own.ABOffset))
		}
	case SystemVega:
		var err error
		settings := slices.Concat(r.layout.Training.VegaOffsets, r.options.VegaOffsets)
		if band.offset, err = r.constant(b, "--vega-offset", settings, "AB − Vega", func(known Band) float64 { return known.VegaOffset }); err != nil {
			return err
		}
	}
	band.scale = 1
	if !band.unit.isMagnitude() {
		band.scale = band.unit.microjanskys * FluxOf(ZeroPoint+band.offset)
	}
	return nil
}

// constant returns a property of band b's filter: the last that the settings
// give, or else the preset's, or else that of the standard filter of its name.
func (r *resolver) constant(b int, flag string, settings []string, what string, of func(Band) float64) (float64, error) {
	given, err := parseBandNumbers(flag, settings, -20, 20)
	if err != nil {
		return 0, err
	}
	name := r.layout.Bands[b]
	known, ok := bandNamed(slices.Concat(r.survey.Bands, johnsonBands), name)
	value := of(known)
	for _, g := range given {
		i, err := r.bandOf(flag, g.band)
		if err != nil {
			return 0, err
		}
		if i == b {
			value, ok = g.value, true
		}
	}
	if !ok {
		return 0, fmt.Errorf("%s is not known for band %s: pass %s %s=NUMBER", what, name, flag, name)
	}
	return value, nil
}
