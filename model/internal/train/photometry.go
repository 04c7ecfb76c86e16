package train

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/model/internal/stored"
)

const (
	// assumedError is the fractional error of a band whose errors were never seen.
	assumedError = 0.03
	// leastCoverage is the share of the rows that a reference band should have.
	leastCoverage = 0.8
	// iBand is the wavelength in Å at which the published prior takes its magnitude.
	iBand = 7800
)

// learnPhotometry describes the sample's photometry. curves may be nil, and rows empty.
// The band nearest to the reference wavelength, in Å, gives the magnitude.
func learnPhotometry(rows *sample, curves []fitter.Filter, reference float64) stored.Photometry {
	s := stored.Photometry{Order: indices(rows.bands), Reference: indices(rows.bands), Bend: bendDepths, HopelessError: hopelessError}
	ids := rows.byWeight(statisticRows)
	distance := make([]float64, rows.bands) // from the ideal reference band
	for b := range rows.bands {
		band, coverage := learnBand(rows, ids, b)
		s.Bands = append(s.Bands, band)
		if curves != nil {
			distance[b] = math.Abs(math.Log(curves[b].Pivot() / reference))
		} else {
			distance[b] = float64(band.Depth / band.Knee)
		}
		if coverage < leastCoverage {
			distance[b] += 10 * (1 - coverage)
		}
	}
	slices.SortStableFunc(s.Reference, func(a, b int) int { return cmp.Compare(distance[a], distance[b]) })
	if curves != nil {
		slices.SortStableFunc(s.Order, func(a, b int) int { return cmp.Compare(curves[a].Pivot(), curves[b].Pivot()) })
	}

	colours, first := make([]values, rows.bands), s.Reference[0]
	rows.eachView(&s, ids, func(v *infer.View, ids []int) {
		for b := range colours {
			for i := range ids {
				if v.Seen[b][i]*v.Seen[first][i] > 0 {
					colours[b] = append(colours[b], float64(v.Mag[b][i]-v.Mag[first][i]))
				}
			}
		}
	})
	for b := range colours {
		s.Bands[b].Colour = colours[b].quantile(0.5)
	}
	return s
}

// learnBand fits a band's error as a power of its flux, and gives the share of rows that have it.
func learnBand(rows *sample, ids []int, b int) (band stored.Band, coverage float64) {
	var fluxes, logFlux, logErr values
	for _, id := range ids {
		if flux, err, _ := rows.row(id); err[b] < infinity {
			coverage += 1 / float64(len(ids))
			if flux[b] > err[b] {
				fluxes = append(fluxes, float64(flux[b]))
			}
		}
	}
	band = stored.Band{Knee: max(fluxes.quantile(0.1), 1e-4), Slope: 1}
	band.Depth = assumedError * band.Knee
	var faint values
	for _, id := range ids {
		flux, err, _ := rows.row(id)
		switch {
		case !(err[b] > 0 && err[b] < infinity):
		case flux[b] <= band.Knee:
			faint = append(faint, float64(err[b]))
		default:
			logFlux, logErr = append(logFlux, math.Log(float64(flux[b]/band.Knee))), append(logErr, math.Log(float64(err[b])))
		}
	}
	if len(faint) == 0 || len(logFlux) < 10 {
		return band, coverage
	}
	band.Depth = faint.quantile(0.5)
	for i := range logErr {
		logErr[i] -= math.Log(float64(band.Depth))
	}
	_, slope := stat.LinearRegression(logFlux, logErr, nil, true)
	band.Slope = float32(min(max(slope, 0), 1))
	return band, coverage
}
