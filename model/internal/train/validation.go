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

// score runs the k-th model on fold k, which it has not seen, and puts the scores on the card.
func (t *trainer) score(models []*stored.Model) error {
	var ids []int
	columns := map[string][]float64{}
	for fold, m := range models {
		err := t.answer(m, t.rows.inFold(t.rows.some(validationRows), fold), func(e *infer.Engine, tile []int) {
			ids = append(ids, tile...)
			for name, output := range e.Outputs() {
				if column, ok := output.(infer.Floats); ok {
					for _, x := range column.Values[:len(tile)] {
						columns[name] = append(columns[name], float64(x))
					}
				}
			}
		})
		if err != nil {
			return err
		}
	}
	if t.model.Classes == nil {
		t.scoreRedshifts("", ids, columns)
		return nil
	}
	t.scoreRedshifts(stored.ClassGalaxy, ids, columns)
	t.scoreRedshifts(stored.ClassQuasar, ids, columns)
	t.scoreClasses(ids, columns)
	return nil
}

// scoreRedshifts scores the rows of one class, or all of them.
func (t *trainer) scoreRedshifts(class string, ids []int, columns map[string][]float64) {
	for _, name := range []string{schema.ColumnZPhot, schema.ColumnZMean, schema.ColumnZANN, schema.ColumnZTemplate} {
		var estimates, truth, weights []float64
		for i, estimate := range columns[name] {
			if id := ids[i]; class == "" || t.rows.class[id] == classOfName[class] {
				estimates, truth, weights = append(estimates, estimate), append(truth, float64(t.rows.z[id])), append(weights, float64(t.rows.weight[id]))
			}
		}
		if s := score.WeightedPoint(estimates, truth, weights); len(weights) > 0 && !math.IsNaN(s.NMAD) {
			t.model.Provenance.Scores = append(t.model.Provenance.Scores,
				stored.Score{Column: name, Class: class, Rows: s.Rows, NMAD: s.NMAD, RMS: s.RMS, Bias: s.Bias, Outliers: s.Outliers})
		}
	}
}

func (t *trainer) scoreClasses(ids []int, columns map[string][]float64) {
	var right, total float64
	for i, id := range ids {
		judged := galaxy
		for class, name := range map[classSet]string{star: schema.ColumnPStar, quasar: schema.ColumnPQSO} {
			if p := columns[name]; p != nil && p[i] > float64(t.model.Flags.Class) {
				judged = class
			}
		}
		if class, weight := t.rows.class[id], float64(t.rows.weight[id]); class == judged {
			right, total = right+weight, total+weight
		} else if class.known() {
			total += weight
		}
	}
	t.model.Provenance.ClassesRight = right / max(total, 1e-300)
}
