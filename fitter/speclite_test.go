package fitter

import (
	"strings"

	"gonum.org/v1/gonum/floats"
)

// AsInSpeclite returns a built-in filter as speclite integrates it, for tests
// against its magnitudes. It takes Bessell's response per unit energy, which is
// λ times that per photon, for one per photon.
func AsInSpeclite(name string) Filter {
	f := embedded(BuiltinFilter(name))
	if strings.HasPrefix(name, "bessell-") {
		for i := range f.weight {
			f.weight[i] *= waveOf(float64(f.first+i) + 0.5)
		}
		floats.Scale(1/floats.Sum(f.weight), f.weight)
	}
	return f
}
