package kernel

import (
	"math"
	"unsafe"
)

// The steps of solving a small symmetric system in each lane.

// Eliminate does Gaussian elimination in place. cells is the upper half of a matrix of len(curvature)
// rows, each from the diagonal on, and with one more column. It first adds curvature to the diagonal, and
// side to the last column. It leaves 1/pivot on the diagonal, and divides the rest of each row by −pivot.
func Eliminate(cells, curvature, side []Vec) {
	n := len(curvature)
	eliminateKernel(&cells[:n*(n+3)/2][0], &curvature[0], &side[:n][0], n)
}

func eliminateGo(cells, curvature, side *Vec, n int) {
	rest := unsafe.Slice(cells, n*(n+3)/2)
	for j := range n {
		row := rest[:n+1-j]
		rest = rest[len(row):]
		last := &row[len(row)-1]
		addGo(last, last, nth(side, j))
		for i, x := range &row[0] { // what is left of the diagonal is negative only by rounding
			row[0][i] = 1 / (atLeast(x, 0) + nth(curvature, j)[i])
		}
		below := rest
		for k := 1; k < len(row); k++ {
			var factor Vec
			for i := range factor {
				factor[i] = -row[k][i] * row[0][i]
			}
			for m := k; k < len(row)-1 && m < len(row); m++ {
				mulAddGo(&below[0], &factor, &row[m], &below[0])
				below = below[1:]
			}
			row[k] = factor
		}
	}
}

// addMultipleLane adds each x·factor to its sum.
//
//kernel:planes
func addMultipleLane(sum *float32, x float32, factor common) { *sum += x * factor }

// barrierLane gives the terms that a logarithmic barrier adds to a Newton step:
//
//	curvature = dual/amount    pull = alpha/amount + dual    side = rate − pull
//
//kernel:planes
func barrierLane(curvature, pull, side *float32, amount, dual float32, alpha, rate common) {
	*curvature, *pull = dual/amount, alpha/amount+dual
	*side = rate - *pull
}

// barrierStepLane moves amount to next, and dual to pull − curvature·next. Each falls at most tenfold, so that it stays positive.
//
//kernel:planes
func barrierStepLane(amount, dual *float32, next, curvature, pull float32) {
	*amount, *dual = greater(next, 0.1**amount), greater(pull-curvature*next, 0.1**dual)
}

// log1pLane is ln(1 + x), for x ≥ 0. It corrects for the rounding of 1 + x.
//
//kernel:lanewise
func log1pLane(dst *float32, x float32) {
	sum := 1 + x
	*dst = math.Ln2*log2(sum) + (x-(sum-1))/sum
}

// alongLane goes the share t of the way from each value to the other.
//
//kernel:planes
func alongLane(value *float32, other float32, t common) { *value = line(*value, other, t) }

// anchorLane adds k·cross and k·norm to their sums, with k = 2^(−(x·rate + offset)²).
//
//kernel:lanewise
func anchorLane(crosses, norms *float32, x, cross, norm float32, rate, offset uniform) {
	const farthest = 6 // which is no weight, and no subnormal number
	d := clamp(fma(x, rate, offset), -farthest, farthest)
	k := exp2(0 - d*d)
	*crosses, *norms = *crosses+k*cross, *norms+k*norm
}
