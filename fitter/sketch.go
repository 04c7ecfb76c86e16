package fitter

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// sketchEdges are the cells between which a sketch averages. It is finest where galaxies have breaks and lines.
var sketchEdges = sync.OnceValue(func() []int {
	edges := []int{int(cellOf(500))}
	for _, part := range []struct {
		until float64 // Å
		cells int
	}{{900, 40}, {3500, 12}, {7000, 5}, {25_000, 20}, {300_000, 50}, {4e6, 200}} {
		for last := edges[len(edges)-1]; waveOf(float64(last)) < part.until; last += part.cells {
			edges = append(edges, last+part.cells)
		}
	}
	return edges
})

// SketchWavelengths lists the rest wavelengths of every [SED.Sketch], in Å.
func SketchWavelengths() []float32 {
	edges := sketchEdges()
	waves := make([]float32, len(edges)-1)
	for i := range waves {
		waves[i] = float32(waveOf(float64(edges[i]+edges[i+1]) / 2))
	}
	return waves
}

// Sketch returns the SED's f_ν at a few hundred wavelengths, in units of its B-band flux, for drawing.
// The sketch of a sum of SEDs is the sum of their sketches.
func (s SED) Sketch() []float32 {
	edges := sketchEdges()
	sketch := make([]float32, len(edges)-1)
	for i := range sketch {
		sketch[i] = float32(floats.Sum(s.cells[edges[i]:edges[i+1]]) / float64(edges[i+1]-edges[i]))
	}
	return sketch
}

// Transmission is the share of light that the intergalactic medium lets through, at a rest
// wavelength in Å, from a source at redshift z.
func Transmission(rest, z float64) float64 { return madau(rest, z) }

// HalfPower returns the bluest and reddest wavelengths, in Å, at which the response is half its peak.
func (f Filter) HalfPower() (blue, red float64) {
	half := slices.Max(f.weight) / 2
	blue, red = math.Inf(1), 0
	for i, w := range f.weight {
		if w >= half {
			blue, red = min(blue, waveOf(float64(f.first+i))), waveOf(float64(f.first+i+1))
		}
	}
	return blue, red
}
