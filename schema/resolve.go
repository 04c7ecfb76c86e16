package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/setting"
)

// Reading is how batches of one Arrow schema become fluxes. It is immutable.
type Reading struct {
	schema *arrow.Schema
	bands  []bandReading
	extras []source
	// needed are the other columns without which the schema would be read otherwise.
	needed []source
	// pattern is the spelling that was chosen.
	pattern string
	// unusualSystem is the magnitude system, if it is not the survey's.
	unusualSystem MagSystem
	total         totalFlux
	// flags are set on every row.
	flags Flags
	// ordered is whether neighbouring bands are neighbours in wavelength.
	ordered   bool
	skipCheck bool
}

// bandReading is where one band is and how it is converted.
type bandReading struct {
	name          string
	value, err    source
	ivar          bool
	unit, errUnit unit
	system        MagSystem // "" for a unit that needs none
	// scale and errScale turn a stored number into µJy or magnitudes; offset
	// turns a magnitude into AB.
	scale, errScale, offset float64
	// errorFactor is 0, unless the band is read by EAZY's rules.
	errorFactor float32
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
	c, named := indexColumns(s), o.Columns
	if !o.namesColumns() {
		named = l.Training.Columns
	}
	if scope := c.scopeOf(named); scope != "" {
		c = c.within(scope)
	}
	reading, _, err := c.resolve(l, o)
	if c.scope == "" && errors.Is(err, ErrNoPhotometry) {
		return c.resolveInStructs(l, o, err)
	}
	return reading, err
}

// resolve also returns the pattern, if it came as far as to choose one.
func (c *columns) resolve(l Layout, o Options) (_ *Reading, pattern string, err error) {
	survey, err := l.survey()
	if err != nil {
		return nil, "", err
	}
	r := &resolver{columns: c, layout: l, survey: survey}
	if err := r.readBandOptions(o); err != nil {
		return nil, "", err
	}
	m, err := r.chooseWith(o)
	if err != nil {
		return nil, "", err
	}
	reading, err := r.read(m, o)
	return reading, m.pattern, err
}

func (r *resolver) read(m match, o Options) (*Reading, error) {
	l := r.layout
	reading := &Reading{
		schema: r.schema, pattern: m.pattern, bands: make([]bandReading, len(l.Bands)),
		ordered: inWavelengthOrder(l.Bands), skipCheck: o.SkipUnitCheck,
	}
	for b := range reading.bands {
		if err := r.readBand(m, b, reading); err != nil {
			return nil, err
		}
	}
	if r.eazy != nil {
		r.eazy.applyTo(reading)
	}
	for _, name := range l.Extras {
		extra, err := r.find(name)
		if err == nil && !extra.found() {
			err = fmt.Errorf("the model's extra input: there is no column %q%s", name, r.hint(name))
		}
		if err := cmp.Or(err, r.checkNumeric(extra)); err != nil {
			return nil, err
		}
		reading.extras = append(reading.extras, extra)
	}
	for _, named := range o.namedLabels() {
		label, err := r.require(named.Name, named.Value)
		if err != nil {
			return nil, err
		}
		reading.needed = append(reading.needed, label)
	}
	reading.needed = append(reading.needed, r.evidence...)
	if err := r.checkAllUsed(o, reading); err != nil {
		return nil, err
	}
	return reading, nil
}

// chooseWith chooses a spelling by the options or, where they name no columns, by
// the names that training was given, if the file has those.
func (r *resolver) chooseWith(o Options) (match, error) {
	if err := r.translate(o); err != nil {
		return match{}, err
	} else if r.eazy != nil {
		return r.choose()
	}
	attempts := []Options{o}
	t := r.layout.Training
	if !o.namesColumns() && (t.Columns != "" || len(t.BandColumns) > 0 || t.ErrorColumns != "" || t.IvarColumns != "") {
		trained, err := remembered(r.layout, t.BandColumns, ParseBandColumns)
		if err != nil {
			return match{}, err
		}
		values := o
		values.Columns, values.BandColumns = t.Columns, trained
		both := values
		if !o.namesErrors() {
			both.ErrorColumns, both.IvarColumns = t.ErrorColumns, t.IvarColumns
		}
		attempts = []Options{both, values, o}
	}
	var failure error
	for i, attempt := range attempts {
		if err := r.mapBands(attempt, attempt.BandColumns); err != nil {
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
	if r.layout.Translation != nil && errors.Is(failure, ErrNoPhotometry) {
		failure = setting.Errorf("%w; an EAZY catalogue with names of its own needs its %s", failure, settingTranslation)
	}
	return match{}, failure
}

// mapBands starts an attempt to read the file by some options.
func (r *resolver) mapBands(o Options, byBand map[string]BandColumn) error {
	o.Columns = r.local(o.Columns)
	r.options, r.mapped = o, make([]BandColumn, len(r.layout.Bands))
	return eachBand(r, settingBandColumns, byBand, func(b int, c BandColumn) { r.mapped[b] = c })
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
			return setting.Errorf("column %q would be both band %s and band %s: check %s", band.value.name, earlier.name, band.name, settingBandColumns)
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
	if err := r.findErrorUnit(m, band); err != nil {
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
	if band.extinction, uncorrected, err = r.findExtinction(m, b, band.err); uncorrected {
		reading.flags |= FlagNotDereddened
	}
	return cmp.Or(err, r.checkNumeric(band.extinction.source))
}

// Columns lists the columns that the reading uses, in the schema's order.
func (r *Reading) Columns() []string {
	sources := slices.Concat(r.extras, r.needed)
	for _, b := range r.bands {
		sources = append(sources, b.value, b.err, b.extinction.source)
	}
	return columnNames(r.schema, sources)
}

func columnNames(s *arrow.Schema, sources []source) []string {
	var used []int
	for _, source := range sources {
		if source.found() {
			used = append(used, source.outer())
		}
	}
	slices.Sort(used)
	names := make([]string, 0, len(used))
	for _, i := range slices.Compact(used) {
		names = append(names, s.Field(i).Name)
	}
	return names
}
