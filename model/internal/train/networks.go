package train

import (
	"cmp"
	"context"
	"math"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/nn"
)

const (
	batches, learningRate = 4, 0.012
	// Past amplyRows, the time grows as the cube root of the rows.
	usualEpochs, amplyRows = 500, 10_000
	// sharedStart is the share of a member's training that it has in common with a fold's network.
	// The rest is enough for it to learn that fold's rows too.
	sharedStart = 0.5
)

// stage trains on some rows, through a part of the schedule.
func (t *trainer) stage(ids []int, from, until float64, seed uint64) nn.Stage {
	rows := float64(len(ids))
	epochs := cmp.Or(float64(t.Epochs), usualEpochs*min(math.Pow(amplyRows/float64(t.rows.len()), 2./3), 1))
	return nn.Stage{
		Until: until, Steps: int(math.Ceil((until - from) * epochs * rows / (batches * kernel.Lanes))),
		// Weight decay is a prior, which more rows outweigh.
		Decay: min(max(90/rows, 0.0015), 0.09),
		Draw:  t.newAugmenter(ids, t.model.Density, seed).draw,
	}
}

// trainNetworks trains a committee on every row, and one network without each fold.
func (t *trainer) trainNetworks(ctx context.Context, hidden []int, members int) (committee, withoutFold nn.Committee, err error) {
	committee, withoutFold = make(nn.Committee, members), make(nn.Committee, folds)
	t.progress.expect(members + folds)
	err = t.parallel(ctx, max(members, folds), func(ctx context.Context, i int) error {
		seed, most := infer.Scramble(t.Seed)+3*uint64(i), t.rows.outOfFold(t.rows.shuffled, i%folds)
		start, err := nn.NewDensityTraining(nn.DensityOptions{
			Inputs: infer.FeatureCount(t.rows.bands, t.rows.extras), Hidden: hidden, Heads: t.model.DensityHeads(),
			Batches: batches, Rate: learningRate, Seed: seed,
		})
		if err == nil {
			_, err = start.Run(ctx, t.stage(most, 0, sharedStart, seed))
		}
		finish := func(networks nn.Committee, ids []int, seed uint64) {
			if err == nil && i < len(networks) {
				networks[i], err = start.Clone().Run(ctx, t.stage(ids, sharedStart, 1, seed))
				t.progress.add(1)
			}
		}
		finish(withoutFold, most, seed+1)
		finish(committee, t.rows.shuffled, seed+2)
		return err
	})
	return committee, withoutFold, err
}
