package infer

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/photoz/photoz/model/internal/stored"
)

// The surprise is compared with gonum's density of the bands that are seen.
func TestSurpriseIsThatOfTheMarginalGaussian(t *testing.T) {
	const bands, rank = 11, 3
	random := rand.New(rand.NewPCG(1, 1))
	numbers := func(n int, low, high float32) (x []float32) {
		for range n {
			x = append(x, low+(high-low)*random.Float32())
		}
		return x
	}
	c := stored.Component{LnWeight: -0.5, Mean: numbers(bands, 19, 20), Loadings: numbers(bands*rank, -0.6, 0.6), Variance: numbers(bands, 0.001, 0.05)}
	x := &stored.Mixture{Components: []stored.Component{c}, Rank: rank, Reference: numbers(bands, 0.001, 0.05)}
	v := NewView(&stored.Photometry{Bands: make([]stored.Band, bands)})
	for b := range bands {
		copy(v.Mag[b][:], numbers(len(v.Mag[b]), 19, 20))
		copy(v.Noise[b][:], numbers(len(v.Mag[b]), 0.01, 0.3))
		for i := range v.Seen[b] {
			v.Seen[b][i] = float32(min(random.IntN(4), 1))
		}
	}
	var got vec
	NewJoint(x).Score(&got, v)
	for i := range got {
		var seen []int
		for b := range bands {
			if v.Seen[b][i] > 0 {
				seen = append(seen, b)
			}
		}
		covariance, offset, want := mat.NewSymDense(len(seen), nil), make([]float64, len(seen)), 1.0
		for j, a := range seen {
			for k, b := range seen[:j+1] {
				for r := range rank {
					covariance.SetSym(j, k, covariance.At(j, k)+float64(c.Loadings[a*rank+r]*c.Loadings[b*rank+r]))
				}
			}
			noise := float64(v.Noise[a][i] * v.Noise[a][i])
			covariance.SetSym(j, j, covariance.At(j, j)+float64(c.Variance[a])+noise)
			offset[j], want = float64(v.Mag[a][i]-c.Mean[a]), want-math.Log(2*math.Pi*(float64(x.Reference[a])+noise))
		}
		normal, _ := distmv.NewNormal(make([]float64, len(seen)), covariance, nil)
		if want -= 2 * normal.LogProb(offset); !(math.Abs(float64(got[i])-want) < 0.01) {
			t.Errorf("row %d: the surprise is %g, want %g", i, got[i], want)
		}
	}
}
