package schema

import (
	"cmp"
	"slices"

	"github.com/photoz/photoz/setting"
)

// checkAllUsed reports a setting that had no part in a reading, since whoever
// gave it expects something else of the file.
func (r *resolver) checkAllUsed(o Options, reading *Reading) error {
	var patterned, errorsPatterned, hasSystem bool
	for b, band := range reading.bands {
		if !r.skipped[b] {
			patterned = patterned || r.mapped[b].Value == ""
			errorsPatterned = errorsPatterned || r.mapped[b].Error == ""
			hasSystem = hasSystem || band.system != ""
		}
	}
	const unused = "%s would have no effect, since "
	system, _ := ParseMagSystem(string(o.MagSystem))
	switch {
	case o.Columns != "" && !patterned:
		return setting.Errorf(unused+"%s names every band: drop one", settingColumns, settingBandColumns)
	case o.namesErrors() && !errorsPatterned:
		return setting.Errorf("%s and %s would have no effect, since %s names every error: drop one", settingErrorColumns, settingIvarColumns, settingBandColumns)
	case system != "" && system != SystemAB && !hasSystem:
		band := reading.bands[slices.Index(r.skipped, false)]
		return setting.Errorf(unused+"column %q is in %s, which is always AB: drop it, or correct the unit with %s", system.choice(), band.value.name, band.unit.name, settingUnit)
	case r.vegaOffsets.changed && !r.vegaOffsets.used:
		return setting.Errorf(unused+"no band is read as a Vega magnitude: drop it, or add %s", settingVegaOffsets, SystemVega.choice())
	case r.ebvCoefficients.changed && !r.ebvCoefficients.used:
		return setting.Errorf(unused+"no band is corrected by E(B−V): drop it, or name that column with %s", settingEBVCoefficients, settingEBV)
	}
	return nil
}

// checkNoFile reports a setting that describes a file, where there is none.
func (o Options) checkNoFile() error {
	given := o.namedLabels()
	for name, isSet := range map[setting.Name]bool{
		settingColumns: o.Columns != "", settingErrorColumns: o.ErrorColumns != "", settingIvarColumns: o.IvarColumns != "",
		settingBandColumns: len(o.BandColumns) > 0, settingMagSystem: o.MagSystem != "", settingSkipUnitCheck: o.SkipUnitCheck,
		// A translation describes a catalogue, and so the unit has something to go with.
		settingUnit: o.Unit != "" && o.Translation == nil, settingFluxZeroPoint: o.FluxZeroPoint != nil && o.Translation == nil,
		settingEBV: o.EBV != "", settingExtinctionColumns: o.ExtinctionColumns != "", settingDereddened: o.Dereddened,
	} {
		if isSet {
			given = append(given, setting.Choice{Name: name})
		}
	}
	if len(given) == 0 {
		return nil
	}
	first := slices.MinFunc(given, func(a, b setting.Choice) int { return cmp.Compare(a.Name, b.Name) })
	return setting.Errorf("%s says how to read a training file, and there is none: name the file, or give the setting when the model is applied", first.Name)
}
