package model

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/schema"
)

// A worker is one goroutine's engine, and the columns that it fills.
type worker struct {
	engine *infer.Engine
	tile   *schema.Tile
	// extras run after the engine, for the columns that options add.
	extras []func(*schema.Tile)
	drift  *infer.Drift
	// known holds the redshifts of Options.AtRedshift, from the first row of the tile on.
	known   []float64
	left    leftovers
	fields  []arrow.Field
	columns []column
	// filling are the columns that the batch in hand goes to.
	filling []column
	counts  schema.Counts
}

func (e *Enricher) newWorker() *worker {
	m := e.model.ready
	w := &worker{engine: m.NewEngine(), tile: schema.NewTile(m.Layout), drift: infer.NewDrift(len(m.Layout.Bands))}
	w.left.tile = schema.NewTile(m.Layout)
	outputs := w.engine.Outputs()
	outputs[schema.ColumnModel] = infer.Labels{Choice: new([kernel.Lanes]int32), Names: []string{e.model.ID()}, Valid: &everyRow}
	outputs[schema.ColumnFlags] = infer.Integers{Fill: func(dst []int32) {
		for i := range dst {
			dst[i] = int32(w.tile.Flags[i])
		}
	}}
	if e.options.PDF {
		outputs[schema.ColumnZPDF] = w.engine.PDF()
	}
	if e.options.NoiseDraws > 0 {
		noise := w.engine.NewNoiseDraws(e.options.NoiseDraws)
		outputs[schema.ColumnZANNNoise], w.extras = noise.Output(), append(w.extras, noise.Answer)
	}
	for _, name := range schema.OutputColumns() {
		if output, ok := outputs[name]; ok {
			w.addColumn(schema.OutputField(name), output)
		}
	}
	if e.properties != nil {
		fit := w.engine.NewPropertyFit(e.properties)
		w.extras = append(w.extras, func(t *schema.Tile) { fit.Answer(t, w.known) })
		fields := schema.PropertyFields(m.Layout.Bands)
		for i, output := range fit.Outputs() {
			w.addColumn(fields[i], output)
		}
	}
	return w
}

func (w *worker) addColumn(field arrow.Field, output infer.Output) {
	w.fields, w.columns = append(w.fields, field), append(w.columns, newColumn(output))
}

// fill answers a batch into w.filling.
func (w *worker) fill(p *plan, batch arrow.RecordBatch, zeroPoints []float32) schema.Counts {
	rows, known := int(batch.NumRows()), p.knownRedshifts(batch)
	w.counts = schema.Counts{}
	for start := 0; start < rows; start += kernel.Lanes {
		w.known = known[min(start, len(known)):]
		p.reading.Normalise(batch, start, w.tile)
		infer.ShiftZeroPoints(w.tile, zeroPoints)
		given := w.tile.Flags
		left := w.answerTile(rows >= leastToLeave)
		for _, c := range w.filling {
			c.put(start, w.tile.N)
		}
		w.keep(left, start, &given)
	}
	w.answerLeftovers()
	w.counts.Bands = w.drift.Take(w.engine.Layout.Bands)
	return w.counts
}

// answerTile answers and counts the rows of w.tile, and gives the lanes that the engine left, if it may.
func (w *worker) answerTile(mayLeave bool) (left uint64) {
	if mayLeave {
		left = w.engine.AnswerMost(w.tile)
	} else {
		w.engine.Answer(w.tile)
	}
	for _, extra := range w.extras {
		extra(w.tile)
	}
	w.drift.Add(w.engine)
	for lane, flags := range w.tile.Flags[:w.tile.N] {
		if left>>lane&1 == 0 {
			w.counts.AddRow(flags)
		}
	}
	return left
}

// getWorker and putWorker keep workers between calls, which a sync.Pool would drop at each collection.
func (e *Enricher) getWorker() *worker {
	e.idle.Lock()
	defer e.idle.Unlock()
	if n := len(e.idle.workers); n > 0 {
		w := e.idle.workers[n-1]
		e.idle.workers = e.idle.workers[:n-1]
		return w
	}
	return e.newWorker()
}

func (e *Enricher) putWorker(w *worker) {
	e.idle.Lock()
	defer e.idle.Unlock()
	e.idle.workers = append(e.idle.workers, w)
}
