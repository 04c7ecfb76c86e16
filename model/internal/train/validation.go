package train

import (
	"math"

	"github.com/photoz/photoz/internal/analysis/score"
	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/schema"
)

// validationRows bounds the rows that score a model and fit its blend.
const validationRows = 20_000

// score runs the k-th model on fold k, which it has not seen.
func (t *trainer) score(models []*stored.Model) error {
	var truth []float64
	estimates := map[string][]float64{}
	for fold, c := range models {
		err := t.answer(c, t.rows.inFold(t.rows.some(validationRows), fold), func(e *infer.Engine, ids []int) {
			for _, id := range ids {
				truth = append(truth, float64(t.rows.z[id]))
			}
			for name, output := range e.Outputs() {
				if column, ok := output.(infer.Floats); ok {
					for _, z := range column.Values[:len(ids)] {
						estimates[name] = append(estimates[name], float64(z))
					}
				}
			}
		})
		if err != nil {
			return err
		}
	}
	for _, name := range []string{schema.ColumnZPhot, schema.ColumnZMean, schema.ColumnZANN, schema.ColumnZTemplate} {
		if estimates[name] == nil {
			continue
		}
		if s := score.Point(estimates[name], truth); !math.IsNaN(s.NMAD) {
			t.model.Provenance.Scores = append(t.model.Provenance.Scores, stored.Score{Column: name, Rows: s.Rows, NMAD: s.NMAD, RMS: s.RMS, Bias: s.Bias, Outliers: s.Outliers})
		}
	}
	return nil
}
