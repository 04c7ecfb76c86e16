package fitter

import (
	"math"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
)

const (
	grossRounds, grossGalaxies = 12, 256
	// grossFloor is wide enough that no one band decides a fit.
	grossFloor = 0.25
	// A band is far off if its median residual, in ln(flux), is past grossOffset, and right again within grossLeft.
	grossOffset, grossLeft = 0.35, 0.02
	// A residual counts if the flux is this many times its error.
	grossSignal = 3
)

// findGrossOffsets looks for a band that is far off, as one in Vega magnitudes is. The heavy
// tails of the likelihood would take it for noise. It leaves the fitter's floors wide.
func (c *selfCalibrator) findGrossOffsets(galaxies []Galaxy) {
	galaxies = galaxies[:min(len(galaxies), grossGalaxies)]
	copy(c.fitter.Floor, slices.Repeat([]float32{grossFloor}, len(c.gain)))
	for range grossRounds {
		residuals, moved := c.medianResiduals(galaxies), false
		common := median(slices.Clone(residuals))
		for b, residual := range residuals {
			if off := math.Abs(residual - common); off > grossOffset || c.gross[b] != 0 && off > grossLeft {
				c.gross[b] += residual - common
				c.gain[b], moved = float32(math.Exp(c.gross[b])), true
			}
		}
		if !moved {
			return
		}
	}
}

// medianResiduals gives each band's ln(flux/best template), or 0 if most galaxies are too faint in it to say.
func (c *selfCalibrator) medianResiduals(galaxies []Galaxy) []float64 {
	all := make([][]float64, len(c.gain))
	for tile := range slices.Chunk(galaxies, kernel.Lanes) {
		r := c.fit(tile)
		for b := range all {
			for i, flux := range c.flux[b][:len(tile)] {
				if model := r.Model[b][i]; min(flux, model) > 0 && flux > grossSignal*c.err[b][i] {
					all[b] = append(all[b], math.Log(float64(flux)/float64(model)))
				}
			}
		}
	}
	medians := make([]float64, len(all))
	for b, residuals := range all {
		if 2*len(residuals) > len(galaxies) {
			medians[b] = median(residuals)
		}
	}
	return medians
}

// median sorts its values.
func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}
