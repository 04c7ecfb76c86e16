package train

import (
	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/schema"
)

// keepHeldOut stores what the k-th model says of fold k. The finished model has seen those rows,
// so its own answers would hide the outliers that an n(z) must be corrected for.
func (t *trainer) keepHeldOut(models []*stored.Model) error {
	var answers []stored.HeldOutAnswer
	for fold, m := range models {
		err := t.answer(m, t.rows.inFold(t.rows.without(star, t.rows.some(stored.MostHeldOut)), fold), func(e *infer.Engine, ids []int) {
			outputs := e.Outputs()
			zPhot, zMean := outputs[schema.ColumnZPhot].(infer.Floats).Values, outputs[schema.ColumnZMean].(infer.Floats).Values
			for i, id := range ids {
				flux, _, _ := t.rows.row(id)
				answers = append(answers, stored.HeldOutAnswer{Key: stored.HeldOutKey(t.rows.z[id], flux), ZPhot: zPhot[i], ZMean: zMean[i]})
			}
		})
		if err != nil {
			return err
		}
	}
	t.model.HeldOut = stored.NewHeldOut(answers)
	return nil
}
