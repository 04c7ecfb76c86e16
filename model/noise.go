package model

import (
	"math"
	"math/rand/v2"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/schema"
)

// MaxNoiseDraws bounds [Options.NoiseDraws].
const MaxNoiseDraws = 10_000

// A shaker measures how far photometric noise moves the committee's answer, as
// in §6 of the paper. It is for one goroutine.
type shaker struct {
	engine  *engine
	tile    *schema.Tile
	draws   int
	sources [kernel.Lanes]rand.PCG
	random  [kernel.Lanes]*rand.Rand
	scatter *vec
}

func (m *Model) newShaker(draws int) *shaker {
	s := &shaker{engine: m.newEngine(), tile: schema.NewTile(m.Layout()), draws: draws, scatter: new(vec)}
	for i := range s.random {
		s.random[i] = rand.New(&s.sources[i])
	}
	return s
}

// shake takes the standard deviation of z_ann over draws from each band's error.
// A row's draws are seeded by its own fluxes. answered has just answered t.
func (s *shaker) shake(answered *engine, t *schema.Tile) {
	for i := range t.N {
		var seed uint64
		for b := range t.Flux {
			seed = scramble(seed + uint64(math.Float32bits(t.Flux[b][i])))
		}
		s.sources[i].Seed(seed, answered.Provenance.Seed)
	}
	copy(s.tile.Err, t.Err)
	copy(s.tile.Extras, t.Extras)
	var sum, squares, x vec
	for range s.draws {
		copy(s.tile.Flux, t.Flux)
		for b := range t.Flux {
			for i, err := range answered.view.err[b][:t.N] {
				if err < infinity {
					s.tile.Flux[b][i] += err * float32(s.random[i].NormFloat64())
				}
			}
		}
		s.engine.consultCommittee(s.tile)
		kernel.Sub(&x, s.engine.zANN, answered.zANN)
		kernel.Add(&sum, &sum, &x)
		kernel.MulAdd(&squares, &x, &x, &squares)
	}
	n := float32(s.draws)
	kernel.Mul(&sum, &sum, &sum)
	kernel.Combine(&x, &squares, &sum, 1/(n-1), -1/(n*(n-1)))
	kernel.Clamp(&x, &x, 0, math.MaxFloat32)
	kernel.Sqrt(s.scatter, &x)
}

// consultCommittee finds z_ann alone.
func (e *engine) consultCommittee(t *schema.Tile) {
	e.consult(t)
	if e.Density != nil {
		e.blender.spreadNetworks(e.Density.Blend, e.evidence)
		e.summary.median(e.zANN, e.blender.networks)
	}
}
