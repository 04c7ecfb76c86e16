package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/photoz/photoz/setting"
)

// findBeside finds a column that goes with band b's value, by the first of the
// patterns that the file has.
func (r *resolver) findBeside(m match, b int, patterns []string) (source, error) {
	value := m.values[b]
	band, ok := bandIn(value.name, m.pattern)
	if !ok {
		band = r.layout.Bands[b]
	}
	for _, pattern := range patterns {
		s, err := r.locate(m.spelling, pattern, b, band, len(r.like(value.name)) > 1)
		// A scalar that happens to have a vector's name is something else.
		if s.element >= 0 && s.found() && len(patterns) > 1 && !r.isVector(s) {
			continue
		}
		if err != nil || s.found() {
			return s, err
		}
	}
	return source{}, nil
}

// requireBeside is findBeside for a pattern that a setting gave.
func (r *resolver) requireBeside(m match, b int, by setting.Name, pattern string) (source, error) {
	s, err := r.findBeside(m, b, []string{pattern})
	if err == nil && !s.found() {
		err = r.absent(by, expand(pattern, r.layout.Bands[b]))
	}
	return s, err
}

// findError finds band b's error or inverse variance, if the file has one.
func (r *resolver) findError(m match, b int) (s source, ivar bool, err error) {
	switch mapped := r.mapped[b]; {
	case mapped.Error != "":
		s, err = r.require(settingBandColumns, mapped.Error)
		return s, strings.Contains(fold(mapped.Error), "ivar"), err
	case r.options.ErrorColumns != "":
		s, err = r.requireBeside(m, b, settingErrorColumns, r.options.ErrorColumns)
		return s, false, err
	case r.options.IvarColumns != "":
		s, err = r.requireBeside(m, b, settingIvarColumns, r.options.IvarColumns)
		return s, true, err
	case mapped.Value != "":
		return r.findErrorOf(m.values[b])
	}
	if s, err = r.findBeside(m, b, slices.Concat(errorPatterns(m.pattern), m.errors)); err != nil || s.found() {
		return s, false, err
	}
	patterns := ivarPatterns(m.pattern)
	if m.rawIvar != "" {
		patterns = append(patterns, m.rawIvar)
	}
	s, err = r.findBeside(m, b, patterns)
	return s, s.found(), err
}

// findErrorOf looks for the error of a column that no pattern describes.
func (r *resolver) findErrorOf(value source) (s source, ivar bool, err error) {
	name := r.names[value.column]
	if len(r.like(name)) > 1 {
		return source{}, false, setting.Errorf("another column differs from %q only in letter case, so name its error too: %s", name, settingBandColumns.To("BAND="+name+":ERROR_COLUMN"))
	}
	errorNames := slices.Concat(errorPatterns(name), unknownSpelling(name).errors)
	for i, candidate := range slices.Concat(errorNames, ivarPatterns(name)) {
		if value.element >= 0 {
			candidate = fmt.Sprintf("%s[%d]", candidate, value.element)
		}
		if s, err = r.find(candidate); err != nil || s.found() {
			return s, i >= len(errorNames), err
		}
	}
	return source{}, false, nil
}
