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
	cumulate(cdf, p, new(Vec))
	parts, end, mixed, summed, scratch := r.gaussians(12, points), &r.vecs(1, points, points)[0], r.vecs(points, 0, 1), r.vecs(points, 0, 1), MixtureScratch(points)
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"linear", func() { Dense(y, x[:width], weights, Linear) }},
		{"swish", func() { Dense(y, x[:width], weights, Swish) }},
		{"hard-swish", func() { Dense(y, x[:width], weights, HardSwish) }},
		{"activate", func() { copy(y, x); Activate(y, slope, HardSwish) }},
		{"outer", func() { Outer(grad, y, x) }},
		{"mixture", func() { Mixture(mixed, summed, &out[0], end, parts, scratch) }},
		{"quantile", func() { Quantile(&out[0], cdf, 0.3, points) }},
		{"interpolate", func() { Interpolate(&out[0], cdf, &out[1]) }},
		{"gather", func() { Gather(&out[0], cdf, &out[1]) }},
		{"argmax", func() { Argmax(&out[0], &y[0], cdf) }},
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
