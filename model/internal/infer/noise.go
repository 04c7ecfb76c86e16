package infer

import (
	"math"
	"math/rand/v2"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/schema"
)

// NoiseDraws measures how far photometric noise moves the committee's answer, as
// in §6 of the paper. It is for one goroutine.
type NoiseDraws struct {
	original, noisy *Engine
	tile            *schema.Tile
	draws           int
	sources         [kernel.Lanes]rand.PCG
	random          [kernel.Lanes]*rand.Rand
	scatter         *vec
}

// NewNoiseDraws prepares that many draws for each tile that e answers.
func (e *Engine) NewNoiseDraws(draws int) *NoiseDraws {
	n := &NoiseDraws{original: e, noisy: e.NewEngine(), tile: schema.NewTile(e.Layout), draws: draws, scatter: new(vec)}
	for i := range n.random {
		n.random[i] = rand.New(&n.sources[i])
	}
	return n
}

// Output is z_ann_noise.
func (n *NoiseDraws) Output() Floats { return Floats{n.scatter, &n.original.networked} }

// Answer takes the standard deviation of z_ann over draws from each band's error.
// A row's draws are seeded by its own fluxes. The engine has just answered t.
func (n *NoiseDraws) Answer(t *schema.Tile) {
	for i := range t.N {
		var seed uint64
		for b := range t.Flux {
			seed = Scramble(seed + uint64(math.Float32bits(t.Flux[b][i])))
		}
		n.sources[i].Seed(seed, n.original.Provenance.Seed)
	}
	copy(n.tile.Err, t.Err)
	copy(n.tile.Extras, t.Extras)
	var sum, squares, x vec
	for range n.draws {
		copy(n.tile.Flux, t.Flux)
		for b := range t.Flux {
			for i, err := range n.original.View.Err[b][:t.N] {
				if err < infinity {
					n.tile.Flux[b][i] += err * float32(n.random[i].NormFloat64())
				}
			}
		}
		n.noisy.load(n.tile)
		n.noisy.estimator.estimateNetworks()
		kernel.Sub(&x, n.noisy.zANN, n.original.zANN)
		kernel.Add(&sum, &sum, &x)
		kernel.MulAdd(&squares, &x, &x, &squares)
	}
	// scatter² = (Σx² − (Σx)²/k)/(k − 1)
	k := float32(n.draws)
	kernel.Mul(&sum, &sum, &sum)
	kernel.Combine(&x, &squares, &sum, 1/(k-1), -1/(k*(k-1)))
	kernel.Clamp(&x, &x, 0, math.MaxFloat32)
	kernel.Sqrt(n.scatter, &x)
}

// Scramble is the finaliser of SplitMix64.
func Scramble(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
