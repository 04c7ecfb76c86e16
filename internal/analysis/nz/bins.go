// Package nz finds the redshift distribution of each tomographic bin, and its mean with an error.
//
// A [Tally] stacks the p(z) of a catalogue's rows. [Calibrate] then corrects the stack by spectra that
// are weighted to resemble the catalogue, as far as they show it to be wrong. docs/nz.md gives the equations.
package nz

import (
	"errors"
	"fmt"
	"math"
	"sort"
)

// MaxBins bounds the number of bins.
const MaxBins = 100

// Edges divide z_phot into bins.
type Edges []float64

// Validate refuses edges that do not make bins.
func (e Edges) Validate() error {
	switch {
	case len(e) < 2:
		return errors.New("a bin needs two edges, such as 0.2,0.4")
	case len(e) > MaxBins+1:
		return fmt.Errorf("%d bins are past the limit of %d", len(e)-1, MaxBins)
	}
	for i, edge := range e {
		switch {
		case math.IsNaN(edge) || math.IsInf(edge, 0):
			return fmt.Errorf("the edge %g is not a redshift", edge)
		case i > 0 && edge <= e[i-1]:
			return fmt.Errorf("the edges must be in increasing order, and %g comes after %g", edge, e[i-1])
		}
	}
	return nil
}

// Bin gives the bin with low < zPhot ≤ high, if there is one.
func (e Edges) Bin(zPhot float64) (int, bool) {
	i := sort.SearchFloat64s(e, zPhot)
	return i - 1, i > 0 && i < len(e)
}
