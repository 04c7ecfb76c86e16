package train

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/kernel"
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
func (t *trainer) readTarget(ctx context.Context, batches iter.Seq2[arrow.RecordBatch, error], settle func(*arrow.Schema) error) (*sample, error) {
	var draw *sampler
	err := t.eachBatch(ctx, batches, settle, func(batch arrow.RecordBatch, reading *schema.Reading) error {
		if draw == nil {
			draw = newSampler(t.layout, statisticRows, t.Seed)
		}
		tile := schema.NewTile(t.layout)
		for start := 0; start < int(batch.NumRows()); start += kernel.Lanes {
			reading.Normalise(batch, start, tile)
			infer.ShiftZeroPoints(tile, t.model.ZeroPoints)
			for lane := range tile.N {
				if observedBands(tile, lane) >= min(t.model.Flags.EnoughBands, len(tile.Err)) {
					draw.offer(tile, lane)
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if draw == nil || draw.offered < leastTargetRows {
		return nil, setting.Errorf("%s has %d rows with enough bands, and needs at least %d: give more of the catalogue, or drop that setting",
			settingTarget, cmp.Or(draw, &sampler{}).offered, leastTargetRows)
	}
	t.model.Provenance.TargetRows = draw.offered
	return draw.sample(), nil
}

// A sampler keeps the rows whose values have the lowest hashes. Which those are depends on
// the seed, and not on the rows' order or batches. It never holds more than twice its size.
type sampler struct {
	size, offered int
	seed, cutoff  uint64
	rows          sample
	keys          []uint64
}

func newSampler(layout schema.Layout, size int, seed uint64) *sampler {
	return &sampler{size: size, seed: infer.Scramble(seed), cutoff: math.MaxUint64, rows: sample{bands: len(layout.Bands), extras: len(layout.Extras)}}
}

func (s *sampler) offer(tile *schema.Tile, lane int) {
	s.offered++
	start, key := len(s.rows.cells), s.seed
	s.rows.append(tile, lane)
	for _, cell := range s.rows.cells[start:] {
		key = infer.Scramble(key + 1 + uint64(math.Float32bits(cell)))
	}
	if key > s.cutoff {
		s.rows.cells = s.rows.cells[:start]
		return
	}
	if s.keys = append(s.keys, key); len(s.keys) == 2*s.size {
		s.trim()
		s.cutoff = s.keys[s.size-1]
	}
}

// trim sorts the rows by their keys, and drops those past the size.
func (s *sampler) trim() {
	order, width := indices(len(s.keys)), s.rows.width()
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(s.keys[a], s.keys[b]) })
	order = order[:min(len(order), s.size)]
	keys, cells := make([]uint64, 0, len(order)), make([]float32, 0, len(order)*width)
	for _, id := range order {
		keys, cells = append(keys, s.keys[id]), append(cells, s.rows.cells[id*width:][:width]...)
	}
	s.keys, s.rows.cells = keys, cells
}

// sample gives the rows in a random order, each with a weight of 1, no class and a redshift of NaN.
func (s *sampler) sample() *sample {
	s.trim()
	rows, n := s.rows, len(s.keys)
	rows.z, rows.weight = slices.Repeat([]float32{float32(math.NaN())}, n), slices.Repeat([]float32{1}, n)
	rows.class, rows.shuffled = slices.Repeat([]classSet{classOfLabel[schema.ClassUnknown]}, n), indices(n)
	return &rows
}
