package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// FindBands returns the bands of a catalogue that has no preset: o.Bands, or
// else those that its mag_X columns (or o's patterns) name. Found bands run from
// blue to red where their names are customary, whatever the columns' order.
func FindBands(s *arrow.Schema, o Options) ([]string, error) {
	if len(o.Bands) > 0 {
		bands := make([]string, len(o.Bands))
		for i, band := range o.Bands {
			bands[i] = strings.TrimSpace(band)
		}
		return bands, Layout{Bands: bands}.Validate()
	}
	mapped, err := parseBandColumns(o.BandColumns)
	if err != nil {
		return nil, err
	}
	if o.Columns == placeholder || o.Columns != "" && !strings.Contains(o.Columns, placeholder) {
		return nil, fmt.Errorf("--columns %q does not show which bands there are: list them with --bands, or name a preset with --survey", o.Columns)
	}
	c := indexColumns(s)
	bands := c.bandsMatching(cmp.Or(o.Columns, native.pattern), o)
	if len(bands) == 0 && !o.namesColumns() {
		bands = c.bandsMatching(nativeFlux.pattern, o)
	}
	// MAG_AUTO_U fits mag_{band} only by accident, so it does not win over other sets.
	plain := slices.ContainsFunc(bands, func(band string) bool { return !strings.Contains(band, "_") })
	if len(bands) > 0 && !plain && !o.namesColumns() && len(c.likelyPatterns()) > 1 {
		return nil, fmt.Errorf("several sets of columns could be the photometry: choose one with %s, or list the bands with --bands", c.columnsAdvice())
	}
	for _, m := range mapped {
		bands = append(bands, m.band)
	}
	if len(bands) == 0 {
		return nil, fmt.Errorf("%w: no column is named like %s among %s; name a preset with --survey, or the columns with %s",
			ErrNoPhotometry, cmp.Or(o.Columns, native.pattern), c.listing(), c.columnsAdvice())
	}
	slices.SortFunc(bands, func(a, b string) int {
		return cmp.Or(cmp.Compare(wavelengthRank(a), wavelengthRank(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
	bands = slices.Compact(bands)
	return bands, Layout{Bands: bands}.Validate()
}

// bandsMatching returns what stands for {band} in the columns that fit pattern,
// leaving out those that are errors or extinctions.
func (c *columns) bandsMatching(pattern string, o Options) []string {
	others := slices.Concat(errorPatterns(pattern), ivarPatterns(pattern), []string{o.ErrorColumns, o.IvarColumns, o.ExtinctionColumns})
	var bands []string
	for _, name := range c.names {
		band, ok := bandIn(name, pattern)
		if ok && !slices.ContainsFunc(others, func(other string) bool { _, is := bandIn(name, other); return is }) {
			bands = append(bands, band)
		}
	}
	return bands
}

// likelyPatterns lists the patterns by which three or more columns are named
// as magnitudes or fluxes in customary bands. They are offered, never assumed.
func (c *columns) likelyPatterns() []string {
	var patterns []string
	seen := map[string]int{}
	for _, name := range c.names {
		has := func(word string) bool { return strings.Contains(fold(name), word) }
		first, last := strings.IndexByte(name, '_'), strings.LastIndexByte(name, '_')
		var pattern string
		switch {
		case first < 0 || !has("mag") && !has("flux") || has("err") || has("ivar"):
			continue
		case slices.Contains(bandsByWavelength, fold(name[last+1:])):
			pattern = name[:last+1] + placeholder
		case slices.Contains(bandsByWavelength, fold(name[:first])):
			pattern = placeholder + name[first:]
		default:
			continue
		}
		if seen[pattern]++; seen[pattern] == 3 {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// columnsAdvice offers --columns with the file's likely patterns, or an example.
func (c *columns) columnsAdvice() string {
	patterns := c.likelyPatterns()
	if len(patterns) == 0 {
		return "--columns and a pattern such as 'MAG_APER_{band}'"
	}
	return columnsChoices(patterns[:min(len(patterns), 8)])
}

func columnsChoices(patterns []string) string {
	choices := make([]string, len(patterns))
	for i, pattern := range patterns {
		choices[i] = "--columns " + shellQuote(pattern)
	}
	return strings.Join(choices, " or ")
}
