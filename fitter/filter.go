package fitter

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// The pivot wavelengths in Å that a filter can have: from just short of GALEX's far-ultraviolet
// band to the far infrared. An optical curve in nm or µm falls below them.
const minPivot, maxPivot = 1300.0, 2e6

// A Filter is the photon-counting response of one band. It is immutable.
type Filter struct {
	Name string

	first  int       // the cell of weight[0]
	weight []float64 // sums to 1
}

// NewFilter makes a filter from its response, on any scale, at wavelengths in Å that rise or fall.
func NewFilter(name string, wave, response []float64) (Filter, error) {
	wave, response, err := cleanCurve(wave, response)
	if err != nil {
		return Filter{}, fmt.Errorf("filter %q %w", name, err)
	}
	cells := rebin(wave, response)
	if total := floats.Sum(cells); total > 1e-6 {
		first := slices.IndexFunc(cells, func(t float64) bool { return t > 0 })
		end := len(cells)
		for cells[end-1] == 0 {
			end--
		}
		f := Filter{Name: name, first: first, weight: slices.Clone(cells[first:end])}
		floats.Scale(1/total, f.weight)
		if p := f.Pivot(); p >= minPivot && p <= maxPivot {
			return f, nil
		}
	}
	return Filter{}, fmt.Errorf("filter %q peaks at wavelength %g and is no passband between %g and %.0f Å: "+
		"give wavelengths in Å (nm × 10, µm × 10000), in the first column", name, wave[floats.MaxIdx(response)], minPivot, maxPivot)
}

// Pivot returns the pivot wavelength in Å, √(∫ T λ dλ / ∫ T dλ/λ).
func (f Filter) Pivot() float64 {
	var sum float64
	for i, w := range f.weight {
		wave := waveOf(float64(f.first+i) + 0.5)
		sum += w * wave * wave
	}
	return math.Sqrt(sum)
}

// Width returns the equivalent width in ln λ.
func (f Filter) Width() float64 { return cellWidth / floats.Max(f.weight) }

// span gives the wavelengths that hold all of the response but a leak of 0.1% on each side.
func (f Filter) span() (blue, red float64) {
	const leak = 1e-3
	sums := floats.CumSum(make([]float64, len(f.weight)), f.weight)
	lo, _ := slices.BinarySearch(sums, leak)
	hi, _ := slices.BinarySearch(sums, 1-leak)
	return waveOf(float64(f.first + lo)), waveOf(float64(f.first + hi + 1))
}

// mean gives the mean of a spectrum through the filter.
func (f Filter) mean(cells []float64) float64 {
	return floats.Dot(f.weight, cells[f.first:][:len(f.weight)])
}

// atRest gives the filter as a source at redshift z sees it, reusing the storage of buf.
func (f Filter) atRest(z float64, buf []float64) Filter {
	whole, part := math.Modf(math.Log1p(z) / cellWidth)
	buf = append(append(buf[:0], f.weight...), 0)
	floats.Scale(part, buf)
	floats.AddScaled(buf[1:], 1-part, f.weight)
	first := f.first - int(whole) - 1
	if first < 0 { // no SED has light there
		buf, first = buf[min(-first, len(buf)):], 0
	}
	return Filter{Name: f.Name, first: first, weight: buf}
}
