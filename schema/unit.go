package schema

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/photoz/photoz/internal/suggest"
)

// ZeroPoint is the AB magnitude of 1 µJy, the unit of normalised fluxes.
const ZeroPoint = 23.9

// FluxOf converts an AB magnitude to µJy.
func FluxOf(mag float64) float64 { return math.Pow(10, -0.4*(mag-ZeroPoint)) }

type unit struct {
	name string
	// microjanskys is the size of a flux unit, and 0 for magnitudes.
	microjanskys float64
	// relative units count from a survey's zero point, not from the jansky.
	relative bool
}

var (
	magnitudes  = unit{name: "mag", relative: true}
	nanojanskys = unit{name: "nJy", microjanskys: 1e-3}
	nanomaggies = unit{name: "nanomaggies", microjanskys: FluxOf(22.5), relative: true}
)

// units holds each unit with its other names, as unitKey writes them.
var units = []struct {
	unit
	aliases []string
}{
	{magnitudes, []string{"mags", "magnitude", "magnitudes", "magab", "abmag", "magvega", "vegamag"}},
	{nanojanskys, []string{"nanojansky", "nanojy"}},
	{unit{name: "uJy", microjanskys: 1}, []string{"µjy", "μjy", "microjansky", "microjy", "mujy"}},
	{unit{name: "mJy", microjanskys: 1e3}, []string{"millijansky"}},
	{unit{name: "Jy", microjanskys: 1e6}, []string{"jansky"}},
	{nanomaggies, []string{"nanomaggy", "nanomaggie", "nmgy", "nmaggy"}},
	{unit{name: "maggies", microjanskys: FluxOf(0), relative: true}, []string{"maggy", "maggie", "mgy"}},
	{unit{name: "cgs", microjanskys: 1e29}, []string{
		"erg/s/cm2/hz", "erg/cm2/s/hz", "erg/hzscm2", "erg/cm2hzs", "erg/scm2hz", "ergs-1cm-2hz-1", "ergcm-2s-1hz-1", "erghz-1s-1cm-2", "ergcm-2hz-1s-1",
	}},
}

var unitPunctuation = strings.NewReplacer(" ", "", "(", "", ")", "", "^", "", "*", "", ".", "", "'", "", "²", "2")

func unitKey(text string) string { return unitPunctuation.Replace(fold(text)) }

func (u unit) isMagnitude() bool { return u.relative && u.microjanskys == 0 }

// UnitNames lists the values of --unit.
func UnitNames() []string {
	names := make([]string, len(units))
	for i, u := range units {
		names[i] = u.name
	}
	return names
}

func parseUnit(text string) (unit, error) {
	key := unitKey(text)
	for _, u := range units {
		if key == fold(u.name) || slices.Contains(u.aliases, key) {
			return u.unit, nil
		}
	}
	return unit{}, fmt.Errorf("unknown unit %q%s: the units are %s",
		text, suggest.Hint(text, UnitNames()), strings.Join(UnitNames(), ", "))
}

// systemOfUnit returns the system that a unit such as "mag(AB)" states, or "".
func systemOfUnit(text string) string {
	switch unitKey(text) {
	case "magab", "abmag":
		return SystemAB
	case "magvega", "vegamag":
		return SystemVega
	}
	return ""
}

// ParseMagSystem returns the constant for a system's name in any letter case.
func ParseMagSystem(name string) (string, error) {
	systems := []string{SystemAB, SystemVega, SystemSDSS}
	switch system := fold(name); {
	case slices.Contains(systems, system):
		return system, nil
	case system == "asinh":
		return SystemSDSS, nil
	}
	return "", fmt.Errorf("unknown magnitude system %q%s: the systems are ab, vega and sdss (asinh)", name, suggest.Hint(name, systems))
}
