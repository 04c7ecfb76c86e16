package kernel

import (
	"math/rand/v2"
	"testing"
)

func BenchmarkKernels(b *testing.B) {
	const width, points = 64, 301
	r := &arena{Rand: rand.New(rand.NewPCG(1, 1))}
	x, y, slope := r.vecs(Stride(width), -1, 1), r.vecs(width, -1, 1), r.vecs(width, 0, 1)
	weights, grad := Floats(r.vecs(Stride(width), -0.2, 0.2)), Floats(r.vecs(Stride(width), 0, 1))
	p, cdf, out := r.vecs(points, 0, 1), r.vecs(points, 0, 1), r.vecs(2, 0, 100)
	Cumulate(cdf, p)
	gaussians := func(lowest, highest float32) []Gaussian {
		parts := make([]Gaussian, 20)
		for k := range parts {
			parts[k] = Gaussian{Rate: r.vecs(1, 0.15, 0.5)[0], Centre: r.vecs(1, lowest, highest)[0], Height: r.vecs(1, 15, 22)[0]}
		}
		return parts
	}
	scattered, together := gaussians(0, points), gaussians(40, 80)
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"linear", func() { Dense(y, x[:width], weights, Linear) }},
		{"swish", func() { Dense(y, x[:width], weights, Swish) }},
		{"activate", func() { copy(y, x); Activate(y, slope, Swish) }},
		{"outer", func() { Outer(grad, y, x) }},
		{"mixture-scattered", func() { Mixture(p, &out[0], scattered) }},
		{"mixture-together", func() { Mixture(p, &out[0], together) }},
		{"invert", func() { Invert(&out[0], cdf, &out[1]) }},
		{"invert-window", func() { Invert(&out[0], cdf[:60], &out[1]) }},
		{"interpolate", func() { Interpolate(&out[0], cdf, &out[1]) }},
		{"gather", func() { Gather(&out[0], cdf, &out[1]) }},
		{"argmax", func() { Argmax(&out[0], &y[0], cdf) }},
		{"cumulate", func() { Cumulate(cdf, p) }},
		{"add", func() { Add(&out[0], &x[0], &x[1]) }},
		{"log2", func() { Log2(&out[0], &out[1]) }},
		{"exp2", func() { Exp2(&out[0], &out[1]) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.run()
			}
		})
	}
}
