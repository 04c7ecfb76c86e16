package model

import (
	"encoding/json"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/schema"
)

// settings is the content of [schema.MetaSettings]: the options that change answers.
// It is {} for a run that changes none.
type settings struct {
	schema.Options
	// ZeroPoints holds those that differ from the model's own.
	ZeroPoints map[string]float32 `json:"zero_points,omitempty"`
	NoiseDraws int                `json:"noise_draws,omitempty"`
	propertySettings
}

func (e *Enricher) settings() settings {
	m := e.model.ready
	s := settings{Options: e.options.Input, ZeroPoints: map[string]float32{}, NoiseDraws: e.options.NoiseDraws}
	s.propertySettings = e.options.propertySettings()
	s.ZColumn = "" // it only names a column that passes through
	for b, shift := range e.zeroPoints {
		if shift != m.ZeroPoints[b] {
			s.ZeroPoints[m.Layout.Bands[b]] = shift
		}
	}
	return s
}

// describe gives the schema metadata of every enriched batch.
func (e *Enricher) describe() (arrow.Metadata, error) {
	m := e.model.ready
	contents := map[string]any{schema.MetaFlags: schema.FlagNames(), schema.MetaSettings: e.settings()}
	if m.Kind.HasPosterior() {
		contents[schema.MetaQuantileLevels] = m.Summary.Levels
		contents[schema.MetaZMax] = m.Grid().Values()[m.Grid().N-1]
	}
	if e.options.PDF {
		contents[schema.MetaZGrid] = m.Grid().Values()
	}
	texts := map[string]string{}
	for key, content := range contents {
		text, err := json.Marshal(content)
		if err != nil {
			return arrow.Metadata{}, err
		}
		texts[key] = string(text)
	}
	return arrow.MetadataFrom(texts), nil
}
