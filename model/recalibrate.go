package model

import (
	"fmt"
	"math"
	"sort"

	"gonum.org/v1/gonum/optimize"

	"github.com/photoz/photoz/internal/kernel"
)

// A hearing is the evidence on 64 rows from estimators that were not trained on them.
type hearing struct {
	evidence
	place  vec // the true redshift, in grid points
	weight []float32
}

// A panel judges blends by their p(z) for rows of known redshift.
type panel struct {
	hearings []hearing
	engine   *engine
}

func (t *trainer) convene(heldOut []contents) (*panel, error) {
	p := &panel{}
	for fold, c := range heldOut {
		err := t.rehearse(c, t.rows.inFold(t.rows.some(validationRows), fold), func(e *engine, ids []int) {
			h := hearing{evidence: e.evidence}
			for i, id := range ids {
				h.place[i] = float32(math.Log1p(float64(t.rows.z[id])) / t.Redshifts.Step)
				h.weight = append(h.weight, t.rows.weight[id])
			}
			p.hearings, p.engine, e.evidence = append(p.hearings, h), e, e.newEvidence()
		})
		if err != nil {
			return nil, err
		}
	}
	return p, nil
}

// mean averages a score of the density and of the CDF at the true redshifts.
// It leaves out the rows whose place on the grid is below from.
func (p *panel) mean(how blend, from float32, score func(density, below float64) float64) float64 {
	var (
		density, below vec
		sum, total     float64
	)
	s := p.engine.summary
	for _, h := range p.hearings {
		pdf := p.engine.blender.blend(how, h.evidence, func([]vec) {}, func([]vec) {})
		kernel.Cumulate(s.cdf, pdf)
		kernel.Interpolate(&density, pdf, &h.place)
		kernel.Div(&density, &density, s.total())
		s.probabilityBelow(&below, &h.place)
		for i, w := range h.weight {
			if h.place[i] >= from {
				sum, total = sum+float64(w)*score(float64(density[i]), float64(below[i])), total+float64(w)
			}
		}
	}
	return sum / max(total, 1e-300)
}

const leastWiden, mostWiden = 0.8, 2.0

// fitBlend chooses the blend under which the held-out redshifts are most likely.
// Outliers pull that width up, so it is then set by the 68% interval.
func (t *trainer) fitBlend(heldOut []contents) (blend, error) {
	p, err := t.convene(heldOut)
	if err != nil {
		return blend{}, err
	}
	decode := func(x []float64) blend {
		return blend{
			Widen: float32(min(max(math.Exp(x[0]), leastWiden), mostWiden)),
			Power: float32(min(max(x[1], 0), 1)),
			Share: float32(min(max(x[2]*x[2], 0.002), 0.9)),
		}
	}
	surprise := func(x []float64) float64 {
		return p.mean(decode(x), -infinity, func(density, _ float64) float64 { return -math.Log(density + 1e-6) })
	}
	best, err := optimize.Minimize(optimize.Problem{Func: surprise}, []float64{0.03, 0.05, 0.1},
		&optimize.Settings{FuncEvaluations: 80}, &optimize.NelderMead{SimplexSize: 0.1})
	if err != nil {
		return blend{}, fmt.Errorf("blending the estimators: %w", err)
	}
	how := decode(best.X)
	widen := func(percent int) float32 { return leastWiden + float32(percent)/100 }
	how.Widen = widen(sort.Search(100*(mostWiden-leastWiden), func(percent int) bool {
		// Stars lie on the edge of the grid, where no interval can hold them.
		return p.mean(blend{widen(percent), how.Power, how.Share}, 1, inside68) >= 0.68
	}))
	return how, nil
}

func inside68(_, below float64) float64 {
	if below >= quantileLevels[lo68] && below <= quantileLevels[hi68] {
		return 1
	}
	return 0
}
