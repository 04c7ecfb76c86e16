package model

import (
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/schema"
)

// A floatSource is where the engine leaves a column's values, and the lanes that have one.
type floatSource struct {
	values *vec
	valid  *uint64
}

// floatColumns lists the float32 columns that this model has.
func (e *engine) floatColumns() map[string]floatSource {
	columns := map[string]floatSource{}
	if e.Paper != nil || e.Density != nil {
		columns[schema.ColumnZANN] = floatSource{e.zANN, &e.networked}
		columns[schema.ColumnZANNScatter] = floatSource{e.scatter, &e.networked}
		columns[schema.ColumnZPhot] = columns[schema.ColumnZANN]
	}
	if e.fit != nil {
		columns[schema.ColumnZTemplate] = floatSource{e.zTemplate, &e.answered}
		columns[schema.ColumnTemplateChi2] = floatSource{&e.fit.Chi2, &e.answered}
		if e.matcher != nil {
			columns[schema.ColumnZPhot] = columns[schema.ColumnZTemplate]
		}
	}
	if s := e.summary; s != nil {
		for name, values := range map[string]*vec{
			schema.ColumnZPhot: &s.quantiles[middle], schema.ColumnZPhotErr: s.halfWidth,
			schema.ColumnZMean: s.mean, schema.ColumnZMode: s.mode, schema.ColumnOdds: s.odds,
			schema.ColumnZLo68: &s.quantiles[lo68], schema.ColumnZHi68: &s.quantiles[hi68],
			schema.ColumnZLo95: &s.quantiles[lo95], schema.ColumnZHi95: &s.quantiles[hi95],
		} {
			columns[name] = floatSource{values, &e.answered}
		}
	}
	if len(e.Types) > 0 {
		columns[schema.ColumnSEDTypeProb] = floatSource{e.typeProbability, &e.networked}
	}
	if e.Stars {
		columns[schema.ColumnPStar] = floatSource{e.star, &e.networked}
	}
	return columns
}

// A worker is one goroutine's engine, and the columns that it fills.
type worker struct {
	*engine
	tile    *schema.Tile
	shaker  *shaker // nil without noise draws
	drift   *drift
	names   []string
	columns []column
}

func (m *Model) newWorker(o Options) *worker {
	e, layout := m.newEngine(), m.Layout()
	w := &worker{engine: e, tile: schema.NewTile(layout), drift: newDrift(len(layout.Bands))}
	everyRow, first := new(uint64), new([kernel.Lanes]int32)
	*everyRow = ^uint64(0)
	columns := map[string]column{
		schema.ColumnFlags: &intColumn{base: base{valid: everyRow}, fill: func(dst []int32) {
			for i := range dst {
				dst[i] = int32(w.tile.Flags[i])
			}
		}},
		schema.ColumnModel: newTextColumn(everyRow, first, []string{m.id}),
	}
	for name, source := range e.floatColumns() {
		columns[name] = &floatColumn{base{valid: source.valid}, source.values}
	}
	if o.NoiseDraws > 0 {
		w.shaker = m.newShaker(o.NoiseDraws)
		columns[schema.ColumnZANNNoise] = &floatColumn{base{valid: &e.networked}, w.shaker.scatter}
	}
	if len(m.Types) > 0 {
		columns[schema.ColumnSEDType] = newTextColumn(&e.networked, &e.sedType, m.Types)
	}
	if e.fit != nil {
		columns[schema.ColumnTemplate] = newTextColumn(&e.answered, &e.fit.Template, m.Templates.names())
		columns[schema.ColumnNBands] = &intColumn{base: base{valid: everyRow}, fill: func(dst []int32) {
			for i := range dst {
				dst[i] = int32(e.view.observed[i])
			}
		}}
	}
	if s := e.summary; s != nil {
		columns[schema.ColumnZQuantiles] = &listColumn{varying: varying{base: base{valid: &e.answered}}, width: len(s.quantiles), plane: func() []vec { return s.quantiles }}
		if o.PDF {
			columns[schema.ColumnZPDF] = &listColumn{varying: varying{base: base{valid: &e.answered}}, width: m.Redshifts.N, plane: s.pdf}
		}
	}
	for _, name := range schema.OutputColumns() {
		if c, ok := columns[name]; ok {
			w.names, w.columns = append(w.names, name), append(w.columns, c)
		}
	}
	return w
}
