package model

import (
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/schema"
)

// Photometry is one row's fluxes and errors by band, in the states of a [schema.Tile].
type Photometry struct{ Flux, Err []float32 }

// Photometry yields each row of a batch as the model sees it: dereddened, in µJy, and with the
// zero points added. The slices are overwritten for the next row.
func (e *Enricher) Photometry(batch arrow.RecordBatch) (iter.Seq2[int, Photometry], error) {
	reading, err := e.Reading(batch.Schema())
	if err != nil {
		return nil, err
	}
	return func(yield func(int, Photometry) bool) {
		tile := schema.NewTile(e.model.ready.Layout)
		row := Photometry{make([]float32, len(tile.Flux)), make([]float32, len(tile.Flux))}
		for start := 0; start < int(batch.NumRows()); start += kernel.Lanes {
			reading.Normalise(batch, start, tile)
			infer.ShiftZeroPoints(tile, e.zeroPoints)
			for lane := range tile.N {
				for b := range row.Flux {
					row.Flux[b], row.Err[b] = tile.Flux[b][lane], tile.Err[b][lane]
				}
				if !yield(start+lane, row) {
					return
				}
			}
		}
	}, nil
}

// MostHeldOut bounds the rows that [Model.HeldOut] knows.
const MostHeldOut = stored.MostHeldOut

// HeldOut recognises a training row by its photometry and its known redshift z. It gives the z_phot
// and z_mean that the row got from a model trained without it, which unlike the model's own are not
// optimistic. A model of the default recipe keeps them for up to [MostHeldOut] of its rows.
func (m *Model) HeldOut(row Photometry, z float64) (zPhot, zMean float64, found bool) {
	answer, found := m.ready.HeldOut.Find(stored.HeldOutKey(float32(z), row.Flux))
	return float64(answer.ZPhot), float64(answer.ZMean), found
}
