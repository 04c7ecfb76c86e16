package schema

import (
	"fmt"
	"strings"
)

// Training remembers how a training file was read. A later file is read by the
// same column names if it has them. A unit, magnitude system or extinction
// correction that had to be declared is never assumed again, but asked for.
//
// The fields are those of [Options], as text.
type Training struct {
	// Pattern is the spelling that was read.
	Pattern string `json:"pattern,omitempty"`

	Bands        []string `json:"bands,omitempty"`
	MissingBands []string `json:"missing_bands,omitempty"`
	Columns      string   `json:"columns,omitempty"`
	ErrorColumns string   `json:"error_columns,omitempty"`
	IvarColumns  string   `json:"ivar_columns,omitempty"`
	// BandColumns are as [ParseBandColumns] reads them.
	BandColumns   []string `json:"band_columns,omitempty"`
	Unit          string   `json:"unit,omitempty"`
	FluxZeroPoint *float64 `json:"flux_zero_point,omitempty"`
	// MagSystem is "" where it was the survey's own.
	MagSystem string `json:"mag_system,omitempty"`
	// VegaOffsets and EBVCoefficients are BAND=NUMBER. The last for a band counts.
	// The coefficients start with the preset's, so that a model keeps its own.
	VegaOffsets       []string `json:"vega_offsets,omitempty"`
	EBV               string   `json:"ebv,omitempty"`
	EBVCoefficients   []string `json:"ebv_coefficients,omitempty"`
	ExtinctionColumns string   `json:"extinction_columns,omitempty"`
	Dereddened        bool     `json:"dereddened,omitempty"`
	ZColumn           string   `json:"z_column,omitempty"`
}

// rememberBands keeps the settings that need no file.
func (t *Training) rememberBands(o Options) {
	t.Bands, t.MissingBands = o.Bands, o.MissingBands
	t.Unit, t.FluxZeroPoint = string(o.Unit), o.FluxZeroPoint
	t.VegaOffsets = appendBandNumbers(t.VegaOffsets, o.VegaOffsets)
	t.EBVCoefficients = appendBandNumbers(t.EBVCoefficients, o.EBVCoefficients)
}

// rememberFile keeps how the options read a file.
func (t *Training) rememberFile(o Options, r *Reading) {
	t.Pattern, t.Columns, t.ErrorColumns, t.IvarColumns = r.pattern, o.Columns, o.ErrorColumns, o.IvarColumns
	for _, band := range sortedBands(o.BandColumns) {
		c := o.BandColumns[band]
		t.BandColumns = append(t.BandColumns, strings.TrimSuffix(band+"="+c.Value+":"+c.Error, ":"))
	}
	t.MagSystem = string(r.unusualSystem)
	t.EBV, t.ExtinctionColumns, t.Dereddened, t.ZColumn = o.EBV, o.ExtinctionColumns, o.Dereddened, o.ZColumn
}

func appendBandNumbers(items []string, numbers map[string]float64) []string {
	for _, band := range sortedBands(numbers) {
		items = append(items, fmt.Sprintf("%s=%g", band, numbers[band]))
	}
	return items
}

// remembered parses the items of a [Training] field, and gives the last for each
// of the layout's bands.
func remembered[V any](l Layout, items []string, parse func([]string) (map[string]V, error)) (map[string]V, error) {
	byBand := map[string]V{}
	for _, item := range items {
		parsed, err := parse([]string{item})
		if err != nil {
			return nil, fmt.Errorf("the model's record of its training: %w", err)
		}
		for name, value := range parsed {
			if b, err := l.Band(name); err == nil {
				byBand[l.Bands[b]] = value
			}
		}
	}
	return byBand, nil
}
