package sampler

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSamplerIsFairBoundedAndBlindToOrder(t *testing.T) {
	const rows, size, copies = 20_000, 400, 3
	draw := func(order, seed uint64) []float32 {
		s := New(size, seed)
		for _, row := range rand.New(rand.NewPCG(order, 2)).Perm(rows * copies) {
			if s.Offer([]float32{float32(row % rows)}, 1); len(s.keys) > 2*size {
				t.Fatalf("the sampler holds %d rows", len(s.keys))
			}
		}
		values, weights := s.Sample()
		if slices.Min(weights) != copies || slices.Max(weights) != copies {
			t.Errorf("weights from %g to %g for %d copies of each row", slices.Min(weights), slices.Max(weights), copies)
		}
		return values
	}
	sample := draw(1, 1)
	if !slices.Equal(sample, draw(2, 1)) {
		t.Error("the sample depends on the order of the rows")
	}
	if slices.Equal(sample, draw(1, 2)) {
		t.Error("the sample does not depend on the seed")
	}
	mean := 0.0
	for _, row := range sample {
		mean += float64(row) / size
	}
	if sigma := rows / math.Sqrt(12*size); len(sample) != size || math.Abs(mean-rows/2) > 3*sigma {
		t.Errorf("%d rows with a mean place of %.0f, want %d with %d ± %.0f", len(sample), mean, size, rows/2, sigma)
	}
}
