package fitter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/photoz/photoz/internal/suggest"
)

// An UnknownFilterError is [BuiltinFilter]'s answer to a name that it lacks.
type UnknownFilterError struct {
	Name string
	// Near lists the built-in filters that may be meant.
	Near []string
}

func (e *UnknownFilterError) Error() string {
	const most = 6
	text := fmt.Sprintf("no built-in filter is named %q", e.Name)
	if len(e.Near) > 0 && len(e.Near) <= most {
		text += " (did you mean " + strings.Join(e.Near, " or ") + "?)"
	}
	return text
}

// NearestFilterNames lists the built-in filters whose names have the most words of a name in any
// spelling, such as "JWST/NIRCam.F444W" or "irac", or else the one that is spelt most like it.
func NearestFilterNames(name string) (near []string) {
	names, asked, most := BuiltinFilterNames(), wordsOf(name), 1
	for _, candidate := range names {
		shared := 0
		for _, word := range wordsOf(candidate) {
			// sdss stands for sdss2010, and 1 for W1 or ch1.
			if slices.ContainsFunc(asked, func(a string) bool {
				return a == word || len(a) > 2 && a == strings.TrimRight(word, "0123456789") || a == strings.TrimLeftFunc(word, unicode.IsLetter)
			}) {
				shared++
			}
		}
		if shared > most {
			near, most = nil, shared
		}
		if shared == most {
			near = append(near, candidate)
		}
	}
	// A band's name alone fits many instruments, of which one may be misspelt.
	closest := suggest.Closest(name, names)
	if closest != "" && (near == nil || most == 1 && slices.Contains(asked, strings.ToLower(closest[strings.LastIndexByte(closest, '-')+1:]))) {
		return []string{closest}
	}
	return near
}

func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// ByPivot lists bands from blue to red.
func ByPivot(filters map[string]Filter) []string {
	return slices.SortedFunc(maps.Keys(filters), func(a, b string) int {
		return cmp.Or(cmp.Compare(filters[a].Pivot(), filters[b].Pivot()), cmp.Compare(a, b))
	})
}
