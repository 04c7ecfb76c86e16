package main

import (
	"bytes"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

var (
	ink   = color.NRGBA{R: 20, G: 70, B: 140, A: 130}
	guide = draw.LineStyle{Color: color.NRGBA{R: 200, G: 60, B: 40, A: 255}, Width: 0.8}
)

func panel(title, x, y string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, x, y
	return p
}

// against plots estimates against true redshifts.
func against(title string, truth, estimate []float64, top float64) *plot.Plot {
	p := panel(title, "true redshift", "estimate")
	points := &plotter.Scatter{GlyphStyle: draw.GlyphStyle{Color: ink, Radius: 0.8, Shape: draw.CircleGlyph{}}}
	for i, z := range truth {
		if !math.IsNaN(z + estimate[i]) {
			points.XYs = append(points.XYs, plotter.XY{X: z, Y: estimate[i]})
		}
	}
	p.Add(points, &plotter.Line{XYs: plotter.XYs{{}, {X: top, Y: top}}, LineStyle: guide})
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = -top/50, top, -top/50, top
	return p
}

// curves plots lines of rms against a count, on a logarithmic axis.
func curves(title, counted string, counts []int, lines [][]float64, names []string) *plot.Plot {
	p := panel(title, counted, "rms")
	var ticks plot.ConstantTicks
	for _, n := range counts {
		ticks = append(ticks, plot.Tick{Value: float64(n), Label: strconv.Itoa(n)})
	}
	for k, rms := range lines {
		line := &plotter.Line{LineStyle: draw.LineStyle{Color: plotutil.DarkColors[k], Width: 1.2}}
		for i, n := range counts {
			line.XYs = append(line.XYs, plotter.XY{X: float64(n), Y: rms[i]})
		}
		p.Add(line)
		if names != nil {
			p.Legend.Add(names[k], line)
		}
	}
	p.X.Scale, p.X.Tick.Marker, p.Legend.Top, p.Y.Min, p.Y.Max = plot.LogScale{}, ticks, true, 0, max(p.Y.Max, 0.35)
	return p
}

// histogram plots estimates within 0.6 of the truth, which it marks.
func histogram(title string, estimates []float64, truth float64) *plot.Plot {
	const bins, width = 48, 0.025
	h, low := &plotter.Histogram{Width: width, FillColor: ink, LineStyle: draw.LineStyle{Color: ink}}, truth-bins*width/2
	for i := range bins {
		h.Bins = append(h.Bins, plotter.HistogramBin{Min: low + float64(i)*width, Max: low + float64(i+1)*width})
	}
	for _, z := range estimates {
		if i := math.Floor((z - low) / width); i >= 0 && i < bins {
			h.Bins[int(i)].Weight++
		}
	}
	p := panel(title, "estimate", "")
	p.HideY()
	p.Add(h)
	p.Add(&plotter.Line{XYs: plotter.XYs{{X: truth}, {X: truth, Y: p.Y.Max}}, LineStyle: guide})
	return p
}

// save writes rows of panels as one image.
func (s *study) save(name string, rows ...[]*plot.Plot) error {
	columns := vg.Length(len(rows[0]))
	width := min(300, 720/columns)
	image := vgimg.New(columns*width, vg.Length(len(rows))*0.8*width)
	tiles := draw.Tiles{Rows: len(rows), Cols: len(rows[0]), PadX: 12, PadY: 12, PadRight: 8, PadTop: 4, PadLeft: 4, PadBottom: 4}
	for r, canvases := range plot.Align(rows, tiles, draw.New(image)) {
		for c, canvas := range canvases {
			rows[r][c].Draw(canvas)
		}
	}
	var png bytes.Buffer
	if _, err := (vgimg.PngCanvas{Canvas: image}).WriteTo(&png); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.docs, "img", "paper-"+name+".png"), png.Bytes(), 0o644)
}
