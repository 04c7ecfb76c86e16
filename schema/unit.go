package schema

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/photoz/photoz/internal/suggest"
	"github.com/photoz/photoz/setting"
)

// ZeroPoint is the AB magnitude of 1 µJy, the unit of normalised fluxes.
const ZeroPoint = 23.9

// FluxOf converts an AB magnitude to µJy.
func FluxOf(mag float64) float64 { return math.Pow(10, -0.4*(mag-ZeroPoint)) }

// Unit is the unit of a catalogue's photometry: one of the constants, or a flux
// density as astropy and FITS write it, such as "1e-6 Jy".
type Unit string

// The units that have a name.
const (
	UnitMag          Unit = "mag"
	UnitNanojanskys  Unit = "nJy"
	UnitMicrojanskys Unit = "uJy"
	UnitMillijanskys Unit = "mJy"
	UnitJanskys      Unit = "Jy"
	UnitNanomaggies  Unit = "nanomaggies"
	UnitMaggies      Unit = "maggies"
	// UnitCGS is erg/s/cm²/Hz.
	UnitCGS Unit = "cgs"
)

// UnitNames lists the units that have a name, magnitudes first.
func UnitNames() []string {
	names := make([]string, len(namedUnits))
	for i, u := range namedUnits {
		names[i] = string(u.name)
	}
	return names
}

type unitKind int

const (
	kindMagnitude unitKind = iota + 1
	kindMaggies            // a flux that counts from a survey's zero point
	kindJanskys
)

// unit is what a Unit means. The zero unit is a flux of unknown scale.
type unit struct {
	name Unit
	kind unitKind
	// size is in µJy for a flux, and in magnitudes otherwise.
	size float64
}

var (
	magnitudes  = unit{UnitMag, kindMagnitude, 1}
	nanojanskys = unit{UnitNanojanskys, kindJanskys, 1e-3}
	nanomaggies = unit{UnitNanomaggies, kindMaggies, FluxOf(22.5)}
	namedUnits  = []unit{
		magnitudes, nanojanskys, {UnitMicrojanskys, kindJanskys, 1}, {UnitMillijanskys, kindJanskys, 1e3}, {UnitJanskys, kindJanskys, 1e6},
		nanomaggies, {UnitMaggies, kindMaggies, FluxOf(0)}, {UnitCGS, kindJanskys, 1e29},
	}
)

func (u unit) isMagnitude() bool { return u.kind == kindMagnitude }

// greatestZeroPoint leaves room for erg/s/cm²/Hz, which is −48.6, and for W/m²/Hz.
const greatestZeroPoint = 60

const zeroPointUnit = "flux of zero point "

// declaredUnit reads a unit that is given by its name or by its zero point.
func declaredUnit(name string, zeroPoint *float64) (unit, bool) {
	if zeroPoint != nil {
		return unit{Unit(fmt.Sprint(zeroPointUnit, *zeroPoint)), kindJanskys, FluxOf(*zeroPoint)}, true
	}
	u, err := parseUnit(name)
	return u, err == nil
}

// choice is the setting that declares the unit.
func (u unit) choice() setting.Choice {
	if zeroPoint, ok := strings.CutPrefix(string(u.name), zeroPointUnit); ok {
		return settingFluxZeroPoint.To(zeroPoint)
	}
	return settingUnit.To(string(u.name))
}

// parseUnit reads the unit of a band's values.
func parseUnit(text string) (unit, error) {
	u, inverseSquare, ok := parseAnyUnit(text)
	if !ok || inverseSquare || u.isMagnitude() && u != magnitudes {
		return unit{}, fmt.Errorf("unknown unit %.60q%s: the units are %s, and their multiples such as 1e-6 Jy",
			text, suggest.Hint(text, UnitNames()), strings.Join(UnitNames(), ", "))
	}
	return u, nil
}

// parseAnyUnit reads a unit of photometry, or its inverse square.
func parseAnyUnit(text string) (u unit, inverseSquare, ok bool) {
	if systemOfUnit(text) != "" {
		return magnitudes, false, true
	}
	q, ok := parseQuantity(text)
	if !ok {
		return unit{}, false, false
	}
	for kind, base := range map[unitKind]quantity{kindMagnitude: oneMagnitude, kindMaggies: oneMicrojanskyInMaggies, kindJanskys: oneMicrojansky} {
		switch q.powers {
		case base.powers:
			u = unit{kind: kind, size: q.scale / base.scale}
		case base.pow(-2).powers:
			u, inverseSquare = unit{kind: kind, size: 1 / math.Sqrt(q.scale) / base.scale}, true
		}
	}
	// A named unit keeps its exact size, so that every spelling gives the same bits.
	for _, named := range namedUnits {
		if named.kind == u.kind && math.Abs(u.size/named.size-1) < 1e-9 {
			return named, inverseSquare, true
		}
	}
	u.name = Unit(strings.TrimSpace(text))
	return u, inverseSquare, u.size > 1e-40 && u.size < 1e40
}

// MagSystem is a system of magnitudes, as [MetaMagSystem] writes it.
type MagSystem string

// The magnitude systems.
const (
	SystemAB   MagSystem = "ab"
	SystemVega MagSystem = "vega"
	// SystemSDSS is asinh magnitudes on SDSS's own zero points.
	SystemSDSS MagSystem = "sdss"
)

var unitPunctuation = strings.NewReplacer(" ", "", "(", "", ")", "", "[", "", "]", "", "_", "", ".", "", "'", "")

// systemOfUnit returns the system that a unit such as "mag(AB)" states, or "".
func systemOfUnit(text string) MagSystem {
	switch unitPunctuation.Replace(fold(text)) {
	case "magab", "abmag":
		return SystemAB
	case "magvega", "vegamag":
		return SystemVega
	}
	return ""
}

// ParseMagSystem returns the constant for a system's name in any letter case.
func ParseMagSystem(name string) (MagSystem, error) {
	systems := []string{string(SystemAB), string(SystemVega), string(SystemSDSS)}
	switch system := fold(name); {
	case slices.Contains(systems, system):
		return MagSystem(system), nil
	case system == "asinh":
		return SystemSDSS, nil
	}
	return "", fmt.Errorf("unknown magnitude system %q%s: the systems are ab, vega and sdss (asinh)", name, suggest.Hint(name, systems))
}
