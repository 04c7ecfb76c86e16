package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/setting"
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
	if o.Columns == placeholder || o.Columns != "" && !strings.Contains(o.Columns, placeholder) {
		return nil, setting.Errorf("%s does not show which bands there are: list them with %s, or name a preset with %s", settingColumns.To(o.Columns), settingBands, settingSurvey)
	}
	c := indexColumns(s)
	bands := c.namedBands(o)
	// If several structs have bands, Resolve asks which is meant.
	for _, scope := range c.structs[:min(len(c.structs), mostScopes)] {
		if named := c.scopeOf(o.Columns); len(bands) == 0 && named == "" || named == scope {
			bands = c.within(scope).namedBands(o)
		}
	}
	if o.Translation != nil || len(bands) == 0 && !o.namesColumns() {
		if numbered, err := numberedBands(s, o); err != nil || numbered != nil {
			return numbered, err
		}
	}
	// MAG_AUTO_U fits mag_{band} only by accident, so it does not win over other sets.
	plain := slices.ContainsFunc(bands, func(band string) bool { return !strings.Contains(band, "_") })
	if len(bands) > 0 && !plain && !o.namesColumns() && (len(c.likelyPatterns()) > 1 || slices.ContainsFunc(bands, correctionWord.MatchString)) {
		return nil, setting.Errorf("the columns that start with mag_ are not one for each band: choose the photometry with %v, or list the bands with %s", c.columnsAdvice(), settingBands)
	}
	bands = append(bands, sortedBands(o.BandColumns)...)
	if len(bands) == 0 {
		return nil, setting.Errorf("%w: no column is named like %s among %s; name a preset with %s, or the columns with %v",
			ErrNoPhotometry, cmp.Or(o.Columns, native.pattern), c.listing(), settingSurvey, c.columnsAdvice())
	}
	slices.SortFunc(bands, func(a, b string) int {
		return cmp.Or(cmp.Compare(wavelengthRank(a), wavelengthRank(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
	bands = slices.Compact(bands)
	return bands, Layout{Bands: bands}.Validate()
}

// namedBands returns the bands of the options' pattern, or else of the native ones.
func (c *columns) namedBands(o Options) []string {
	o.Columns, o.ErrorColumns, o.IvarColumns, o.ExtinctionColumns = c.local(o.Columns), c.local(o.ErrorColumns), c.local(o.IvarColumns), c.local(o.ExtinctionColumns)
	bands := c.bandsMatching(cmp.Or(o.Columns, native.pattern), o)
	if len(bands) == 0 && !o.namesColumns() {
		return c.bandsMatching(nativeFlux.pattern, o)
	}
	return bands
}

// numberedBands names the bands of an EAZY catalogue, and those that the options add.
func numberedBands(s *arrow.Schema, o Options) (bands []string, err error) {
	numbered, err := o.Translation.Bands(s)
	if err != nil {
		return nil, setting.Errorf("%s: %w", settingTranslation, err)
	} else if numbered == nil && o.Translation != nil {
		return nil, setting.Errorf("%w: no flux and error of %s are among the columns %s", ErrNoPhotometry, settingTranslation, indexColumns(s).listing())
	}
	for _, band := range numbered {
		if _, named := o.BandColumns[band.Name]; !named {
			bands = append(bands, band.Name)
		}
	}
	return append(bands, sortedBands(o.BandColumns)...), nil
}

// bandsMatching returns what stands for {band} in the columns that fit pattern,
// leaving out those that are errors, extinctions or corrected twins.
func (c *columns) bandsMatching(pattern string, o Options) []string {
	others := slices.Concat(errorPatterns(pattern), ivarPatterns(pattern), correctedPatterns(pattern), []string{o.ErrorColumns, o.IvarColumns, o.ExtinctionColumns})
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
// Raw columns are not offered beside their corrected twins.
func (c *columns) likelyPatterns() []string {
	var patterns []string
	seen := map[string]int{}
	for _, name := range c.names {
		has := func(word string) bool { return strings.Contains(fold(name), word) }
		pattern, ok := patternOf(name, bandsByWavelength)
		if !ok || !has("mag") && !has("flux") || has("err") || has("ivar") {
			continue
		}
		if seen[fold(pattern)]++; seen[fold(pattern)] == 3 {
			patterns = append(patterns, pattern)
		}
	}
	return slices.DeleteFunc(patterns, func(pattern string) bool {
		return slices.ContainsFunc(correctedPatterns(pattern), func(twin string) bool { return seen[fold(twin)] >= seen[fold(pattern)] })
	})
}

// columnsAdvice offers the file's likely patterns, or an example.
func (c *columns) columnsAdvice() error {
	if patterns := c.likelyPatterns(); len(patterns) > 0 {
		return oneOf(settingColumns, patterns)
	}
	if len(c.bandsMatching("f_{band}", Options{})) >= 3 {
		return setting.Errorf("%s, or EAZY's %s", settingColumns.To("f_{band}"), settingTranslation)
	}
	return setting.Errorf("%s and a pattern such as 'MAG_APER_{band}'", settingColumns)
}
