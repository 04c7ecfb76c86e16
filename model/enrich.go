package model

import (
	"cmp"
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/fitter/properties"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

// Options set up an [Enricher]. The zero value reads native columns and keeps them all.
type Options struct {
	Input schema.Options
	// Keep narrows the input columns that pass through. Nil keeps all.
	Keep []string
	// PDF adds z_pdf, and NoiseDraws z_ann_noise from that many draws.
	PDF        bool
	NoiseDraws int
	// Properties adds rest-frame magnitudes and stellar masses: at z_phot, or at
	// the redshift in the column AtRedshift where that has a value.
	Properties bool
	AtRedshift string
	// H0, in km/s/Mpc, and OmegaM replace 70 and 0.3 in the flat cosmology of the properties.
	H0, OmegaM *float64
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
	properties *properties.Table // nil unless they are wanted
	added      []arrow.Field
	metadata   arrow.Metadata
	plan       atomic.Pointer[plan] // for the schema last seen

	idle struct {
		sync.Mutex
		workers []*worker
	}
}

// MaxNoiseDraws bounds [Options.NoiseDraws].
const MaxNoiseDraws = 10_000

const (
	settingKeep       setting.Name = "Keep"
	settingNoiseDraws setting.Name = "NoiseDraws"
	settingPDF        setting.Name = "PDF"
)

// NewEnricher checks the options against the model.
func (m *Model) NewEnricher(o Options) (*Enricher, error) {
	switch kind := m.ready.Kind; {
	case o.PDF && !kind.HasPosterior():
		return nil, setting.Errorf("%s: a model of the paper's recipe has no final p(z); train one with the default recipe", settingPDF)
	case o.NoiseDraws != 0 && (o.NoiseDraws < 2 || o.NoiseDraws > MaxNoiseDraws):
		return nil, setting.Errorf("%s is %d: it must be from 2 to %d", settingNoiseDraws, o.NoiseDraws, MaxNoiseDraws)
	case o.NoiseDraws != 0 && !kind.HasNetworks():
		return nil, setting.Errorf("%s: a template-only model has no committee to run the draws through", settingNoiseDraws)
	}
	o.Allocator = cmp.Or(o.Allocator, memory.DefaultAllocator)
	zeroPoints, err := infer.ZeroPoints(m.ready.ZeroPoints, o.ZeroPoints, m.ready.Layout)
	if err = cmp.Or(err, o.Input.Validate()); err != nil {
		return nil, err
	}
	e := &Enricher{model: m, options: o, zeroPoints: zeroPoints}
	if e.properties, err = m.propertyTable(o); err != nil {
		return nil, err
	}
	first := e.newWorker()
	e.putWorker(first)
	e.added = first.fields
	e.metadata, err = e.describe()
	return e, err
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
	w := e.getWorker()
	for _, c := range w.columns {
		c.begin(e.options.Allocator, rows)
	}
	known := p.knownRedshifts(batch)
	for start := 0; start < rows; start += kernel.Lanes {
		w.known = known[min(start, len(known)):]
		p.reading.Normalise(batch, start, w.tile)
		infer.ShiftZeroPoints(w.tile, e.zeroPoints)
		var left uint64
		given := w.tile.Flags
		if rows >= leastToLeave {
			left = w.engine.AnswerMost(w.tile)
		} else {
			w.engine.Answer(w.tile)
		}
		for _, extra := range w.extras {
			extra(w.tile)
		}
		w.drift.Add(w.engine)
		for _, c := range w.columns {
			c.put(start, w.tile.N)
		}
		for lane, flags := range w.tile.Flags[:w.tile.N] {
			if left>>lane&1 == 0 {
				counts.AddRow(flags)
			}
		}
		w.keep(left, start, &given, &counts)
	}
	w.answerLeftovers(&counts)
	counts.Bands = w.drift.Take(e.model.ready.Layout.Bands)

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
	e.putWorker(w)
	return array.NewRecordBatch(p.out, columns, int64(rows)), counts, nil
}

// widestRow bounds the items that one row adds to a column with 32-bit offsets.
func (e *Enricher) widestRow() int {
	const longestName = 256
	if e.options.PDF {
		return max(e.model.ready.Redshifts.N, longestName)
	}
	return longestName
}
