package config

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/photoz/photoz/internal/bandnumber"
)

// ZeroPoints holds the values of --zero-point.
type ZeroPoints []string

// Bind declares the flag.
func (z *ZeroPoints) Bind(flags *pflag.FlagSet) {
	flags.StringSliceVar((*[]string)(z), "zero-point", nil, "magnitudes to add to a band, as `BAND=MAG`; repeatable. A model keeps those it was trained with")
}

// ByBand gives the magnitudes to add to each band that is named.
func (z ZeroPoints) ByBand() (map[string]float64, error) {
	shifts := map[string]float64{}
	for _, setting := range z {
		band, shift, ok := bandnumber.Parse(setting)
		if _, twice := shifts[band]; !ok || twice {
			return nil, fmt.Errorf("--zero-point %q: give each band once, as BAND=MAG, such as u=-0.04", setting)
		}
		shifts[band] = shift
	}
	return shifts, nil
}
