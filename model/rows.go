package model

import (
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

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
	return e.eachRow(batch, schema.NewTile(e.model.ready.Layout), func() {}, visit)
}

// EachAnswer is EachPhotometry with the model's answers. It is quicker than Enrich for a caller that only adds them up.
func (e *Enricher) EachAnswer(batch arrow.RecordBatch, visit func(row int, p *Photometry, a *Answer)) error {
	if !e.model.ready.Kind.HasPosterior() {
		return ErrNoDistribution
	}
	w := e.getWorker()
	defer e.putWorker(w)
	outputs := w.engine.Outputs()
	zPhot, zMean, lists := outputs[schema.ColumnZPhot].(infer.Floats), outputs[schema.ColumnZMean].(infer.Floats), outputs[schema.ColumnZQuantiles].(infer.Lists)
	a, quantiles := &Answer{Quantiles: make([]float64, lists.Width)}, []kernel.Vec(nil)
	answerTile := func() {
		w.engine.Answer(w.tile)
		quantiles = lists.Plane()
	}
	return e.eachRow(batch, w.tile, answerTile, func(row int, p *Photometry) {
		lane := uint(row) % kernel.Lanes
		a.ZPhot, a.ZMean, a.Flags = float64(zPhot.Values[lane]), float64(zMean.Values[lane]), w.tile.Flags[lane]
		if *zPhot.Valid>>lane&1 == 0 {
			a.ZPhot = math.NaN()
		}
		for k := range a.Quantiles {
			a.Quantiles[k] = float64(quantiles[k][lane])
		}
		visit(row, p, a)
	})
}

// eachRow calls loaded whenever the tile has new rows, and then visits those.
func (e *Enricher) eachRow(batch arrow.RecordBatch, tile *schema.Tile, loaded func(), visit func(int, *Photometry)) error {
	reading, err := e.Reading(batch.Schema())
	if err != nil {
		return err
	}
	p := &Photometry{make([]float32, len(tile.Flux)), make([]float32, len(tile.Flux))}
	for start := 0; start < int(batch.NumRows()); start += kernel.Lanes {
		reading.Normalise(batch, start, tile)
		infer.ShiftZeroPoints(tile, e.zeroPoints)
		loaded()
		for lane := range tile.N {
			for b := range p.Flux {
				p.Flux[b], p.Err[b] = tile.Flux[b][lane], tile.Err[b][lane]
			}
			visit(start+lane, p)
		}
	}
	return nil
}
