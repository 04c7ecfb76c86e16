package text

import (
	"math"
	"strconv"
	"testing"
)

func FuzzNumber(f *testing.F) {
	for _, cell := range []string{
		"0.1", "-0", "-0.0", "999999999999999", ".000000000000001", "9007199254740993", "20.51649475", "2.075775E-05",
		"1e400", "-.", "5.", "18446744073709551615", "-9223372036854775808", "99999999999999999999", "+1", "1,5", "1.2.3", "1.2345678:", "1./",
	} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		want, err := strconv.ParseFloat(cell, 64)
		if got, ok := parseFloat([]byte(cell), 64); ok != (err == nil) || ok && math.Float64bits(got) != math.Float64bits(want) {
			t.Errorf("parseFloat(%q) = %v, %v; strconv gives %v, %v", cell, got, ok, want, err)
		}
		signed, err := strconv.ParseInt(cell, 10, 64)
		if got, ok := parseInteger[int64]([]byte(cell)); ok && (err != nil || got != signed) || !ok && err == nil && cell[0] != '+' {
			t.Errorf("parseInteger(%q) = %v, %v; strconv gives %v, %v", cell, got, ok, signed, err)
		}
		if followed := []byte(cell + ",1.2345678901234567")[:len(cell)]; isShortDecimal(followed) && classify(followed) != pointDecimal {
			t.Errorf("%q passes for a decimal", cell)
		}
		if classify([]byte(cell))&integer != 0 && err == nil && int64(float64(signed)) != signed {
			t.Errorf("%q would lose digits in a column of floats", cell)
		}
	})
}
