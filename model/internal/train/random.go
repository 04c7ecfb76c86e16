package train

import (
	"math/rand/v2"

	"github.com/photoz/photoz/internal/kernel"
)

// poolSize is the number of values from which a run of 64 is taken.
const poolSize = 1 << 13

// A randomSource gives the coarse random numbers that training needs by the billion, far
// sooner than math/rand: a vector is a run from a pool, and one 64-bit draw gives four numbers.
type randomSource struct {
	*rand.Rand
	bits              uint64
	left              int
	normals, uniforms []float32
}

func newRandomSource(seed uint64) *randomSource {
	r := &randomSource{Rand: rand.New(rand.NewPCG(seed, 1))}
	for range poolSize + kernel.Lanes {
		r.normals, r.uniforms = append(r.normals, float32(r.NormFloat64())), append(r.uniforms, r.Float32())
	}
	return r
}

func (r *randomSource) next() uint16 {
	if r.left == 0 {
		r.bits, r.left = r.Uint64(), 4
	}
	r.bits, r.left = r.bits<<16|r.bits>>48, r.left-1
	return uint16(r.bits)
}

func (r *randomSource) chance(p float64) bool { return float64(r.next()) < p*(1<<16) }

// below gives a whole number from 0 to n−1, for a small n.
func (r *randomSource) below(n int) int { return int(r.next()) * n >> 16 }

// normal and uniform give a value for each lane, which must not be changed.
func (r *randomSource) normal() *vec  { return (*vec)(r.normals[r.next()%poolSize:]) }
func (r *randomSource) uniform() *vec { return (*vec)(r.uniforms[r.next()%poolSize:]) }

// lanes chooses each lane with a probability.
func (r *randomSource) lanes(p float32) uint64 { return kernel.LanesBelow(r.uniform(), p) }
