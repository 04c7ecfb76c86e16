package infer

import (
	"math"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

const settingZeroPoints setting.Name = "ZeroPoints"

const maxZeroPoint = 10 // magnitudes

// ZeroPoints gives each band's: the named one, or else the one in base, which may be nil.
func ZeroPoints(base []float32, named map[string]float64, layout schema.Layout) ([]float32, error) {
	shifts := make([]float32, len(layout.Bands))
	copy(shifts, base)
	for band, shift := range named {
		b, err := layout.Band(band)
		if err != nil {
			return nil, setting.Errorf("%s: %w", settingZeroPoints, err)
		}
		if !(math.Abs(shift) <= maxZeroPoint) {
			return nil, setting.Errorf("%s is %g for band %s: it is a correction to add to the magnitudes, of at most %d", settingZeroPoints, shift, band, maxZeroPoint)
		}
		shifts[b] = float32(shift)
	}
	return shifts, nil
}

// ShiftZeroPoints adds magnitudes to each band of a tile.
func ShiftZeroPoints(t *schema.Tile, magnitudes []float32) {
	for b, shift := range magnitudes {
		if shift != 0 {
			factor := float32(math.Pow(10, -0.4*float64(shift)))
			kernel.Affine(&t.Flux[b], &t.Flux[b], factor, 0)
			kernel.Affine(&t.Err[b], &t.Err[b], factor, 0)
		}
	}
}
