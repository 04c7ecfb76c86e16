package model

import (
	"math"

	"github.com/photoz/photoz/internal/analysis/score"
	"github.com/photoz/photoz/schema"
)

// validationRows bounds the rows that score a model and fit its blend.
const validationRows = 20_000

// A Score is an estimator's accuracy on rows that it was not trained on.
type Score struct {
	Column string `json:"column"`
	Rows   int    `json:"rows"`
	// NMAD, Bias and Outliers are of Δz/(1+z), and RMS of Δz itself.
	NMAD     float64 `json:"nmad"`
	RMS      float64 `json:"rms"`
	Bias     float64 `json:"bias"`
	Outliers float64 `json:"outliers"`
}

// score runs the k-th model on fold k, which it has not seen.
func (t *trainer) score(models []contents) error {
	var truth []float64
	estimates := map[string][]float64{}
	for fold, c := range models {
		err := t.rehearse(c, t.rows.inFold(t.rows.some(validationRows), fold), func(e *engine, ids []int) {
			for _, id := range ids {
				truth = append(truth, float64(t.rows.z[id]))
			}
			for name, source := range e.floatColumns() {
				for _, z := range source.values[:len(ids)] {
					estimates[name] = append(estimates[name], float64(z))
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
			t.Provenance.Scores = append(t.Provenance.Scores, Score{name, s.Rows, s.NMAD, s.RMS, s.Bias, s.Outliers})
		}
	}
	return nil
}
