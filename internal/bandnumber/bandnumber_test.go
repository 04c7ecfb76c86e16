package bandnumber

import "testing"

func TestParse(t *testing.T) {
	for _, text := range []string{"u=-0.04", " u = -4e-2 ", "u=−0.04"} {
		if band, number, ok := Parse(text); band != "u" || number != -0.04 || !ok {
			t.Errorf("%q gave %q, %g, %t", text, band, number, ok)
		}
	}
	for _, text := range []string{"", "u", "u=", "=1", "u=nan", "u=inf", "u=1=2", "u=0,04"} {
		if _, _, ok := Parse(text); ok {
			t.Errorf("%q was accepted", text)
		}
	}
}
