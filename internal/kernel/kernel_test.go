package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// arena hands out random buffers with guard cells around each.
type arena struct {
	*rand.Rand
	guarded [][]Vec
}

const guard = -12345

func (a *arena) vecs(n int, low, high float32) []Vec {
	all := make([]Vec, Pad(n)+2)
	for i := range Floats(all) {
		Floats(all)[i] = low + (high-low)*a.Float32()
	}
	Fill(&all[0], guard)
	Fill(&all[len(all)-1], guard)
	a.guarded = append(a.guarded, all)
	return all[1 : 1+n : 1+Pad(n)]
}

// agree runs a seeded case on every path, and compares its results with the portable ones.
func agree(t *testing.T, tolerance float64, run func(a *arena) []float32) {
	t.Helper()
	defer func(p int) { path = p }(path)
	for seed := range uint64(25) {
		var want []float32
		for _, name := range available() {
			path = slices.Index(names, name)
			a := &arena{Rand: rand.New(rand.NewPCG(seed, 1))}
			got := slices.Clone(run(a))
			for _, all := range a.guarded {
				if slices.ContainsFunc(slices.Concat(all[0][:], all[len(all)-1][:]), func(x float32) bool { return x != guard }) {
					t.Fatalf("%s, seed %d: wrote outside a buffer", name, seed)
				}
			}
			if path == portable {
				want = got
			}
			for i := range want {
				if !(math.Abs(float64(got[i]-want[i])) <= tolerance*(1+math.Abs(float64(want[i])))) {
					t.Fatalf("%s, seed %d: value %d is %g, want %g", name, seed, i, got[i], want[i])
				}
			}
		}
	}
}

func TestElementwiseMatchesFloat64(t *testing.T) {
	step := func(yes bool, a, b float64) float64 { return map[bool]float64{true: a, false: b}[yes] }
	cases := map[string]struct {
		run  func(d, a, b *Vec)
		want func(a, b float64) float64
	}{
		"add":     {Add, func(a, b float64) float64 { return a + b }},
		"sub":     {Sub, func(a, b float64) float64 { return a - b }},
		"mul":     {Mul, func(a, b float64) float64 { return a * b }},
		"div":     {Div, func(a, b float64) float64 { return a / b }},
		"min":     {Min, math.Min},
		"max":     {Max, math.Max},
		"sqrt":    {func(d, _, b *Vec) { Sqrt(d, b) }, func(_, b float64) float64 { return math.Sqrt(b) }},
		"exp2":    {func(d, a, _ *Vec) { Exp2(d, a) }, func(a, _ float64) float64 { return math.Exp2(a) }},
		"log2":    {func(d, _, b *Vec) { Log2(d, b) }, func(_, b float64) float64 { return math.Log2(b) }},
		"affine":  {func(d, a, _ *Vec) { Affine(d, a, 2, 3) }, func(a, _ float64) float64 { return 2*a + 3 }},
		"clamp":   {func(d, a, _ *Vec) { Clamp(d, a, -2, 3) }, func(a, _ float64) float64 { return min(max(a, -2), 3) }},
		"combine": {func(d, a, b *Vec) { Combine(d, a, b, 2, -4) }, func(a, b float64) float64 { return 2*a - 4*b }},
		"mulAdd":  {func(d, a, b *Vec) { MulAdd(d, a, b, a) }, func(a, b float64) float64 { return a*b + a }},
		"ifLess":  {func(d, a, b *Vec) { IfLess(d, a, b, b, a) }, func(a, b float64) float64 { return step(a < b, b, a) }},
		"below":   {func(d, a, _ *Vec) { Below(d, a, 5) }, func(a, _ float64) float64 { return step(a < 5, 1, 0) }},
	}
	for name, c := range cases {
		agree(t, 1e-6, func(r *arena) []float32 {
			d, a, b := &r.vecs(1, 0, 1)[0], &r.vecs(1, -100, 100)[0], &r.vecs(1, 1e-3, 4)[0]
			c.run(d, a, b)
			for i, got := range d {
				if want := c.want(float64(a[i]), float64(b[i])); math.Abs(float64(got)-want) > 4e-7*math.Abs(want) {
					t.Fatalf("%s on %s: f(%g, %g) = %g, want %g", name, Path(), a[i], b[i], got, want)
				}
			}
			return nil
		})
	}
}

func TestExtremesStayFinite(t *testing.T) {
	agree(t, 1e-6, func(r *arena) []float32 {
		out := r.vecs(3, 0, 1)
		x := Vec{float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1)), -1, 1e-44, 3e38}
		Exp2(&out[0], &x)
		Log2(&out[1], &x)
		Clamp(&out[2], &x, -1, 1)
		return Floats(out)
	})
}

func TestLayers(t *testing.T) {
	agree(t, 1e-4, func(r *arena) (all []float32) {
		in, out := 1+r.IntN(120), 1+r.IntN(40)
		x, weights := r.vecs(Stride(in), -2, 2), Floats(r.vecs(2*out, -1, 1))
		for _, act := range []Activation{Linear, Logistic, Swish, HardSwish} {
			y, slope := r.vecs(out, -50, 50), r.vecs(out, 0, 1)
			if act == Logistic || act == HardSwish {
				Activate(y, slope, act)
				all = slices.Concat(all, Floats(y), Floats(slope))
			}
			Dense(y, x[:in], weights, act)
			all = append(all, Floats(y)...)
		}
		delta, back, grad := r.vecs(out, -1, 1), r.vecs(in, -1, 1), Floats(r.vecs(2*out, -1, 1))
		Back(back, delta, weights)
		Outer(grad, delta, x)
		return slices.Concat(all, Floats(back), grad)
	})
}

func TestFit(t *testing.T) {
	agree(t, 3e-3, func(r *arena) []float32 {
		bands, templates, n := 2+r.IntN(30), 1+r.IntN(9), 1+r.IntN(40)
		table := Floats(r.vecs(templates*n, 0.2, 1))
		value := func(t, z, i int) float32 { return table[(t*n+z)*Lanes+i] }
		prior := func(t, z, i int) float32 { return -value(t, z, i) }
		if r.IntN(2) == 0 {
			prior = nil
		}
		grid := NewGrid(templates, n, bands, value, prior)
		rows := grid.NewRows()
		Fill(rows.Offset(), -1)
		for b := range bands {
			weightedFlux, weight, flux := rows.Band(b)
			*weight, *flux = r.vecs(1, 0.1, 3)[0], r.vecs(1, -1, 2)[0]
			Mul(weightedFlux, weight, flux)
			for i := range flux {
				rows.Offset()[i] -= weightedFlux[i] * flux[i]
			}
		}
		whole, fraction := rows.Knot()
		*fraction = r.vecs(1, 0, 1)[0]
		share := r.IntN(3)
		for i := range whole {
			whole[i] = float32(r.IntN(Knots))
			if r.IntN(2) < share {
				rows.Bright()[i] = 1
			}
		}
		level, sum, alone := r.vecs(n, 0, 1), r.vecs(n, 0, 1), r.vecs(n, 0, 1)
		grid.Fit(alone, nil, rows)
		grid.Fit(level, sum, rows)
		if !slices.Equal(alone, level) {
			t.Fatal("the scores depend on whether sums are asked for")
		}
		all := slices.Concat(Floats(level), Floats(sum))
		for _, score := range level[0] {
			all = append(all, float32(grid.Template(score)))
		}
		return all
	})
}

func TestForcingAPath(t *testing.T) {
	for _, name := range available() {
		if got, err := choose(name); names[got] != name || err != nil {
			t.Errorf("choose(%q) = %d, %v", name, got, err)
		}
	}
	if _, err := choose("sse"); err == nil || !strings.Contains(err.Error(), "portable") {
		t.Errorf("an unknown path gave %v", err)
	}
	if Err() != nil {
		t.Error(Err())
	}
}
