package schema

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/photoz/photoz/internal/suggest"
)

// resolver holds what Resolve works from.
type resolver struct {
	*columns
	layout  Layout
	survey  Survey
	options Options
	// skipped marks the bands declared missing.
	skipped []bool
	// mapped holds each band's --band-column, if it has one.
	mapped []bandColumn
}

// match is a spelling with the value columns found for it.
type match struct {
	spelling
	values []source
	found  int
	absent []string // bands
}

// bandOf finds a band that a flag names. It gives −1 for one that the model
// leaves out, so that the flags of training still serve afterwards.
func (r *resolver) bandOf(flag, name string) (int, error) {
	b, err := r.layout.Band(name)
	if err == nil {
		return b, nil
	}
	left := Layout{Bands: slices.Concat(r.survey.BandNames(), r.layout.Training.MissingBands)}
	if slices.ContainsFunc(left.Bands, func(band string) bool { return fold(band) == fold(name) }) {
		return -1, nil
	}
	return -1, fmt.Errorf("%s: %w", flag, err)
}

func (r *resolver) readBandFlags() error {
	r.skipped, r.mapped = make([]bool, len(r.layout.Bands)), make([]bandColumn, len(r.layout.Bands))
	for _, name := range r.options.MissingBands {
		b, err := r.bandOf("--missing-band", name)
		if err != nil {
			return err
		}
		if b >= 0 {
			r.skipped[b] = true
		}
	}
	if !slices.Contains(r.skipped, false) {
		return errors.New("--missing-band leaves no band to read")
	}
	for _, name := range r.options.Bands {
		if _, err := r.bandOf("--bands", name); err != nil {
			return err
		}
	}
	if n := len(r.options.Bands); n > 0 && n < len(r.layout.Bands) {
		return fmt.Errorf("--bands only chooses a new model's bands, and this one has %s: leave some unread with --missing-band", strings.Join(r.layout.Bands, ", "))
	}
	mapped, err := parseBandColumns(r.options.BandColumns)
	if err != nil {
		return err
	}
	for _, m := range mapped {
		b, err := r.bandOf("--band-column", m.band)
		if err != nil {
			return err
		}
		if b >= 0 {
			r.mapped[b] = m
		}
	}
	return nil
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
		case r.mapped[b].value != "":
			m.values[b], err = r.require("--band-column", r.mapped[b].value)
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
		if upper && lower && onlyTheLetter && r.mapped[b].value == "" && slices.Contains([]string{"u", "g", "r", "i"}, fold(band)) {
			m.values[b] = source{}
		}
	}
}

// candidates lists the spellings that the flags leave open.
func (r *resolver) candidates() []spelling {
	if r.options.Columns != "" {
		return spellingsFor(r.options.Columns, r.survey)
	}
	for b, m := range r.mapped {
		if m.value == "" && !r.skipped[b] {
			return spellingsOf(r.survey)
		}
	}
	// Every band is named on its own, so no spelling says anything about them.
	first := r.mapped[slices.Index(r.skipped, false)]
	return []spelling{{unit: unitImpliedBy(first.value)}}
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
	if len(fits) > 1 {
		patterns := make([]string, len(fits))
		for i, m := range fits {
			patterns[i] = m.pattern
		}
		return match{}, fmt.Errorf("%d sets of columns could be the photometry: choose one with %s", len(fits), columnsChoices(patterns))
	}
	return fits[0], nil
}

func (r *resolver) hasIvar(m match) bool {
	_, ivar, _ := r.findError(m, slices.Index(r.skipped, false))
	return ivar
}

// rivals keeps the fitting spellings that are different measurements.
func (r *resolver) rivals(fits []match) []match {
	if declared, err := parseUnit(r.options.Unit); err == nil {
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
		if !slices.ContainsFunc(rivals, func(earlier match) bool {
			return m.family != "" && m.family == earlier.family || slices.Equal(m.values, earlier.values)
		}) {
			rivals = append(rivals, m)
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
		return fmt.Errorf("%w for bands %s: there is no column %q%s; name the columns with %s, or with --band-column BAND=COLUMN",
			ErrNoPhotometry, bands, names[0], r.hint(names[0]), r.columnsAdvice())
	}
	// Another band's column is always near, and never what was meant.
	unused := slices.DeleteFunc(slices.Clone(r.names), func(name string) bool {
		band, isBand := bandIn(name, m.pattern)
		return isBand && len(band) <= 2 && !strings.EqualFold(name, names[0])
	})
	err := fmt.Errorf("there is no column %s%s: if the catalogue lacks it, pass --missing-band %s; if it has another name, pass --band-column %s=COLUMN",
		strings.Join(names, ", "), suggest.Hint(names[0], unused), bands, m.absent[0])
	if m.found < len(m.absent) {
		return fmt.Errorf("%w: %w", ErrNoPhotometry, err)
	}
	return err
}

// shellQuote makes a name from a file safe to print and to paste into a command.
func shellQuote(pattern string) string {
	if !strings.ContainsFunc(pattern, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '.' }) {
		return pattern
	}
	if strings.ContainsFunc(pattern, unicode.IsControl) {
		pattern = strings.Trim(strconv.Quote(pattern), `"`)
	}
	return "'" + strings.ReplaceAll(pattern, "'", `'\''`) + "'"
}
