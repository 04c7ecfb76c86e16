// Package sampler draws a fair sample of bounded size from any number of rows.
//
// It keeps the rows whose values have the lowest hashes. Which those are depends on the seed, and not
// on the rows' order or batches. Copies of a row take one place, and their weights add up.
package sampler

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"
)

// A Sampler never holds more than twice its size. It is safe for concurrent use.
type Sampler struct {
	size   int
	seed   uint64
	cutoff atomic.Uint64

	// These hold no pointers, so that the garbage collector need not look through them.
	mu      sync.Mutex
	place   map[uint64]int // of each key
	keys    []uint64
	weights []float64
	values  []float32
}

// New makes a sampler of up to size different rows, which must all be of one width.
func New(size int, seed uint64) *Sampler {
	s := &Sampler{size: size, seed: seed, place: map[uint64]int{}}
	s.cutoff.Store(math.MaxUint64)
	return s
}

// Offer copies the row if it may be in the sample.
func (s *Sampler) Offer(row []float32, weight float64) {
	key := xxh3.HashSeed(arrow.Float32Traits.CastToBytes(row), s.seed)
	if key > s.cutoff.Load() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if i, known := s.place[key]; known {
		s.weights[i] += weight
		return
	}
	s.place[key] = len(s.keys)
	s.keys, s.weights, s.values = append(s.keys, key), append(s.weights, weight), append(s.values, row...)
	if len(s.keys) == 2*s.size {
		s.trim()
		s.cutoff.Store(s.keys[s.size-1])
	}
}

// trim sorts the rows by their keys, and drops those past the size.
func (s *Sampler) trim() {
	width := len(s.values) / max(len(s.keys), 1)
	slices.Sort(s.keys)
	s.keys = s.keys[:min(len(s.keys), s.size)]
	weights, values := make([]float64, 0, len(s.weights)), make([]float32, 0, len(s.values))
	for _, key := range s.keys {
		i := s.place[key]
		weights, values = append(weights, s.weights[i]), append(values, s.values[i*width:][:width]...)
	}
	s.weights, s.values = weights, values
	clear(s.place)
	for i, key := range s.keys {
		s.place[key] = i
	}
}

// Sample ends the draw. It gives the rows end to end in a random order, and their weights.
func (s *Sampler) Sample() (values []float32, weights []float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trim()
	return s.values, s.weights
}
