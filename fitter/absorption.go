package fitter

import (
	"math"
	"sync"
)

const lymanLimit, lymanAlpha = 912.0, 1216.0 // Å

// calzetti gives A(λ)/A(V) by equation 4 of Calzetti et al. (2000), which is fitted from 1200 Å
// to 2.2 µm. It is extended to the Lyman limit and held there, and to the red until it is zero.
func calzetti(wave float64) float64 {
	const rV = 4.05
	x := 1e4 / max(wave, lymanLimit)
	k := -1.857 + 1.040*x
	if wave < 6300 {
		k = -2.156 + x*(1.509+x*(-0.198+x*0.011))
	}
	return max(2.659*k/rV+1, 0)
}

var calzettiCells = sync.OnceValue(func() []float64 {
	k := make([]float64, cellCount)
	for i := range k {
		k[i] = calzetti(waveOf(float64(i) + 0.5))
	}
	return k
})

// lymanSeries holds the wavelengths and coefficients of equations 12 and 15 of Madau (1995).
var lymanSeries = [...]struct{ wave, depth float64 }{{lymanAlpha, 3.6e-3}, {1026, 1.7e-3}, {973, 1.2e-3}, {950, 9.3e-4}}

// madau gives the mean transmission of the intergalactic medium (Madau 1995) for light that
// leaves a source at redshift z with the given rest wavelength.
func madau(rest, z float64) float64 {
	observed, depth := rest*(1+z), 0.0
	for _, line := range lymanSeries {
		if rest < line.wave && observed > line.wave {
			depth += line.depth * math.Pow(observed/line.wave, 3.46)
		}
	}
	if rest < lymanLimit {
		c, e := max(observed/lymanLimit, 1), 1+z
		depth += max(0, 0.25*c*c*c*(math.Pow(e, 0.46)-math.Pow(c, 0.46))+
			9.4*math.Pow(c, 1.5)*(math.Pow(e, 0.18)-math.Pow(c, 0.18))-
			0.7*c*c*c*(math.Pow(c, -1.32)-math.Pow(e, -1.32))-
			0.023*(math.Pow(e, 1.68)-math.Pow(c, 1.68)))
	}
	return math.Exp(-depth)
}

// absorb dims a rest-frame filter, in place, by the medium in front of redshift z.
func (f Filter) absorb(z float64) {
	for i := range min(len(f.weight), int(cellOf(lymanAlpha))+1-f.first) {
		f.weight[i] *= madau(waveOf(float64(f.first+i)+0.5), z)
	}
}
