package model

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/nn"
	"github.com/photoz/photoz/schema"
)

// How a teacher varies its rows. docs/methods.md explains each.
const (
	moveSpread   = 0.05 // in ln(1+z)
	dimSpread    = 0.2  // in ln(flux)
	jitter       = 0.4  // of a band's error, added to every row
	mostShallow  = 5    // times the errors
	shallowShare = 0.3
	hiddenShare  = 0.25
	bareShare    = 0.08 // of rows shown without errors
	// typeWeight is small, so that types do not compete with redshift for the hidden nodes.
	typeWeight = 0.05
)

// A teacher deals a network its examples: rows of the sample, varied to fill the
// gaps between them and made worse in the ways that real catalogues are. It is for one goroutine.
type teacher struct {
	rows     *sample
	sky      *sky
	grid     *fitter.Grid // nil without templates
	types    int
	deck     []int
	dealt    int
	random   *rand.Rand
	tile     *schema.Tile
	view     *view
	featurer *featurer
}

func (t *trainer) newTeacher(ids []int, scales []scale, seed uint64) *teacher {
	teacher := &teacher{
		rows: t.rows, sky: &t.Sky, types: len(t.Types), deck: slices.Clone(ids), dealt: len(ids), random: rand.New(rand.NewPCG(seed, 1)),
		tile: t.rows.newTile(), view: newView(t.rows.bands), featurer: newFeaturer(&t.Sky, scales),
	}
	if t.contents.Templates != nil {
		teacher.grid = t.contents.Templates.Grid
	}
	return teacher
}

// draw fills a batch. done is the share of the training that is over.
func (t *teacher) draw(b *nn.Batch, done float64) {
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
		b.Target[lane], b.Weight[lane] = 1+t.rows.z[id], t.rows.weight[id]
		// The templates lead at first, and the real galaxies have the last word.
		if t.grid != nil && !t.chance(done) {
			b.Target[lane] *= t.move(lane, id)
		}
		// An extra input may depend on brightness, in a way that is not known.
		if t.rows.extras == 0 {
			t.dim(lane)
		}
		t.degrade(lane)
		if kind := t.rows.kind[id]; kind != unlabelled {
			b.Classes[0][kind][lane] = typeWeight
		}
		if star := t.rows.star[id]; star != unlabelled && len(b.Classes) > min(t.types, 1) {
			b.Classes[len(b.Classes)-1][star][lane] = 1
		}
	}
	kernel.Log2(b.Target, b.Target)
	kernel.Affine(b.Target, b.Target, math.Ln2, 0)
	t.sky.look(t.view, t.tile)
	t.featurer.fill(b.Inputs, t.view)
}

func (t *teacher) chance(p float64) bool { return t.random.Float64() < p }

// brighten multiplies a band's flux, and changes its error as the survey's would.
func (t *teacher) brighten(lane, b int, factor float32) {
	t.tile.Flux[b][lane] *= factor
	t.tile.Err[b][lane] *= 1 + (factor-1)*t.sky.Bands[b].Slope
}

func (t *teacher) dim(lane int) {
	factor := float32(math.Exp(dimSpread * t.random.NormFloat64()))
	for b := range t.rows.bands {
		t.brighten(lane, b, factor)
	}
}

// move takes a galaxy to a nearby redshift, changing its colours as its best
// template's change, and gives the factor by which 1+z grew.
func (t *teacher) move(lane, id int) float32 {
	g, template := t.grid, int(t.rows.template[id])
	from := int(math.Log1p(float64(t.rows.z[id]))/g.Redshifts.Step + 0.5)
	to := from + int(math.Round(t.random.NormFloat64()*moveSpread/g.Redshifts.Step))
	if template == unlabelled || min(from, to) < 2 || max(from, to) >= g.Redshifts.N {
		return 1
	}
	cells := g.Flux[template*g.Redshifts.N*g.Bands:]
	before, after, reference := cells[from*g.Bands:], cells[to*g.Bands:], t.sky.Reference[0]
	// Fading as 1/z, not 1/z², keeps near the magnitudes of a flux-limited sample.
	fade := before[reference] / after[reference] * float32(from) / float32(to)
	for b := range g.Bands {
		if factor := fade * after[b] / before[b]; factor >= 0 { // not 0/0, in a band that has dropped out
			t.brighten(lane, b, min(max(factor, 0.2), 5))
		}
	}
	return float32(math.Exp(float64(to-from) * g.Redshifts.Step))
}

func (t *teacher) degrade(lane int) {
	tile, bands := t.tile, t.rows.bands
	if t.chance(shallowShare) {
		t.addNoise(lane, math.Pow(mostShallow, t.random.Float64()))
	} else {
		t.addNoise(lane, 1)
		t.hideErrors(lane)
	}
	// The more bands a survey has, the more are lost together.
	for hidden, p := 0, hiddenShare; hidden < bands-leastBands && t.chance(p); hidden, p = hidden+1, 1-3/float64(max(bands, 4)) {
		b := t.random.IntN(bands)
		tile.Flux[b][lane], tile.Err[b][lane] = 0, infinity
	}
	for e := range tile.Extras {
		if t.chance(0.05) {
			tile.Extras[e][lane] = float32(math.NaN())
		}
	}
}

// addNoise makes the errors about `times` as large, alike in all bands or not.
func (t *teacher) addNoise(lane int, times float64) {
	uneven, dropouts := times > 1 && t.chance(0.4), times > 1 && t.chance(0.5)
	for b := range t.rows.bands {
		flux, err := &t.tile.Flux[b][lane], &t.tile.Err[b][lane]
		if *err == infinity || *err == 0 && times == 1 {
			continue
		}
		if *err == 0 {
			*err = t.sky.Bands[b].Depth
		}
		factor := times
		if uneven {
			factor = math.Pow(times, 1.3*t.random.Float64())
		}
		if *flux != 0 {
			*flux += *err * float32(math.Sqrt(factor*factor-1+jitter*jitter)*t.random.NormFloat64())
		}
		*err *= float32(factor)
		if dropouts && *flux < *err {
			*flux = 0
		}
	}
}

// hideErrors sometimes takes away all of a row's errors, and rarely a few.
func (t *teacher) hideErrors(lane int) {
	all := t.chance(bareShare)
	if !all && !t.chance(0.015) {
		return
	}
	for b := range t.rows.bands {
		if err := &t.tile.Err[b][lane]; *err < infinity && (all || t.chance(0.3)) {
			*err = 0
		}
	}
}
