package report

import (
	"bufio"
	_ "embed"
	"fmt"
	"html/template"
	"image/color"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/photoz/photoz/internal/analysis/score"
	"github.com/photoz/photoz/internal/printable"
	"github.com/photoz/photoz/job"
)

//go:embed nz.html
var nzSource string

var binColours = []color.NRGBA{blue, teal, gold, coral, {0xa3, 0x2f, 0x7b, 0xff}, {0x1b, 0x1f, 0x5e, 0xff}}

// WriteNZText writes the bins as an aligned table.
func WriteNZText(w io.Writer, r *job.NZResult) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "Catalogue: %s\nSpectra: %s\n", printable.Text(nzCatalogue(r)), nzSpectra(r))
	nzTable(r).writeText(out)
	return out.Flush()
}

// WriteNZPage writes a page that needs no other file, no network and no script. Source names the catalogue.
func WriteNZPage(w io.Writer, r *job.NZResult, source string, warnings []string) error {
	var figures []figure
	var rows int64
	var worst, uncovered, weight float64
	for i, bin := range r.Bins {
		if bin.Rows > 0 {
			figures, rows, weight = append(figures, nzBinFigure(r, i)), rows+bin.Rows, weight+bin.Weight
			worst, uncovered = max(worst, *bin.MeanZErr/(1+*bin.MeanZ)), uncovered+bin.Uncovered*bin.Weight
		}
	}
	return writePage(w, nzSource, map[string]any{
		"Kind": "n(z)", "Source": source, "Style": template.CSS(pageStyle), "Model": r.Model, "Catalogue": nzCatalogue(r), "Warnings": warnings,
		"Cards": []card{
			{"Galaxies", count(rows), "in the bins"},
			{"Spectra", count(r.Spectra), "check them"},
			{"Largest error", fourDecimals(score.Number(worst)), "of a mean redshift, over 1+z"},
			{"Uncovered", percent(score.Number(uncovered / weight)), "have no spectra like them"},
		},
		"Overview": []figure{nzOverview(r)}, "Table": nzTable(r), "Figures": figures,
	})
}

func nzCatalogue(r *job.NZResult) string {
	if r.WeightColumn != "" {
		return r.Describe() + "; weighted by " + r.WeightColumn
	}
	return r.Describe()
}

func nzSpectra(r *job.NZResult) string {
	if r.HeldOut > 0 {
		return fmt.Sprintf("%d galaxies; %d were trained on, and are judged by held-out answers", r.Spectra, r.HeldOut)
	}
	return fmt.Sprintf("%d galaxies", r.Spectra)
}

func nzTable(r *job.NZResult) table {
	t := table{Title: "Tomographic bins", Header: []string{"bin", "z_phot", "rows", "mean z", "error", "stacked mean", "spectra", "effective", "uncovered"}}
	number := func(x *float64) string { return optional((*score.Number)(x), fourDecimals) }
	for i, bin := range r.Bins {
		t.Rows = append(t.Rows, []string{
			fmt.Sprint(i + 1), fmt.Sprintf("%g to %g", bin.Low, bin.High), count(bin.Rows), number(bin.MeanZ), number(bin.MeanZErr), number(bin.StackedMeanZ),
			count(int64(bin.Spectra)), count(int64(math.Round(bin.EffectiveSpectra))), percent(score.Number(bin.Uncovered)),
		})
	}
	return t
}

func nzOverview(r *job.NZResult) figure {
	const unseen, legendRoom = 0.01, 1.15
	var e extent
	for _, bin := range r.Bins {
		if bin.Rows > 0 {
			_, last := score.Bulk(bin.Density, unseen)
			_, most := score.Bulk(bin.Density, 10*unseen)
			// A far tail of outliers would squeeze the peaks. Each bin's own figure shows it.
			e.right, e.top = max(e.right, legendRoom*min(r.Z[last], 1.3*r.Z[most])), max(e.top, legendRoom*slices.Max(bin.Density))
		}
	}
	c := newChart("redshift", "n(z)", e)
	for i, bin := range r.Bins {
		if bin.Rows > 0 {
			c.band(r.Z, bin, 0, binColours[i%len(binColours)])
			if line := c.line(r.Z, bin.Density, binColours[i%len(binColours)]); len(r.Bins) <= 2*len(binColours) {
				c.Legend.Add(fmt.Sprintf("%g to %g", bin.Low, bin.High), line)
			}
		}
	}
	return figure{"nz", "Redshift distributions", "Each n(z) integrates to 1. Its band is the scatter of the samples.", c, 800, 290}
}

func nzBinFigure(r *job.NZResult, i int) figure {
	const decades = 4
	bin, colour := r.Bins[i], binColours[i%len(binColours)]
	peak := slices.Max(bin.Density)
	floor := peak / math.Pow(10, decades)
	last := len(r.Z) - 1
	for bin.Density[last]+bin.DensityErr[last] < floor {
		last--
	}
	c := newChart("redshift", "n(z)", extent{0, min(1.2*r.Z[last], r.Z[len(r.Z)-1]), floor, 2 * peak})
	c.Y.Scale, c.Y.Tick.Marker = plot.LogScale{}, plot.LogTicks{Prec: -1}
	c.band(r.Z, bin, floor, colour)
	shown := slices.Clone(bin.Density)
	for k := range shown {
		shown[k] = max(shown[k], floor)
	}
	c.line(r.Z, shown, colour).Width = 1.1
	c.dashedLine(*bin.MeanZ, floor, *bin.MeanZ, 2*peak, ink)
	return newFigure(fmt.Sprint("bin-", i+1), fmt.Sprintf("Bin %d: z_phot from %g to %g", i+1, bin.Low, bin.High),
		fmt.Sprintf("The mean, dashed, is %.4f ± %.4f. The scale is logarithmic, to show the outliers.", *bin.MeanZ, *bin.MeanZErr), c)
}

// band shades an n(z)'s error, down to a floor.
func (c chart) band(z []float64, bin job.NZBin, floor float64, colour color.NRGBA) {
	outline := make(plotter.XYs, 2*len(z))
	for k, n := range bin.Density {
		outline[k] = plotter.XY{X: z[k], Y: max(n+bin.DensityErr[k], floor)}
		outline[len(outline)-1-k] = plotter.XY{X: z[k], Y: max(n-bin.DensityErr[k], floor)}
	}
	colour.A = 0x40
	c.Add(&plotter.Polygon{XYs: []plotter.XYs{outline}, Color: colour})
}
