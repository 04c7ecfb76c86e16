package schema

import (
	"errors"
	"fmt"
	"strings"

	"github.com/photoz/photoz/internal/bandnumber"
)

// Options holds the input flags. The zero value reads the native columns and a
// preset's own spellings.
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
	// BandColumns are exceptions to the patterns, each BAND=VALUE or BAND=VALUE:ERROR.
	BandColumns []string `json:"band_columns,omitempty"`

	// Unit is one of [UnitNames].
	Unit string `json:"unit,omitempty"`
	// MagSystem is ab, vega or sdss.
	MagSystem string `json:"mag_system,omitempty"`
	// VegaOffsets are BAND=MAG, each m_AB − m_Vega.
	VegaOffsets []string `json:"vega_offsets,omitempty"`
	// SkipUnitCheck turns off [Reading.Check].
	SkipUnitCheck bool `json:"-"`

	// EBV is the column of E(B−V) by which the photometry is to be corrected.
	EBV string `json:"ebv,omitempty"`
	// EBVCoefficients are BAND=R, each A/E(B−V).
	EBVCoefficients []string `json:"ebv_coefficients,omitempty"`
	// ExtinctionColumns is the pattern of each band's extinction in magnitudes,
	// or of its transmission if the name has that word.
	ExtinctionColumns string `json:"extinction_columns,omitempty"`
	// Dereddened says that the photometry is corrected, whatever its names imply.
	Dereddened bool `json:"dereddened,omitempty"`

	// The label columns, where they are not z_spec, weight, sed_true and class.
	ZColumn      string `json:"z_column,omitempty"`
	WeightColumn string `json:"-"`
	TypeColumn   string `json:"-"`
	ClassColumn  string `json:"-"`
}

// Validate reports the faults that show without a catalogue. [Resolve] calls it.
func (o Options) Validate() error {
	if o.Unit != "" {
		if _, err := parseUnit(o.Unit); err != nil {
			return fmt.Errorf("--unit: %w", err)
		}
	}
	if o.MagSystem != "" {
		if _, err := ParseMagSystem(o.MagSystem); err != nil {
			return fmt.Errorf("--mag-system: %w", err)
		}
	}
	if o.ErrorColumns != "" && o.IvarColumns != "" {
		return errors.New("--error-columns and --ivar-columns both name the errors: give one")
	}
	if o.EBV != "" && o.ExtinctionColumns != "" || o.Dereddened && o.corrects() {
		return errors.New("give only one of --ebv, --extinction-columns and --dereddened: extinction is removed once")
	}
	_, columnErr := parseBandColumns(o.BandColumns)
	_, vegaErr := parseBandNumbers("--vega-offset", o.VegaOffsets, -10, 10)
	_, ebvErr := parseBandNumbers("--ebv-coefficient", o.EBVCoefficients, 0, 20)
	return errors.Join(columnErr, vegaErr, ebvErr)
}

func (o Options) corrects() bool { return o.EBV != "" || o.ExtinctionColumns != "" }

func (o Options) namesColumns() bool { return o.Columns != "" || len(o.BandColumns) > 0 }

func (o Options) namesErrors() bool { return o.ErrorColumns != "" || o.IvarColumns != "" }

// bandColumn is one --band-column.
type bandColumn struct{ band, value, err string }

func parseBandColumns(settings []string) ([]bandColumn, error) {
	var parsed []bandColumn
	for _, setting := range settings {
		band, columns, _ := strings.Cut(setting, "=")
		value, errColumn, _ := strings.Cut(columns, ":")
		c := bandColumn{strings.TrimSpace(band), strings.TrimSpace(value), strings.TrimSpace(errColumn)}
		if c.band == "" || c.value == "" {
			return nil, fmt.Errorf("--band-column %q: write BAND=COLUMN or BAND=COLUMN:ERROR_COLUMN", setting)
		}
		parsed = append(parsed, c)
	}
	return parsed, nil
}

type bandNumber struct {
	band  string
	value float64
}

func parseBandNumbers(flag string, settings []string, low, high float64) ([]bandNumber, error) {
	var parsed []bandNumber
	for _, setting := range settings {
		band, value, ok := bandnumber.Parse(setting)
		if !ok || value < low || value > high {
			return nil, fmt.Errorf("%s %q: write BAND=NUMBER, with a number from %g to %g", flag, setting, low, high)
		}
		parsed = append(parsed, bandNumber{band, value})
	}
	return parsed, nil
}
