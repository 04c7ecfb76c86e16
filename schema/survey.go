package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/photoz/photoz/internal/suggest"
)

// Band is one filter of a survey.
type Band struct {
	Name string
	// Filter names the built-in curve, as speclite does: "sdss2010-u".
	Filter string
	// VegaOffset is m_AB − m_Vega.
	VegaOffset float64
	// Softening is b of the asinh magnitude m, where
	// f/f₀ = 2b·sinh(−m·ln10/2.5 − ln b). It is 0 outside SDSS.
	Softening float64
	// ABOffset is m_AB − m on the survey's own zero points, a factor on f.
	ABOffset float64
	// Extinction is A/E(B−V), for E(B−V) from the SFD map.
	Extinction float64

	// limit is a rough 5σ depth in AB. It only sets the scale of junk.
	limit float64
}

// Survey is a preset: bands in order of wavelength, and how they are written.
type Survey struct {
	Name  string
	Bands []Band
	// ZMax and ZStep are the default redshift grid; the step is in ln(1+z).
	ZMax, ZStep float64
	// MagSystem is the system of its magnitudes, or "" if a file must declare it.
	MagSystem MagSystem

	spellings []spelling
}

// Extinction coefficients are those of Schlafly & Finkbeiner (2011) for
// R_V = 3.1, or the survey's own on that scale. Vega offsets are those of Blanton & Roweis
// (2007); LSST's and DECam's are Vega's spectrum through the built-in curves.
var (
	sdss = Survey{
		Name: "sdss", ZMax: 1, ZStep: 0.005, MagSystem: SystemSDSS, spellings: sdssSpellings,
		Bands: []Band{
			{Name: "u", Filter: "sdss2010-u", VegaOffset: 0.91, Softening: 1.4e-10, ABOffset: -0.04, Extinction: 4.239, limit: 22.1},
			{Name: "g", Filter: "sdss2010-g", VegaOffset: -0.08, Softening: 0.9e-10, Extinction: 3.303, limit: 23.1},
			{Name: "r", Filter: "sdss2010-r", VegaOffset: 0.16, Softening: 1.2e-10, Extinction: 2.285, limit: 22.7},
			{Name: "i", Filter: "sdss2010-i", VegaOffset: 0.37, Softening: 1.8e-10, Extinction: 1.698, limit: 22.2},
			{Name: "z", Filter: "sdss2010-z", VegaOffset: 0.54, Softening: 7.4e-10, ABOffset: 0.02, Extinction: 1.263, limit: 20.7},
		},
	}
	ubvrih = Survey{
		Name: "ubvrih", ZMax: 4, ZStep: 0.005,
		Bands: []Band{
			{Name: "U", Filter: "bessell-U", VegaOffset: 0.79, Extinction: 4.334, limit: 25.9},
			{Name: "B", Filter: "bessell-B", VegaOffset: -0.09, Extinction: 3.626, limit: 26.5},
			{Name: "V", Filter: "bessell-V", VegaOffset: 0.02, Extinction: 2.742, limit: 26.1},
			{Name: "R", Filter: "bessell-R", VegaOffset: 0.21, Extinction: 2.169, limit: 25.8},
			{Name: "I", Filter: "bessell-I", VegaOffset: 0.45, Extinction: 1.505, limit: 25.1},
			{Name: "H", Filter: "twomass-H", VegaOffset: 1.39, Extinction: 0.449, limit: 21.9},
		},
	}
	lsst = Survey{
		Name: "lsst", ZMax: 3.5, ZStep: 0.005, MagSystem: SystemAB, spellings: lsstSpellings,
		Bands: []Band{
			{Name: "u", Filter: "lsst2023-u", VegaOffset: 0.61, Extinction: 4.145, limit: 25},
			{Name: "g", Filter: "lsst2023-g", VegaOffset: -0.09, Extinction: 3.237, limit: 26.5},
			{Name: "r", Filter: "lsst2023-r", VegaOffset: 0.14, Extinction: 2.273, limit: 26.5},
			{Name: "i", Filter: "lsst2023-i", VegaOffset: 0.36, Extinction: 1.684, limit: 26},
			{Name: "z", Filter: "lsst2023-z", VegaOffset: 0.51, Extinction: 1.323, limit: 25},
			{Name: "y", Filter: "lsst2023-y", VegaOffset: 0.55, Extinction: 1.088, limit: 24},
		},
	}
	decam = Survey{
		Name: "decam", ZMax: 2.5, ZStep: 0.005, MagSystem: SystemAB, spellings: decamSpellings,
		Bands: []Band{
			{Name: "u", Filter: "decam2014-u", VegaOffset: 0.34, Extinction: 3.995, limit: 23.5},
			{Name: "g", Filter: "decam2014-g", VegaOffset: -0.09, Extinction: 3.214, limit: 24.5},
			{Name: "r", Filter: "decam2014-r", VegaOffset: 0.18, Extinction: 2.165, limit: 24},
			{Name: "i", Filter: "decam2014-i", VegaOffset: 0.41, Extinction: 1.592, limit: 23.5},
			{Name: "z", Filter: "decam2014-z", VegaOffset: 0.52, Extinction: 1.211, limit: 23},
			{Name: "Y", Filter: "decam2014-Y", VegaOffset: 0.56, Extinction: 1.064, limit: 21.7},
		},
	}
	presets = []Survey{sdss, ubvrih, lsst, decam}

	// johnsonBands give the Vega offset and extinction of a band that has one
	// of these exact names and no preset.
	johnsonBands = append([]Band{
		{Name: "J", VegaOffset: 0.91, Extinction: 0.709},
		{Name: "K", VegaOffset: 1.85, Extinction: 0.302},
		{Name: "Ks", VegaOffset: 1.85, Extinction: 0.302},
	}, ubvrih.Bands...)
)

// PresetNames lists the presets.
func PresetNames() []string {
	names := make([]string, len(presets))
	for i, s := range presets {
		names[i] = s.Name
	}
	return names
}

// Preset returns the survey of that name, in any letter case.
func Preset(name string) (Survey, error) {
	for _, s := range presets {
		if s.Name == fold(name) {
			s.Bands = slices.Clone(s.Bands)
			return s, nil
		}
	}
	return Survey{}, fmt.Errorf("unknown survey %q%s: the presets are %s",
		name, suggest.Hint(name, PresetNames()), strings.Join(PresetNames(), ", "))
}

// BandNames lists the survey's bands.
func (s Survey) BandNames() []string {
	names := make([]string, len(s.Bands))
	for i, b := range s.Bands {
		names[i] = b.Name
	}
	return names
}

// Layout returns the layout of a model with all the survey's bands.
func (s Survey) Layout() Layout {
	coefficients := map[string]float64{}
	for _, b := range s.Bands {
		coefficients[b.Name] = b.Extinction
	}
	return Layout{Survey: s.Name, Bands: s.BandNames(), Training: Training{EBVCoefficients: appendBandNumbers(nil, coefficients)}}
}

func bandNamed(bands []Band, name string) (Band, bool) {
	i := slices.IndexFunc(bands, func(b Band) bool { return b.Name == name })
	if i < 0 {
		return Band{}, false
	}
	return bands[i], true
}

var bandsByWavelength = []string{"fuv", "nuv", "u", "b", "g", "v", "r", "i", "z", "y", "j", "h", "k", "ks"}

// wavelengthRank places a customary band name such as "r" or "r_lsst" in the
// spectrum. Other names rank after all of them.
func wavelengthRank(band string) int {
	letter, _, _ := strings.Cut(fold(band), "_")
	if i := slices.Index(bandsByWavelength, letter); i >= 0 {
		return i
	}
	return len(bandsByWavelength)
}

// inWavelengthOrder reports whether the names alone show the bands to run from
// blue to red.
func inWavelengthOrder(bands []string) bool {
	previous := -1
	for _, band := range bands {
		rank := wavelengthRank(band)
		if rank < previous || rank == len(bandsByWavelength) {
			return false
		}
		previous = rank
	}
	return true
}
