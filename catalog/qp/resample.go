package qp

import (
	"math"
	"slices"
)

// evenGrid returns the redshifts of an ensemble that must reach zMax. They are even because qp's moments
// assume it, and round so that ensembles of one model can be joined.
func evenGrid(zMax float64) []float64 {
	top, perUnit := max(1, int(math.Ceil(zMax-1e-4))), 100
	switch {
	case top == 1:
		perUnit = 500
	case top <= 4:
		perUnit = 200
	}
	z := make([]float64, top*perUnit+1)
	for i := range z {
		z[i] = float64(i) / float64(perUnit)
	}
	return z
}

// cumulative is the probability below z, to any scale. It is called with rising z, and done says that it rises no more.
type cumulative func(z float64) (below float64, done bool)

// resample gives each point of the even grid z the mean density of the cell around it. No probability is lost
// between points, however narrow a peak is, and the trapezoid rule gives 1.
func resample(dst []float32, z []float64, below cumulative) {
	step, last := z[1]-z[0], len(z)-1
	perStep, before := 1/step, 0.0
	for i := range z {
		edge, perWidth := z[i]+step/2, perStep
		if i == last {
			edge = z[last]
		}
		if i == 0 || i == last {
			perWidth *= 2
		}
		upTo, done := below(edge)
		if upTo < before {
			upTo = before
		}
		if dst[i], before = float32((upTo-before)*perWidth), upTo; done && before > 0 {
			clear(dst[i+1:])
			dst = dst[:i+1]
			break
		}
	}
	if before == 0 { // all of it lies in the sliver by which the grid was rounded down
		dst[last], before = float32(2/step), 1
	}
	for i := range dst {
		dst[i] /= float32(before)
	}
}

// ofDensity integrates a density that is linear between the points of grid.
func ofDensity(grid []float64, row []float32) cumulative {
	for len(row) > 2 && row[len(row)-1] == 0 && row[len(row)-2] == 0 {
		grid, row = grid[:len(row)-1], row[:len(row)-1]
	}
	var k int
	var sum float64
	return func(z float64) (float64, bool) {
		for ; k < len(grid)-1 && grid[k+1] <= z; k++ {
			sum += (float64(row[k]) + float64(row[k+1])) / 2 * (grid[k+1] - grid[k])
		}
		if k == len(grid)-1 || z <= grid[0] {
			return sum, z > grid[0]
		}
		x, slope := z-grid[k], float64(row[k+1]-row[k])/(grid[k+1]-grid[k])
		return sum + x*(float64(row[k])+slope*x/2), false
	}
}

// tailLengths is how many scale lengths of a tail hold all but a millionth of it.
const tailLengths = 14

// ofQuantiles passes through the quantiles with the monotone rational spline of Gregory and Delbourgo (1982),
// and has exponential tails. Where two quantiles span the gap between peaks, the spline keeps their
// probability beside the peaks.
func ofQuantiles(levels []float64, row []float32) cumulative {
	const leastStep = 1e-6 // separates equal quantiles
	n := len(row)
	scratch := make([]float64, 3*n)
	at, mean, density := scratch[:n], scratch[n:2*n], scratch[2*n:]
	at[0] = float64(row[0])
	for k := 1; k < n; k++ {
		at[k] = max(float64(row[k]), at[k-1]+leastStep)
		mean[k-1] = (levels[k] - levels[k-1]) / (at[k] - at[k-1])
	}
	// The logarithm of the density is taken as linear between the middles of neighbouring intervals.
	for k := 1; k < n-1; k++ {
		density[k] = mean[k-1] * math.Exp(math.Log(mean[k]/mean[k-1])*(at[k]-at[k-1])/(at[k+1]-at[k-1]))
	}
	// It goes on falling to the outermost quantiles, but not to nothing: an outer interval may be a gap.
	outer := func(mean, inner float64) float64 { return mean * min(1, max(0.5, mean/inner)) }
	density[0], density[n-1] = outer(mean[0], density[1]), outer(mean[n-2], density[n-2])

	low, high := levels[0], 1-levels[n-1]
	cut := math.Exp(-at[0] * density[0] / low)
	var k int
	return func(z float64) (float64, bool) {
		if z <= at[0] {
			// The lower tail is cut at z = 0.
			if x := (at[0] - z) * density[0] / low; x < tailLengths {
				return low * (math.Exp(-x) - cut) / (1 - cut), false
			}
			return 0, false
		}
		if z >= at[n-1] {
			if x := (z - at[n-1]) * density[n-1] / high; x < tailLengths {
				return 1 - high*math.Exp(-x), false
			}
			return 1, true
		}
		for at[k+1] < z {
			k++
		}
		// F = F₀ + ΔF (m t² + d₀ t(1−t)) / (m + (d₀ + d₁ − 2m) t(1−t))
		t, m := (z-at[k])/(at[k+1]-at[k]), mean[k]
		u := t * (1 - t)
		return levels[k] + (levels[k+1]-levels[k])*(m*t*t+density[k]*u)/(m+(density[k]+density[k+1]-2*m)*u), false
	}
}

// greatestZ bounds the grid, whatever a damaged row holds.
const greatestZ = 100

func areQuantiles(row []float32) bool {
	return slices.IsSorted(row) && row[0] >= 0 && row[len(row)-1] <= greatestZ // NaN sorts first
}

func isDensity(row []float32) bool {
	var sum float32
	for _, v := range row {
		if v < 0 {
			return false
		}
		sum += v
	}
	return sum > 0 && sum <= math.MaxFloat32
}
