package model

import (
	"math"
	"math/rand/v2"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/nn"
	"github.com/photoz/photoz/schema"
)

// A teacher deals a network its examples: rows of the sample, some of them
// made worse in the ways that real catalogues are. It is for one goroutine.
type teacher struct {
	rows     *sample
	sky      *sky
	types    int
	deck     []int
	dealt    int
	random   *rand.Rand
	tile     *schema.Tile
	view     *view
	featurer *featurer
	jitter   float32
}

func (t *trainer) newTeacher(ids []int, scales []scale, seed uint64) *teacher {
	return &teacher{
		rows: t.rows, sky: &t.Sky, types: len(t.Types), deck: append([]int(nil), ids...), dealt: len(ids), random: rand.New(rand.NewPCG(seed, 1)),
		tile: t.rows.newTile(), view: newView(t.rows.bands), featurer: newFeaturer(&t.Sky, scales), jitter: float32(tune["jitter"]),
	}
}

// draw fills a batch.
func (t *teacher) draw(b *nn.Batch) {
	for _, set := range b.Classes {
		clear(set)
	}
	for lane := range kernel.Lanes {
		if t.dealt == len(t.deck) {
			t.random.Shuffle(len(t.deck), func(i, j int) { t.deck[i], t.deck[j] = t.deck[j], t.deck[i] })
			t.dealt = 0
		}
		id := t.deck[t.dealt]
		t.dealt++
		t.rows.place(t.tile, lane, id)
		t.degrade(lane)
		b.Targets[0][lane], b.Weight[lane] = 1+t.rows.z[id], t.rows.weight[id]
		if kind := t.rows.kind[id]; kind != unlabelled {
			b.Classes[0][kind][lane] = float32(tune["typew"])
		}
		if star := t.rows.star[id]; star != unlabelled && len(b.Classes) > min(t.types, 1) {
			b.Classes[len(b.Classes)-1][star][lane] = 1
		}
	}
	kernel.Log2(&b.Targets[0], &b.Targets[0])
	kernel.Affine(&b.Targets[0], &b.Targets[0], math.Ln2, 0)
	t.sky.look(t.view, t.tile)
	t.featurer.fill(b.Inputs, t.view)
}

func (t *teacher) chance(p float64) bool { return t.random.Float64() < p }

func (t *teacher) degrade(lane int) {
	tile, bands := t.tile, t.rows.bands
	shallower := 1.0
	if t.chance(tuned.shallow) {
		shallower = math.Exp(t.random.Float64() * math.Log(5))
	}
	even, dropouts := shallower == 1 || t.chance(0.6), shallower > 1 && t.chance(0.5)
	for b := range bands {
		flux, err := &tile.Flux[b][lane], &tile.Err[b][lane]
		if *err == infinity || *flux == 0 && shallower == 1 {
			continue
		}
		factor := float32(shallower)
		if !even {
			factor = float32(math.Pow(shallower, 1.3*t.random.Float64()))
		}
		sigma := *err
		if sigma == 0 {
			sigma = t.sky.Bands[b].Depth
		}
		if *flux != 0 {
			variance := (factor*factor-1+t.jitter*t.jitter)*sigma*sigma + tuned.colour*tuned.colour**flux**flux
			*flux += float32(math.Sqrt(float64(variance)) * t.random.NormFloat64())
		}
		*err *= factor
		if dropouts && *flux < *err {
			*flux = 0
		}
	}
	for hidden, p := 0, tuned.hide; hidden < bands-leastBands && t.chance(p); hidden, p = hidden+1, 1-3/float64(max(bands, 4)) {
		b := t.random.IntN(bands)
		tile.Flux[b][lane], tile.Err[b][lane] = 0, infinity
	}
	if all := t.chance(tuned.noerr); all || t.chance(0.01) {
		for b := range bands {
			if err := &tile.Err[b][lane]; *err < infinity && (all || t.chance(0.3)) {
				*err = 0
			}
		}
	}
	for e := range tile.Extras {
		if t.chance(0.05) {
			tile.Extras[e][lane] = float32(math.NaN())
		}
	}
}
