package fitter

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// Curves are averaged into cells of one width in ln λ, where a redshift is a shift and the
// photon-counting mean of f_ν, ∫ f_ν T dλ/λ / ∫ T dλ/λ, is a dot product.
const (
	cellWidth = 0.001
	firstWave = 50.0  // Å, where cell 0 starts
	cellCount = 11513 // up to 500 µm
)

// cellOf gives the position of a wavelength in cells.
func cellOf(wave float64) float64 { return math.Log(wave/firstWave) / cellWidth }

// waveOf gives the wavelength at a position; cell i runs from i to i+1.
func waveOf(cell float64) float64 { return firstWave * math.Exp(cell*cellWidth) }

var cellEdges = sync.OnceValue(func() []float64 {
	edges := make([]float64, cellCount+1)
	for i := range edges {
		edges[i] = waveOf(float64(i))
	}
	return edges
})

// cleanCurve returns copies of a table with rising wavelengths and a peak of 1. Measured curves
// dip a little below zero, which is noise and is clipped.
func cleanCurve(wave, value []float64) (w, v []float64, err error) {
	if len(wave) != len(value) {
		return nil, nil, fmt.Errorf("has %d wavelengths but %d values", len(wave), len(value))
	}
	if len(wave) < 2 {
		return nil, nil, fmt.Errorf("has %d points: a curve needs at least 2", len(wave))
	}
	falling := wave[0] > wave[len(wave)-1]
	for i, x := range wave {
		if !(x >= 0) || math.IsInf(x, 0) || math.IsNaN(value[i]) || math.IsInf(value[i], 0) {
			return nil, nil, fmt.Errorf("has the point (%g, %g): both must be finite, and the wavelength not negative", x, value[i])
		}
		if i > 0 && x != wave[i-1] && (x < wave[i-1]) != falling {
			return nil, nil, fmt.Errorf("is unsorted: wavelength %g follows %g; sort it by wavelength, the first column", x, wave[i-1])
		}
	}
	low, peak := floats.Min(value), floats.Max(value)
	if peak <= 0 {
		return nil, nil, errors.New("is empty: no value is above zero")
	}
	if low < -0.1*peak {
		return nil, nil, fmt.Errorf("falls to %g, against a peak of %g: values must be linear and not negative", low, peak)
	}
	w, v = slices.Clone(wave), make([]float64, len(value))
	for i, y := range value {
		v[i] = max(y, 0) / peak
	}
	if falling {
		slices.Reverse(w)
		slices.Reverse(v)
	}
	return w, v, nil
}

// rebin returns the mean over each cell of a piecewise linear curve that is zero outside its table.
func rebin(wave, value []float64) []float64 {
	cells := make([]float64, cellCount)
	edges := cellEdges()
	c := 0
	for i := 1; i < len(wave); i++ {
		for from := max(wave[i-1], edges[c]); from < wave[i] && c < cellCount; {
			to := min(wave[i], edges[c+1])
			if to > from {
				along := ((from+to)/2 - wave[i-1]) / (wave[i] - wave[i-1])
				cells[c] += (value[i-1] + along*(value[i]-value[i-1])) * (to - from) / (edges[c+1] - edges[c])
				from = to
			}
			if to == edges[c+1] {
				c++
			}
		}
	}
	return cells
}
