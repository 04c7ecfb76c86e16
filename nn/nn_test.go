package nn

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/photoz/photoz/internal/kernel"
)

func TestArchitectures(t *testing.T) {
	// The weight counts are those of the paper's Table 1.
	for text, weights := range map[string]int{"6:3:1": 25, "6:6:6:6:1": 133, "6:10:10:10:10:1": 411} {
		a, err := ParseArchitecture(text)
		if err != nil || a.Weights() != weights || a.String() != text {
			t.Errorf("%s: %v, %d weights, %v", text, a, a.Weights(), err)
		}
	}
	for _, text := range []string{"", "5", "5:0:1", "5:-6:1", "5:six:1", "5::1", "5:99999:1"} {
		if _, err := ParseArchitecture(text); err == nil || !strings.Contains(err.Error(), "5:6:6:6:1") {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func FuzzParseArchitecture(f *testing.F) {
	f.Add("5:6:6:6:1")
	f.Fuzz(func(t *testing.T, text string) {
		if a, err := ParseArchitecture(text); err == nil {
			if again, err := ParseArchitecture(a.String()); err != nil || !slices.Equal(a, again) {
				t.Errorf("%q became %v", text, again)
			}
		}
	})
}

// examples draws rows whose targets are a smooth function of the inputs, plus noise.
func examples(rows int, a Architecture, noise float64, seed uint64) Examples {
	random := rand.New(rand.NewPCG(seed, 0))
	var e Examples
	for range rows {
		sum := 0.0
		for range a.Inputs() {
			x := random.NormFloat64()
			e.X, sum = append(e.X, float32(x)), sum+x
		}
		for o := range a.Outputs() {
			e.Y = append(e.Y, float32(0.5+0.4*math.Sin(sum/2+float64(o))+noise*random.NormFloat64()))
		}
	}
	return e
}

// plainCost is equations 3 to 5 of the paper, written without the kernels.
func plainCost(w []float64, a Architecture, classify bool, tiles []tile, decay float64) float64 {
	cost := decay * floats.Dot(w, w) / 2
	for _, t := range tiles {
		for lane, weight := range t.weight {
			var x []float64
			for _, input := range t.x[:a.Inputs()] {
				x = append(x, float64(input[lane]))
			}
			rest := w
			for l, width := range a[1:] {
				next := make([]float64, width)
				for node := range next {
					next[node], rest = floats.Dot(rest[:len(x)], x)+rest[len(x)], rest[len(x)+1:]
					if classify || l < len(a)-2 {
						next[node] = 1 / (1 + math.Exp(-next[node]))
					}
				}
				x = next
			}
			for o, y := range x {
				cost += float64(weight) * math.Pow(y-float64(t.y[o][lane]), 2) / 2
			}
		}
	}
	return cost
}

func TestSquaredErrorGradient(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i, a := range []Architecture{{5, 6, 6, 6, 1}, {6, 6, 6, 6, 4}, {1, 1}, {3, 13, 2}} {
		classify, output := i%2 == 1, []Activation{Linear, Logistic}[i%2]
		e := examples(100, a, 0.1, 1)
		tiles := newScaling(e, a.Inputs(), classify).tiles(e, a)
		w, grad := make([]float64, a.Weights()), make([]float64, a.Weights())
		for i := range w {
			w[i] = random.NormFloat64()
		}
		plain := func(w []float64) float64 { return plainCost(w, a, classify, tiles, 0.01) }
		if got, want := newSquaredError(a, output, 0.01).cost(grad, w, tiles), plain(w); math.Abs(got/want-1) > 1e-4 {
			t.Errorf("%s: the cost is %g, want %g", a, got, want)
		}
		want := fd.Gradient(nil, plain, w, &fd.Settings{Formula: fd.Central})
		if d := floats.Distance(grad, want, 2) / floats.Norm(want, 2); !(d < 1e-4) {
			t.Errorf("%s: the gradient is off by %g", a, d)
		}
	}
}

// plainSurprise is the density networks' loss for one row, in bits.
func plainSurprise(net Network, w []float64, h Heads, b *Batch, lane int) (loss float64) {
	var x []float64
	for _, input := range b.Inputs {
		x = append(x, float64(input[lane]))
	}
	for l, width := range net.Widths[1:] {
		next := make([]float64, width)
		for node := range next {
			row := w[net.Widths.offset(l)+node*kernel.Stride(len(x)):]
			if next[node] = floats.Dot(row[:len(x)], x) + row[len(x)]; l < len(net.Widths)-2 {
				next[node] *= min(max(0.5-next[node]/8, 0), 1)
			}
		}
		x = next
	}
	share := func(logits []float64, k int) (p float64) {
		for _, logit := range logits {
			p += math.Exp2(logit - logits[k])
		}
		return 1 / p
	}
	n := h.Gaussians
	p := 0.0
	for k := range n {
		normal := distuv.Normal{Mu: float64(h.Centre) + float64(h.Spread)*x[n+k], Sigma: float64(h.MinSigma) + float64(h.Spread)*math.Exp2(x[2*n+k])}
		p += share(x[:n], k) * normal.Prob(float64(b.Target[lane]))
	}
	loss -= float64(b.HasTarget[lane]) * math.Log2(p)
	importance, allowed := 0.0, 0.0
	for c, truth := range b.Classes[0] {
		if truth[lane] > 0 {
			importance, allowed = float64(truth[lane]), allowed+share(x[3*n:], c)
		}
	}
	if importance > 0 {
		loss -= importance * math.Log2(allowed)
	}
	return float64(b.Weight[lane]) * loss
}

func TestDensityGradient(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	h := Heads{Gaussians: 3, Classes: []int{3}, Centre: 0.4, Spread: 0.2, MinSigma: 0.05}
	net := Network{Widths: Architecture{4, 7, 5, h.Outputs()}, Hidden: HardSwish}
	w := make([]float64, net.Widths.packed())
	for i := range w {
		net.Weights = append(net.Weights, float32(0.4*random.NormFloat64()))
		w[i] = float64(net.Weights[i])
	}
	in := withBias(4)
	b := &Batch{Inputs: in[:4], Target: new(Vec), Weight: new(Vec), HasTarget: new(Vec), Classes: [][]Vec{make([]Vec, 3)}}
	for _, values := range [][]float32{kernel.Floats(b.Inputs), b.Target[:], b.Weight[:]} {
		for i := range values {
			values[i] = random.Float32()
		}
	}
	for lane := range kernel.Lanes { // every set of allowed classes, with and without a target
		for c := range b.Classes[0] {
			b.Classes[0][c][lane] = 0.7 * float32(lane>>c&1)
		}
		b.HasTarget[lane] = float32(lane >> 3 & 1)
	}
	tape, delta, grad := newTape(&net), make([]Vec, h.Outputs()), make([]float32, len(w))
	newLikelihood(h).gradient(delta, tape.forward(in), b)
	tape.backward(grad, delta)
	want := fd.Gradient(nil, func(w []float64) (loss float64) {
		for lane := range kernel.Lanes {
			loss += plainSurprise(net, w, h, b, lane)
		}
		return loss
	}, w, &fd.Settings{Formula: fd.Central})
	for i := range want {
		if !(math.Abs(float64(grad[i])-want[i]) < 1e-3*(1+math.Abs(want[i]))) {
			t.Errorf("weight %d: the gradient is %g, want %g", i, grad[i], want[i])
		}
	}
}

func TestCommitteeReachesTheNoise(t *testing.T) {
	a := Architecture{3, 6, 6, 1}
	train, validation, test := examples(1000, a, 0.02, 1), examples(300, a, 0.02, 2), examples(501, a, 0, 3)
	o := CommitteeOptions{Architecture: a, Iterations: 200, Workers: 1}
	committee, err := TrainCommittee(t.Context(), train, validation, o)
	if err != nil || len(committee) != 5 {
		t.Fatal(len(committee), err)
	}
	var misses []float64
	for i, y := range committee.Predict(test.X) {
		misses = append(misses, math.Abs(float64(y-test.Y[i])))
		var votes []float32
		for m := range committee {
			votes = append(votes, committee[m:m+1].Predict(test.X[3*i:][:3])...)
		}
		if slices.Sort(votes); y != votes[2] {
			t.Fatalf("row %d: %g is not the median of %v", i, y, votes)
		}
	}
	if miss := stat.Mean(misses, nil); !(miss < 0.01) {
		t.Errorf("the mean miss is %g, with noise of 0.02", miss)
	}
	o.Workers = 3
	if again, _ := TrainCommittee(t.Context(), train, validation, o); !reflect.DeepEqual(committee, again) {
		t.Error("the committee depends on the number of workers")
	}
}

func TestTheBestValidationIterationIsKept(t *testing.T) {
	a := Architecture{3, 30, 1}
	train, validation := examples(40, a, 0.2, 1), examples(200, a, 0.2, 2)
	misfit := func(c Committee) (sum float64) {
		for i, y := range c.Predict(validation.X) {
			sum += math.Pow(float64(y-validation.Y[i]), 2)
		}
		return sum
	}
	o := CommitteeOptions{Architecture: a, Members: 1, Iterations: 300}
	stopped, err := TrainCommittee(t.Context(), train, validation, o)
	if err != nil {
		t.Fatal(err)
	}
	overfitted, _ := TrainCommittee(t.Context(), train, train, o)
	if misfit(stopped) > 0.8*misfit(overfitted) {
		t.Errorf("the misfit is %g with validation and %g without", misfit(stopped), misfit(overfitted))
	}
}

func TestBadExamplesAreRefused(t *testing.T) {
	a := Architecture{2, 3, 1}
	good := examples(10, a, 0, 1)
	for name, bad := range map[string]Examples{"empty": {}, "ragged": {X: good.X[1:], Y: good.Y}, "NaN": {X: []float32{1, float32(math.NaN())}, Y: []float32{1}}} {
		if _, err := TrainCommittee(t.Context(), bad, good, CommitteeOptions{Architecture: a}); err == nil {
			t.Errorf("%s examples were taken", name)
		}
	}
}

// The target is x or −x, by a 70:30 coin, with noise of 0.1.
func TestDensityKeepsTwoPeaks(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	h := Heads{Gaussians: 2, Spread: 1, MinSigma: 0.01}
	o := DensityOptions{Inputs: 1, Hidden: []int{16, 16}, Heads: h, Batches: 2, Rate: 0.01}
	draw := func(b *Batch, _ float64) {
		for i := range b.Weight {
			x := 1 + random.Float32()
			if b.Inputs[0][i], b.Weight[i] = x, 1; random.Float32() < 0.3 {
				x = -x
			}
			b.Target[i] = x + 0.1*float32(random.NormFloat64())
		}
	}
	training, err := NewDensityTraining(o)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := training.Run(t.Context(), Stage{Steps: 700, Until: 0.5, Draw: draw}); err != nil {
		t.Fatal(err)
	}
	// What a copy learns does not reach the original.
	misleading := func(b *Batch, done float64) { draw(b, done); clear(b.Target[:]) }
	if _, err := training.Clone().Run(t.Context(), Stage{Steps: 500, Until: 1, Draw: misleading}); err != nil {
		t.Fatal(err)
	}
	net, err := training.Run(t.Context(), Stage{Steps: 800, Until: 1, Draw: draw})
	if err != nil {
		t.Fatal(err)
	}
	d := &Density{Heads: h, Members: Committee{net}}
	m := d.NewMixture()
	d.Predict(m, []Vec{{1.5}}, new(Scratch))
	for k := range 2 {
		want := [3]float64{0.7, 1.5, 0.1}
		if m.Mean[k][0] < 0 {
			want = [3]float64{0.3, -1.5, 0.1}
		}
		if got := []float64{float64(m.Weight[k][0]), float64(m.Mean[k][0]), float64(m.Sigma[k][0])}; !floats.EqualApprox(got, want[:], 0.03) {
			t.Errorf("Gaussian %d has weight, mean and width %.3f, want %v", k, got, want)
		}
	}
}

// The gradient of w² is wild once w is large, as a network's is when it blows up.
func TestAdamGoesBackAfterBlowingUp(t *testing.T) {
	a := newAdam(1)
	w := &a.weights[0][0]
	*w = 1
	for step := range 1000 {
		if step == 250 {
			*w = 1e30
		}
		a.grad[0][0] = 2 * *w
		a.step(0.003, 0)
	}
	if math.Abs(float64(*w)) > 0.01 || a.brake != 0.7 {
		t.Errorf("the weight ends at %g, with the rate times %g", *w, a.brake)
	}
}
