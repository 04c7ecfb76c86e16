package model

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/optimize"

	"github.com/photoz/photoz/internal/kernel"
)

// A hearing is the evidence on 64 rows from estimators that were not trained on them.
type hearing struct {
	evidence
	place  vec // the true redshift, in grid points
	weight []float32
}

// fitBlend chooses the blend under which the held-out redshifts are most likely.
func (t *trainer) fitBlend(heldOut []contents) (blend, error) {
	var (
		hearings []hearing
		judge    *engine
	)
	for fold, c := range heldOut {
		err := t.rehearse(c, t.rows.inFold(t.rows.some(validationRows), fold), func(e *engine, ids []int) {
			h := hearing{evidence: e.evidence}
			for i, id := range ids {
				h.place[i] = float32(math.Log1p(float64(t.rows.z[id])) / t.Redshifts.Step)
				h.weight = append(h.weight, t.rows.weight[id])
			}
			hearings, judge, e.evidence = append(hearings, h), e, e.newEvidence()
		})
		if err != nil {
			return blend{}, err
		}
	}
	decode := func(x []float64) blend {
		return blend{
			Widen: float32(math.Exp(min(max(x[0], -0.2), 0.7))),
			Power: float32(min(max(x[1], 0), 1)),
			Share: float32(min(max(x[2]*x[2], 0.002), 0.9)),
		}
	}
	cde := 0.0
	surprise := func(x []float64) (sum float64) {
		var density vec
		n := 0.0
		cde = 0
		for _, h := range hearings {
			p := judge.blender.blend(decode(x), h.evidence, func([]vec) {}, func([]vec) {})
			kernel.Cumulate(judge.summary.cdf, p)
			kernel.Interpolate(&density, p, &h.place)
			kernel.Div(&density, &density, judge.summary.total())
			for i, w := range h.weight {
				sum -= float64(w) * math.Log(float64(density[i])+1e-6)
				n++
				if len(x) > 3 {
					cde -= 2 * float64(density[i]) / t.Redshifts.Step / math.Exp(float64(h.place[i])*t.Redshifts.Step)
					for z := range p {
						q := float64(p[z][i] / judge.summary.total()[i])
						cde += q * q * float64(judge.summary.perZ[z])
					}
				}
			}
		}
		cde /= n
		return sum / n
	}
	best, err := optimize.Minimize(optimize.Problem{Func: surprise}, []float64{0.03, 0.05, 0.1},
		&optimize.Settings{FuncEvaluations: 80}, &optimize.NelderMead{SimplexSize: 0.1})
	if err != nil {
		return blend{}, fmt.Errorf("blending the estimators: %w", err)
	}
	raw := surprise([]float64{0, 0, 0})
	surprise(append(best.X, 0))
	Debug = fmt.Sprintf("raw %.4f nll %.4f cde %.2f %.2f", raw, best.F, cde, decode(best.X))
	return decode(best.X), nil
}
