package train

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/photoz/photoz/schema"
)

func TestSamplerIsFairBoundedAndBlindToOrder(t *testing.T) {
	const rows, size = 20_000, 400
	draw := func(order []int, seed uint64) []float32 {
		layout := schema.Layout{Bands: []string{"g", "r"}}
		s, tile := newSampler(layout, size, seed), schema.NewTile(layout)
		for _, row := range order {
			tile.Flux[0][0] = float32(row)
			if s.offer(tile, 0); len(s.rows.cells) > 2*size*s.rows.width() {
				t.Fatalf("the sampler holds %d numbers", len(s.rows.cells))
			}
		}
		return s.sample().cells
	}
	sorted := draw(indices(rows), 1)
	if !slices.Equal(sorted, draw(rand.New(rand.NewPCG(1, 2)).Perm(rows), 1)) {
		t.Error("the sample depends on the order of the rows")
	}
	if slices.Equal(sorted, draw(indices(rows), 2)) {
		t.Error("the sample does not depend on the seed")
	}
	mean := 0.0
	for row := range slices.Chunk(sorted, 4) {
		mean += float64(row[0]) / size
	}
	if sigma := rows / math.Sqrt(12*size); len(sorted) != 4*size || math.Abs(mean-rows/2) > 3*sigma {
		t.Errorf("%d rows with a mean place of %.0f, want %d with %d ± %.0f", len(sorted)/4, mean, size, rows/2, sigma)
	}
}
