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
	p, err := e.planFor(batch.Schema())
	if err != nil {
		return nil, schema.Counts{}, err
	}
	added, counts, err := e.answer(p, batch, nil)
	if err != nil {
		return nil, counts, err
	}
	defer release(added)
	columns := make([]arrow.Array, 0, p.out.NumFields())
	for _, i := range p.kept {
		columns = append(columns, batch.Column(i))
	}
	return array.NewRecordBatch(p.out, append(columns, added...), batch.NumRows()), counts, nil
}

// answer makes the added columns at the wanted positions, or all for nil. The caller releases them.
func (e *Enricher) answer(p *plan, batch arrow.RecordBatch, wanted []int) ([]arrow.Array, schema.Counts, error) {
	rows := int(batch.NumRows())
	if most := e.mostRows(); rows > most {
		return nil, schema.Counts{}, fmt.Errorf("a batch of %d rows is past the limit of %d for these outputs: split it", rows, most)
	}
	w, fields := e.getWorker(), e.added
	if w.filling = w.columns; wanted != nil {
		w.filling, fields = nil, nil
		for _, k := range wanted {
			w.filling, fields = append(w.filling, w.columns[k]), append(fields, e.added[k])
		}
	}
	for _, c := range w.filling {
		c.begin(e.options.Allocator, rows)
	}
	counts := w.fill(p, batch, e.zeroPoints)
	columns := make([]arrow.Array, len(fields))
	for k, c := range w.filling {
		data := c.finish(fields[k].Type)
		columns[k] = array.MakeFromData(data)
		data.Release()
	}
	e.putWorker(w)
	return columns, counts, nil
}

func release(columns []arrow.Array) {
	for _, c := range columns {
		c.Release()
	}
}

// mostRows is the largest batch whose added columns fit 32-bit offsets.
func (e *Enricher) mostRows() int {
	const longestName = 256
	if e.options.PDF {
		return math.MaxInt32 / max(e.model.ready.Redshifts.N, longestName)
	}
	return math.MaxInt32 / longestName
}

// BatchRows is the most rows that a batch should have for speed: the columns added to more would not stay in the processor's cache.
func (e *Enricher) BatchRows() int64 {
	const cachedValues = 400_000
	if !e.options.PDF {
		return int64(e.mostRows())
	}
	return int64(max(cachedValues/e.model.ready.Redshifts.N, leastToLeave)+kernel.Lanes-1) / kernel.Lanes * kernel.Lanes
}
