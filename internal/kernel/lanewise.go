package kernel

import (
	"math"
	"unsafe"
)

// A formula is a function nameLane of one row, marked //kernel:lanewise. From it, go generate
// writes the assembly of every path, the portable loop, and a function Name of whole Vecs.
// Marked //kernel:planes, it gives a function of planes as long as the first.
//
// A float32 parameter is a Vec that is read, a *float32 is one that is written and may be read, and a uniform is one
// number for all rows. An array is Vecs that are read, at constant indices. A Vec that is written may also be
// passed as one that is only read. Among planes, a common or *common is one Vec that every point shares, a perPoint
// is one number for each point, and a coarse plane moves on once in every stride points.
// There may be 10 Vecs, and no parameter can be named g, which is a register to the assembler.
//
// The body holds constants, assignments and + − * /. It can call the primitives below, and other
// functions that are written in the same way and return one value. A product may be fused with a sum.

type (
	uniform  = float32
	common   = float32
	perPoint = float32
	coarse   = float32
)

// nth is the element that is n after first.
func nth[T any](first *T, n int) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(first), n*int(unsafe.Sizeof(*first))))
}

// The primitives, which each path has its own instructions for.

func ifLess(a, b, yes, no float32) float32 {
	if a < b {
		return yes
	}
	return no
}

// lesser and greater give b if either is NaN.
func lesser(a, b float32) float32  { return ifLess(a, b, a, b) }
func greater(a, b float32) float32 { return ifLess(b, a, a, b) }

// atMost and atLeast are lesser and greater for a limit that is not NaN, which is quicker on arm64.
func atMost(x, limit float32) float32  { return lesser(x, limit) }
func atLeast(x, limit float32) float32 { return greater(x, limit) }

// fma is a·b + c with one rounding on every path.
func fma(a, b, c float32) float32 { return float32(float64(a)*float64(b) + float64(c)) }

func sqrt(x float32) float32  { return float32(math.Sqrt(float64(x))) }
func floor(x float32) float32 { return float32(math.Floor(float64(x))) }

// log2 stays within [−126, 128] for any x.
func log2(x float32) float32 {
	return float32(math.Log(float64(clamp(x, 0x1p-126, math.MaxFloat32))) / math.Ln2)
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

// roughExp2 may be wrong by 1e-4.
func roughExp2(x float32) float32 { return exp2(x) }

// Helpers that formulas share.

// clamp limits x to [low, high]. NaN becomes low.
func clamp(x, low, high float32) float32 { return atMost(atLeast(x, low), high) }
