package train

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/setting"
)

// findCurves gives every band a filter curve, or none.
func (t *trainer) findCurves() error {
	curves := map[int]fitter.Filter{}
	for _, band := range t.preset.Bands {
		if b := slices.Index(t.layout.Bands, band.Name); b >= 0 {
			var err error
			if curves[b], err = fitter.BuiltinFilter(band.Filter); err != nil {
				return err
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.Filters)) {
		b, err := t.layout.Band(name)
		if err != nil && t.Survey == "" && len(t.Input.Bands)+len(t.Input.MissingBands) > 0 {
			continue // the curve of a band that was left out
		}
		if err != nil {
			return setting.Errorf("%s: %w", settingFilters, err)
		}
		if err := checkPivot(name, t.Filters[name], curves[b]); err != nil {
			return err
		}
		curves[b] = t.Filters[name]
	}
	if len(curves) == 0 {
		return refuse(t.fitterSettings(), setting.Errorf("is for the fitter, which needs filter curves: give %s, or %s for each band", settingSurvey, settingFilters))
	}
	for b, band := range t.layout.Bands {
		curve, ok := curves[b]
		if !ok {
			return setting.Errorf("band %s has no filter curve, though others do: add %s", band, settingFilters.To(band+"=CURVE"))
		}
		t.curves = append(t.curves, curve)
	}
	t.model.Drawing = stored.NewDrawing(t.curves, t.NoIGM)
	return nil
}

// checkPivot refuses a curve that cannot be its band's. A near-infrared curve in nm
// passes for the far ultraviolet in Å, so only the band can tell.
func checkPivot(band string, curve, preset fitter.Filter) error {
	pivot := curve.Pivot()
	switch {
	case preset.Name != "" && math.Abs(math.Log(pivot/preset.Pivot())) > 0.2:
		return setting.Errorf("%s %s: the curve is at %.0f Å, but that band of the preset is at %.0f Å: check the file, and that it is in Å", settingFilters, band, pivot, preset.Pivot())
	case pivot < 2500 && slices.Contains([]string{"j", "h", "k", "ks"}, strings.ToLower(band)):
		return setting.Errorf("%s %s: the curve is at %.0f Å, in the ultraviolet: give its wavelengths in Å (nm × 10)", settingFilters, band, pivot)
	}
	return nil
}
