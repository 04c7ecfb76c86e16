package train

import (
	"context"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/densityratio"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

// settleWeights makes the training rows resemble the target, if there is one, and notes what the weights cost.
func (t *trainer) settleWeights(ctx context.Context) (err error) {
	rows, card := t.rows, &t.model.Provenance
	normalise(rows.weight)
	rows.lossWeight = slices.Clone(rows.weight)
	if t.Target != nil {
		// The layout remembers the training file's settings, so the target is read as the finished model would read it.
		input := schema.Options{SkipUnitCheck: t.Input.SkipUnitCheck}
		if t.target, err = t.readTarget(ctx, input, t.checkTarget); err != nil {
			return err
		}
		ratio, err := densityratio.Fit(rows.forRatio(), t.target.forRatio())
		if err != nil {
			return setting.Errorf("%w: check the units and magnitude system of %s, or find spectra of galaxies like its own", err, settingTarget)
		}
		// The ratio depends on photometry alone, so it leaves p(z | photometry) as it is. For the networks it only says where
		// to try hardest, at the price of fewer effective rows, and they do best with its square root.
		for rank, id := range rows.shuffled {
			rows.weight[id] = float32(ratio.Weights[rank])
			rows.lossWeight[id] = float32(math.Sqrt(float64(rows.lossWeight[id]) * ratio.Weights[rank]))
		}
		normalise(rows.lossWeight)
		card.Uncovered = ratio.Uncovered
	}
	if t.Target != nil || slices.Min(rows.weight) < slices.Max(rows.weight) {
		card.EffectiveRows = densityratio.EffectiveRows(rows.weights())
	}
	return nil
}

// checkTarget refuses a target that lacks one of the training set's bands or extra inputs.
func (t *trainer) checkTarget(s *arrow.Schema) error {
	if _, err := schema.Resolve(s, t.layout, schema.Options{}); err != nil {
		return setting.Errorf("%s must have what the training set has, or choose the bands that they share with %s: %w", settingTarget, settingBands, err)
	}
	return nil
}

// weights gives those of the shuffled rows.
func (s *sample) weights() []float64 {
	weights := make([]float64, s.len())
	for rank, id := range s.shuffled {
		weights[rank] = float64(s.weight[id])
	}
	return weights
}

// forRatio gives the magnitudes and colours of the shuffled rows.
func (s *sample) forRatio() densityratio.Sample {
	out := densityratio.Sample{Width: densityratio.PhotometryWidth(s.bands), Weights: s.weights()}
	out.Features = make([]float32, 0, out.Width*s.len())
	for _, id := range s.shuffled {
		flux, err, _ := s.row(id)
		out.Features = densityratio.AppendPhotometry(out.Features, flux, err)
	}
	return out
}

// byWeight draws up to n rows in proportion to their weights, so that plain statistics of them are
// weighted ones. A row may come several times. With equal weights they are the rows of some(n).
func (s *sample) byWeight(n int) []int {
	ids, total := s.some(n), 0.0
	for _, id := range ids {
		total += float64(s.weight[id])
	}
	drawn, due := make([]int, 0, len(ids)), 0.5
	for _, id := range ids {
		for due += float64(s.weight[id]) * float64(len(ids)) / total; due >= 1; due-- {
			drawn = append(drawn, id)
		}
	}
	return drawn
}
