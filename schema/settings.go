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
