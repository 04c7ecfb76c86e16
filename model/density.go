package model

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/nn"
)

// densityNetworks give a mixture of Gaussians in ln(1+z), and then the
// probabilities of the types and of being a star, where the model has those.
type densityNetworks struct {
	nn.Density
	Scales []scale
	Blend  blend
}

func (c *contents) classes() (sets []int) {
	if len(c.Types) > 0 {
		sets = append(sets, len(c.Types))
	}
	if c.Stars {
		sets = append(sets, 2)
	}
	return sets
}

func (d *densityNetworks) validate(c *contents) error {
	if err := d.Validate(); err != nil {
		return err
	}
	bands, extras := len(c.Layout.Bands), len(c.Layout.Extras)
	if len(d.Scales) != measures(bands, extras) || d.Members[0].Widths.Inputs() != featureCount(bands, extras) || !slices.Equal(d.Heads.Classes, c.classes()) {
		return errors.New("its networks are for other inputs or classes")
	}
	return nil
}

func (t *trainer) learnScales() []scale {
	columns := make([]values, measures(t.rows.bands, t.rows.extras))
	floors, m := make([]float32, len(columns)), measure{new(vec), new(vec)}
	t.rows.eachView(&t.Sky, t.rows.some(statisticRows), func(v *view, ids []int) {
		next := 0
		t.Sky.eachMeasure(v, m, func(floor float32) {
			columns[next].add(m.value[:len(ids)], m.valid)
			floors[next] = floor
			next++
		})
	})
	scales := make([]scale, len(columns))
	for k := range columns {
		scales[k] = columns[k].scale(floors[k])
	}
	return scales
}

// A design is the size of a density committee.
type design struct {
	hidden             []int
	gaussians, members int
}

var (
	fullDesign    = design{hidden: []int{64, 64, 64, 32}, gaussians: 4, members: 5}
	compactDesign = design{hidden: []int{32, 24, 24}, gaussians: 3, members: 3}
)

func (t *trainer) heads(gaussians int) nn.Heads {
	var x values
	for _, id := range t.rows.some(statisticRows) {
		x = append(x, math.Log1p(float64(t.rows.z[id])))
	}
	s := x.scale(0.01)
	// No Gaussian is so narrow that it could fall between the grid's points.
	step := max(t.Redshifts.Step, t.usualStep())
	return nn.Heads{Gaussians: gaussians, Classes: t.classes(), Centre: s.Centre, Spread: s.Spread, MinSigma: float32(0.6 * step)}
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

// trainDensity trains the committee on every row, and one more network without
// each fold, whose answers on that fold settle the blend and the scores.
func (t *trainer) trainDensity(ctx context.Context) error {
	d := fullDesign
	if t.Compact {
		d = compactDesign
	}
	blank := densityNetworks{Density: nn.Density{Heads: t.heads(d.gaussians)}, Scales: t.learnScales(), Blend: blend{Widen: 1}}
	members := t.members(d.members)
	networks := make([]nn.Network, members+folds)
	t.progress.expect(len(networks))
	err := t.parallel(ctx, len(networks), func(ctx context.Context, i int) (err error) {
		ids := t.rows.shuffled
		if i >= members {
			ids = t.rows.outOfFold(ids, i-members)
		}
		o := t.schedule(float64(len(ids)))
		o.Inputs, o.Hidden, o.Heads, o.Seed = featureCount(t.rows.bands, t.rows.extras), d.hidden, blank.Heads, scramble(t.Seed)+uint64(i)
		networks[i], err = nn.TrainDensity(ctx, o, t.newTeacher(ids, blank.Scales, o.Seed).draw)
		t.progress.add(1)
		return err
	})
	if err != nil {
		return err
	}
	heldOut := make([]contents, folds)
	for fold := range heldOut {
		alone := blank
		alone.Members = networks[members+fold:][:1]
		heldOut[fold] = t.contents
		heldOut[fold].Density, heldOut[fold].Templates = &alone, t.foldTemplates[fold]
	}
	if blank.Blend, err = t.fitBlend(heldOut); err != nil {
		return err
	}
	for _, c := range heldOut {
		c.Density.Blend = blank.Blend
	}
	if members > 1 { // an average is both broader and more accurate than the single networks that were held out
		blank.Blend.Widen *= 0.97
	}
	blank.Members = networks[:members]
	t.Density = &blank
	return t.score(heldOut)
}
