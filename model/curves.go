package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/schema"
)

// layoutOfCurves takes the bands from the preset or the curves, for a model with no training set.
func (t *trainer) layoutOfCurves() (schema.Layout, error) {
	switch {
	case len(t.Extras) > 0:
		return schema.Layout{}, errors.New("extra inputs need a training set: name a file")
	case t.Survey == "" && len(t.Filters) == 0:
		return schema.Layout{}, errors.New("there is nothing to build a model from: name a training file, or give --survey or --filter for a template-only model")
	}
	layout := t.preset.Layout()
	if t.Survey == "" {
		layout.Bands = slices.SortedFunc(maps.Keys(t.Filters), func(a, b string) int {
			return cmp.Or(cmp.Compare(t.Filters[a].Pivot(), t.Filters[b].Pivot()), cmp.Compare(a, b))
		})
	}
	var chosen []string
	for _, name := range t.Input.Bands {
		b, err := layout.Band(name)
		if err != nil {
			return layout, fmt.Errorf("--bands: %w", err)
		}
		chosen = append(chosen, layout.Bands[b])
	}
	if chosen != nil {
		layout.Bands = chosen
	}
	return layout, layout.Validate()
}

// findCurves gives every band a filter curve, or none.
func (t *trainer) findCurves() error {
	curves := map[int]fitter.Filter{}
	for _, band := range t.preset.Bands {
		if b := slices.Index(t.Layout.Bands, band.Name); b >= 0 {
			var err error
			if curves[b], err = fitter.BuiltinFilter(band.Filter); err != nil {
				return err
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.Filters)) {
		b, err := t.Layout.Band(name)
		if err != nil {
			return fmt.Errorf("--filter: %w", err)
		}
		if err := checkPivot(name, t.Filters[name], curves[b]); err != nil {
			return err
		}
		curves[b] = t.Filters[name]
	}
	if len(curves) == 0 {
		if t.TrainOptions.Templates != "" || t.SEDs != nil || t.Av != nil || t.Interpolate != 0 || t.ErrorFloor != nil {
			return errors.New("the fitter's settings need filter curves: give --survey, or --filter BAND=FILE for each band")
		}
		return nil
	}
	for b, band := range t.Layout.Bands {
		curve, ok := curves[b]
		if !ok {
			return fmt.Errorf("band %s has no filter curve, though others do: add --filter %[1]s=NAME or --filter %[1]s=FILE", band)
		}
		t.curves = append(t.curves, curve)
	}
	return nil
}

// checkPivot refuses a curve that cannot be its band's. A near-infrared curve in nm
// passes for the far ultraviolet in Å, so only the band can tell.
func checkPivot(band string, curve, preset fitter.Filter) error {
	pivot := curve.Pivot()
	switch {
	case preset.Name != "" && math.Abs(math.Log(pivot/preset.Pivot())) > 0.2:
		return fmt.Errorf("--filter %s: the curve is at %.0f Å, but that band of the preset is at %.0f Å: check the file, and that it is in Å", band, pivot, preset.Pivot())
	case pivot < 2500 && slices.Contains([]string{"j", "h", "k", "ks"}, strings.ToLower(band)):
		return fmt.Errorf("--filter %s: the curve is at %.0f Å, in the ultraviolet: give its wavelengths in Å (nm × 10)", band, pivot)
	}
	return nil
}

const (
	broadBandStep = 0.005
	// headroom is how far the grid reaches past the training redshifts, in ln(1+z).
	headroom = 0.2
	// Surveys with this many bands reach a smaller scatter, and get half the step.
	manyBands = 8
)

// chooseRedshifts extends the preset's grid where the training set needs it.
func (t *trainer) chooseRedshifts() (err error) {
	zMax := t.preset.ZMax
	if t.rows.len() > 0 {
		var z values
		for _, id := range t.rows.some(statisticRows) {
			z = append(z, float64(t.rows.z[id]))
		}
		zMax = max(zMax, min(math.Exp(headroom)*(1+float64(max(z.quantile(0.9995), 0)))-1, 12))
	}
	t.Redshifts, err = fitter.NewRedshifts(cmp.Or(t.ZMax, zMax, 4), cmp.Or(t.ZStep, t.usualStep()))
	return err
}

func (t *trainer) usualStep() float64 {
	if len(t.Layout.Bands) >= manyBands {
		return broadBandStep / 2
	}
	return cmp.Or(t.preset.ZStep, broadBandStep)
}
