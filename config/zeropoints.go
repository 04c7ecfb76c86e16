package config

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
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
		band, number, _ := strings.Cut(setting, "=")
		band = strings.TrimSpace(band)
		shift, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if _, twice := shifts[band]; err != nil || twice {
			return nil, fmt.Errorf("--zero-point %q: give each band once, as BAND=MAG, such as u=-0.04", setting)
		}
		shifts[band] = shift
	}
	return shifts, nil
}
