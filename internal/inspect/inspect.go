// Package inspect reports what a catalogue holds and how it would be read.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/schema"
)

// Report describes one catalogue.
type Report struct {
	File    string   `json:"file"`
	Rows    int64    `json:"rows"`
	Columns []Column `json:"columns"`
	// Reading is nil if none fits.
	Reading *Reading `json:"reading"`
	// Problems say why the readings that came near do not fit.
	Problems []Problem `json:"problems,omitempty"`
	// Redshift is the known redshift, whose range leaves out unusable values.
	Redshift        *Column `json:"redshift,omitempty"`
	RedshiftProblem string  `json:"redshift_problem,omitempty"`
}

// Column is one column of the file.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type,omitempty"`
	Unit string `json:"unit,omitempty"`
	schema.Range
}

// Reading is how the photometry would be read.
type Reading struct {
	// Survey is the preset, or "" for none.
	Survey string `json:"survey"`
	// AlsoFits lists other presets that have the same columns.
	AlsoFits []string `json:"also_fits,omitempty"`
	Extras   []string `json:"extras,omitempty"`
	schema.Census
}

// Problem is why a preset, or a reading without one, does not fit.
type Problem struct {
	Survey  string `json:"survey"`
	Message string `json:"message"`
}

// Request says which readings to try. With neither a layout nor a survey, every
// preset is tried, and then no preset.
type Request struct {
	// Layout is a model's.
	Layout *schema.Layout
	Survey string
	Input  schema.Options
}

type candidate struct {
	layout  schema.Layout
	reading *schema.Reading
}

// Catalogue reads all of source and describes it.
func Catalogue(ctx context.Context, source *catalog.Source, request Request) (*Report, error) {
	if err := request.Input.Validate(); err != nil {
		return nil, err
	}
	if _, err := schema.Preset(request.Survey); request.Survey != "" && err != nil {
		return nil, fmt.Errorf("--survey: %w", err)
	}
	s := source.Schema()
	if _, err := schema.FindRedshift(s, request.Input.ZColumn); request.Input.ZColumn != "" && err != nil {
		return nil, source.Explain(err)
	}
	report := &Report{File: source.Name()}
	for _, field := range s.Fields() {
		unit, _ := field.Metadata.GetValue(schema.FieldUnit)
		report.Columns = append(report.Columns, Column{Name: field.Name, Type: typeName(field.Type), Unit: unit})
	}
	candidates := report.resolve(s, request)
	var chosen *candidate
	first := true
	for batch, err := range source.Batches(nil) {
		if err != nil {
			return nil, err
		}
		if first {
			chosen, first = report.choose(source, candidates, batch), false
			report.findRedshift(s, chosen, request.Input)
		}
		err := report.count(batch, chosen)
		batch.Release()
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
	}
	return report, nil
}

func typeName(t arrow.DataType) string {
	if list, ok := t.(arrow.ListLikeType); ok {
		return "list of " + typeName(list.Elem())
	}
	return t.String()
}

// resolve returns the readings that the column names allow.
func (r *Report) resolve(s *arrow.Schema, request Request) []candidate {
	surveys := []string{request.Survey}
	if request.Layout != nil {
		surveys[0] = request.Layout.Survey
	} else if request.Survey == "" {
		surveys = append(schema.PresetNames(), "")
	}
	var candidates []candidate
	var far Problem
	for _, survey := range surveys {
		c, err := try(s, survey, request)
		switch {
		case err == nil:
			candidates = append(candidates, c)
		case errors.Is(err, schema.ErrNoPhotometry):
			far = Problem{survey, config.Explain(err)}
		default:
			r.Problems = append(r.Problems, Problem{survey, config.Explain(err)})
		}
	}
	if len(candidates) == 0 && len(r.Problems) == 0 {
		r.Problems = []Problem{far}
	}
	return candidates
}

func try(s *arrow.Schema, survey string, request Request) (c candidate, err error) {
	if request.Layout != nil {
		c.layout = *request.Layout
	} else if c.layout, err = schema.NewLayout(s, survey, nil, request.Input); err != nil {
		return c, err
	}
	c.reading, err = schema.Resolve(s, c.layout, request.Input)
	return c, err
}

// choose takes the reading with the most bands among those that the values allow.
func (r *Report) choose(source *catalog.Source, candidates []candidate, batch arrow.RecordBatch) *candidate {
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool {
		err := c.reading.Check(batch)
		if err != nil {
			message := strings.TrimPrefix(config.Explain(source.Explain(err)), r.File+": ")
			r.Problems = append(r.Problems, Problem{c.layout.Survey, message})
		}
		return err != nil
	})
	if len(candidates) == 0 {
		return nil
	}
	best := slices.MaxFunc(candidates, func(a, b candidate) int { return len(a.layout.Bands) - len(b.layout.Bands) })
	r.Reading = &Reading{Survey: best.layout.Survey, Extras: best.layout.Extras, Census: best.reading.Describe()}
	for _, c := range candidates {
		if survey := c.layout.Survey; survey != "" && survey != best.layout.Survey && len(c.layout.Bands) == len(best.layout.Bands) {
			r.Reading.AlsoFits = append(r.Reading.AlsoFits, survey)
		}
	}
	// Once a reading fits, what other presets lack is noise.
	r.Problems = slices.DeleteFunc(r.Problems, func(p Problem) bool {
		preset, err := schema.Preset(p.Survey)
		return err != nil || best.layout.Survey != "" || !slices.Equal(preset.BandNames(), best.layout.Bands)
	})
	return &best
}

func (r *Report) findRedshift(s *arrow.Schema, chosen *candidate, o schema.Options) {
	named := o.ZColumn
	if chosen != nil && named == "" {
		named = schema.RedshiftColumn(s, chosen.layout, o)
	}
	if name, err := schema.FindRedshift(s, named); err == nil {
		r.Redshift = &Column{Name: name}
	} else if !errors.Is(err, schema.ErrNoRedshift) {
		r.RedshiftProblem = config.Explain(err)
	}
}

func (r *Report) count(batch arrow.RecordBatch, chosen *candidate) error {
	r.Rows += batch.NumRows()
	for i := range r.Columns {
		r.Columns[i].AddColumn(batch, i)
	}
	if chosen != nil {
		chosen.reading.Count(batch, &r.Reading.Census)
	}
	if r.Redshift == nil {
		return nil
	}
	redshifts, err := schema.ReadRedshifts(batch, r.Redshift.Name)
	for _, z := range redshifts {
		if !math.IsNaN(z) {
			r.Redshift.AddValue(z)
		}
	}
	return err
}
