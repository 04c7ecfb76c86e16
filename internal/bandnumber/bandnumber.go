// Package bandnumber reads settings of the form BAND=NUMBER.
package bandnumber

import (
	"math"
	"strconv"
	"strings"
)

// Parse reads one BAND=NUMBER, with any spaces around its parts. It reports
// false unless there is a band and a finite number.
func Parse(text string) (band string, number float64, ok bool) {
	band, digits, _ := strings.Cut(text, "=")
	band = strings.TrimSpace(band)
	// Papers and web pages print the minus sign U+2212.
	number, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(digits), "−", "-", 1), 64)
	return band, number, err == nil && band != "" && math.Abs(number) <= math.MaxFloat64
}
