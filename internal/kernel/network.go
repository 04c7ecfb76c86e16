package kernel

import (
	"math"
	"unsafe"
)

// An Activation is applied to a node's sum u. They are in base 2 and mirrored,
// which saves a multiplication; a network's weights absorb the factor −log₂e.
type Activation int

// The activations.
const (
	Linear    Activation = iota // u
	Logistic                    // 1/(1 + 2^u)
	Swish                       // u/(1 + 2^u)
	HardSwish                   // u·(1/2 − u/8), with that factor held within [0, 1]
)

// Stride is the number of floats in a node's row of weights: one for each of
// its inputs, then the bias, then zeros up to a multiple of four.
func Stride(in int) int { return (in + 4) &^ 3 }

// Dense evaluates a layer: dst[o] = act(Σᵢ weights[o][i]·src[i] + bias[o]).
func Dense(dst, src []Vec, weights []float32, act Activation) {
	in, out := len(src), len(dst)
	w := &weights[:out*Stride(in)][0]
	switch act {
	case Linear:
		denseLinearKernel(&dst[0], &src[0], w, in, out, 4*Stride(in))
	case Logistic:
		denseLogisticKernel(&dst[0], &src[0], w, in, out, 4*Stride(in))
	case Swish:
		denseSwishKernel(&dst[0], &src[0], w, in, out, 4*Stride(in))
	case HardSwish:
		denseHardSwishKernel(&dst[0], &src[0], w, in, out, 4*Stride(in))
	}
}

// Activate applies Logistic or HardSwish to x in place, and stores its derivative.
func Activate(x, slope []Vec, act Activation) {
	if act == HardSwish {
		HardSwishSlope(x, slope)
	} else {
		LogisticSlope(x, slope)
	}
}

// Back carries errors through a layer: slope[i] *= Σₒ weights[o][i]·delta[o].
func Back(slope, delta []Vec, weights []float32) {
	stride := Stride(len(slope))
	denseBackKernel(&slope[0], &delta[0], &weights[:len(delta)*stride][0], len(delta), len(slope), 4*stride)
}

// Outer adds a layer's gradient, summed over the rows: grad[o][i] += Σ delta[o]·x[i].
// x is as long as a row of weights: the inputs, a Vec of ones, then zeros.
func Outer(grad []float32, delta, x []Vec) {
	// Transposing x pays for itself over this many nodes.
	const block, enoughNodes = 16, 8
	grad = grad[:len(delta)*len(x)]
	wide := 0
	if len(delta) >= enoughNodes && len(x) >= block {
		wide = len(x) / block * block
		outerWideKernel(&grad[0], &delta[0], &x[0], len(delta), wide, 4*len(x))
	}
	if wide < len(x) {
		outerKernel(&grad[wide], &delta[0], &x[wide], len(delta), len(x)-wide, 4*len(x))
	}
}

// product is the sum in every dense kernel. Steps and strides are in bytes.
func product(out, src *Vec, weights unsafe.Pointer, in, step int, bias float32) {
	x := unsafe.Slice(src, in)
	for lane := 0; lane < Lanes; lane += 8 { // eight sums stay in registers
		a, b, c, d, e, f, g, h := bias, bias, bias, bias, bias, bias, bias, bias
		for i := range x {
			w, v := *(*float32)(unsafe.Add(weights, i*step)), (*[8]float32)(x[i][lane:lane+8])
			a, b, c, d = a+w*v[0], b+w*v[1], c+w*v[2], d+w*v[3]
			e, f, g, h = e+w*v[4], f+w*v[5], g+w*v[6], h+w*v[7]
		}
		*(*[8]float32)(out[lane : lane+8]) = [8]float32{a, b, c, d, e, f, g, h}
	}
}

func denseLinearGo(dst, src *Vec, weights *float32, in, out, stride int) {
	nodes := unsafe.Slice(dst, out)
	for o := range nodes {
		row := unsafe.Add(unsafe.Pointer(weights), o*stride)
		product(&nodes[o], src, row, in, 4, *(*float32)(unsafe.Add(row, 4*in)))
	}
}

func logistic(u float32) float32 { return 1 / (1 + exp2(clamp(u, LogFloor, -LogFloor))) }

func denseLogisticGo(dst, src *Vec, weights *float32, in, out, stride int) {
	denseLinearGo(dst, src, weights, in, out, stride)
	sums := Floats(unsafe.Slice(dst, out))
	for i, u := range sums {
		sums[i] = logistic(u)
	}
}

func denseSwishGo(dst, src *Vec, weights *float32, in, out, stride int) {
	denseLinearGo(dst, src, weights, in, out, stride)
	sums := Floats(unsafe.Slice(dst, out))
	for i, u := range sums {
		sums[i] = u * logistic(u)
	}
}

func hardGate(u float32) float32 { return clamp(0.5-0.125*u, 0, 1) }

func denseHardSwishGo(dst, src *Vec, weights *float32, in, out, stride int) {
	denseLinearGo(dst, src, weights, in, out, stride)
	sums := Floats(unsafe.Slice(dst, out))
	for i, u := range sums {
		sums[i] = u * hardGate(u)
	}
}

func denseBackGo(dst, src *Vec, weights *float32, in, out, stride int) {
	var sum Vec
	nodes := unsafe.Slice(dst, out)
	for o := range nodes {
		product(&sum, src, unsafe.Add(unsafe.Pointer(weights), 4*o), in, stride, 0)
		mulGo(&nodes[o], &nodes[o], &sum)
	}
}

// gate is the logistic function, limited so that gradients stay clear of subnormal numbers.
func gate(u float32) float32 { return 1 / (1 + exp2(clamp(u, LogFloor/2, -LogFloor/2))) }

// logisticSlopeLane is [Activate] for Logistic.
//
//kernel:planes
func logisticSlopeLane(x, slope *float32) {
	s := gate(*x)
	*x, *slope = s, -math.Ln2*(s-s*s)
}

// hardSwishSlopeLane is [Activate] for HardSwish.
//
//kernel:planes
func hardSwishSlopeLane(x, slope *float32) {
	s := hardGate(*x)
	*x, *slope = *x*s, ifLess(*x**x, 16, 2*s-0.5, s)
}

func outerWideGo(grad *float32, delta, x *Vec, out, columns, stride int) {
	outerGo(grad, delta, x, out, columns, stride)
}

func outerGo(grad *float32, delta, x *Vec, out, columns, stride int) {
	deltas, xs := unsafe.Slice(delta, out), unsafe.Slice(x, columns)
	for o := range deltas {
		for i := 0; i < len(xs); i += 4 {
			quad, g := (*[4]Vec)(xs[i:]), (*[4]float32)(unsafe.Add(unsafe.Pointer(grad), o*stride+4*i))
			var a, b, c, d float32
			for lane, e := range &deltas[o] {
				a, b, c, d = a+e*quad[0][lane], b+e*quad[1][lane], c+e*quad[2][lane], d+e*quad[3][lane]
			}
			g[0], g[1], g[2], g[3] = g[0]+a, g[1]+b, g[2]+c, g[3]+d
		}
	}
}
