package schema

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// quantity is a number times powers of the base units. The hertz is a base of
// its own, so that only a flux per unit frequency passes for one.
type quantity struct {
	scale  float64
	powers powers
}

type powers [baseUnits]int

const (
	baseMag = iota
	baseMaggy
	baseErg
	baseSecond
	baseCentimetre
	baseHertz
	baseUnits
)

var (
	perFrequency            = powers{baseErg: 1, baseSecond: -1, baseCentimetre: -2, baseHertz: -1}
	oneMicrojansky          = quantity{1e-29, perFrequency}
	oneMicrojanskyInMaggies = quantity{1 / FluxOf(0), powers{baseMaggy: 1}}
	oneMagnitude            = quantity{1, powers{baseMag: 1}}

	unitSymbols = []struct {
		pattern *regexp.Regexp
		quantity
	}{
		{prefixed("mags?|magnitudes?"), oneMagnitude},
		{prefixed("mgy|maggy|maggies?"), quantity{1, powers{baseMaggy: 1}}},
		{prefixed("jy|janskys?|janskies"), quantity{1e-23, perFrequency}},
		{prefixed("cgs"), quantity{1, perFrequency}},
		{prefixed("ergs?"), quantity{1, powers{baseErg: 1}}},
		{prefixed("w"), quantity{1e7, powers{baseErg: 1, baseSecond: -1}}},
		{prefixed("s"), quantity{1, powers{baseSecond: 1}}},
		{prefixed("m"), quantity{100, powers{baseCentimetre: 1}}},
		{prefixed("hz"), quantity{1, powers{baseHertz: 1}}},
	}
	unitPrefixes = map[string]float64{
		"": 1, "p": 1e-12, "pico": 1e-12, "n": 1e-9, "nano": 1e-9, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "mu": 1e-6, "micro": 1e-6,
		"m": 1e-3, "milli": 1e-3, "c": 1e-2, "k": 1e3,
	}

	// A factor is a number or a symbol. CDS writes 10⁻⁶ as 10-6, and s⁻¹ as s-1.
	unitFactor   = regexp.MustCompile(`^(?:(\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)|(\pL+))`)
	unitExponent = regexp.MustCompile(`^(?:\*\*|\^)?(?:([-+]?\d{1,2})|[({]([-+]?\d{1,2})[)}])`)
	unitSigns    = strings.NewReplacer("'", "", "²", "^2", "⁻²", "^-2", "⁻¹", "^-1", "×", " ", "x10", " 10")
)

func prefixed(symbols string) *regexp.Regexp { return regexp.MustCompile(`^(.*?)(?:` + symbols + `)$`) }

func (q quantity) pow(n int) quantity {
	q.scale = math.Pow(q.scale, float64(n))
	for i := range q.powers {
		q.powers[i] *= n
	}
	return q
}

func (q quantity) times(other quantity) quantity {
	q.scale *= other.scale
	for i, power := range other.powers {
		q.powers[i] += power
	}
	return q
}

// parseQuantity reads a unit in the forms of astropy, FITS, VOUnit and CDS.
func parseQuantity(text string) (quantity, bool) {
	const longest = 100
	if len(text) > longest {
		return quantity{}, false
	}
	q, rest, ok := parseProduct(unitSigns.Replace(text))
	return q, ok && rest == ""
}

// parseProduct reads factors up to a closing bracket. As in astropy, all that
// follows a slash is below the line.
func parseProduct(text string) (q quantity, rest string, ok bool) {
	q.scale = 1
	sign := 1
	for {
		text = strings.TrimLeft(text, " .*")
		if text == "" || text[0] == ')' {
			return q, text, true
		}
		if text[0] == '/' {
			text, sign = text[1:], -1
			continue
		}
		var factor quantity
		if factor, text, ok = parseFactor(text); !ok {
			return q, text, false
		}
		exponent := 1
		if found := unitExponent.FindStringSubmatch(text); found != nil {
			exponent, _ = strconv.Atoi(found[1] + found[2])
			text = text[len(found[0]):]
		}
		q = q.times(factor.pow(sign * exponent))
	}
}

func parseFactor(text string) (q quantity, rest string, ok bool) {
	if text[0] == '(' {
		q, rest, ok = parseProduct(text[1:])
		rest, closed := strings.CutPrefix(rest, ")")
		return q, rest, ok && closed
	}
	found := unitFactor.FindStringSubmatch(text)
	if found == nil {
		return q, text, false
	}
	rest = text[len(found[0]):]
	if found[1] != "" {
		number, err := strconv.ParseFloat(found[1], 64)
		return quantity{scale: number}, rest, err == nil
	}
	q, ok = parseSymbol(found[2])
	return q, rest, ok
}

// parseSymbol forgives letter case, except that MJy is not mJy.
func parseSymbol(word string) (quantity, bool) {
	for _, symbol := range unitSymbols {
		if found := symbol.pattern.FindStringSubmatch(fold(word)); found != nil {
			if scale, ok := unitPrefixes[found[1]]; ok {
				if word == "MJy" {
					scale = 1e6
				}
				return symbol.times(quantity{scale: scale}), true
			}
		}
	}
	return quantity{}, false
}
