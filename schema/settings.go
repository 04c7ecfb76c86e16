package schema

import "github.com/photoz/photoz/setting"

// The settings that errors name: the fields of [Options], and [Layout.Survey].
const (
	settingBands             setting.Name = "Bands"
	settingMissingBands      setting.Name = "MissingBands"
	settingColumns           setting.Name = "Columns"
	settingErrorColumns      setting.Name = "ErrorColumns"
	settingIvarColumns       setting.Name = "IvarColumns"
	settingBandColumns       setting.Name = "BandColumns"
	settingUnit              setting.Name = "Unit"
	settingFluxZeroPoint     setting.Name = "FluxZeroPoint"
	settingTranslation       setting.Name = "Translation"
	settingMagSystem         setting.Name = "MagSystem"
	settingVegaOffsets       setting.Name = "VegaOffsets"
	settingSkipUnitCheck     setting.Name = "SkipUnitCheck"
	settingEBV               setting.Name = "EBV"
	settingEBVCoefficients   setting.Name = "EBVCoefficients"
	settingExtinctionColumns setting.Name = "ExtinctionColumns"
	settingDereddened        setting.Name = "Dereddened"
	settingZColumn           setting.Name = "ZColumn"
	settingWeightColumn      setting.Name = "WeightColumn"
	settingTypeColumn        setting.Name = "TypeColumn"
	settingClassColumn       setting.Name = "ClassColumn"
	settingSurvey            setting.Name = "Survey"
)

// oneOf is the part of a message that offers each value of a setting.
func oneOf(name setting.Name, values []string) error {
	const most = 8
	offer := setting.Errorf("%s", name.To(values[0]))
	for _, value := range values[1:min(len(values), most)] {
		offer = setting.Errorf("%v or %s", offer, name.To(value))
	}
	return offer
}
