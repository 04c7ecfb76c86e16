package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/internal/suggest"
	"github.com/photoz/photoz/schema"
)

// Options set up an [Enricher]. The zero value reads native columns and keeps them all.
type Options struct {
	Input schema.Options
	// Keep narrows the input columns that pass through. Nil keeps all.
	Keep []string
	// PDF adds z_pdf, and NoiseDraws z_ann_noise from that many draws.
	PDF        bool
	NoiseDraws int
	// ZeroPoints are magnitudes to add, by band, in place of those given in training.
	ZeroPoints map[string]float64
	// Allocator gives the memory of the added columns, which need not be zeroed.
	Allocator memory.Allocator
}

// An Enricher applies a model to Arrow batches. It is safe for concurrent use.
type Enricher struct {
	model      *Model
	options    Options
	zeroPoints []float32
	added      []arrow.Field
	metadata   arrow.Metadata
	plan       atomic.Pointer[plan] // for the schema last seen

	idle struct {
		sync.Mutex
		workers []*worker
	}
}

// A plan is how batches of one schema are enriched.
type plan struct {
	in, out *arrow.Schema
	reading *schema.Reading
	kept    []int
}

// NewEnricher checks the options against the model.
func (m *Model) NewEnricher(o Options) (*Enricher, error) {
	switch {
	case o.PDF && !m.hasPosterior():
		return nil, errors.New("--pdf: a model of the paper's recipe has no final p(z); train one with the default recipe")
	case o.NoiseDraws != 0 && (o.NoiseDraws < 2 || o.NoiseDraws > MaxNoiseDraws):
		return nil, fmt.Errorf("--noise-draws is %d: it must be from 2 to %d", o.NoiseDraws, MaxNoiseDraws)
	case o.NoiseDraws != 0 && m.Paper == nil && m.Density == nil:
		return nil, errors.New("--noise-draws: a template-only model has no committee to run the draws through")
	}
	o.Allocator = cmp.Or(o.Allocator, memory.DefaultAllocator)
	zeroPoints, err := withZeroPoints(m.ZeroPoints, o.ZeroPoints, m.Layout())
	if err = cmp.Or(err, o.Input.Validate()); err != nil {
		return nil, err
	}
	e, first := &Enricher{model: m, options: o, zeroPoints: zeroPoints}, m.newWorker(o)
	e.idle.workers = []*worker{first}
	for _, name := range first.names {
		e.added = append(e.added, schema.OutputField(name))
	}
	keys, contents := []string{schema.MetaFlags}, []any{schema.FlagNames()}
	if m.hasPosterior() {
		keys, contents = append(keys, schema.MetaQuantileLevels), append(contents, quantileLevels)
	}
	if o.PDF {
		keys, contents = append(keys, schema.MetaZGrid), append(contents, m.Redshifts.Values())
	}
	texts := make([]string, len(keys))
	for i, content := range contents {
		text, err := json.Marshal(content)
		if err != nil {
			return nil, err
		}
		texts[i] = string(text)
	}
	e.metadata = arrow.NewMetadata(keys, texts)
	return e, nil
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
	layout := e.model.Layout()
	reading, err := schema.Resolve(s, layout, e.options.Input)
	if err != nil {
		return nil, err
	}
	p := &plan{in: s, reading: reading}
	if p.kept, err = e.kept(s); err != nil {
		return nil, err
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
		if !slices.Contains(keys, key) && !slices.Contains([]string{"pandas", schema.MetaZGrid, schema.MetaQuantileLevels}, key) {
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
	names := make([]string, s.NumFields())
	for i := range names {
		names[i] = s.Field(i).Name
	}
	kept := indices(len(names))
	if e.options.Keep != nil {
		kept = nil
		for _, name := range e.options.Keep {
			matches := s.FieldIndices(name)
			if matches == nil {
				matches = filter(indices(len(names)), func(i int) bool { return strings.EqualFold(strings.TrimSpace(names[i]), strings.TrimSpace(name)) })
			}
			if len(matches) == 0 {
				return nil, fmt.Errorf("--keep: there is no column %q%s", name, suggest.Hint(name, names))
			}
			kept = append(kept, matches...)
		}
		slices.Sort(kept)
		kept = slices.Compact(kept)
	}
	for _, i := range kept {
		// FITS and SQL ignore letter case, so Z_PHOT would collide too.
		if slices.ContainsFunc(schema.OutputColumns(), func(out string) bool { return strings.EqualFold(out, names[i]) }) {
			return nil, fmt.Errorf("input column %q has the name of an output column: rename it, or leave it out by listing the others in --keep", names[i])
		}
	}
	return kept, nil
}

// Enrich returns the batch's rows, in order, with the model's columns added. It
// borrows the batch; the caller releases the result. A bad row gets flags and
// nulls: an error means that the batch as a whole cannot be used.
func (e *Enricher) Enrich(batch arrow.RecordBatch) (arrow.RecordBatch, schema.Counts, error) {
	var counts schema.Counts
	p, err := e.planFor(batch.Schema())
	if err != nil {
		return nil, counts, err
	}
	rows := int(batch.NumRows())
	if most := math.MaxInt32 / e.widestRow(); rows > most {
		return nil, counts, fmt.Errorf("a batch of %d rows is past the limit of %d for these outputs: split it", rows, most)
	}
	w := e.hire()
	for _, c := range w.columns {
		c.begin(e.options.Allocator, rows)
	}
	for start := 0; start < rows; start += kernel.Lanes {
		p.reading.Normalise(batch, start, w.tile)
		shiftZeroPoints(w.tile, e.zeroPoints)
		w.answer(w.tile)
		if w.shaker != nil {
			w.shaker.shake(w.engine, w.tile)
		}
		w.drift.add(w.engine)
		for _, c := range w.columns {
			c.put(start, w.tile.N)
		}
		for _, flags := range w.tile.Flags[:w.tile.N] {
			counts.AddRow(flags)
		}
	}
	counts.Bands = w.drift.take(e.model.Layout().Bands)

	columns := make([]arrow.Array, 0, p.out.NumFields())
	for _, i := range p.kept {
		columns = append(columns, batch.Column(i))
	}
	for k, c := range w.columns {
		data := c.finish(e.added[k].Type)
		columns = append(columns, array.MakeFromData(data))
		data.Release()
		defer columns[len(columns)-1].Release()
	}
	e.dismiss(w)
	return array.NewRecordBatch(p.out, columns, int64(rows)), counts, nil
}

// widestRow bounds the items that one row adds to a column with 32-bit offsets.
func (e *Enricher) widestRow() int {
	const longestName = 256
	if e.options.PDF {
		return max(e.model.Redshifts.N, longestName)
	}
	return longestName
}

// hire and dismiss keep workers between calls, which a sync.Pool would drop at each collection.
func (e *Enricher) hire() *worker {
	e.idle.Lock()
	defer e.idle.Unlock()
	if n := len(e.idle.workers); n > 0 {
		w := e.idle.workers[n-1]
		e.idle.workers = e.idle.workers[:n-1]
		return w
	}
	return e.model.newWorker(e.options)
}

func (e *Enricher) dismiss(w *worker) {
	e.idle.Lock()
	defer e.idle.Unlock()
	e.idle.workers = append(e.idle.workers, w)
}
