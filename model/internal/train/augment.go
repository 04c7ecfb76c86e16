package train

import (
	"math"
	"math/rand/v2"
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

	// Every row gets noise. It starts at firstJitter of its errors, and by jitterEnd of the training has fallen
	// to lastJitter of them, or of jitterCap of its flux if that is less: more would bias the answers for noisy rows.
	firstJitter, lastJitter, jitterEnd, jitterCap = 0.7, 0.6, 0.8, 0.012

	shallowShare, mostShallow = 0.3, 5 // times the errors
	// Errors are divided by at least leastDeep, so that those of ordinary rows still tell their size.
	deepShare, leastDeep, mostDeep = 0.3, 1.7, 12.0
	hiddenShare                    = 0.25
	bareShare                      = 0.08 // of rows shown without errors

	// typeWeight is small, so that types do not compete with redshift for the hidden nodes.
	typeWeight, classWeight = 0.05, 3
)

// An augmenter gives a network its examples: rows of the sample, varied to fill the
// gaps between them and made worse in the ways that real catalogues are. It is for one goroutine.
type augmenter struct {
	rows       *sample
	photometry *stored.Photometry
	grid       *fitter.Grid // nil without templates
	classes    []classSet
	order      []int
	done       float64
	used       int
	random     *rand.Rand
	tile       *schema.Tile
	view       *infer.View
	features   *infer.Features
}

func (t *trainer) newAugmenter(ids []int, density *stored.Density, seed uint64) *augmenter {
	a := &augmenter{
		rows: t.rows, photometry: &t.model.Photometry, order: slices.Clone(ids), used: len(ids), random: rand.New(rand.NewPCG(seed, 1)),
		tile: t.rows.newTile(), view: infer.NewView(&t.model.Photometry), features: infer.NewFeatures(density),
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
	a.done = done
	for _, set := range b.Classes {
		clear(set)
	}
	for lane := range kernel.Lanes {
		if a.used == len(a.order) {
			a.random.Shuffle(len(a.order), func(i, j int) { a.order[i], a.order[j] = a.order[j], a.order[i] })
			a.used = 0
		}
		id := a.order[a.used]
		a.used++
		a.rows.place(a.tile, lane, id)
		b.Target[lane], b.Weight[lane] = 1+a.rows.z[id], a.rows.weight[id]
		// The templates lead at first, and the real galaxies have the last word.
		if a.grid != nil && !a.chance(done) {
			b.Target[lane] *= a.move(lane, id)
		}
		// An extra input may depend on brightness, in a way that is not known.
		if a.rows.extras == 0 {
			a.dim(lane)
		}
		a.degrade(lane)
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
	kernel.Log2(b.Target, b.Target)
	kernel.Affine(b.Target, b.Target, math.Ln2, 0)
	a.view.Load(a.tile)
	a.features.Fill(b.Inputs, a.view)
}

func (a *augmenter) chance(p float64) bool { return a.random.Float64() < p }

// brighten multiplies a band's flux, and changes its error as the survey's would.
func (a *augmenter) brighten(lane, b int, factor float32) {
	a.tile.Flux[b][lane] *= factor
	a.tile.Err[b][lane] *= 1 + (factor-1)*a.photometry.Bands[b].Slope
}

func (a *augmenter) dim(lane int) {
	factor := float32(math.Exp(dimSpread * a.random.NormFloat64()))
	for b := range a.rows.bands {
		a.brighten(lane, b, factor)
	}
}

// move takes a galaxy to a nearby redshift, changing its colours as its best
// template's change, and gives the factor by which 1+z grew.
func (a *augmenter) move(lane, id int) float32 {
	g, template := a.grid, int(a.rows.template[id])
	from := int(math.Log1p(float64(a.rows.z[id]))/g.Redshifts.Step + 0.5)
	to := from + int(math.Round(a.random.NormFloat64()*moveSpread/g.Redshifts.Step))
	if template == unlabelled || min(from, to) < 2 || max(from, to) >= g.Redshifts.N {
		return 1
	}
	cells := g.Flux[template*g.Redshifts.N*g.Bands:]
	before, after, reference := cells[from*g.Bands:], cells[to*g.Bands:], a.photometry.Reference[0]
	// Fading as 1/z, not 1/z², keeps near the magnitudes of a flux-limited sample.
	fade := before[reference] / after[reference] * float32(from) / float32(to)
	for b := range g.Bands {
		if factor := fade * after[b] / before[b]; factor >= 0 { // not 0/0, in a band that has dropped out
			a.brighten(lane, b, min(max(factor, 0.2), 5))
		}
	}
	return float32(math.Exp(float64(to-from) * g.Redshifts.Step))
}

func (a *augmenter) degrade(lane int) {
	tile, bands := a.tile, a.rows.bands
	if a.chance(shallowShare) {
		a.addNoise(lane, math.Pow(mostShallow, a.random.Float64()))
	} else {
		a.addNoise(lane, 1)
		if a.chance(deepShare) {
			a.shrinkErrors(lane)
		}
		a.hideErrors(lane)
	}
	// The more bands a survey has, the more are lost together.
	for hidden, p := 0, hiddenShare; hidden < bands-leastBands && a.chance(p); hidden, p = hidden+1, 1-3/float64(max(bands, 4)) {
		b := a.random.IntN(bands)
		tile.Flux[b][lane], tile.Err[b][lane] = 0, infinity
	}
	for e := range tile.Extras {
		if a.chance(0.05) {
			tile.Extras[e][lane] = float32(math.NaN())
		}
	}
}

// addNoise makes the errors about `times` as large, alike in all bands or not.
func (a *augmenter) addNoise(lane int, times float64) {
	uneven, dropouts := times > 1 && a.chance(0.4), times > 1 && a.chance(0.5)
	for b := range a.rows.bands {
		flux, err := &a.tile.Flux[b][lane], &a.tile.Err[b][lane]
		if *err == infinity || *err == 0 && times == 1 {
			continue
		}
		if *err == 0 {
			*err = a.photometry.Bands[b].Depth
		}
		factor := times
		if uneven {
			factor = math.Pow(times, 1.3*a.random.Float64())
		}
		if *flux != 0 {
			j := max(lastJitter*min(1, jitterCap*math.Abs(float64(*flux / *err))), firstJitter*(1-a.done/jitterEnd))
			*flux += *err * float32(math.Sqrt(factor*factor-1+j*j)*a.random.NormFloat64())
		}
		*err *= float32(factor)
		if dropouts && *flux < *err {
			*flux = 0
		}
	}
}

// shrinkErrors states smaller errors, as deeper imaging would, in all bands alike or in some.
// Errors grow with an object's size, and the networks would otherwise read depth as size.
func (a *augmenter) shrinkErrors(lane int) {
	factor := float32(math.Pow(mostDeep/leastDeep, -a.random.Float64()) / leastDeep)
	bands, scattered := a.photometry.Order, false
	if a.chance(0.5) {
		if cut := 1 + a.random.IntN(len(bands)-1); a.chance(0.5) {
			scattered = true
		} else if a.chance(0.5) {
			bands = bands[:cut]
		} else {
			bands = bands[cut:]
		}
	}
	for _, b := range bands {
		if !scattered || a.chance(0.5) {
			a.tile.Err[b][lane] *= factor
		}
	}
}

// hideErrors sometimes takes away all of a row's errors, and rarely a few.
func (a *augmenter) hideErrors(lane int) {
	all := a.chance(bareShare)
	if !all && !a.chance(0.015) {
		return
	}
	for b := range a.rows.bands {
		if err := &a.tile.Err[b][lane]; *err < infinity && (all || a.chance(0.3)) {
			*err = 0
		}
	}
}
