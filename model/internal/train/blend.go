package train

import (
	"fmt"
	"math"
	"sort"

	"gonum.org/v1/gonum/optimize"

	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/model/internal/stored"
)

// A heldOutTile is the evidence on 64 rows from estimators that were not trained on them.
type heldOutTile struct {
	evidence infer.Evidence
	place    vec // the true redshift, in grid points
	weight   []float32
}

// A heldOutSet judges blends by their p(z) for rows of known redshift.
type heldOutSet struct {
	tiles  []heldOutTile
	engine *infer.Engine
}

func (t *trainer) newHeldOutSet(models []*stored.Model) (*heldOutSet, error) {
	set := &heldOutSet{}
	for fold, m := range models {
		err := t.answer(m, t.rows.inFold(t.rows.without(star, t.rows.some(validationRows)), fold), func(e *infer.Engine, ids []int) {
			tile := heldOutTile{evidence: e.TakeEvidence()}
			for i, id := range ids {
				tile.place[i] = float32(math.Log1p(float64(t.rows.z[id])) / m.Redshifts.Step)
				tile.weight = append(tile.weight, t.rows.weight[id])
			}
			set.tiles, set.engine = append(set.tiles, tile), e
		})
		if err != nil {
			return nil, err
		}
	}
	return set, nil
}

// mean averages a score of the density and of the CDF at the true redshifts.
func (s *heldOutSet) mean(how stored.Blend, score func(density, below float64) float64) float64 {
	var (
		density, below vec
		sum, total     float64
	)
	for _, tile := range s.tiles {
		s.engine.Reblend(&density, &below, how, &tile.evidence, &tile.place)
		for i, w := range tile.weight {
			sum, total = sum+float64(w)*score(float64(density[i]), float64(below[i])), total+float64(w)
		}
	}
	return sum / max(total, 1e-300)
}

const leastWiden, mostWiden = 0.8, 2.0

// worthwhileGain, in nats for a row, is what a power above 0 must add to pay for its pass over the grid.
const worthwhileGain = 0.002

// fitBlend chooses the blend under which the held-out redshifts are most likely.
// Outliers pull that width up, so it is then set by the 68% interval.
func (t *trainer) fitBlend(heldOut []*stored.Model) (stored.Blend, error) {
	p, err := t.newHeldOutSet(heldOut)
	if err != nil {
		return stored.Blend{}, err
	}
	decode := func(x []float64) stored.Blend {
		return stored.Blend{
			Widen: float32(min(max(math.Exp(x[0]), leastWiden), mostWiden)),
			Power: float32(min(max(x[1], 0), 1)),
			Share: float32(min(max(x[2]*x[2], 0.002), 0.9)),
		}
	}
	surprise := func(x []float64) float64 {
		return p.mean(decode(x), func(density, _ float64) float64 { return -math.Log(density + 1e-4) })
	}
	best, err := optimize.Minimize(optimize.Problem{Func: surprise}, []float64{0.03, 0.05, 0.1},
		&optimize.Settings{FuncEvaluations: 80}, &optimize.NelderMead{SimplexSize: 0.1})
	if err != nil {
		return stored.Blend{}, fmt.Errorf("blending the estimators: %w", err)
	}
	how := decode(best.X)
	if x := []float64{best.X[0], 0, best.X[2]}; surprise(x) < best.F+worthwhileGain {
		how = decode(x)
	}
	widen := func(percent int) float32 { return leastWiden + float32(percent)/100 }
	how.Widen = widen(sort.Search(100*(mostWiden-leastWiden), func(percent int) bool {
		return p.mean(stored.Blend{Widen: widen(percent), Power: how.Power, Share: how.Share}, inside68) >= 0.68
	}))
	return how, nil
}

func inside68(_, below float64) float64 {
	if below >= infer.Low68 && below <= infer.High68 {
		return 1
	}
	return 0
}
