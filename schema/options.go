package schema

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/photoz/photoz/internal/bandnumber"
	"github.com/photoz/photoz/setting"
)

// Options says how to read a catalogue. The zero value reads the native columns
// and a preset's own spellings.
//
// In a pattern, {band} stands for a band's name. A pattern without it names a
// vector column with one element for each band. NAME[i] is element i, from 0.
type Options struct {
	// Bands chooses a new model's bands.
	Bands []string `json:"bands,omitempty"`
	// MissingBands are not read: every row has them as not observed.
	MissingBands []string `json:"missing_bands,omitempty"`

	// Columns is the pattern of the magnitudes or fluxes.
	Columns string `json:"columns,omitempty"`
	// ErrorColumns and IvarColumns are the pattern of their errors or inverse variances.
	ErrorColumns string `json:"error_columns,omitempty"`
	IvarColumns  string `json:"ivar_columns,omitempty"`
	// BandColumns are the exceptions to the patterns, by band.
	BandColumns map[string]BandColumn `json:"band_columns,omitempty"`
	// Translation names the columns as EAZY does, in place of the patterns.
	Translation Translation `json:"translation,omitempty"`

	// Unit and MagSystem take the place of what the file states.
	Unit      Unit      `json:"unit,omitempty"`
	MagSystem MagSystem `json:"mag_system,omitempty"`
	// FluxZeroPoint is the AB magnitude of a flux of 1, in place of Unit.
	FluxZeroPoint *float64 `json:"flux_zero_point,omitempty"`
	// VegaOffsets holds m_AB − m_Vega, by band.
	VegaOffsets map[string]float64 `json:"vega_offsets,omitempty"`
	// SkipUnitCheck turns off [Reading.Check].
	SkipUnitCheck bool `json:"-"`

	// EBV is the column of E(B−V) by which the photometry is to be corrected.
	EBV string `json:"ebv,omitempty"`
	// EBVCoefficients holds A/E(B−V), by band.
	EBVCoefficients map[string]float64 `json:"ebv_coefficients,omitempty"`
	// ExtinctionColumns is the pattern of each band's extinction in magnitudes,
	// or of its transmission if the name has that word.
	ExtinctionColumns string `json:"extinction_columns,omitempty"`
	// Dereddened says that the photometry is corrected, whatever its names imply.
	Dereddened bool `json:"dereddened,omitempty"`

	// The label columns, where they are not z_spec, weight, sed_true and class.
	// A catalogue must have those that are named.
	ZColumn      string `json:"z_column,omitempty"`
	WeightColumn string `json:"-"`
	TypeColumn   string `json:"-"`
	ClassColumn  string `json:"-"`
}

// BandColumn names one band's columns. Error may be "", for a customary name.
type BandColumn struct {
	Value string `json:"value"`
	Error string `json:"error,omitempty"`
}

// Validate reports the faults that show without a catalogue. [Resolve] calls it.
func (o Options) Validate() error {
	if _, err := parseUnit(string(o.Unit)); o.Unit != "" && err != nil {
		return setting.Errorf("%s: %w", settingUnit, err)
	}
	if _, err := ParseMagSystem(string(o.MagSystem)); o.MagSystem != "" && err != nil {
		return setting.Errorf("%s: %w", settingMagSystem, err)
	}
	if zp := o.FluxZeroPoint; zp != nil && o.Unit != "" {
		return setting.Errorf("%s and %s both give the unit: drop one", settingUnit, settingFluxZeroPoint)
	} else if zp != nil && !(math.Abs(*zp) <= greatestZeroPoint) {
		return setting.Errorf("%s is %g: give the AB magnitude of a flux of 1, such as 25, or 23.9 for µJy", settingFluxZeroPoint, *zp)
	}
	if o.Translation != nil && (o.Columns != "" || o.namesErrors()) {
		return setting.Errorf("%s names the fluxes and their errors: drop it, or else %s, %s and %s", settingTranslation, settingColumns, settingErrorColumns, settingIvarColumns)
	}
	if o.ErrorColumns != "" && o.IvarColumns != "" {
		return setting.Errorf("%s and %s both name the errors: give one", settingErrorColumns, settingIvarColumns)
	}
	if o.EBV != "" && o.ExtinctionColumns != "" || o.Dereddened && o.corrects() {
		return setting.Errorf("give only one of %s, %s and %s: extinction is removed once", settingEBV, settingExtinctionColumns, settingDereddened)
	}
	for _, band := range sortedBands(o.BandColumns) {
		if o.BandColumns[band].Value == "" {
			return setting.Errorf("%s: band %q has no column of values", settingBandColumns, band)
		}
	}
	return errors.Join(checkRange(settingVegaOffsets, o.VegaOffsets, -10, 10), checkRange(settingEBVCoefficients, o.EBVCoefficients, 0, 20))
}

func checkRange(name setting.Name, numbers map[string]float64, low, high float64) error {
	for _, band := range sortedBands(numbers) {
		if v := numbers[band]; !(v >= low && v <= high) {
			return setting.Errorf("%s: band %q has %g: give a number from %g to %g", name, band, v, low, high)
		}
	}
	return nil
}

func sortedBands[V any](byBand map[string]V) []string { return slices.Sorted(maps.Keys(byBand)) }

// declaredUnit is the unit that valid options give, if they give one.
func (o Options) declaredUnit() (unit, bool) { return declaredUnit(string(o.Unit), o.FluxZeroPoint) }

func (o Options) corrects() bool { return o.EBV != "" || o.ExtinctionColumns != "" }

func (o Options) namesColumns() bool { return o.Columns != "" || len(o.BandColumns) > 0 }

func (o Options) namesErrors() bool { return o.ErrorColumns != "" || o.IvarColumns != "" }

// namedLabels lists the label columns that the options name.
func (o Options) namedLabels() []setting.Choice {
	labels := []setting.Choice{
		settingZColumn.To(o.ZColumn), settingWeightColumn.To(o.WeightColumn), settingTypeColumn.To(o.TypeColumn), settingClassColumn.To(o.ClassColumn),
	}
	return slices.DeleteFunc(labels, func(c setting.Choice) bool { return c.Value == "" })
}

// ParseBandColumns reads items written BAND=COLUMN or BAND=COLUMN:ERROR_COLUMN.
func ParseBandColumns(items []string) (map[string]BandColumn, error) {
	return parseByBand(items, "BAND=COLUMN or BAND=COLUMN:ERROR_COLUMN", func(item string) (string, BandColumn, bool) {
		band, columns, _ := strings.Cut(item, "=")
		value, errColumn, _ := strings.Cut(columns, ":")
		band, c := strings.TrimSpace(band), BandColumn{strings.TrimSpace(value), strings.TrimSpace(errColumn)}
		return band, c, band != "" && c.Value != ""
	})
}

// ParseBandNumbers reads items written BAND=NUMBER.
func ParseBandNumbers(items []string) (map[string]float64, error) {
	return parseByBand(items, "BAND=NUMBER", bandnumber.Parse)
}

func parseByBand[V any](items []string, form string, parse func(string) (string, V, bool)) (map[string]V, error) {
	byBand := make(map[string]V, len(items))
	for _, item := range items {
		band, value, ok := parse(item)
		if _, twice := byBand[band]; !ok || twice {
			return nil, fmt.Errorf("%q: give each band once, as %s", item, form)
		}
		byBand[band] = value
	}
	return byBand, nil
}
