package report

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/photoz/photoz/job"
	"github.com/photoz/photoz/schema"
)

type namedDensity struct {
	name   string
	p      []float64
	colour color.NRGBA
}

// densitiesOf lists an object's densities, the final one first, and says what they are.
func densitiesOf(o job.Object) (densities []namedDensity, caption string) {
	networks, fitter := namedDensity{"networks", o.Networks, teal}, namedDensity{"fitter", o.Fitter, coral}
	switch {
	case o.Networks != nil && o.Fitter != nil:
		return []namedDensity{{"blend", o.Final, blue}, networks, fitter}, "z_phot is the median of the blend."
	case o.Networks != nil:
		return []namedDensity{networks}, "The model has no templates, so z_phot is the median of the networks' p(z)."
	case o.Final != nil:
		return []namedDensity{{"fitter", o.Final, coral}}, "The model has no networks, so z_phot is the median of the fitter's p(z)."
	case o.Fitter != nil:
		return []namedDensity{fitter}, "A model of the paper's recipe has no final p(z). This is the fitter's likelihood, with no prior."
	}
	return nil, ""
}

// densityFigure is nil for an object with no p(z).
func densityFigure(o job.Object) *figure {
	densities, caption := densitiesOf(o)
	if densities == nil {
		return nil
	}
	zPhot, answered := o.Values[schema.ColumnZPhot].(float64)
	var shown []float64
	if answered {
		shown = append(shown, zPhot)
	}
	if o.KnownZ != nil {
		shown = append(shown, *o.KnownZ)
	}
	const visible, legendRoom = 0.004, 1.4 // over a density's peak
	var top float64
	for _, d := range densities {
		peak := slices.Max(d.p)
		top = max(top, peak)
		for i, p := range d.p {
			if p >= visible*peak {
				shown = append(shown, o.Z[i])
			}
		}
	}
	low, high := slices.Min(shown), slices.Max(shown)
	margin := max(0.15*(high-low), 0.03*(1+low))
	c := newChart("redshift", "p(z)", extent{max(low-margin, min(low, 0)), high + margin, 0, legendRoom * top})
	c.Legend.Add(densities[0].name, c.area(o.Z, densities[0].p, densities[0].colour))
	for _, d := range densities[1:] {
		line := c.line(o.Z, d.p, d.colour)
		line.Width = 1.1
		c.Legend.Add(d.name, line)
	}
	if answered {
		line := c.line([]float64{zPhot, zPhot}, []float64{0, top}, ink)
		line.Width, line.Dashes = 0.8, []vg.Length{4, 3}
		c.Legend.Add("z_phot", line)
	}
	if o.KnownZ != nil {
		c.Legend.Add("known", c.line([]float64{*o.KnownZ, *o.KnownZ}, []float64{0, top}, gold))
	}
	return &figure{Title: "Redshift", Caption: caption, chart: c, width: objectChartWidth, height: 300}
}
