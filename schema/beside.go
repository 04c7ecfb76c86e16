package schema

import (
	"fmt"
	"slices"
	"strings"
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

// requireBeside is findBeside for a pattern that a flag gave.
func (r *resolver) requireBeside(m match, b int, flag, pattern string) (source, error) {
	s, err := r.findBeside(m, b, []string{pattern})
	if err == nil && !s.found() {
		name := expand(pattern, r.layout.Bands[b])
		err = fmt.Errorf("%s: there is no column %q%s", flag, name, r.hint(name))
	}
	return s, err
}

// findError finds band b's error or inverse variance, if the file has one.
func (r *resolver) findError(m match, b int) (s source, ivar bool, err error) {
	switch mapped := r.mapped[b]; {
	case mapped.err != "":
		s, err = r.require("--band-column", mapped.err)
		return s, strings.Contains(fold(mapped.err), "ivar"), err
	case r.options.ErrorColumns != "":
		s, err = r.requireBeside(m, b, "--error-columns", r.options.ErrorColumns)
		return s, false, err
	case r.options.IvarColumns != "":
		s, err = r.requireBeside(m, b, "--ivar-columns", r.options.IvarColumns)
		return s, true, err
	case mapped.value != "":
		return r.findErrorOf(m.values[b])
	}
	if s, err = r.findBeside(m, b, slices.Concat(errorPatterns(m.pattern), m.errors)); err != nil || s.found() {
		return s, false, err
	}
	s, err = r.findBeside(m, b, ivarPatterns(m.pattern))
	return s, s.found(), err
}

// findErrorOf looks for the error of a column that no pattern describes.
func (r *resolver) findErrorOf(value source) (s source, ivar bool, err error) {
	name := r.names[value.column]
	if len(r.like(name)) > 1 {
		return source{}, false, fmt.Errorf("--band-column: another column differs from %q only in letter case, so name its error too: BAND=%s:ERROR_COLUMN", name, name)
	}
	errorNames := errorPatterns(name)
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
