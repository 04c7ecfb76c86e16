package train

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/nn"
)

// leastSpread keeps an input that hardly varies in training from being blown up.
var leastSpread = map[infer.Measure]float32{infer.MeasureMagnitude: 0.1, infer.MeasureColour: 0.02, infer.MeasureError: 0.3}

func (t *trainer) learnScaling() stored.Scaling {
	columns := make([]values, infer.MeasureCount(t.rows.bands, t.rows.extras))
	floors := make([]float32, len(columns))
	var value, valid vec
	t.rows.eachView(&t.model.Photometry, t.rows.byWeight(statisticRows), func(v *infer.View, ids []int) {
		next := 0
		v.EachMeasure(&value, &valid, true, func(measure infer.Measure) {
			columns[next].add(value[:len(ids)], &valid)
			floors[next] = leastSpread[measure]
			next++
		})
	})
	scaling := stored.Scaling{Limit: inputLimit}
	for k := range columns {
		scaling.Inputs = append(scaling.Inputs, columns[k].scale(floors[k]))
	}
	return scaling
}

// A design is the size of a density committee.
type design struct {
	hidden             []int
	gaussians, members int
}

// quasarGaussians are added for the several peaks that a quasar's p(z) has.
const quasarGaussians = 2

var (
	fullDesign    = design{hidden: []int{64, 64, 64, 32}, gaussians: 4, members: 5}
	compactDesign = design{hidden: []int{48, 48, 30}, gaussians: 3, members: 2}
)

// narrowestSteps is the least width of a Gaussian, so that none can fall between the grid's points.
const narrowestSteps = 0.6

// newDensity gives all of a committee but its members and its blend.
func (t *trainer) newDensity(gaussians int) *stored.Density {
	var x values
	for _, id := range t.rows.without(star, t.rows.byWeight(statisticRows)) {
		x = append(x, math.Log1p(float64(t.rows.z[id])))
	}
	d := &stored.Density{
		Gaussians: gaussians, Scaling: t.learnScaling(), MissingMark: missingMark, Deepest: deepest,
		Target: x.scale(0.01), MinSigma: float32(narrowestSteps * max(t.model.Redshifts.Step, t.usualStep())),
		Inside: stored.Blend{Widen: 1}, Outside: outsideBlend, OutsideAt: outsideAt, MissingNarrowing: missingNarrowing,
	}
	if len(t.model.Types) > 0 {
		d.Heads = append(d.Heads, stored.HeadType)
	}
	if len(t.model.Classes) > 0 {
		d.Heads = append(d.Heads, stored.HeadClass)
	}
	if slices.Contains(t.model.Classes, stored.ClassStar) {
		d.StarWidth = d.MinSigma
	}
	if templates := t.model.Templates; templates != nil && templates.GalaxyEnd > 0 {
		d.NearShare = nearShare
	}
	return d
}

// schedule says how long and how firmly a network is trained on some rows.
func (t *trainer) schedule(rows float64) nn.DensityOptions {
	const (
		batches, rate = 4, 0.006
		// Past amplyRows, the time grows as the cube root of the rows.
		usualEpochs, amplyRows = 500, 10_000
	)
	epochs := cmp.Or(float64(t.Epochs), usualEpochs*min(math.Pow(amplyRows/float64(t.rows.len()), 2./3), 1))
	return nn.DensityOptions{
		Steps: int(math.Ceil(epochs * rows / (batches * kernel.Lanes))), Batches: batches, Rate: rate,
		// Weight decay is a prior, which more rows outweigh.
		Decay: min(max(300/rows, 0.005), 0.3),
	}
}

// committeeNarrowing allows for an average being both broader and more accurate than the single networks that were held out.
const committeeNarrowing = 0.97

// trainDensity trains the committee on every row, and one more network without
// each fold, whose answers on that fold settle the blend and the scores.
func (t *trainer) trainDensity(ctx context.Context) error {
	design := fullDesign
	if t.Compact {
		design = compactDesign
	}
	if slices.Contains(t.model.Classes, stored.ClassQuasar) {
		design.gaussians += quasarGaussians
	}
	m, d := t.model, t.newDensity(design.gaussians)
	m.Kind, m.Density = stored.KindDensity, d
	t.noiseShares = t.realNoise()
	members := cmp.Or(t.Members, design.members)
	networks := make(nn.Committee, members+folds)
	t.progress.expect(len(networks))
	err := t.parallel(ctx, len(networks), func(ctx context.Context, i int) (err error) {
		ids := t.rows.shuffled
		if i >= members {
			ids = t.rows.outOfFold(ids, i-members)
		}
		o := t.schedule(float64(len(ids)))
		o.Inputs, o.Hidden, o.Heads, o.Seed = infer.FeatureCount(t.rows.bands, t.rows.extras), design.hidden, m.DensityHeads(), infer.Scramble(t.Seed)+uint64(i)
		networks[i], err = nn.TrainDensity(ctx, o, t.newAugmenter(ids, d, o.Seed).draw)
		t.progress.add(1)
		return err
	})
	if err != nil {
		return err
	}
	heldOut := make([]*stored.Model, folds)
	for fold := range heldOut {
		without, alone := *m, *d
		alone.Members = stored.FromCommittee(networks[members+fold:][:1])
		without.Density, without.Templates = &alone, t.foldTemplates[fold]
		heldOut[fold] = &without
	}
	if d.Inside, err = t.fitBlend(heldOut); err != nil {
		return err
	}
	for _, without := range heldOut {
		without.Density.Inside = d.Inside
	}
	if members > 1 {
		d.Inside.Widen *= committeeNarrowing
	}
	d.Members = stored.FromCommittee(networks[:members])
	return cmp.Or(t.score(heldOut), t.keepHeldOut(heldOut))
}
