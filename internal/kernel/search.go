package kernel

import (
	"iter"
	"math/bits"
	"unsafe"
)

// The functions that find and move the points of planes.

// Argmax finds each row's highest value, and the first point that has it.
func Argmax(best, index *Vec, values []Vec) { argmaxKernel(best, index, &values[0], len(values)) }

// Gather sets dst = values[⌊index⌋], with each row's index limited to the plane.
func Gather(dst *Vec, values []Vec, index *Vec) { gatherKernel(dst, &values[0], index, len(values)-1) }

// Quantile finds the fractional place at which an ascending plane has made a share, less than 1, of its rise.
// No row's may be past limit. The lower that is, the sooner it is found.
func Quantile(dst *Vec, values []Vec, share float32, limit int) {
	// Halving an interval costs as much as comparing some 25 points. Odd strides share the cache's sets evenly, as a long plane needs.
	last, stride := len(values)-1, 31
	switch {
	case limit < 100:
		stride = 4
	case limit < 250:
		stride = 7
	case limit < 800:
		stride = 15
	}
	quantileKernel(dst, &values[0], last, stride, min(limit, last)/stride, share)
}

// Sort orders each row's values. It is meant for the few members of a committee.
func Sort(values []Vec) {
	if len(values) > 1 {
		sortKernel(&values[0], len(values))
	}
}

// Transpose copies each lane of a plane to a row of dst. The 64 rows are stride apart.
func Transpose(dst []float32, stride int, plane []Vec) {
	dst = dst[:(Lanes-1)*stride+len(plane)]
	if len(plane) < transposeBlock {
		transposeSome(dst, stride, plane)
		return
	}
	for first := 0; first < len(plane); first += transposeBlock {
		first = min(first, len(plane)-transposeBlock)
		transposeKernel(&dst[first], &plane[first], 4*stride)
	}
}

const transposeBlock = 16

func transposeGo(dst *float32, values *Vec, stride int) {
	transposeSome(unsafe.Slice(dst, (Lanes-1)*stride/4+transposeBlock), stride/4, unsafe.Slice(values, transposeBlock))
}

func transposeSome(dst []float32, stride int, plane []Vec) {
	for lane := range Lanes {
		row := dst[lane*stride:][:len(plane)]
		for z := range plane {
			row[z] = plane[z][lane]
		}
	}
}

func argmaxGo(best, index, values *Vec, n int) {
	*best, *index = *values, Vec{}
	plane := unsafe.Slice(values, n)
	for z := range plane {
		for i, x := range &plane[z] {
			if x > best[i] {
				best[i], index[i] = x, float32(z)
			}
		}
	}
}

func gatherGo(dst, values, index *Vec, last int) {
	plane := unsafe.Slice(values, last+1)
	for i, at := range index {
		dst[i] = plane[int(clamp(at, 0, float32(last)))][i]
	}
}

func quantileGo(dst, values *Vec, last, _, _ int, share float32) {
	plane := unsafe.Slice(values, last+1)
	for i := range dst {
		target, low := fma(plane[last][i]-plane[0][i], share, plane[0][i]), 0
		for left := last; left > 1; left -= left / 2 {
			if plane[low+left/2][i] < target {
				low += left / 2
			}
		}
		dst[i] = float32(low) + clamp((target-plane[low][i])/(plane[low+1][i]-plane[low][i]), 0, 1)
	}
}

func sortGo(values *Vec, n int) {
	plane := unsafe.Slice(values, n)
	for ; n > 1; n-- {
		for z := range n - 1 {
			for i, next := range &plane[z+1] {
				plane[z][i], plane[z+1][i] = min(plane[z][i], next), max(plane[z][i], next)
			}
		}
	}
}

// LanesBelow has a bit for each lane that is less than limit.
func LanesBelow(v *Vec, limit float32) (lanes uint64) {
	lanesBelowKernel(&lanes, v, limit)
	return lanes
}

func lanesBelowGo(lanes *uint64, v *Vec, limit float32) {
	for i, x := range v {
		var bit uint64
		if x < limit {
			bit = 1
		}
		*lanes |= bit << i
	}
}

// extremesLane lowers least and raises greatest to each x. odd becomes NaN if one is not finite.
//
//kernel:planes
func extremesLane(x float32, least, greatest, odd *common) {
	*least, *greatest, *odd = lesser(*least, x), greater(*greatest, x), *odd+(x-x)
}

// EachLane goes through the lanes whose bits are set, as [LanesBelow] sets them.
func EachLane(lanes uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := lanes; rest != 0 && yield(bits.TrailingZeros64(rest)%Lanes); rest &= rest - 1 {
		}
	}
}
