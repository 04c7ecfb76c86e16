package report

import (
	"bytes"
	"html/template"
	"image"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

var (
	ink   = color.NRGBA{0x47, 0x52, 0x66, 0xff}
	rule  = color.NRGBA{0xe8, 0xeb, 0xf1, 0xff}
	blue  = color.NRGBA{0x2a, 0x5d, 0xb0, 0xff}
	coral = color.NRGBA{0xd9, 0x54, 0x2b, 0xff}
	teal  = color.NRGBA{0x14, 0x91, 0x82, 0xff}
	gold  = color.NRGBA{0xc4, 0x93, 0x12, 0xff}
)

// extent is the range of a chart's axes.
type extent struct{ left, right, bottom, top float64 }

// chart is a plot in the page's style. gonum escapes its text.
type chart struct {
	*plot.Plot
	extent
}

func newChart(xLabel, yLabel string, e extent) chart {
	p := plot.New()
	p.BackgroundColor = nil
	sans := func(size vg.Length) font.Font { return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size} }
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Padding, axis.Label.Padding = 0, 4
		axis.Color, axis.Tick.Color = ink, ink
		axis.Tick.Length, axis.Tick.Marker = 3, plot.TickerFunc(roundTicks)
		axis.Label.TextStyle.Font, axis.Label.TextStyle.Color = sans(11), ink
		axis.Tick.Label.Font, axis.Tick.Label.Color = sans(9.5), ink
	}
	p.X.Label.Text, p.Y.Label.Text = xLabel, yLabel
	p.Legend.TextStyle.Font, p.Legend.TextStyle.Color = sans(10), ink
	p.Legend.Top, p.Legend.Padding, p.Legend.XOffs = true, 2, -4
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = rule, rule
	p.Add(grid)
	return chart{p, e}
}

// roundTicks marks multiples of 1, 2 or 5 times a power of ten; gonum's own
// ticks favour three labels at values such as 0.7.
func roundTicks(low, high float64) []plot.Tick {
	const maxSteps = 7
	power := math.Floor(math.Log10((high - low) / 3))
	step := math.Pow(10, power)
	for _, factor := range []float64{2, 2.5, 2} {
		if (high-low)/step > maxSteps {
			step *= factor
		}
	}
	var ticks []plot.Tick
	for k := range maxSteps + 1 {
		if value := (math.Ceil(low/step) + float64(k)) * step; value <= high+step/1e6 {
			ticks = append(ticks, plot.Tick{Value: min(value, high), Label: strconv.FormatFloat(value, 'f', int(max(-power, 0)), 64)})
		}
	}
	return ticks
}

// line draws through the points that are numbers.
func (c chart) line(xs, ys []float64, colour color.NRGBA) *plotter.Line {
	line := &plotter.Line{LineStyle: draw.LineStyle{Color: colour, Width: 1.5}}
	for i, x := range xs {
		if plotter.CheckFloats(x, ys[i]) == nil {
			line.XYs = append(line.XYs, plotter.XY{X: x, Y: ys[i]})
		}
	}
	c.Add(line)
	return line
}

// area is a line, filled below.
func (c chart) area(xs, ys []float64, colour color.NRGBA) *plotter.Line {
	line := c.line(xs, ys, colour)
	colour.A = 0x30
	line.FillColor = colour
	return line
}

// dashedLine draws a thin dashed line between two points.
func (c chart) dashedLine(x0, y0, x1, y1 float64, colour color.NRGBA) {
	line := c.line([]float64{x0, x1}, []float64{y0, y1}, colour)
	line.Width, line.Dashes = 0.8, []vg.Length{4, 3}
}

// densityColours run from a lone point to the densest cell.
var densityColours = []color.NRGBA{{0x9d, 0xbd, 0xe8, 0xff}, blue, {0x1b, 0x1f, 0x5e, 0xff}, {0xa3, 0x2f, 0x7b, 0xff}, {0xf7, 0xa8, 0x3b, 0xff}}

// densityImage draws the density of many points as one small image, on a log
// scale that starts at one point of the mean weight.
func (c chart) densityImage(xs, ys, weights []float64) {
	const cells = 140
	counts, mean := make([]float64, cells*cells), stat.Mean(weights, nil)
	for i, x := range xs {
		column, row := (x-c.left)/(c.right-c.left)*cells, (c.top-ys[i])/(c.top-c.bottom)*cells
		if column >= 0 && column < cells && row >= 0 && row < cells {
			counts[int(row)*cells+int(column)] += weights[i] / mean
		}
	}
	picture := image.NewNRGBA(image.Rect(0, 0, cells, cells))
	fullScale := math.Log(max(slices.Max(counts), 8) + 0.01)
	for i, n := range counts {
		if n > 0 {
			stop, part := math.Modf(math.Log(max(n, 1)) / fullScale * float64(len(densityColours)-1))
			from, to := densityColours[int(stop)], densityColours[int(stop)+1]
			mix := func(a, b uint8) uint8 { return uint8(float64(a) + part*(float64(b)-float64(a))) }
			picture.SetNRGBA(i%cells, i/cells, color.NRGBA{mix(from.R, to.R), mix(from.G, to.G), mix(from.B, to.B), uint8(0xff * min(0.25+n, 1))})
		}
	}
	c.Add(plotter.NewImage(picture, c.left, c.bottom, c.right, c.top))
}

// svg renders the chart as an element for the page; sizes are in points.
func (c chart) svg(width, height vg.Length) (template.HTML, error) {
	c.X.Min, c.X.Max, c.Y.Min, c.Y.Max = c.left, c.right, c.bottom, c.top
	canvas := vgsvg.New(width, height)
	c.Draw(draw.Crop(draw.New(canvas), 10, -10, 3, -4))
	var out bytes.Buffer
	_, err := canvas.WriteTo(&out)
	_, element, _ := bytes.Cut(out.Bytes(), []byte("<svg")) // drops the XML prologue
	// A browser would otherwise keep a density image square, and so off its axes.
	element = bytes.ReplaceAll(element, []byte("<image "), []byte(`<image preserveAspectRatio="none" `))
	return template.HTML("<svg" + string(element)), err
}
