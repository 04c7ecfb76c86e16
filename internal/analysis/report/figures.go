package report

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/photoz/photoz/internal/analysis/score"
)

// figure is a chart with its place and its words on the page.
type figure struct {
	ID, Title, Caption string
	chart              chart
	width, height      vg.Length
}

func newFigure(id, title, caption string, c chart) figure {
	return figure{id, title, caption, c, 380, 260}
}

// redshiftAxisTop is the top of a redshift axis that shows nearly every row.
func redshiftAxisTop(f *score.Figures) float64 {
	_, estimated := score.Bulk(f.Estimated, 0.0005)
	_, truth := score.Bulk(f.True, 0.0005)
	return math.Ceil(float64(max(estimated, truth)+1)/score.StackBinsPerUnit*20) / 20
}

func accuracyFigures(s *score.Summary) []figure {
	f, zTop := &s.Figures, redshiftAxisTop(&s.Figures)
	if len(f.Truth) == 0 {
		return nil
	}
	drawn := "Colour is the number of rows, on a log scale"
	if s.WeightColumn != "" {
		drawn = "Colour is the rows' weight, on a log scale"
	}
	if len(f.Truth) == score.PlottedRows && s.RowsScored > score.PlottedRows {
		drawn += ", in a random sample of " + count(score.PlottedRows)
	}

	against := newChart("true redshift", "z_phot", extent{0, zTop, 0, zTop})
	against.densityImage(f.Truth, f.Estimate, f.Weight)
	for _, offset := range []float64{-score.OutlierLimit, 0, score.OutlierLimit} {
		against.dashedLine(0, offset, zTop, zTop+offset*(1+zTop), ink)
	}

	scaled := make([]float64, len(f.Truth))
	for i, z := range f.Truth {
		scaled[i] = (f.Estimate[i] - z) / (1 + z)
	}
	span := min(max(7*float64(s.ZPhot.NMAD), 0.01), 1)
	residuals := newChart("true redshift", "Δz / (1 + z)", extent{0, zTop, -span, span})
	residuals.densityImage(f.Truth, scaled, f.Weight)
	residuals.dashedLine(0, 0, zTop, 0, ink)
	for _, side := range []score.Number{-1, 0, 1} {
		xs, ys := trend(s.ByRedshift, 0, func(s *score.Scores) score.Number { return s.Bias + side*s.NMAD })
		residuals.line(xs, ys, teal).Width = vg.Length(2.2 - side*side)
	}

	return []figure{
		newFigure("against", "z_phot against the true redshift", drawn+". Outliers lie beyond the outer lines.", against),
		newFigure("residuals", "Residuals", "The lines are the median of each bin, and σ_NMAD on either side of it.", residuals),
	}
}

// trend follows a score of the k-th estimator over the bins with enough rows for one.
func trend(bins []score.Bin, k int, score func(*score.Scores) score.Number) (xs, ys []float64) {
	for _, bin := range bins {
		if y := float64(score(bin.Present()[k])); bin.Rows >= 10 && !math.IsNaN(y) {
			xs, ys = append(xs, bin.Centre), append(ys, y)
		}
	}
	return xs, ys
}

func scatterFigures(s *score.Summary) []figure {
	var figures []figure
	for _, axis := range []struct {
		id, label, column string
		bins              []score.Bin
	}{
		{"by-redshift", "true redshift", s.TruthColumn, s.ByRedshift},
		{"by-magnitude", "magnitude", s.MagnitudeColumn, s.ByMagnitude},
	} {
		if len(axis.bins) < 2 {
			continue
		}
		first, last := axis.bins[0].Centre, axis.bins[len(axis.bins)-1].Centre
		margin := (last - first) / 20
		c := newChart(axis.label, "σ_NMAD", extent{first - margin, last + margin, 0, 0.025})
		c.Legend.Left, c.Legend.XOffs = true, 8
		for k, overall := range slices.Backward(s.Present()) {
			xs, ys := trend(axis.bins, k, func(s *score.Scores) score.Number { return s.NMAD })
			line := c.line(xs, ys, []color.NRGBA{blue, teal, gold, coral}[k])
			c.Add(&plotter.Scatter{XYs: line.XYs, GlyphStyle: draw.GlyphStyle{Color: line.Color, Radius: 2.2, Shape: draw.CircleGlyph{}}})
			c.Legend.Add(overall.Name, line)
			c.top = max(c.top, 1.3*slices.Max(append(ys, 0)))
		}
		figures = append(figures, newFigure(axis.id, "Scatter by "+axis.label, "In bins of "+axis.column+".", c))
	}
	return figures
}

// outline joins each run of bins into one step, and scales the steps to a
// density. The bins are perUnit to a unit, from 0.
func outline(counts []float64, perUnit float64, run int, zTop float64) (xs, ys []float64) {
	total, width := floats.Sum(counts), float64(run)/perUnit
	for i := 0; i < len(counts) && float64(i)/perUnit < zTop; i += run {
		density := floats.Sum(counts[i:min(i+run, len(counts))]) / total / width
		xs, ys = append(xs, float64(i)/perUnit, float64(i+run)/perUnit), append(ys, density, density)
	}
	return xs, ys
}

func distributionFigures(s *score.Summary) []figure {
	f, zTop := &s.Figures, redshiftAxisTop(&s.Figures)
	var figures []figure
	if s.RowsAnswered > 0 {
		c := newChart("redshift", "n(z)", extent{right: zTop})
		for _, series := range []struct {
			name   string
			counts []float64
			colour color.NRGBA
			draw   func(xs, ys []float64, colour color.NRGBA) *plotter.Line
		}{{"true", f.True, color.NRGBA{0x8a, 0x94, 0xa6, 0xff}, c.area}, {"z_phot", f.Estimated, blue, c.line}, {"stacked p(z)", f.Stacked, coral, c.line}} {
			if floats.Sum(series.counts) > 0 {
				xs, ys := outline(series.counts, score.StackBinsPerUnit, int(math.Ceil(zTop*score.StackBinsPerUnit/50)), zTop)
				c.Legend.Add(series.name, series.draw(xs, ys, series.colour))
				c.top = max(c.top, 1.2*slices.Max(ys), 0.01)
			}
		}
		figures = append(figures, newFigure("nz", "Redshift distribution", "Each curve has unit area.", c))
	}
	if f.PIT != nil {
		xs, ys := outline(f.PIT, float64(len(f.PIT)), 1, 1)
		c := newChart("probability below the true redshift", "density", extent{0, 1, 0, max(1.6, 1.15*slices.Max(ys))})
		c.area(xs, ys, blue)
		c.dashedLine(0, 1, 1, 1, ink)
		figures = append(figures, newFigure("pit", "Probability integral transform",
			"Flat is calibrated. Raised ends mean p(z) is too narrow, a hump too wide, a slope biased.", c))
	}
	return figures
}

func sampleFigures(s *score.Summary) []figure {
	var figures []figure
	for _, sample := range s.Figures.Samples {
		z, density := sample.Curve.Z, sample.Curve.Density
		masses := make([]float64, len(z)-1)
		for i := range masses {
			masses[i] = (density[i] + density[i+1]) * (z[i+1] - z[i])
		}
		first, last := score.Bulk(masses, 0.002)
		low, high := z[first], z[last+1]
		if !math.IsNaN(sample.Truth) {
			low, high = min(low, sample.Truth), max(high, sample.Truth)
		}
		margin := max((high-low)/8, 0.005)
		c := newChart("", "", extent{low - margin, high + margin, 0, 1.1 * slices.Max(density)})
		c.Y.Tick.Marker, c.Y.Width = plot.ConstantTicks{}, 0
		c.area(z, density, blue)
		c.dashedLine(sample.Estimate, 0, sample.Estimate, c.top, blue)
		c.line([]float64{sample.Truth, sample.Truth}, []float64{0, c.top}, coral)

		title := "row " + count(sample.Row+1)
		if sample.ID != "" {
			title = sample.ID
		}
		figures = append(figures, figure{Title: title, chart: c, width: 200, height: 110})
	}
	return figures
}
