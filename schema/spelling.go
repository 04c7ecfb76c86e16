package schema

import (
	"slices"
	"strings"
)

// placeholder stands for a band's name in a pattern. A pattern without it
// names a vector column with one element for each band.
const placeholder = "{band}"

// dust is what a spelling implies about Galactic extinction.
type dust int

const (
	dustAssumedRemoved dust = iota // unless a flag or an extinction column says otherwise
	dustRemoved                    // by the name itself: a correction would be the second
	dustPresent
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
	unit       unit   // the zero unit is a flux of unknown scale
	system     string // "" is the survey's
	dust       dust
	// needsIvar marks a name so plain that only its ivar columns identify it.
	needsIvar bool
	// wide allows a vector to go on with other surveys' bands.
	wide bool
}

var (
	native     = spelling{pattern: "mag_{band}", unit: magnitudes}
	nativeFlux = spelling{pattern: "flux_{band}", extinction: []string{"mw_transmission_{band}"}}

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

	lsstSpellings = []spelling{
		{pattern: "mag_{band}_lsst", unit: magnitudes},
		rubinFlux("gaap1p0"), rubinFlux("cModel"), rubinFlux("sersic"), rubinFlux("kron"), rubinFlux("psf"),
	}

	decamSpellings = []spelling{
		{pattern: "FLUX_{band}", extinction: []string{"MW_TRANSMISSION_{band}"}, unit: nanomaggies, dust: dustPresent, needsIvar: true},
		{pattern: "dered_mag_{band}", unit: magnitudes, dust: dustRemoved},
		{pattern: "MAG_AUTO_{band}_DERED", family: "auto", errors: []string{"MAGERR_AUTO_{band}"}, unit: magnitudes, dust: dustRemoved},
		{pattern: "MAG_AUTO_{band}", family: "auto", unit: magnitudes, dust: dustPresent},
	}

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

func rubinFlux(name string) spelling {
	return spelling{pattern: "{band}_" + name + "Flux", unit: nanojanskys, dust: dustPresent}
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
		known = slices.Concat(known, sdssSpellings, lsstSpellings)
	}
	known = slices.DeleteFunc(known, func(k spelling) bool {
		return fold(k.pattern) != fold(pattern) || s.Name == "" && pattern == placeholder
	})
	if len(known) == 0 {
		known = []spelling{{unit: unitImpliedBy(pattern)}}
	}
	for i := range known {
		known[i].pattern = pattern
	}
	return known
}

// unitImpliedBy takes an unknown column for magnitudes unless its name says flux.
func unitImpliedBy(name string) unit {
	name = fold(name)
	if strings.Contains(name, "flux") || strings.Contains(name, "maggies") || strings.HasPrefix(name, "f_") {
		return unit{}
	}
	return magnitudes
}

// errorPatterns lists the customary names for the errors of a value pattern.
func errorPatterns(pattern string) []string {
	names := qualified(pattern, "err", "error")
	if rest, ok := strings.CutPrefix(fold(pattern), "f_"); ok {
		names = append(names, "ferr_"+rest)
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
