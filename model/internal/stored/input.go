package stored

import (
	"slices"

	"github.com/photoz/photoz/schema"
)

// Input is what a model takes from a row.
type Input struct {
	Survey string   `cbor:"survey,omitempty"` // a preset's name
	Bands  []string `cbor:"bands"`
	Extras []string `cbor:"extras,omitempty"`
	// Depth is each band's 1σ flux in µJy, in a model that was trained.
	Depth       []float32 `cbor:"depth,omitempty"`
	Translation []Alias   `cbor:"translation,omitempty"`
	Training    Reading   `cbor:"training,omitzero"`
}

// Reading is how the training file was read, with values as the command line writes them.
type Reading struct {
	Pattern           string   `cbor:"pattern,omitempty"`
	Bands             []string `cbor:"bands,omitempty"`
	MissingBands      []string `cbor:"missing_bands,omitempty"`
	Columns           string   `cbor:"columns,omitempty"`
	ErrorColumns      string   `cbor:"error_columns,omitempty"`
	IvarColumns       string   `cbor:"ivar_columns,omitempty"`
	BandColumns       []string `cbor:"band_columns,omitempty"`
	Unit              string   `cbor:"unit,omitempty"`
	FluxZeroPoint     *float64 `cbor:"flux_zero_point,omitempty"`
	MagSystem         string   `cbor:"mag_system,omitempty"`
	VegaOffsets       []string `cbor:"vega_offsets,omitempty"`
	EBV               string   `cbor:"ebv,omitempty"`
	EBVCoefficients   []string `cbor:"ebv_coefficients,omitempty"`
	ExtinctionColumns string   `cbor:"extinction_columns,omitempty"`
	Dereddened        bool     `cbor:"dereddened,omitempty"`
	ZColumn           string   `cbor:"z_column,omitempty"`
}

// Layout gives the input as package schema takes it, in memory of its own.
func (in Input) Layout() schema.Layout {
	t := in.Training
	for _, list := range []*[]string{&in.Bands, &in.Extras, &t.Bands, &t.MissingBands, &t.BandColumns, &t.VegaOffsets, &t.EBVCoefficients} {
		*list = slices.Clone(*list)
	}
	if t.FluxZeroPoint != nil {
		t.FluxZeroPoint = new(*t.FluxZeroPoint)
	}
	return schema.Layout{
		Survey: in.Survey, Bands: in.Bands, Extras: in.Extras, Depth: slices.Clone(in.Depth), Training: schema.Training(t),
		Translation: each(in.Translation, func(a Alias) schema.Alias { return schema.Alias(a) }),
	}
}

// FromLayout stores a layout.
func FromLayout(l schema.Layout) Input {
	return Input{
		Survey: l.Survey, Bands: l.Bands, Extras: l.Extras, Depth: l.Depth, Training: Reading(l.Training),
		Translation: each(l.Translation, func(a schema.Alias) Alias { return Alias(a) }),
	}
}
