package schema

import (
	"slices"
	"strings"

	"github.com/photoz/photoz/setting"
)

// bandOf finds a band that a setting names. It gives −1 for one that the model
// leaves out, so that the settings of training still serve afterwards.
func (r *resolver) bandOf(by setting.Name, name string) (int, error) {
	b, err := r.layout.Band(name)
	if err == nil {
		return b, nil
	}
	leftOut := slices.Concat(r.survey.BandNames(), r.layout.Training.MissingBands)
	if slices.ContainsFunc(leftOut, func(band string) bool { return fold(band) == fold(name) }) {
		return -1, nil
	}
	return -1, setting.Errorf("%s: %w", by, err)
}

// eachBand gives take the value of a setting for each of the model's bands that it names.
func eachBand[V any](r *resolver, by setting.Name, byBand map[string]V, take func(b int, value V)) error {
	taken := make([]bool, len(r.layout.Bands))
	for _, name := range sortedBands(byBand) {
		switch b, err := r.bandOf(by, name); {
		case err != nil:
			return err
		case b >= 0 && taken[b]:
			return setting.Errorf("%s names band %s twice: give it once", by, r.layout.Bands[b])
		case b >= 0:
			take(b, byBand[name])
			taken[b] = true
		}
	}
	return nil
}

// markBands reports, for each of the model's bands, whether a setting names it.
func (r *resolver) markBands(by setting.Name, names []string) ([]bool, error) {
	marked := make([]bool, len(r.layout.Bands))
	for _, name := range names {
		b, err := r.bandOf(by, name)
		if err != nil {
			return nil, err
		}
		if b >= 0 {
			marked[b] = true
		}
	}
	return marked, nil
}

// readBandOptions takes in the options that name bands.
func (r *resolver) readBandOptions(o Options) (err error) {
	if r.skipped, err = r.markBands(settingMissingBands, o.MissingBands); err != nil {
		return err
	}
	if !slices.Contains(r.skipped, false) {
		return setting.Errorf("%s leaves no band to read", settingMissingBands)
	}
	chosen, err := r.markBands(settingBands, o.Bands)
	if err != nil {
		return err
	}
	if len(o.Bands) > 0 && slices.Contains(chosen, false) {
		return setting.Errorf("%s only chooses a new model's bands, and this one has %s: leave some unread with %s", settingBands, strings.Join(r.layout.Bands, ", "), settingMissingBands)
	}
	mapped, err := r.markBands(settingBandColumns, sortedBands(o.BandColumns))
	if err != nil {
		return err
	}
	for b, band := range r.layout.Bands {
		if mapped[b] && r.skipped[b] {
			return setting.Errorf("band %s is in both %s and %s: drop one", band, settingBandColumns, settingMissingBands)
		}
	}
	t := r.layout.Training
	if r.vegaOffsets, err = r.newFilterConstant(settingVegaOffsets, "AB − Vega", o.VegaOffsets, t.VegaOffsets, func(b Band) float64 { return b.VegaOffset }); err != nil {
		return err
	}
	r.ebvCoefficients, err = r.newFilterConstant(settingEBVCoefficients, "A/E(B−V)", o.EBVCoefficients, t.EBVCoefficients, func(b Band) float64 { return b.Extinction })
	return err
}
