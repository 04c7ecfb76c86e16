package cosmology

import (
	"math"
	"testing"
)

func TestMatchesAstropy(t *testing.T) {
	// FlatLambdaCDM(H0, Om0): comoving_distance and age.
	for _, c := range []struct {
		Flat
		z, distance, age float64
	}{
		{Default(), 0.001, 4.2817856, 13.453026},
		{Default(), 0.5, 1888.6254, 8.426346},
		{Default(), 3, 6355.6854, 2.1125272},
		{Default(), 20, 10742.297, 0.17666458},
		{Flat{67.4, 0.315}, 0.5, 1951.387, 8.5862694},
		{Flat{100, 1}, 3, 2997.9246, 0.81482685},
		{Flat{50, 0.05}, 20, 28220.543, 0.60565176},
	} {
		distance, age := c.ComovingDistance(c.z), c.Age(c.z)
		if !(math.Abs(distance/c.distance-1) < 1e-6 && math.Abs(age/c.age-1) < 1e-6) {
			t.Errorf("%+v: got %.8g Mpc and %.8g Gyr", c, distance, age)
		}
	}
}
