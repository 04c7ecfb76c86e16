package config

import (
	"testing"

	"github.com/photoz/photoz/setting"
)

func TestSettingsAreExplainedAsFlags(t *testing.T) {
	for want, choice := range map[string]setting.Choice{
		"--z-column":                  {Name: "ZColumn"},
		"--ebv EBV_SFD98":             {Name: "EBV", Value: "EBV_SFD98"},
		"--max-bad-run":               {Name: "ServeOptions.MaxBadRun"},
		"--missing-band u,g":          {Name: "MissingBands", Value: "u,g"},
		"--columns 'm_{band}'":        {Name: "Columns", Value: "m_{band}"},
		`--columns '$(a)'\''b\x1b\n'`: {Name: "Columns", Value: "$(a)'b\x1b\n"},
	} {
		if got := Explain(setting.Errorf("%s", choice)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
