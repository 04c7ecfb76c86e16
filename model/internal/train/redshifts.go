package train

import (
	"cmp"
	"math"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/model/internal/stored"
)

const (
	broadBandStep = 0.005
	// headroom is how far the grid reaches past the training redshifts, in ln(1+z).
	headroom        = 0.2
	highestRedshift = 20
	// Surveys with this many bands reach a smaller scatter, and get half the step.
	manyBands = 8
	// One that reaches past deepRedshift is faint, and needs twice as many bands for that.
	deepRedshift = 8
)

// chooseRedshifts extends the preset's grid where the training set needs it.
func (t *trainer) chooseRedshifts() error {
	return t.setRedshifts(t.reach(t.rows.some(statisticRows)), t.usualStep())
}

// reach is the redshift to which a grid for some of the rows goes.
func (t *trainer) reach(ids []int) float64 {
	var z values
	for _, id := range ids {
		z = append(z, float64(t.rows.z[id]))
	}
	return max(t.preset.ZMax, min(math.Exp(headroom)*(1+float64(max(z.quantile(0.9995), 0)))-1, highestRedshift))
}

// visibleRedshift is where Lyman α reaches the reddest band, whose pivot is given in Å. Past it every band is dark.
// A survey in the ultraviolet alone still gets a grid to 1.
func visibleRedshift(reddest float64) float64 {
	const lymanAlpha = 1216
	return min(max(reddest/lymanAlpha-1, 1), highestRedshift)
}

// setRedshifts makes the grid, with the user's limit and step in place of these.
func (t *trainer) setRedshifts(zMax, step float64) error {
	grid, err := fitter.NewRedshifts(cmp.Or(t.ZMax, zMax), cmp.Or(t.ZStep, step))
	t.model.Redshifts = stored.Redshifts{Step: grid.Step, N: grid.N}
	return err
}

func (t *trainer) usualStep() float64 {
	needed := manyBands
	if t.rows != nil && t.reach(t.rows.some(statisticRows)) > deepRedshift {
		needed *= 2
	}
	if len(t.layout.Bands) >= needed && !t.trainsOnLearntLibrary() {
		return broadBandStep / 2
	}
	return cmp.Or(t.preset.ZStep, broadBandStep)
}
