package train

import (
	"context"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/internal/sampler"
	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

const (
	settingTarget setting.Name = "Target"
	// leastTargetRows is the number below which a target says less than its own noise.
	leastTargetRows = 50
)

// readTarget draws up to statisticRows rows from the catalogue that the model is for, and reads
// none of its labels. settle is called with each new schema, and must leave t.layout set.
// The rows are in a random order, with no class and a redshift of NaN.
func (t *trainer) readTarget(ctx context.Context, input schema.Options, settle func(*arrow.Schema) error) (*sample, error) {
	draw, offered := sampler.New(statisticRows, t.Seed), &t.model.Provenance.TargetRows
	err := t.eachBatch(ctx, t.Target, input, settle, func(batch arrow.RecordBatch, reading *schema.Reading) error {
		tile, row := schema.NewTile(t.layout), sample{}
		for start := 0; start < int(batch.NumRows()); start += kernel.Lanes {
			reading.Normalise(batch, start, tile)
			infer.ShiftZeroPoints(tile, t.model.ZeroPoints)
			for lane := range tile.N {
				if observedBands(tile, lane) >= min(t.model.Flags.EnoughBands, len(tile.Err)) {
					row.cells = row.cells[:0]
					row.append(tile, lane)
					draw.Offer(row.cells, 1)
					*offered++
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if *offered < leastTargetRows {
		return nil, setting.Errorf("%s has %d rows with enough bands, and needs at least %d: give more of the catalogue, or drop that setting",
			settingTarget, *offered, leastTargetRows)
	}
	cells, copies := draw.Sample()
	n := len(copies)
	rows := &sample{
		bands: len(t.layout.Bands), extras: len(t.layout.Extras), cells: cells, shuffled: indices(n),
		z: slices.Repeat([]float32{float32(math.NaN())}, n), class: slices.Repeat([]classSet{classOfLabel[schema.ClassUnknown]}, n),
	}
	for _, count := range copies {
		rows.weight = append(rows.weight, float32(count))
	}
	normalise(rows.weight)
	return rows, nil
}
