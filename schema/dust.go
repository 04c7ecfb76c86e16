package schema

import (
	"regexp"
	"slices"
	"strings"

	"github.com/photoz/photoz/setting"
)

// dust is what a column's name implies about Galactic extinction.
type dust int

const (
	// dustUnknown is taken as removed, unless the file has an extinction column.
	dustUnknown dust = iota
	// dustNative is removed by the definition of the native columns, unless the options say otherwise.
	dustNative
	// dustRemoved is in the name itself: a correction would be the second.
	dustRemoved
	dustPresent
)

var (
	dereddenedName = regexp.MustCompile(`(?i)dered|ext_?corr`)
	// correctionWord also takes in "corrected", which may speak of the aperture.
	correctionWord = regexp.MustCompile(`(?i)^dered_|_?(dered(dened)?|ext_?corr|corrected)`)
	// measurementWord in a band's name shows that MAG_AUTO_G only happens to fit mag_{band}.
	measurementWord = regexp.MustCompile(`(?i)auto|aper|psf|petro|model|iso|kron|best|lsst`)

	ebvName        = regexp.MustCompile(`(?i)(^|[^a-z]|mw|sfd|gal)e[_(]?b[-_m]?v|reddening`)
	extinctionName = regexp.MustCompile(`(?i)extinc|transmission`)
	// shortExtinction are patterns so plain that they count only if every band has one.
	shortExtinction = []string{"a_{band}", "a{band}", "ext_{band}", "a_fiducial_{band}", "a_sed_sfd98_{band}", "a_sfd_{band}"}
)

// correctedPatterns lists the customary names for a pattern's corrected twin.
func correctedPatterns(pattern string) []string {
	return append(qualified(pattern, "dered", "dereddened", "corrected"), "dered_"+pattern)
}

// dustOf returns what the names imply for band b.
func (r *resolver) dustOf(m match, b int) dust {
	switch {
	case dereddenedName.MatchString(m.values[b].name):
		return dustRemoved
	case m.dust == dustNative && measurementWord.MatchString(r.layout.Bands[b]):
		return dustUnknown
	}
	return m.dust
}

// shows reports whether the file has a pattern's column for the first band that
// is read. The column is then part of the reading, as the reading depends on it.
func (r *resolver) shows(pattern string) bool {
	s, _ := r.find(expand(pattern, r.layout.Bands[slices.Index(r.skipped, false)]))
	if s.found() {
		r.evidence = append(r.evidence, s)
	}
	return s.found()
}

// inContext returns what a spelling means beside the file's other columns. If
// those show it to be raw, the better spellings of the same measurement come
// first, and the last is still s.
func (r *resolver) inContext(s spelling) []spelling {
	if s.dust != dustUnknown && s.dust != dustNative {
		return []spelling{s}
	}
	if s.dust == dustNative {
		if !r.shows(s.pattern) {
			return []spelling{s}
		}
		// Data Lab's Legacy tables have a raw mag_g, with no error of its own.
		isLegacy := slices.ContainsFunc(legacySigns, r.shows) || r.survey.Name == decam.Name && r.shows(legacyIvar)
		if isLegacy && !slices.ContainsFunc(errorPatterns(s.pattern), r.shows) {
			return append(slices.Clone(legacySpellings), legacyRawMagnitudes)
		}
		if r.shows(legacyTransmission) {
			s.dust = dustUnknown
		}
	}
	twins := correctedPatterns(s.pattern)
	i := slices.IndexFunc(twins, r.shows)
	if i < 0 {
		return []spelling{s}
	}
	twin := unknownSpelling(twins[i])
	s.dust, s.family, twin.family = dustPresent, s.pattern, s.pattern
	return []spelling{twin, s}
}

// checkNoExtinction refuses photometry that would go uncorrected in a file with
// an extinction column: only its owner knows whether that was applied.
func (r *resolver) checkNoExtinction(m match, b int) error {
	if r.noExtinction {
		return nil
	}
	column, apply := r.findAnyExtinction(m)
	if r.noExtinction = column == ""; r.noExtinction {
		return nil
	}
	return setting.Errorf("the file has the extinction column %q, and does not show whether %q is corrected by it: pass %v if the photometry is raw, or %s if it is corrected",
		column, m.values[b].name, apply, settingDereddened)
}

// findAnyExtinction returns a column that looks like an extinction, or "", and
// the advice that would apply it.
func (r *resolver) findAnyExtinction(m match) (column string, apply error) {
	var ebv, other string
	patterns := slices.Clone(shortExtinction)
	for i, name := range r.names {
		switch {
		case slices.ContainsFunc(m.values, func(s source) bool { return s.found() && s.column == i }):
		case extinctionName.MatchString(name):
			pattern, perBand := patternOf(name, r.layout.Bands)
			if other = name; perBand || r.isVector(source{column: i}) {
				patterns = append(patterns, pattern)
			}
		case ebvName.MatchString(name) && (ebv == "" || slices.Contains(ebvColumns, fold(name))):
			ebv = name
		}
	}
	for _, pattern := range patterns {
		if first := r.findInEveryBand(m, pattern); first.found() {
			return first.name, setting.Errorf("%s", settingExtinctionColumns.To(pattern))
		}
	}
	if ebv != "" {
		return ebv, setting.Errorf("%s", settingEBV.To(ebv))
	}
	return other, setting.Errorf("%s with a column of E(B−V) or %s with one for each band", settingEBV, settingExtinctionColumns)
}

// findInEveryBand returns one of a pattern's columns, if each band that is read has its own.
func (r *resolver) findInEveryBand(m match, pattern string) (first source) {
	for b, value := range slices.Backward(m.values) {
		if r.skipped[b] {
			continue
		}
		if first, _ = r.findBeside(m, b, []string{pattern}); !first.found() || first == value {
			return source{}
		}
	}
	return first
}

// patternOf puts {band} for the last word of a name that is one of the bands.
// It returns the name itself if none is.
func patternOf(name string, bands []string) (string, bool) {
	words := strings.Split(name, "_")
	for i, word := range slices.Backward(words) {
		if len(words) > 1 && slices.ContainsFunc(bands, func(band string) bool { return strings.EqualFold(band, word) }) {
			words[i] = placeholder
			return strings.Join(words, "_"), true
		}
	}
	return name, false
}
