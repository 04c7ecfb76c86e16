package model

import (
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/schema"
)

// Photometry is one row as the model sees it: fluxes and errors by band, dereddened, in µJy,
// with the zero points added, and in the states of a [schema.Tile].
type Photometry struct{ Flux, Err []float32 }

// An Answer has the values that [Enricher.Enrich] would put in a row's columns. ZPhot is NaN where they would be null.
type Answer struct {
	ZPhot, ZMean float64
	Quantiles    []float64
	Flags        schema.Flags
}

// ErrNoDistribution is for a model of the paper's recipe, where a p(z) is needed.
var ErrNoDistribution = errors.New("a model of the paper's recipe has no final p(z): train one with the default recipe")

// QuantileLevels gives the levels of an [Answer]'s quantiles, or [ErrNoDistribution].
func (m *Model) QuantileLevels() ([]float64, error) {
	if !m.ready.Kind.HasPosterior() {
		return nil, ErrNoDistribution
	}
	return slices.Clone(m.ready.Summary.Levels), nil
}

// EachPhotometry visits a batch's rows in order. What it passes is overwritten for the next row.
func (e *Enricher) EachPhotometry(batch arrow.RecordBatch, visit func(row int, p *Photometry)) error {
	reading, err := e.Reading(batch.Schema())
	if err != nil {
		return err
	}
	tile := schema.NewTile(e.model.ready.Layout)
	p := &Photometry{make([]float32, len(tile.Flux)), make([]float32, len(tile.Flux))}
	for start := 0; start < int(batch.NumRows()); start += kernel.Lanes {
		reading.Normalise(batch, start, tile)
		infer.ShiftZeroPoints(tile, e.zeroPoints)
		for lane := range tile.N {
			for b := range p.Flux {
				p.Flux[b], p.Err[b] = tile.Flux[b][lane], tile.Err[b][lane]
			}
			visit(start+lane, p)
		}
	}
	return nil
}

// EachAnswer is EachPhotometry with the model's answers. It is quicker than Enrich for a caller that only adds them up.
func (e *Enricher) EachAnswer(batch arrow.RecordBatch, visit func(row int, p *Photometry, a *Answer)) error {
	if !e.model.ready.Kind.HasPosterior() {
		return ErrNoDistribution
	}
	var wanted []int
	for _, name := range []string{schema.ColumnZPhot, schema.ColumnZMean, schema.ColumnFlags, schema.ColumnZQuantiles} {
		wanted = append(wanted, slices.IndexFunc(e.added, func(f arrow.Field) bool { return f.Name == name }))
	}
	p, err := e.planFor(batch.Schema())
	if err != nil {
		return err
	}
	columns, _, err := e.answer(p, batch, wanted)
	if err != nil {
		return err
	}
	defer release(columns)
	zPhot, zMean, flags, lists := columns[0].(*array.Float32), columns[1].(*array.Float32), columns[2].(*array.Int32), columns[3].(*array.List)
	a, quantiles := &Answer{Quantiles: make([]float64, len(e.model.ready.Summary.Levels))}, lists.ListValues().(*array.Float32).Values()
	return e.EachPhotometry(batch, func(row int, p *Photometry) {
		a.ZPhot, a.ZMean, a.Flags = float64(zPhot.Value(row)), float64(zMean.Value(row)), schema.Flags(flags.Value(row))
		if zPhot.IsNull(row) {
			a.ZPhot = math.NaN()
		}
		from, to := lists.ValueOffsets(row)
		for k, z := range quantiles[from:to] {
			a.Quantiles[k] = float64(z)
		}
		visit(row, p, a)
	})
}
