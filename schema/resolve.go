package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// Reading is how batches of one Arrow schema become fluxes. It is immutable.
type Reading struct {
	schema *arrow.Schema
	bands  []bandReading
	extras []source
	// pattern is the spelling that was chosen.
	pattern string
	// unusualSystem is the magnitude system, if it is not the survey's.
	unusualSystem string
	// flags are set on every row.
	flags Flags
	// ordered is whether neighbouring bands are neighbours in wavelength.
	ordered   bool
	skipCheck bool
}

// bandReading is where one band is and how it is converted.
type bandReading struct {
	name       string
	value, err source
	ivar       bool
	unit       unit
	system     string // "" for a unit that needs none
	// scale turns a flux as stored into µJy; offset turns a magnitude into AB.
	scale, offset float64
	// softening is the asinh magnitude's b in µJy, or 0.
	softening float32
	// depth is the model's 1σ flux, and noise the larger of that and the
	// preset's. Either is 0 when unknown.
	depth, noise float32
	extinction   extinction
}

// Resolve finds a layout's bands and extra inputs in a schema. The reading
// serves only batches of that schema; narrowing the schema to
// [Reading.Columns] and resolving again gives the same values.
func Resolve(s *arrow.Schema, l Layout, o Options) (*Reading, error) {
	if err := errors.Join(o.Validate(), l.Validate()); err != nil {
		return nil, err
	}
	survey, err := l.survey()
	if err != nil {
		return nil, err
	}
	r := &resolver{columns: indexColumns(s), layout: l, survey: survey}
	m, err := r.chooseWith(o)
	if err != nil {
		return nil, err
	}
	reading := &Reading{
		schema: s, pattern: m.pattern, bands: make([]bandReading, len(l.Bands)),
		ordered: inWavelengthOrder(l.Bands), skipCheck: o.SkipUnitCheck,
	}
	for b := range reading.bands {
		if err := r.readBand(m, b, reading); err != nil {
			return nil, err
		}
	}
	for _, name := range l.Extras {
		extra, err := r.require("the model's extra input", name)
		if err := cmp.Or(err, r.checkNumeric(extra)); err != nil {
			return nil, err
		}
		reading.extras = append(reading.extras, extra)
	}
	return reading, nil
}

// chooseWith chooses a spelling by the flags or, where they name no columns, by
// the names that training was given, if the file has those.
func (r *resolver) chooseWith(o Options) (match, error) {
	attempts := []Options{o}
	if t := r.layout.Training; !o.namesColumns() && (t.namesColumns() || t.namesErrors()) {
		values := o
		values.Columns, values.BandColumns = t.Columns, t.BandColumns
		both := values
		if !o.namesErrors() {
			both.ErrorColumns, both.IvarColumns = t.ErrorColumns, t.IvarColumns
		}
		attempts = []Options{both, values, o}
	}
	var failure error
	for i, attempt := range attempts {
		r.options = attempt
		if err := r.readBandFlags(); err != nil {
			return match{}, err
		}
		m, err := r.choose()
		if err == nil && i+1 < len(attempts) {
			_, _, err = r.findError(m, slices.Index(r.skipped, false))
		}
		if err == nil {
			return m, nil
		}
		if failure == nil || !errors.Is(err, ErrNoPhotometry) {
			failure = err
		}
	}
	return match{}, failure
}

// asTrained reports whether m is the spelling that the model was trained on.
func (r *resolver) asTrained(m match) bool { return fold(m.pattern) == fold(r.layout.Training.Pattern) }

func (r *resolver) readBand(m match, b int, reading *Reading) error {
	band := &reading.bands[b]
	band.name, band.value = r.layout.Bands[b], m.values[b]
	if len(r.layout.Depth) > 0 && r.layout.Depth[b] > 0 {
		band.depth = min(max(r.layout.Depth[b], leastError), greatestError)
	}
	band.noise = band.depth
	if preset, ok := bandNamed(r.survey.Bands, band.name); ok {
		band.noise = max(band.depth, float32(FluxOf(preset.limit)/5))
	}
	if r.skipped[b] {
		reading.flags |= FlagBandMissing
		return nil
	}
	for _, earlier := range reading.bands[:b] {
		if earlier.value == band.value {
			return fmt.Errorf("column %q would be both band %s and band %s: check --band-column", band.value.name, earlier.name, band.name)
		}
	}
	var err error
	if band.err, band.ivar, err = r.findError(m, b); err != nil {
		return err
	}
	if err := cmp.Or(r.checkNumeric(band.value), r.checkNumeric(band.err)); err != nil {
		return err
	}
	if band.unit, err = r.findUnit(m, band); err != nil {
		return err
	}
	if band.system, err = r.findSystem(m, band); err != nil {
		return err
	}
	if band.system != "" && band.system != cmp.Or(m.system, r.survey.MagSystem) {
		reading.unusualSystem = band.system
	}
	if err := r.calibrate(b, band); err != nil {
		return err
	}
	var uncorrected bool
	if band.extinction, uncorrected, err = r.findExtinction(m, b); uncorrected {
		reading.flags |= FlagNotDereddened
	}
	return cmp.Or(err, r.checkNumeric(band.extinction.source))
}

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

// Columns lists the columns that the reading uses, in the schema's order.
func (r *Reading) Columns() []string {
	sources := slices.Clone(r.extras)
	for _, b := range r.bands {
		sources = append(sources, b.value, b.err, b.extinction.source)
	}
	return columnNames(r.schema, sources)
}

func columnNames(s *arrow.Schema, sources []source) []string {
	var used []int
	for _, source := range sources {
		if source.found() {
			used = append(used, source.column)
		}
	}
	slices.Sort(used)
	names := make([]string, 0, len(used))
	for _, i := range slices.Compact(used) {
		names = append(names, s.Field(i).Name)
	}
	return names
}
