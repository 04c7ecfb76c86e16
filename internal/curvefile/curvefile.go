// Package curvefile reads filter curves and SEDs from text files of two columns: the wavelength
// in Å, and the response or f_λ. It also reads EAZY's FILTER.RES and translate file.
//
// Titles and headers above the table and comments are skipped. A header that says nm or µm is
// believed only where the numbers cannot be Å, since published curves say nm over values in Å.
package curvefile

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gonum.org/v1/gonum/floats"

	"github.com/photoz/photoz/fitter"
)

// maxBytes is room for half a million points.
const maxBytes = 32 << 20

var (
	saysNanometres = regexp.MustCompile(`(?i)(^|[^a-z])(nm|nanomet(er|re)s?)([^a-z]|$)`)
	saysMicrons    = regexp.MustCompile(`(?i)(^|[^a-z])([uµ]m|microns?|micromet(er|re)s?)([^a-z]|$)`)
	saysFNu        = regexp.MustCompile(`(?i)(^|[^a-z])([fl]_?(nu|ν)|[muµn]?jy|hz)([^a-z]|$)`)
	saysFLambda    = regexp.MustCompile(`(?i)(^|[^a-z])[fl]_?(lam|λ)`)
)

// ReadFilter reads a photon-counting filter curve, which takes its name from the file.
func ReadFilter(path string) (fitter.Filter, error) { return read(path, filterOf) }

// ReadSED reads a rest-frame spectrum, which takes its name from the file.
func ReadSED(path string) (fitter.SED, error) { return read(path, sedOf) }

func read[Curve any](path string, build func(name string, t table) (Curve, error)) (Curve, error) {
	return parseFile(path, func(text string) (curve Curve, err error) {
		t, err := parse(text)
		if err != nil {
			return curve, err
		}
		return build(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), t)
	})
}

// parseFile gives parse a file's text, in UTF-8, and names the file in its error.
func parseFile[T any](path string, parse func(text string) (T, error)) (content T, err error) {
	f, err := os.Open(path)
	if err != nil {
		return content, err
	}
	defer f.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(f, maxBytes+1), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return content, err
	}
	if len(text) > maxBytes {
		return content, fmt.Errorf("%s: such a file may take at most %d MiB: check its name, or sample a curve more coarsely", path, maxBytes>>20)
	}
	if content, err = parse(string(text)); err != nil {
		return content, fmt.Errorf("%s: %w", path, err)
	}
	return content, nil
}

func filterOf(name string, t table) (fitter.Filter, error) {
	f, err := fitter.NewFilter(name, t.wave, t.value)
	// Below the atmosphere's cut-off, a J, H or K band in nm is likelier than a mislabelled ultraviolet one.
	if wave := t.waveByHeader(); wave != nil && (err != nil || f.Pivot() < 3000) {
		return fitter.NewFilter(name, wave, t.value)
	}
	return f, err
}

func sedOf(name string, t table) (fitter.SED, error) {
	if unit := saysFNu.FindStringSubmatch(t.header); unit != nil && !saysFLambda.MatchString(t.header) {
		return fitter.SED{}, fmt.Errorf("the header says %q, but an SED must be f_λ: divide by the wavelength squared, and correct the header", unit[2])
	}
	s, err := fitter.NewSED(name, t.wave, t.value)
	if wave := t.waveByHeader(); wave != nil && err != nil {
		return fitter.NewSED(name, wave, t.value)
	}
	return s, err
}

// waveByHeader converts the wavelengths to Å from the unit that the header names, or returns nil.
func (t table) waveByHeader() []float64 {
	nm, microns := saysNanometres.MatchString(t.header), saysMicrons.MatchString(t.header)
	if nm == microns {
		return nil
	}
	scale := 10.0
	if microns {
		scale = 1e4
	}
	return floats.ScaleTo(make([]float64, len(t.wave)), scale, t.wave)
}
