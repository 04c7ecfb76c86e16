package report

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
)

// A flux below limitSigmas errors is drawn as a limit.
const limitSigmas = 2

// objectChartWidth, in points, keeps the labels legible on a phone.
const objectChartWidth = 350

var pale = color.NRGBA{0x9a, 0xa3, 0xb5, 0xff}

func upperLimit(b model.BandFit) (limit float64, faint bool) {
	if b.Flux == nil {
		return 0, false
	}
	return max(*b.Flux, 0) + limitSigmas**b.Error, *b.Flux < limitSigmas**b.Error
}

// heightOf is a flux's place on an axis of magnitudes that has the brightest at its top.
func heightOf(flux float64) float64 { return -magnitudeOf(max(flux, 1e-30)) }

// A bandAxis places bands by the logarithm of their wavelengths, or else in a row.
type bandAxis struct {
	bands       []model.BandFit
	places      []float64
	left, right float64
	label       string
	ticks       plot.ConstantTicks
}

func newBandAxis(bands []model.BandFit) bandAxis {
	a := bandAxis{bands: inWavelengthOrder(bands)}
	if a.bands[0].Pivot == 0 {
		const mostLabels = 8
		a.label, a.left, a.right = "band", -0.5, float64(len(bands))-0.5
		for i, b := range a.bands {
			if a.places = append(a.places, float64(i)); i%((len(bands)-1)/mostLabels+1) == 0 {
				a.ticks = append(a.ticks, plot.Tick{Value: float64(i), Label: fmt.Sprintf("%.8s", strings.Join(strings.Fields(b.Name), " "))})
			}
		}
		return a
	}
	for _, b := range a.bands {
		a.places = append(a.places, math.Log10(b.Pivot))
	}
	const margin = 0.11
	a.label, a.left, a.right = "observed wavelength, µm", a.places[0]-margin, a.places[len(bands)-1]+margin
	marks := []float64{1, 1.5, 2, 3, 4, 5, 6, 8}
	if a.right-a.left > 1 {
		marks = []float64{1, 2, 5}
	}
	for _, decade := range []float64{1e3, 1e4, 1e5, 1e6} {
		for _, mark := range marks {
			if x := math.Log10(mark * decade); x > a.left && x < a.right {
				a.ticks = append(a.ticks, plot.Tick{Value: x, Label: strconv.FormatFloat(mark*decade/1e4, 'g', 3, 64)})
			}
		}
	}
	return a
}

// chart makes one of two charts that lie above each other. A blank label, wider than any number, aligns them.
func (a bandAxis) chart(yLabel string, bottom, top float64, ticks []plot.Tick) chart {
	c := newChart(a.label, yLabel, extent{a.left, a.right, bottom, top})
	c.X.Tick.Marker = a.ticks
	c.Y.Tick.Marker = plot.ConstantTicks(append(ticks, plot.Tick{Value: ticks[0].Value, Label: strings.Repeat("\u00a0", 8)}))
	return c
}

// marks adds points, and gives their series for a legend.
func (c chart) marks(points plotter.XYs, shape draw.GlyphDrawer, radius vg.Length, colour color.NRGBA) *plotter.Scatter {
	series := &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: colour, Radius: radius, Shape: shape}}
	c.Add(inPlace{series})
	return series
}

// inPlace hides a plotter's glyph boxes, for which gonum would shift the axes.
type inPlace struct{ plot.Plotter }

// limitGlyph is a triangle that points down.
type limitGlyph struct{}

func (limitGlyph) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	r := style.Radius
	c.FillPolygon(style.Color, []vg.Point{at.Add(vg.Point{X: -r, Y: r / 2}), at.Add(vg.Point{X: r, Y: r / 2}), at.Add(vg.Point{Y: -1.2 * r})})
}

// sedFigures draws the photometry over the best template, and the residuals. Either is nil if it has nothing to show.
func sedFigures(x model.Explanation) (sed, residuals *figure) {
	axis := newBandAxis(x.Bands)
	var measured, limits, fitted plotter.XYs
	for i, b := range axis.bands {
		if limit, faint := upperLimit(b); faint {
			limits = append(limits, plotter.XY{X: axis.places[i], Y: heightOf(limit)})
		} else if b.Flux != nil {
			measured = append(measured, plotter.XY{X: axis.places[i], Y: heightOf(*b.Flux)})
		}
		if b.Model != nil {
			fitted = append(fitted, plotter.XY{X: axis.places[i], Y: heightOf(*b.Model)})
		}
	}
	if measured == nil && limits == nil {
		return nil, nil
	}
	c := axis.magnitudeChart(measured, limits, fitted)
	caption := fmt.Sprintf("Dots are the photometry with its 1σ errors, and triangles are %dσ upper limits.", limitSigmas)
	if x.Fit != nil {
		caption += fmt.Sprintf(" Squares are the best template, %v, at z = %.3f.", x.Values[schema.ColumnTemplate], x.Fit.Z) + c.spectrum(x.Fit, fitted)
		c.marks(fitted, draw.SquareGlyph{}, 4, coral)
		residuals = &figure{Title: "Residuals", chart: axis.residualChart(), width: objectChartWidth, height: 100}
		c.X.Label.Text = ""
	}
	for i, b := range axis.bands {
		if _, faint := upperLimit(b); b.Flux != nil && !faint {
			x, y := axis.places[i], heightOf(*b.Flux)
			c.line([]float64{x, x}, []float64{heightOf(*b.Flux - *b.Error), heightOf(*b.Flux + *b.Error)}, blue).Width = 1
			if b.Blue > 0 {
				c.line([]float64{math.Log10(b.Blue), math.Log10(b.Red)}, []float64{y, y}, blue).Width = 0.5
			}
		}
	}
	c.marks(measured, draw.CircleGlyph{}, 2.3, blue)
	c.marks(limits, limitGlyph{}, 3.2, teal)
	return &figure{Title: "Photometry", Caption: caption, chart: c, width: objectChartWidth, height: 200}, residuals
}

// magnitudeChart has room for all the photometry, and for the template where it is not far from that.
func (a bandAxis) magnitudeChart(measured, limits, fitted plotter.XYs) chart {
	const reach, margin = 1.5, 0.6
	_, _, low, high := plotter.XYRange(slices.Concat(measured, limits))
	bottom, top := low, high
	for _, point := range fitted {
		bottom, top = min(bottom, max(point.Y, low-reach)), max(top, min(point.Y, high+reach))
	}
	bottom, top = bottom-margin, top+margin
	ticks := roundTicks(-top, -bottom)
	for i := range ticks {
		ticks[i].Value *= -1
	}
	return a.chart("AB magnitude", bottom, top, ticks)
}

// spectrum draws the template's curve, and says what it drew.
func (c chart) spectrum(fit *model.TemplateFit, fitted plotter.XYs) string {
	var xs, ys []float64
	if fit.Flux == nil {
		for _, point := range fitted {
			xs, ys = append(xs, point.X), append(ys, point.Y)
		}
		c.line(xs, ys, pale).Width = 1
		return " The line only joins them: a model from release 0.1.0 holds no spectra."
	}
	for i, wave := range fit.Wavelength {
		xs, ys = append(xs, math.Log10(wave)), append(ys, max(heightOf(fit.Flux[i]), c.bottom-1))
	}
	c.line(xs, ys, pale).Width = 1
	return " The line is its spectrum, before any calibration of the bands."
}

func (a bandAxis) residualChart() chart {
	var points plotter.XYs
	step := 2.0
	for i, b := range a.bands {
		if b.Residual != nil {
			points = append(points, plotter.XY{X: a.places[i], Y: *b.Residual})
			step = max(step, math.Ceil(math.Abs(*b.Residual)/1.4))
		}
	}
	var ticks []plot.Tick
	for _, y := range []float64{-step, 0, step} {
		ticks = append(ticks, plot.Tick{Value: y, Label: strconv.FormatFloat(y, 'g', 3, 64)})
	}
	c := a.chart("residual, σ", -1.6*step, 1.6*step, ticks)
	c.dashedLine(a.left, 0, a.right, 0, ink)
	c.marks(points, draw.CircleGlyph{}, 2.3, blue)
	return c
}
