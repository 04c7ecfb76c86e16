package kernel

import "math"

// In every function of this file, dst may be one of the operands.

// Add sets dst = a + b.
func Add(dst, a, b *Vec) { addKernel(dst, a, b) }

// Sub sets dst = a − b.
func Sub(dst, a, b *Vec) { subKernel(dst, a, b) }

// Mul sets dst = a·b.
func Mul(dst, a, b *Vec) { mulKernel(dst, a, b) }

// Div sets dst = a/b.
func Div(dst, a, b *Vec) { divKernel(dst, a, b) }

// Min sets dst to the lesser of a and b, and to b if either is NaN.
func Min(dst, a, b *Vec) { minKernel(dst, a, b) }

// Max sets dst to the greater of a and b, and to b if either is NaN.
func Max(dst, a, b *Vec) { maxKernel(dst, a, b) }

// Sqrt sets dst = √a.
func Sqrt(dst, a *Vec) { sqrtKernel(dst, a) }

// Exp2 sets dst = 2^a, with a first clamped to [−126, 127].
func Exp2(dst, a *Vec) { exp2Kernel(dst, a) }

// Log2 sets dst = log₂ a, which stays within [−126, 128] for any a.
func Log2(dst, a *Vec) { log2Kernel(dst, a) }

// Affine sets dst = a·scale + shift.
func Affine(dst, a *Vec, scale, shift float32) { affineKernel(dst, a, scale, shift) }

// Clamp limits a to [low, high]. NaN becomes low.
func Clamp(dst, a *Vec, low, high float32) { clampKernel(dst, a, low, high) }

// Combine sets dst = a·wa + b·wb.
func Combine(dst, a, b *Vec, wa, wb float32) { combineKernel(dst, a, b, wa, wb) }

// MulAdd sets dst = a·b + c.
func MulAdd(dst, a, b, c *Vec) { mulAddKernel(dst, a, b, c) }

// IfLess sets dst to yes where a < b, and to no elsewhere.
func IfLess(dst, a, b, yes, no *Vec) { ifLessKernel(dst, a, b, yes, no) }

// Below sets dst to 1 where a < limit, and to 0 elsewhere.
func Below(dst, a *Vec, limit float32) { belowKernel(dst, a, limit) }

// Fill sets every lane of dst to value.
func Fill(dst *Vec, value float32) { affineKernel(dst, &zeros, 0, value) }

var zeros Vec

func addGo(dst, a, b *Vec) { combineGo(dst, a, b, 1, 1) }
func subGo(dst, a, b *Vec) { combineGo(dst, a, b, 1, -1) }
func minGo(dst, a, b *Vec) { ifLessGo(dst, a, b, a, b) }
func maxGo(dst, a, b *Vec) { ifLessGo(dst, b, a, a, b) }

func mulGo(dst, a, b *Vec) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

func divGo(dst, a, b *Vec) {
	for i := range dst {
		dst[i] = a[i] / b[i]
	}
}

func sqrtGo(dst, a *Vec) {
	for i := range dst {
		dst[i] = float32(math.Sqrt(float64(a[i])))
	}
}

func exp2Go(dst, a *Vec) {
	for i := range dst {
		dst[i] = exp2(clamp(a[i], -126, 127))
	}
}

func log2Go(dst, a *Vec) {
	for i := range dst {
		dst[i] = float32(math.Log(float64(clamp(a[i], 0x1p-126, math.MaxFloat32))) / math.Ln2)
	}
}

func affineGo(dst, a *Vec, scale, shift float32) {
	for i := range dst {
		dst[i] = float32(float64(a[i])*float64(scale) + float64(shift)) // one rounding, as with FMA
	}
}

func clampGo(dst, a *Vec, low, high float32) {
	for i := range dst {
		dst[i] = clamp(a[i], low, high)
	}
}

func combineGo(dst, a, b *Vec, wa, wb float32) {
	for i := range dst {
		dst[i] = a[i]*wa + b[i]*wb
	}
}

func mulAddGo(dst, a, b, c *Vec) {
	for i := range dst {
		dst[i] = a[i]*b[i] + c[i]
	}
}

func ifLessGo(dst, a, b, yes, no *Vec) {
	for i := range dst {
		if a[i] < b[i] {
			dst[i] = yes[i]
		} else {
			dst[i] = no[i]
		}
	}
}

func belowGo(dst, a *Vec, limit float32) {
	for i, x := range a {
		dst[i] = 0
		if x < limit {
			dst[i] = 1
		}
	}
}

func clamp(x, low, high float32) float32 {
	switch {
	case x > high:
		return high
	case x > low:
		return x
	}
	return low
}

// exp2 is 2^x for x in [−126, 127], several times faster than math.Exp2.
func exp2(x float32) float32 {
	const rounder = 3<<22 + 127 // adding it leaves the nearest integer's exponent in the low bits
	n := float32(x + rounder)
	f := x - float32(n-rounder)
	const l = math.Ln2
	g := f * f // three short chains run at once
	p := 1 + (l*f + g*((l*l/2+l*l*l/6*f)+g*((l*l*l*l/24+l*l*l*l*l/120*f)+l*l*l*l*l*l/720*g)))
	return p * math.Float32frombits(math.Float32bits(n)<<23)
}
