package train

import (
	"math"
	"slices"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/nn"
	"github.com/photoz/photoz/schema"
)

// How an augmenter varies its rows. docs/methods.md explains each.
const (
	moveSpread = 0.05 // in ln(1+z)
	dimSpread  = 0.2  // in ln(flux)

	// Every row gets noise. It starts at firstJitter of its errors, and falls to lastJitter of them.
	firstJitter, lastJitter = 1.1, 0.3

	shallowShare, mostShallow = 0.3, 5 // times the errors
	// Of shallower rows, these shares are so unevenly among the bands, and have limits in place of faint fluxes.
	unevenShare, dropoutShare = 0.4, 0.5
	// Moving a galaxy changes a band by at most this factor.
	mostMoved = 5.0
	// Errors are divided by at least leastDeep, so that those of ordinary rows still tell their size.
	deepShare, leastDeep, mostDeep = 0.35, 1.7, 12.0
	hiddenShare                    = 0.25
	bareShare                      = 0.08 // of rows shown without errors

	hiddenExtraShare, partlyBareShare = 0.05, 0.015

	// typeWeight is small, so that types do not compete with redshift for the hidden nodes.
	typeWeight, classWeight = 0.05, 3
)

// An augmenter gives a network its examples: rows of the sample, varied to fill the
// gaps between them and to be like other imaging. It is for one goroutine.
type augmenter struct {
	rows       *sample
	photometry *stored.Photometry
	grid       *fitter.Grid // nil without templates
	classes    []classSet
	realNoise  []float32
	order      []int // of the rows, shuffled at each epoch
	used       int
	random     *randomSource

	ids      [kernel.Lanes]int
	tile     *schema.Tile
	gain     []vec // the factor on each band's flux
	shallow  vec   // 1 for the rows that are made shallower
	view     *infer.View
	features *infer.Features
}

func (t *trainer) newAugmenter(ids []int, density *stored.Density, seed uint64) *augmenter {
	a := &augmenter{
		rows: t.rows, realNoise: t.noiseShares, photometry: &t.model.Photometry, order: slices.Clone(ids), used: len(ids), random: newRandomSource(seed),
		tile: t.rows.newTile(), gain: make([]vec, t.rows.bands), view: infer.NewView(&t.model.Photometry), features: infer.NewFeatures(density),
	}
	for _, name := range t.model.Classes {
		a.classes = append(a.classes, classOfName[name])
	}
	if t.model.Templates != nil {
		a.grid = t.model.Setup().Grid
	}
	return a
}

// draw fills a batch. done is the share of the training that is over.
func (a *augmenter) draw(b *nn.Batch, done float64) {
	a.pick(b)
	for band := range a.gain {
		kernel.Fill(&a.gain[band], 1)
	}
	if a.grid != nil {
		// The templates lead at first, and the real galaxies have the last word.
		a.move(b.Target, 1-done)
	}
	a.brighten()
	a.addNoise(float32(max(firstJitter*(1-done), lastJitter)))
	a.changeErrors()
	a.hide()
	a.view.Load(a.tile)
	a.features.Fill(b.Inputs, a.view)
}

// pick puts the next rows in the tile, and their labels in the batch.
func (a *augmenter) pick(b *nn.Batch) {
	for _, set := range b.Classes {
		clear(set)
	}
	for lane := range kernel.Lanes {
		if a.used == len(a.order) {
			a.random.Shuffle(len(a.order), func(i, j int) { a.order[i], a.order[j] = a.order[j], a.order[i] })
			a.used = 0
		}
		id := a.order[a.used]
		a.ids[lane], a.used = id, a.used+1
		a.rows.place(a.tile, lane, id)
		b.Target[lane], b.Weight[lane] = 1+a.rows.z[id], a.rows.lossWeight[id]
		if kind := a.rows.kind[id]; kind != unlabelled {
			b.Classes[0][kind][lane] = typeWeight
		}
		class := a.rows.class[id]
		if b.HasTarget[lane] = 1; class&star != 0 {
			b.HasTarget[lane] = 0
		}
		for c, allowed := range a.classes {
			if class&allowed != 0 {
				b.Classes[len(b.Classes)-1][c][lane] = classWeight
			}
		}
	}
	// target = ln(1+z)
	kernel.Log2(b.Target, b.Target)
	kernel.Affine(b.Target, b.Target, math.Ln2, 0)
}

// move takes a share of the rows to a nearby redshift, changing their colours as their best templates' change.
func (a *augmenter) move(target *vec, share float64) {
	g, reference := a.grid, a.photometry.Reference[0]
	step, shift := float32(g.Redshifts.Step), a.random.normal()
	for lane := range kernel.EachLane(a.random.lanes(float32(share))) {
		template := int(a.rows.template[a.ids[lane]])
		if template == unlabelled {
			continue
		}
		from := int(target[lane]/step + 0.5)
		to := int(float32(from) + shift[lane]*moveSpread/step + 0.5)
		if min(from, to) < 2 || max(from, to) >= g.Redshifts.N {
			continue
		}
		cells := g.Flux[template*g.Redshifts.N*g.Bands:]
		before, after := cells[from*g.Bands:], cells[to*g.Bands:]
		// Fading as 1/z, not 1/z², keeps near the magnitudes of a flux-limited sample.
		fade := before[reference] * float32(from) / (after[reference] * float32(to))
		for b := range a.gain {
			if gain := fade * after[b] / before[b]; gain >= 0 { // not 0/0, in a band that has dropped out
				a.gain[b][lane] = gain
			}
		}
		target[lane] += float32(to-from) * step
	}
}

// brighten applies the gains, and one more for all of a row's bands. Errors change as the survey's would:
//
//	f ← gain·f,    σ ← σ·(1 + (gain − 1)·Slope)
func (a *augmenter) brighten() {
	var common vec
	if a.rows.extras == 0 { // an extra input may depend on brightness, in a way that is not known
		kernel.Affine(&common, a.random.normal(), dimSpread*math.Log2E, 0)
	}
	kernel.Exp2(&common, &common)
	for b, band := range a.photometry.Bands {
		gain := &a.gain[b]
		kernel.Clamp(gain, gain, 1/mostMoved, mostMoved)
		kernel.Mul(gain, gain, &common)
		kernel.Mul(&a.tile.Flux[b], &a.tile.Flux[b], gain)
		kernel.Affine(gain, gain, band.Slope, 1-band.Slope)
		kernel.Mul(&a.tile.Err[b], &a.tile.Err[b], gain)
	}
}

// addNoise makes some rows shallower by a factor k, and jitters every row. Where errors are overstated the
// jitter would swamp the real noise, and bias the answers, so it falls as the square of their real share:
//
//	j = jitter·real²,    f ← f + σ·N(0, k² − 1 + j²),    σ ← k·σ
func (a *augmenter) addNoise(jitter float32) {
	var logTimes, uneven, dropouts, k, sigma, size, t, zero vec
	kernel.Below(&a.shallow, a.random.uniform(), shallowShare)
	kernel.Mul(&logTimes, a.random.uniform(), &a.shallow)
	kernel.Affine(&logTimes, &logTimes, float32(math.Log2(mostShallow)), 0)
	kernel.Below(&uneven, a.random.uniform(), unevenShare)
	kernel.Below(&dropouts, a.random.uniform(), dropoutShare)
	kernel.Mul(&dropouts, &dropouts, &a.shallow)
	for b, band := range a.photometry.Bands {
		flux, err := &a.tile.Flux[b], &a.tile.Err[b]
		// log k = logTimes, times a random 0 to 1.3 if the row is uneven
		kernel.Affine(&k, a.random.uniform(), 1.3, -1)
		kernel.Mul(&k, &k, &uneven)
		kernel.MulAdd(&k, &k, &logTimes, &logTimes)
		kernel.Exp2(&k, &k)
		// A row with no error is made shallower than the survey's depth.
		kernel.Below(&t, err, math.SmallestNonzeroFloat32)
		kernel.Mul(&t, &t, &a.shallow)
		kernel.Combine(err, err, &t, 1, band.Depth)

		// A flux of 0 is not detected or not observed, and stays so.
		kernel.Affine(&size, flux, -1, 0)
		kernel.Max(&size, &size, flux)
		kernel.IfLess(&sigma, &zero, &size, err, &zero)
		j := jitter * a.realNoise[b] * a.realNoise[b]
		kernel.Mul(&t, &k, &k)
		kernel.Affine(&t, &t, 1, j*j-1)
		kernel.Clamp(&t, &t, 0, math.MaxFloat32)
		kernel.Sqrt(&t, &t)
		kernel.Mul(&t, &t, &sigma)
		kernel.MulAdd(flux, &t, a.random.normal(), flux)
		kernel.Mul(err, err, &k)

		kernel.IfLess(&t, flux, err, &zero, flux)
		kernel.IfLess(flux, &zero, &dropouts, &t, flux)
	}
}

// changeErrors shrinks or takes away the errors of some of the rows that are not shallower.
func (a *augmenter) changeErrors() {
	var factor vec
	kernel.Affine(&factor, a.random.uniform(), float32(-math.Log2(mostDeep/leastDeep)), float32(-math.Log2(leastDeep)))
	kernel.Exp2(&factor, &factor)
	left := kernel.LanesBelow(&a.shallow, 1)
	take := func(share float32) uint64 {
		taken := left & a.random.lanes(share)
		left &^= taken
		return taken
	}
	for lane := range kernel.EachLane(take(bareShare)) {
		a.scaleErrors(lane, a.photometry.Order, 1, 0)
	}
	for lane := range kernel.EachLane(take(partlyBareShare)) {
		a.scaleErrors(lane, a.photometry.Order, 0.3, 0)
	}
	for lane := range kernel.EachLane(take(deepShare)) {
		a.deepen(lane, factor[lane])
	}
}

// deepen states smaller errors: in all bands, in scattered ones, or in the bluer or redder ones.
// Errors grow with an object's size, and the networks would otherwise read depth as size.
func (a *augmenter) deepen(lane int, factor float32) {
	bands := a.photometry.Order
	cut := 1 + a.random.below(len(bands)-1)
	switch a.random.below(8) {
	case 0:
		a.scaleErrors(lane, bands[:cut], 1, factor)
	case 1:
		a.scaleErrors(lane, bands[cut:], 1, factor)
	case 2, 3:
		a.scaleErrors(lane, bands, 0.5, factor)
	default:
		a.scaleErrors(lane, bands, 1, factor)
	}
}

// scaleErrors multiplies a random share of some bands' errors. An error of 0 is one that was not given.
func (a *augmenter) scaleErrors(lane int, bands []int, share float64, factor float32) {
	for _, b := range bands {
		if err := &a.tile.Err[b][lane]; *err < infinity && (share == 1 || a.random.chance(share)) {
			*err *= factor
		}
	}
}

// hide takes away some bands and extra inputs. The more bands a survey has, the more are lost together.
func (a *augmenter) hide() {
	tile, bands := a.tile, a.rows.bands
	another := 1 - 3/float32(max(bands, 4))
	for hidden, lanes := 0, a.random.lanes(hiddenShare); hidden < bands-leastBands && lanes != 0; hidden++ {
		for lane := range kernel.EachLane(lanes) {
			b := a.random.below(bands)
			tile.Flux[b][lane], tile.Err[b][lane] = 0, infinity
		}
		lanes &= a.random.lanes(another)
	}
	for e := range tile.Extras {
		for lane := range kernel.EachLane(a.random.lanes(hiddenExtraShare)) {
			tile.Extras[e][lane] = float32(math.NaN())
		}
	}
}
