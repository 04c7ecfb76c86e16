package infer

import (
	"fmt"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/schema"
)

// An Output says where an engine leaves one column of each tile's answer. In each
// sort, Valid has a bit set for the lanes that have a value.
type Output interface{ isOutput() }

// The sorts of Output.
type (
	// Floats is a number for each row.
	Floats struct {
		Values *vec
		Valid  *uint64
	}
	// Integers is a whole number for every row.
	Integers struct{ Fill func(dst []int32) }
	// Labels is one of a few names for each row.
	Labels struct {
		Choice *[kernel.Lanes]int32
		Names  []string
		Valid  *uint64
	}
	// Lists is Width numbers for each row. Plane is called once for a tile, and may leave out zeros at the end.
	Lists struct {
		Plane func() []vec
		Width int
		Valid *uint64
	}
)

func (Floats) isOutput()   {}
func (Integers) isOutput() {}
func (Labels) isOutput()   {}
func (Lists) isOutput()    {}

// Outputs gives, by name, the columns that this model always has.
func (e *Engine) Outputs() map[string]Output {
	outputs := map[string]Output{schema.ColumnZPhot: e.estimator.redshift()}
	if members := len(e.Members()); members > 0 {
		outputs[schema.ColumnZANN] = Floats{e.zANN, &e.networked}
		outputs[schema.ColumnZANNScatter] = Floats{e.scatter, &e.networked}
		if members == 1 {
			outputs[schema.ColumnZANNScatter] = Floats{e.scatter, new(uint64)}
		}
	}
	if e.fit != nil {
		outputs[schema.ColumnZTemplate] = Floats{e.zTemplate, &e.answered}
		outputs[schema.ColumnTemplateChi2] = Floats{&e.fit.Chi2, &e.answered}
		outputs[schema.ColumnTemplate] = Labels{&e.fit.Template, e.templateNames(), &e.answered}
		outputs[schema.ColumnNBands] = Integers{func(dst []int32) {
			for i := range dst {
				dst[i] = int32(e.View.Observed[i])
			}
		}}
	}
	if s := e.summary; s != nil {
		for name, values := range map[string]*vec{
			schema.ColumnZPhotErr: s.halfWidth, schema.ColumnZMean: s.mean, schema.ColumnZMode: s.mode, schema.ColumnOdds: s.odds,
			schema.ColumnZLo68: s.quantile(Low68), schema.ColumnZHi68: s.quantile(High68),
			schema.ColumnZLo95: s.quantile(low95), schema.ColumnZHi95: s.quantile(high95),
		} {
			outputs[name] = Floats{values, &e.answered}
		}
		outputs[schema.ColumnZQuantiles] = Lists{func() []vec { return s.quantiles }, len(s.quantiles), &e.answered}
	}
	if len(e.Types) > 0 {
		outputs[schema.ColumnSEDType] = Labels{&e.sedType, e.typeNames(), &e.networked}
		outputs[schema.ColumnSEDTypeProb] = Floats{e.typeProbability, &e.networked}
	}
	for class, name := range map[string]string{stored.ClassStar: schema.ColumnPStar, stored.ClassQuasar: schema.ColumnPQSO} {
		if slices.Contains(e.Classes, class) {
			outputs[name] = Floats{e.probabilityOf(class), &e.networked}
		}
	}
	return outputs
}

// PDF is the final density per unit redshift, of a model that has one.
func (e *Engine) PDF() Lists { return Lists{e.summary.pdf, e.grid.N, &e.answered} }

func (m *Model) templateNames() (names []string) {
	for _, template := range m.Templates.List {
		if names = append(names, template.Name); template.Av > 0 {
			names[len(names)-1] += fmt.Sprintf(" Av=%.3g", template.Av)
		}
	}
	return names
}
