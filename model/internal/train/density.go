package train

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/model/internal/stored"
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

// A quasar's p(z) has several peaks, which take more Gaussians and, unless the model is compact, more members.
const quasarGaussians, quasarMembers = 2, 2

var (
	fullDesign    = design{hidden: []int{48, 36, 36, 36, 36, 24}, gaussians: 4, members: 3}
	compactDesign = design{hidden: []int{36, 30, 30, 30, 18}, gaussians: 3, members: 2}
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
		Inside: stored.Blend{Widen: 1}, Outside: outsideBlend, OutsideAt: outsideAt, MissingNarrowing: missingNarrowing, Cutoff: gaussianCutoff,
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
		d.NearShare, d.NearQuasar = nearShare, nearQuasar
	}
	return d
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
		if design.gaussians += quasarGaussians; !t.Compact {
			design.members += quasarMembers
		}
	}
	m, d := t.model, t.newDensity(design.gaussians)
	m.Kind, m.Density = stored.KindDensity, d
	t.noiseShares = t.realNoise()
	members := cmp.Or(t.Members, design.members)
	committee, foldNetworks, err := t.trainNetworks(ctx, design.hidden, members)
	if err != nil {
		return err
	}
	heldOut := make([]*stored.Model, folds)
	for fold := range heldOut {
		without, alone := *m, *d
		alone.Members = stored.FromCommittee(foldNetworks[fold:][:1])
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
	d.Members = stored.FromCommittee(committee)
	return cmp.Or(t.score(heldOut), t.keepHeldOut(heldOut))
}
