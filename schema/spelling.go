package schema

import (
	"slices"
	"strings"
)

// placeholder stands for a band's name in a pattern. A pattern without it
// names a vector column with one element for each band.
const placeholder = "{band}"

const (
	legacyTransmission = "mw_transmission_{band}"
	legacyIvar         = "flux_ivar_{band}"
)

// spelling is one way in which a survey names its photometry.
type spelling struct {
	pattern string
	// family is shared by spellings of one measurement, which do not compete:
	// the first that fits is read.
	family string
	// errors are the error patterns that errorPatterns cannot derive.
	errors     []string
	extinction []string
	// rawIvar is the pattern of the inverse variances of the raw flux in
	// nanomaggies, for a spelling that has no errors of its own.
	rawIvar string
	unit    unit      // the zero unit is a flux of unknown scale
	system  MagSystem // "" is the survey's
	dust    dust
	// needsIvar marks a name so plain that only its ivar columns identify it.
	needsIvar bool
	// wide allows a vector to go on with other surveys' bands.
	wide bool
}

var (
	native     = spelling{pattern: "mag_{band}", unit: magnitudes, dust: dustNative}
	nativeFlux = spelling{pattern: "flux_{band}", extinction: []string{legacyTransmission}}

	sdssModelErrors = []string{"err_{band}", "modelMagErr_{band}"}
	sdssExtinction  = []string{"extinction_{band}", "EXTINCTION"}
	sdssSpellings   = slices.Concat(
		[]spelling{{pattern: "dered_{band}", family: "model", errors: sdssModelErrors, unit: magnitudes, system: SystemSDSS, dust: dustRemoved}},
		sdssMeasurement("model", sdssModelErrors...),
		[]spelling{{pattern: placeholder, family: "model", errors: sdssModelErrors, extinction: sdssExtinction, unit: magnitudes, dust: dustPresent}},
		sdssMeasurement("cModel"), sdssMeasurement("petro"), sdssMeasurement("psf"), sdssMeasurement("fiber"),
		// Files of this name hold maggies or nanomaggies, so it implies no unit.
		[]spelling{{pattern: "MAGGIES", system: SystemSDSS, wide: true}},
	)

	lsstSpellings = slices.Concat(
		[]spelling{{pattern: "mag_{band}_lsst", unit: magnitudes}},
		rubinMeasurement("gaap1p0"), rubinMeasurement("cModel"), rubinMeasurement("sersic"), rubinMeasurement("kron"), rubinMeasurement("psf"),
	)

	// The fluxes come first: a magnitude cannot hold a negative one.
	legacySpellings = []spelling{
		legacyMeasurement(spelling{pattern: "FLUX_{band}", unit: nanomaggies, dust: dustPresent, needsIvar: true}),
		legacyMeasurement(spelling{pattern: "dered_flux_{band}", unit: nanomaggies, dust: dustRemoved}),
		legacyMeasurement(spelling{pattern: "dered_mag_{band}", errors: errorPatterns(native.pattern), unit: magnitudes, dust: dustRemoved}),
	}
	legacyRawMagnitudes = legacyMeasurement(spelling{pattern: native.pattern, unit: magnitudes, dust: dustPresent})
	// legacySigns are columns that only the Legacy Surveys' tables have.
	legacySigns = []string{legacyTransmission, "dered_mag_{band}", "dered_flux_{band}", "ls_id"}

	decamSpellings = slices.Concat(
		legacySpellings,
		desMeasurement("MAG_AUTO_{band}", "MAG_AUTO_{band}_DERED"),
		desMeasurement("BDF_MAG_{band}", "BDF_MAG_{band}_CORRECTED"),
		desMeasurement("SOF_CM_MAG_{band}", "SOF_CM_MAG_CORRECTED_{band}"),
		desMeasurement("MOF_CM_MAG_{band}", "MOF_CM_MAG_CORRECTED_{band}"),
	)

	ebvColumns = []string{"ebv", "ebv_sfd98"}
)

// sdssMeasurement spells one of SDSS's measurements as SkyServer's columns and
// as the vectors of its FITS files.
func sdssMeasurement(name string, errors ...string) []spelling {
	mag := spelling{family: name, extinction: sdssExtinction, unit: magnitudes, system: SystemSDSS, dust: dustPresent}
	flux := mag
	mag.errors, flux.unit = errors, nanomaggies
	named := func(s spelling, pattern string) spelling {
		s.pattern = pattern
		return s
	}
	return []spelling{
		named(mag, name+"Mag_{band}"), named(flux, name+"Flux_{band}"),
		named(flux, strings.ToUpper(name)+"FLUX"), named(mag, strings.ToUpper(name)+"MAG"),
	}
}

func rubinMeasurement(name string) []spelling {
	return []spelling{
		{pattern: "{band}_" + name + "Flux", family: name, unit: nanojanskys, dust: dustPresent},
		{pattern: "{band}_" + name + "Mag", family: name, unit: magnitudes, dust: dustPresent},
	}
}

func legacyMeasurement(s spelling) spelling {
	s.family, s.system, s.rawIvar, s.extinction = "tractor", SystemAB, legacyIvar, []string{legacyTransmission}
	return s
}

func desMeasurement(raw, corrected string) []spelling {
	return []spelling{
		{pattern: corrected, family: raw, errors: errorPatterns(raw), unit: magnitudes, dust: dustRemoved},
		{pattern: raw, family: raw, unit: magnitudes, dust: dustPresent},
	}
}

// hasRawIvar reports whether a column of errors is one of rawIvar's.
func (s spelling) hasRawIvar(errors source) bool {
	_, ok := bandIn(errors.name, s.rawIvar)
	return ok
}

// spellingsOf lists the spellings tried for a survey, the native one first.
func spellingsOf(s Survey) []spelling {
	return slices.Concat([]spelling{native}, s.spellings, []spelling{nativeFlux})
}

// spellingsFor returns what may be meant by a user's pattern: the spellings of
// that name, which bring their unit, errors and extinction, or else a new one.
func spellingsFor(pattern string, s Survey) []spelling {
	known := spellingsOf(s)
	if s.Name == "" {
		known = slices.Concat(known, sdssSpellings, lsstSpellings, decamSpellings)
	}
	known = slices.DeleteFunc(known, func(k spelling) bool {
		return fold(k.pattern) != fold(pattern) || s.Name == "" && pattern == placeholder
	})
	if len(known) == 0 {
		known = []spelling{unknownSpelling(pattern)}
	}
	for i := range known {
		known[i].pattern = pattern
	}
	return known
}

// unknownSpelling takes a pattern for magnitudes unless its name says flux.
func unknownSpelling(pattern string) spelling {
	s := spelling{pattern: pattern}
	if !namedAsFlux(pattern) {
		// A correction leaves a magnitude's error as it was.
		s.unit, s.errors = magnitudes, errorPatterns(correctionWord.ReplaceAllString(pattern, ""))
	}
	if dereddenedName.MatchString(pattern) {
		s.dust = dustRemoved
	}
	return s
}

func namedAsFlux(name string) bool {
	name = fold(name)
	return strings.Contains(name, "flux") || strings.Contains(name, "maggies") || strings.HasPrefix(name, "f_")
}

// errorPatterns lists the customary names for the errors of a value pattern.
func errorPatterns(pattern string) []string {
	names := qualified(pattern, "err", "error")
	if rest, ok := strings.CutPrefix(fold(pattern), "f_"); ok {
		names = append(names, "ferr_"+rest, "e_"+rest)
	}
	return append(names, "e_"+pattern)
}

func ivarPatterns(pattern string) []string { return qualified(pattern, "ivar") }

// qualified puts each word after the pattern's "mag" or "flux", and at its end.
func qualified(pattern string, words ...string) []string {
	var names []string
	pattern = fold(pattern)
	for _, word := range words {
		for _, joint := range []string{"_" + word, word} {
			for _, stem := range []string{"mag", "flux"} {
				if strings.Contains(pattern, stem) {
					names = append(names, strings.Replace(pattern, stem, stem+joint, 1))
				}
			}
			names = append(names, pattern+joint)
		}
	}
	return names
}
