package train

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/photoz/photoz/model/internal/infer"
)

// realNoise gives, for each band, the most of its stated errors that can be real noise, up to 1.
//
// Some catalogues state errors several times their scatter. The bound is the scatter, over the
// stated error, that is left among a band's noisier rows by a linear fit to the other bands and the redshift.
func (t *trainer) realNoise() []float32 {
	const mostRows, mostError = 4000, 3 // magnitudes
	bands := t.rows.bands
	var predictors, errors [][]float64 // by row: the magnitudes, x, x² and 1, with x = ln(1+z)
	t.rows.eachView(&t.model.Photometry, t.rows.without(star, t.rows.some(mostRows)), func(v *infer.View, ids []int) {
		for i, id := range ids {
			var mags, noise []float64
			for b := range bands {
				if v.Known[b][i] > 0 && v.Noise[b][i] < mostError {
					mags, noise = append(mags, float64(v.Mag[b][i])), append(noise, float64(v.Noise[b][i]))
				}
			}
			if x := math.Log1p(float64(t.rows.z[id])); len(mags) == bands {
				predictors, errors = append(predictors, append(mags, x, x*x, 1)), append(errors, noise)
			}
		}
	})
	shares := slices.Repeat([]float32{1}, bands)
	for b := range shares {
		rows := indices(len(errors))
		slices.SortStableFunc(rows, func(i, j int) int { return cmp.Compare(errors[i][b], errors[j][b]) })
		if rows = rows[len(rows)/2:]; len(rows) < 10*(bands+2) {
			break
		}
		x, y := mat.NewDense(len(rows), bands+2, nil), mat.NewVecDense(len(rows), nil)
		for k, i := range rows {
			floats.ScaleTo(x.RawRowView(k), 1/errors[i][b], slices.Delete(slices.Clone(predictors[i]), b, b+1))
			y.SetVec(k, predictors[i][b]/errors[i][b])
		}
		var coefficients, fitted mat.VecDense
		if coefficients.SolveVec(x, y) != nil {
			continue
		}
		fitted.MulVec(x, &coefficients)
		var misses values
		for k := range rows {
			misses = append(misses, math.Abs(y.AtVec(k)-fitted.AtVec(k)))
		}
		shares[b] = min(misses.quantile(0.68), 1)
	}
	return shares
}
