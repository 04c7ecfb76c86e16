package nn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/photoz/photoz/internal/kernel"
)

// A scaling normalises examples for training, and is then folded into the
// network, which so takes and gives values in their own units.
//
// Magnitudes are nearly collinear, which would stall L-BFGS, so the inputs are
// decorrelated as well as centred. Targets are mapped to [0, 1].
type scaling struct {
	mean      []float64
	whiten    *mat.Dense
	low, span float64
}

const (
	// inputSpread is the standard deviation of a normalised input.
	inputSpread = 0.5
	// ridge keeps directions that hold only noise from being blown up.
	ridge = 1e-2
)

func newScaling(e Examples, inputs int, classify bool) scaling {
	rows := len(e.X) / inputs
	x := mat.NewDense(rows, inputs, nil)
	for i, value := range e.X {
		x.RawMatrix().Data[i] = float64(value)
	}
	s := scaling{mean: make([]float64, inputs), whiten: mat.NewDense(inputs, inputs, nil), span: 1}
	spread := make([]float64, inputs)
	for k := range inputs {
		column := mat.Col(nil, k, x)
		s.mean[k], spread[k] = stat.PopMeanStdDev(column, nil)
		if spread[k] < 1e-6*math.Abs(s.mean[k]) || spread[k] == 0 {
			spread[k] = math.Inf(1) // a constant input is ignored
		}
		for i, value := range column {
			x.Set(i, k, (value-s.mean[k])/spread[k])
		}
	}
	var (
		correlation mat.SymDense
		eigen       mat.EigenSym
		axes        mat.Dense
	)
	correlation.SymOuterK(1/float64(rows), x.T())
	eigen.Factorize(&correlation, true)
	eigen.VectorsTo(&axes)
	variances := eigen.Values(nil)
	s.whiten.Apply(func(axis, k int, _ float64) float64 {
		return inputSpread * axes.At(k, axis) / spread[k] / math.Sqrt(variances[axis]+ridge)
	}, s.whiten)
	if low, high := slices.Min(e.Y), slices.Max(e.Y); !classify && high > low {
		s.low, s.span = float64(low), float64(high-low)
	}
	return s
}

func (s scaling) tiles(e Examples, widths Architecture) []tile {
	inputs, outputs := widths.Inputs(), widths.Outputs()
	raw := make([]Vec, inputs)
	var tiles []tile
	for start := 0; start*inputs < len(e.X); start += kernel.Lanes {
		t := tile{x: withBias(inputs), y: make([]Vec, outputs), weight: new(Vec)}
		n := transpose(raw, e.X[start*inputs:])
		transpose(t.y, e.Y[start*outputs:])
		for k := range raw {
			kernel.Affine(&raw[k], &raw[k], 1, -float32(s.mean[k]))
			for axis := range inputs {
				kernel.Combine(&t.x[axis], &t.x[axis], &raw[k], 1, float32(s.whiten.At(axis, k)))
			}
		}
		for o := range t.y {
			kernel.Affine(&t.y[o], &t.y[o], float32(1/s.span), float32(-s.low/s.span))
		}
		for i := range n {
			t.weight[i] = 1
			if e.Weight != nil {
				t.weight[i] = e.Weight[start+i]
			}
		}
		tiles = append(tiles, t)
	}
	return tiles
}

// fold gives a copy of net that needs no normalisation around it.
func (s scaling) fold(net Network) Network {
	net.Weights = slices.Clone(net.Weights)
	inputs, last := net.Widths.Inputs(), len(net.Widths)-2
	for node := range net.Widths[1] {
		row := net.Weights[node*kernel.Stride(inputs):]
		whitened, bias := slices.Clone(row[:inputs]), float64(row[inputs])
		for k := range inputs {
			w := 0.0
			for axis, u := range whitened {
				w += float64(u) * s.whiten.At(axis, k)
			}
			row[k] = float32(w)
			bias -= float64(row[k]) * s.mean[k]
		}
		row[inputs] = float32(bias)
	}
	for row := range slices.Chunk(net.Weights[net.Widths.offset(last):], kernel.Stride(net.Widths[last])) {
		for i := range row {
			row[i] *= float32(s.span)
		}
		row[net.Widths[last]] += float32(s.low)
	}
	return net
}
