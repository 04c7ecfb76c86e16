// Package sampler draws a fair sample of bounded size from any number of rows.
//
// It keeps the rows whose values have the lowest hashes. Which those are depends on the seed, and not
// on the rows' order or batches. Copies of a row take one place, and their weights add up.
package sampler

import (
	"cmp"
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

	mu   sync.Mutex
	kept map[uint64]*entry
}

type entry struct {
	key    uint64
	values []float32
	weight float64
}

// New makes a sampler of up to size different rows.
func New(size int, seed uint64) *Sampler {
	s := &Sampler{size: size, seed: seed, kept: map[uint64]*entry{}}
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
	if e := s.kept[key]; e != nil {
		e.weight += weight
	} else if s.kept[key] = (&entry{key, slices.Clone(row), weight}); len(s.kept) == 2*s.size {
		s.cutoff.Store(s.trim()[s.size-1].key)
	}
}

// trim drops the rows past the size, and gives the others in the order of their keys.
func (s *Sampler) trim() []*entry {
	entries := make([]*entry, 0, len(s.kept))
	for _, e := range s.kept {
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b *entry) int { return cmp.Compare(a.key, b.key) })
	n := min(len(entries), s.size)
	for _, e := range entries[n:] {
		delete(s.kept, e.key)
	}
	return entries[:n]
}

// Sample gives the rows end to end in a random order, and their weights.
func (s *Sampler) Sample() (values []float32, weights []float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.trim() {
		values, weights = append(values, e.values...), append(weights, e.weight)
	}
	return values, weights
}
