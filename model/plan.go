package model

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/suggest"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

// A plan is how batches of one schema are enriched.
type plan struct {
	in, out   *arrow.Schema
	reading   *schema.Reading
	kept      []int
	redshifts *schema.RedshiftReading // nil without Options.AtRedshift
}

// knownRedshifts reads the column of Options.AtRedshift, if there is one.
func (p *plan) knownRedshifts(batch arrow.RecordBatch) []float64 {
	if p.redshifts == nil {
		return nil
	}
	return p.redshifts.Read(batch)
}

// Reading says how the photometry in a schema is read.
func (e *Enricher) Reading(s *arrow.Schema) (*schema.Reading, error) {
	p, err := e.planFor(s)
	if err != nil {
		return nil, err
	}
	return p.reading, nil
}

// Columns lists the columns of a schema that are read or kept.
func (e *Enricher) Columns(s *arrow.Schema) ([]string, error) {
	p, err := e.planFor(s)
	if err != nil {
		return nil, err
	}
	var names []string
	read := p.reading.Columns()
	if p.redshifts != nil {
		read = append(read, p.redshifts.Column)
	}
	for i, field := range s.Fields() {
		if _, kept := slices.BinarySearch(p.kept, i); kept || slices.Contains(read, field.Name) {
			names = append(names, field.Name)
		}
	}
	return names, nil
}

func (e *Enricher) planFor(s *arrow.Schema) (*plan, error) {
	if p := e.plan.Load(); p != nil && (p.in == s || p.in.Equal(s) && p.in.Metadata().Equal(s.Metadata())) {
		return p, nil
	}
	layout := e.model.ready.Layout
	reading, err := schema.Resolve(s, layout, e.options.Input)
	if err != nil {
		return nil, err
	}
	p := &plan{in: s, reading: reading}
	if p.kept, err = e.kept(s); err != nil {
		return nil, err
	}
	if name := e.options.AtRedshift; name != "" {
		if p.redshifts, err = schema.ResolveRedshifts(s, settingAtRedshift, name); err != nil {
			return nil, err
		}
	}
	var fields []arrow.Field
	for _, i := range p.kept {
		fields = append(fields, s.Field(i))
	}
	keys, texts := slices.Clone(e.metadata.Keys()), slices.Clone(e.metadata.Values())
	if z := schema.RedshiftColumn(arrow.NewSchema(fields, nil), layout, e.options.Input); z != "" {
		keys, texts = append(keys, schema.MetaRedshiftColumn), append(texts, z)
	}
	for i, key := range s.Metadata().Keys() {
		// pandas' own entry describes the columns as they were, and an earlier model's grid is not this one's.
		if !slices.Contains(keys, key) && !slices.Contains([]string{"pandas", schema.MetaZGrid, schema.MetaZMax, schema.MetaQuantileLevels}, key) {
			keys, texts = append(keys, key), append(texts, s.Metadata().Values()[i])
		}
	}
	metadata := arrow.NewMetadata(keys, texts)
	p.out = arrow.NewSchema(append(fields, e.added...), &metadata)
	e.plan.Store(p)
	return p, nil
}

// kept finds the columns that pass through, in the schema's order.
func (e *Enricher) kept(s *arrow.Schema) ([]int, error) {
	var (
		names []string
		kept  []int
	)
	for i, field := range s.Fields() {
		if names = append(names, field.Name); e.options.Keep == nil {
			kept = append(kept, i)
		}
	}
	for _, name := range e.options.Keep {
		matches := s.FieldIndices(name)
		for i := range names {
			if !s.HasField(name) && strings.EqualFold(strings.TrimSpace(names[i]), strings.TrimSpace(name)) {
				matches = append(matches, i)
			}
		}
		if len(matches) == 0 {
			return nil, setting.Errorf("%s: there is no column %q%s", settingKeep, name, suggest.Hint(name, names))
		}
		kept = append(kept, matches...)
	}
	slices.Sort(kept)
	kept = slices.Compact(kept)
	for _, i := range kept {
		// FITS and SQL ignore letter case, so Z_PHOT would collide too.
		if slices.ContainsFunc(e.added, func(out arrow.Field) bool { return strings.EqualFold(out.Name, names[i]) }) {
			return nil, setting.Errorf("input column %q has the name of an output column: rename it, or leave it out by listing the others in %s", names[i], settingKeep)
		}
	}
	return kept, nil
}
