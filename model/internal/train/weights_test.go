package train

import (
	"slices"
	"testing"
)

func TestRowsAreDrawnByWeight(t *testing.T) {
	for _, c := range []struct {
		weights []float32
		want    []int
	}{{[]float32{1, 1, 1, 1}, []int{3, 1, 0, 2}}, {[]float32{0.01, 3, 0.98, 0.01}, []int{1, 1, 1, 2}}} {
		rows := sample{z: make([]float32, 4), weight: c.weights, shuffled: []int{3, 1, 0, 2}}
		if got := rows.byWeight(10); !slices.Equal(got, c.want) {
			t.Errorf("weights %v draw %v, want %v", c.weights, got, c.want)
		}
	}
}
