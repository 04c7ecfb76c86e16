package schema

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"
)

// A Translation is EAZY's translate file: it says which columns go with which filter of a
// FILTER.RES. It may list columns that a catalogue lacks. Columns that are themselves
// named F255 and E255 need none.
type Translation []Alias

// An Alias is one line of a [Translation].
type Alias struct {
	Column string `json:"column"`
	// Meaning is F255 for the flux in filter 255, E255 for its error, TOT255 for the total
	// flux in it, id or z_spec. Any other meaning sets the column aside.
	Meaning string `json:"meaning"`
	// Band names the band of a flux.
	Band string `json:"band,omitempty"`
	// Factor multiplies an error, and 0 stands for 1. If negative, it is in magnitudes and is added in quadrature.
	Factor float64 `json:"factor,omitempty"`
}

// A NumberedBand is a band with its place in a FILTER.RES, from 1.
type NumberedBand struct {
	Name   string
	Number int
}

const (
	maxAliases = 10_000
	// An error that is multiplied by offFactor or more is EAZY's way to keep a band out of the fit.
	offFactor = 1000
)

var (
	// A letter after the number tells two measurements in one filter apart.
	fluxMeaning  = regexp.MustCompile(`^F(\d{1,6})[A-Za-z]?$`)
	bareFlux     = regexp.MustCompile(`^F\d{1,6}$`)
	totalMeaning = regexp.MustCompile(`^TOT\d{1,6}$`)
	fluxAffix    = regexp.MustCompile(`(?i)^(f|flux|fnu|mag)_|_(f|flux|fnu|mag)$`)
)

func errorOf(flux string) string { return "E" + flux[1:] }

// ParseTranslation reads a translate file: on each line a column, its meaning and perhaps a factor,
// with spaces or commas between them.
func ParseTranslation(text string) (Translation, error) {
	var t Translation
	lineOf, number := map[string]int{}, 0
	for line := range strings.SplitSeq(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		number++
		line, _, _ = strings.Cut(line, "#")
		fields := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == '"' })
		if len(fields) == 0 || len(fields) > 1 && fields[0] == "column" && fields[1] == "trans" {
			continue
		}
		alias, ok := parseAlias(fields)
		if !ok {
			return nil, fmt.Errorf("line %d is %.60q: each must be a column, its meaning and perhaps a factor other than 0, as in \"e_Ks E255 1.5\"; start other lines with #", number, line)
		}
		if earlier, twice := lineOf[alias.Column]; twice {
			if slices.Contains(t, alias) {
				continue
			}
			return nil, fmt.Errorf("lines %d and %d give column %q different meanings: remove one", earlier, number, alias.Column)
		}
		if lineOf[alias.Column], t = number, append(t, alias); len(t) > maxAliases {
			return nil, fmt.Errorf("it is past the limit of %d columns", maxAliases)
		}
	}
	if len(t) == 0 {
		return nil, errors.New("it translates no column: it needs lines such as \"f_Ks F255\" and \"e_Ks E255\"")
	}
	t.nameBands()
	return t, nil
}

func parseAlias(fields []string) (a Alias, ok bool) {
	if len(fields) < 2 || len(fields) > 3 {
		return a, false
	}
	a = Alias{Column: fields[0], Meaning: fields[1]}
	if len(fields) == 2 {
		return a, true
	}
	factor, err := strconv.ParseFloat(fields[2], 64)
	if factor != 1 {
		a.Factor = factor
	}
	return a, err == nil && factor != 0 && math.Abs(factor) <= math.MaxFloat32
}

// nameBands calls the band of f_Ks "Ks". Columns of one meaning share the first one's name.
func (t Translation) nameBands() {
	named, taken := map[string]string{}, map[string]bool{}
	for i, a := range t {
		if !fluxMeaning.MatchString(a.Meaning) {
			continue
		}
		if named[a.Meaning] == "" {
			name := cmp.Or(fluxAffix.ReplaceAllString(a.Column, ""), a.Column)
			for taken[name] || bareFlux.MatchString(name) && name != a.Meaning {
				name += "_" + a.Meaning
			}
			named[a.Meaning], taken[name] = name, true
		}
		t[i].Band = named[a.Meaning]
	}
}

// Bands lists the bands that have a flux and an error in a schema or, if it is nil, in the translation.
// It leaves out those whose errors are multiplied by 1,000 or more.
func (t Translation) Bands(s *arrow.Schema) (bands []NumberedBand, err error) {
	aliases := t
	if s != nil {
		aliases = t.in(indexColumns(s))
	}
	byMeaning := aliases.byMeaning()
	for _, a := range aliases {
		digits := fluxMeaning.FindStringSubmatch(a.Meaning)
		if digits == nil || byMeaning[a.Meaning][0] != a || a.Band == "" && !bareFlux.MatchString(a.Meaning) {
			continue
		}
		errs := byMeaning[errorOf(a.Meaning)]
		switch {
		case errs == nil && a.Column != a.Meaning:
			return nil, fmt.Errorf("column %q is translated to %s, but no column is its error %s: add that line, or comment this one out with #", a.Column, a.Meaning, errorOf(a.Meaning))
		case errs != nil && errs[0].Factor < offFactor:
			number, _ := strconv.Atoi(digits[1])
			bands = append(bands, NumberedBand{cmp.Or(a.Band, a.Meaning), number})
		}
	}
	return bands, nil
}

func (t Translation) byMeaning() map[string][]Alias {
	aliases := make(map[string][]Alias, len(t))
	for _, a := range t {
		aliases[a.Meaning] = append(aliases[a.Meaning], a)
	}
	return aliases
}

// in gives each column of a catalogue its alias. One that has none means what it is named.
func (t Translation) in(c *columns) Translation {
	exact, folded := map[string]Alias{}, map[string]Alias{}
	for _, a := range slices.Backward(t) {
		if exact[a.Column] = a; len(c.like(a.Column)) == 1 {
			folded[fold(a.Column)] = a
		}
	}
	aliases := make(Translation, len(c.names))
	for i, name := range c.names {
		aliases[i] = cmp.Or(exact[name], folded[fold(name)], Alias{Meaning: name})
		aliases[i].Column = name
	}
	return aliases
}

// column returns the column that is translated to a meaning, or "".
func (t Translation) column(c *columns, meaning string) string {
	for _, a := range t {
		if a.Meaning == meaning && len(c.like(a.Column)) > 0 {
			return a.Column
		}
	}
	return ""
}

// meaningOf returns the meaning of a band's flux, such as F255, or "".
func (t Translation) meaningOf(band string) string {
	if i := slices.IndexFunc(t, func(a Alias) bool { return a.Band == band && fluxMeaning.MatchString(a.Meaning) }); i >= 0 {
		return t[i].Meaning
	}
	return bareFlux.FindString(band)
}

// translationFor is the options' translation, or else the model's.
func translationFor(l Layout, o Options) Translation {
	if o.Translation != nil {
		return o.Translation
	}
	return l.Translation
}
