package schema

import (
	"errors"
	"slices"
	"strings"

	"github.com/photoz/photoz/internal/suggest"
	"github.com/photoz/photoz/setting"
)

// resolver holds what Resolve works from.
type resolver struct {
	*columns
	layout  Layout
	survey  Survey
	options Options
	// skipped marks the bands declared missing.
	skipped []bool
	// mapped holds each band's entry in BandColumns, if it has one.
	mapped []BandColumn
	// eazy is nil unless the bands were found by their filters' numbers.
	eazy *eazyColumns

	vegaOffsets, ebvCoefficients *filterConstant
	// evidence are the columns that decided the reading without being read.
	evidence []source
	// noExtinction is set once the file is known to have no extinction column.
	noExtinction bool
}

// match is a spelling with the value columns found for it.
type match struct {
	spelling
	values []source
	found  int
	absent []string // bands
}

// element returns a band's place in a vector column, and the vector's length.
func (r *resolver) element(b int) (index, width int) {
	order := r.layout.Bands
	if r.survey.Name != "" {
		order = r.survey.BandNames()
	} else if listed := r.layout.Training.Bands; slices.Contains(listed, order[b]) {
		order = listed
	}
	return slices.Index(order, r.layout.Bands[b]), len(order)
}

// locate finds band b's column by a pattern. band is its name as the file writes it.
func (r *resolver) locate(s spelling, pattern string, b int, band string, strict bool) (source, error) {
	if strings.Contains(pattern, placeholder) {
		return r.findBand(pattern, band, strict)
	}
	index, width := r.element(b)
	if s.wide {
		width = 0
	}
	return r.findElement(pattern, index, width)
}

func (r *resolver) try(s spelling) (match, error) {
	m := match{spelling: s, values: make([]source, len(r.layout.Bands))}
	for b, band := range r.layout.Bands {
		var err error
		switch {
		case r.skipped[b]:
			continue
		case r.mapped[b].Value != "":
			m.values[b], err = r.require(settingBandColumns, r.mapped[b].Value)
		default:
			twin := slices.ContainsFunc(r.layout.Bands, func(other string) bool { return other != band && strings.EqualFold(other, band) })
			m.values[b], err = r.locate(s, s.pattern, b, band, twin)
		}
		if err != nil {
			return m, err
		}
	}
	r.dropOtherFilters(&m)
	for b, band := range r.layout.Bands {
		if m.values[b].found() {
			m.found++
		} else if !r.skipped[b] {
			m.absent = append(m.absent, band)
		}
	}
	return m, nil
}

// dropOtherFilters forgets a column such as mag_U found for band u, if the
// file's other bands show that it tells the letter cases apart.
func (r *resolver) dropOtherFilters(m *match) {
	var upper, lower bool
	for _, v := range m.values {
		if written, ok := bandIn(v.name, m.pattern); ok && fold(written) != "y" {
			upper = upper || written != strings.ToLower(written)
			lower = lower || written != strings.ToUpper(written)
		}
	}
	for b, band := range r.layout.Bands {
		written, ok := bandIn(m.values[b].name, m.pattern)
		onlyTheLetter := ok && written != band && m.values[b].name == expand(m.pattern, written)
		if upper && lower && onlyTheLetter && r.mapped[b].Value == "" && slices.Contains([]string{"u", "g", "r", "i"}, fold(band)) {
			m.values[b] = source{}
		}
	}
}

// candidates lists the spellings that the options leave open.
func (r *resolver) candidates() []spelling {
	if r.eazy != nil {
		return []spelling{{}} // fluxes, of no known unit
	}
	if r.options.Columns != "" {
		named := spellingsFor(r.options.Columns, r.survey)
		if meant := r.inContext(named[0]); len(named) == 1 {
			return meant[len(meant)-1:]
		}
		return named
	}
	for b, m := range r.mapped {
		if m.Value == "" && !r.skipped[b] {
			meant := r.inContext(native)
			if len(meant) > 1 {
				return meant
			}
			return append(meant, spellingsOf(r.survey)[1:]...)
		}
	}
	// Every band is named on its own, so no spelling says anything about them.
	first := r.mapped[slices.Index(r.skipped, false)]
	return []spelling{{unit: unknownSpelling(first.Value).unit}}
}

// choose returns the one spelling that fits the file.
func (r *resolver) choose() (match, error) {
	var fits []match
	var nearest match
	for _, s := range r.candidates() {
		m, err := r.try(s)
		if err != nil && s.pattern != native.pattern && len(fits) > 0 && fits[0].pattern == native.pattern {
			continue
		}
		if err != nil {
			return m, err
		}
		if len(m.absent) > 0 {
			if nearest.values == nil || m.found > nearest.found {
				nearest = m
			}
		} else if !s.needsIvar || r.hasIvar(m) {
			fits = append(fits, m)
		}
	}
	if len(fits) == 0 {
		return match{}, r.absentError(nearest)
	}
	fits = r.rivals(fits)
	if i := slices.IndexFunc(fits, r.asTrained); i >= 0 {
		return fits[i], nil
	}
	if len(fits) > 1 {
		patterns := make([]string, len(fits))
		for i, m := range fits {
			patterns[i] = m.pattern
		}
		return match{}, setting.Errorf("%d sets of columns could be the photometry: choose one with %v", len(fits), oneOf(settingColumns, patterns))
	}
	return fits[0], nil
}

func (r *resolver) hasIvar(m match) bool {
	_, ivar, _ := r.findError(m, slices.Index(r.skipped, false))
	return ivar
}

// rivals keeps the fitting spellings that are different measurements.
func (r *resolver) rivals(fits []match) []match {
	if declared, ok := r.options.declaredUnit(); ok {
		otherKind := func(m match) bool { return m.unit.isMagnitude() != declared.isMagnitude() }
		if kept := slices.DeleteFunc(slices.Clone(fits), otherKind); len(kept) > 0 {
			fits = kept
		}
	}
	if fits[0].pattern == native.pattern {
		return fits[:1]
	}
	var rivals []match
	for _, m := range fits {
		i := slices.IndexFunc(rivals, func(earlier match) bool {
			return m.family != "" && m.family == earlier.family || slices.Equal(m.values, earlier.values)
		})
		if i < 0 {
			rivals = append(rivals, m)
		} else if m.family != "" && m.family == rivals[i].family && !r.endsCorrected(rivals[i]) && r.endsCorrected(m) {
			rivals[i] = m
		}
	}
	return rivals
}

// ErrNoPhotometry is wrapped by the error of [Resolve] or [FindBands] when the
// file has no column for most of the bands: it is probably another survey's.
var ErrNoPhotometry = errors.New("the photometry was not found")

func (r *resolver) absentError(m match) error {
	names := make([]string, len(m.absent))
	for i, band := range m.absent {
		names[i] = expand(m.pattern, band)
	}
	names = slices.Compact(names)
	bands := strings.Join(m.absent, ",")
	if m.found == 0 {
		return setting.Errorf("%w for bands %s: there is no column %q%s; name the columns with %v, or with %s",
			ErrNoPhotometry, bands, names[0], r.hint(names[0]), r.columnsAdvice(), settingBandColumns.To("BAND=COLUMN"))
	}
	// Another band's column is always near, and never what was meant.
	unused := slices.DeleteFunc(slices.Clone(r.names), func(name string) bool {
		band, isBand := bandIn(name, m.pattern)
		return isBand && len(band) <= 2 && !strings.EqualFold(name, names[0])
	})
	err := setting.Errorf("there is no column %s%s: if the catalogue lacks it, pass %s; if it has another name, pass %s",
		strings.Join(names, ", "), suggest.Hint(names[0], unused), settingMissingBands.To(bands), settingBandColumns.To(m.absent[0]+"=COLUMN"))
	if m.found < len(m.absent) {
		return setting.Errorf("%w: %w", ErrNoPhotometry, err)
	}
	return err
}
