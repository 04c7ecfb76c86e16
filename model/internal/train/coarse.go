package train

import (
	"math"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/stored"
)

// Scoring the templates this far apart in ln(1+z), and interpolating, changes no score and loses no peak on the public
// catalogues; 0.025 loses some. Narrow bands give narrower features, so the spacing is also held to a share of their width.
const fitSpacing, spacingPerBandWidth = 0.02, 1. / 4

// quasarFitSpacing is finer, as strong lines crossing a band's edge make narrow peaks.
const quasarFitSpacing = 0.005

// thinFit says which cells of calibrated templates need scoring.
func (t *trainer) thinFit(templates *stored.Templates) {
	if templates.Mismatch != nil { // its errors change with redshift, so every cell is scored
		return
	}
	var widths values
	for _, curve := range t.curves {
		widths = append(widths, curve.Width())
	}
	grid := t.model.Redshifts
	stride := func(spacing float64) int {
		spacing = min(spacing, spacingPerBandWidth*float64(widths.quantile(0.5)))
		return max(min(max(int(spacing/grid.Step+0.01), 1), grid.N/3-1), 0)
	}
	templates.Stride = stride(fitSpacing)
	if templates.Stride == 0 || slices.IndexFunc(templates.List, func(x stored.Template) bool { return x.Class == stored.ClassQuasar }) <= 0 {
		return
	}
	templates.QuasarStride = stride(quasarFitSpacing)
	// Galaxies are tried as far as they would be in a model without quasars. The kernel fills whole blocks of points.
	reach := t.reach(t.rows.only(galaxy, t.rows.some(statisticRows)))
	if end := templates.Stride * (kernel.Pad(max(int(math.Log1p(reach)/grid.Step)/templates.Stride+2, 4)) - 1); end < grid.N-1 {
		templates.GalaxyEnd = end
	}
}
