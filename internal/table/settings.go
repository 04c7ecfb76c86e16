package table

import "github.com/photoz/photoz/setting"

// The settings that the errors of catalogue files name. Keep is the caller's choice of columns.
const (
	SettingHDU       setting.Name = "HDU"
	SettingNames     setting.Name = "Names"
	SettingDelimiter setting.Name = "Delimiter"
	SettingDecimal   setting.Name = "Decimal"
	SettingKeep      setting.Name = "Keep"
)
