package model

import (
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

func (t *trainer) heads() nn.Heads {
	var x values
	for _, id := range t.rows.some(statisticRows) {
		x = append(x, math.Log1p(float64(t.rows.z[id])))
	}
	s := x.scale(0.01)
	// No Gaussian is so narrow that it could fall between the grid's points.
	step := max(t.Redshifts.Step, t.usualStep())
	return nn.Heads{Gaussians: int(tune["K"]), Classes: t.classes(), Centre: s.Centre, Spread: s.Spread, MinSigma: float32(0.6 * step)}
}

func (t *trainer) steps(rows int) int {
	return int(tune["epochs"] * float64(rows) / kernel.Lanes / tune["batches"])
}

func (t *trainer) trainDensity(ctx context.Context) error {
	blank := densityNetworks{Density: nn.Density{Heads: t.heads()}, Scales: t.learnScales(), Blend: blend{Widen: 1}}
	perFold, members := int(tune["perfold"]), t.members(int(tune["members"]))
	networks := make([]nn.Network, folds*perFold+members)
	t.progress.expect(len(networks))
	hidden := []int{int(tune["h1"]), int(tune["h2"]), int(tune["h3"]), int(tune["h4"])}
	hidden = slices.DeleteFunc(hidden, func(n int) bool { return n == 0 })
	err := t.parallel(ctx, len(networks), func(ctx context.Context, i int) (err error) {
		ids := t.rows.outOfFold(t.rows.shuffled, min(i/perFold, folds))
		seed := scramble(t.Seed) + uint64(i)
		networks[i], err = nn.TrainDensity(ctx, nn.DensityOptions{
			Inputs: featureCount(t.rows.bands, t.rows.extras), Hidden: hidden, Heads: blank.Heads,
			Steps: t.steps(len(ids)), Batches: int(tune["batches"]), Rate: tune["rate"], Decay: tune["decay"], Seed: seed,
		}, t.newTeacher(ids, blank.Scales, seed).draw)
		t.progress.add(1)
		return err
	})
	if err != nil {
		return err
	}
	heldOut := make([]contents, folds)
	for fold := range heldOut {
		d := blank
		d.Members = networks[fold*perFold:][:perFold]
		heldOut[fold] = t.contents
		heldOut[fold].Density, heldOut[fold].Templates = &d, t.foldTemplates[fold]
	}
	if blank.Blend, err = t.fitBlend(heldOut); err != nil {
		return err
	}
	for _, c := range heldOut {
		c.Density.Blend = blank.Blend
	}
	blank.Members = networks[folds*perFold:]
	if members == 0 {
		blank.Members = networks
	}
	t.Density = &blank
	return t.score(heldOut)
}
