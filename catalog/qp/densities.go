package qp

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// WriteDensities writes an ensemble of the given densities, such as the n(z) of tomographic bins.
//
// The redshifts z must be evenly spaced, as qp's moments assume. If each density has a value for every z, it
// is linear between them (qp's "interp"). If it has one fewer, it is a histogram with those edges ("hist").
// The densities may have any scale. One that is zero, negative or not finite is a row without a distribution:
// see [HasPDF]. The ancillary batch, which is borrowed and may be nil, has a row for each density.
func WriteDensities(path string, z []float64, densities [][]float64, ancillary arrow.RecordBatch) error {
	if !even(z) {
		return fmt.Errorf("%s: qp needs two or more redshifts that rise in even steps", path)
	}
	if ancillary == nil {
		ancillary = array.NewRecordBatch(arrow.NewSchema(nil, nil), nil, int64(len(densities)))
		defer ancillary.Release()
	}
	if ancillary.NumRows() != int64(len(densities)) {
		return fmt.Errorf("%s: there are %d densities and %d ancillary rows", path, len(densities), ancillary.NumRows())
	}
	kind, width := interpolated, len(z)
	if len(densities) > 0 && len(densities[0]) == len(z)-1 {
		kind, width = histogram, len(z)-1
	}
	e, err := newEnsemble(path, ancillary.Schema(), width)
	if err != nil {
		return err
	}
	defer e.discard()
	row := make([]float32, width)
	err = e.add(ancillary, func(i int) ([]float32, error) {
		if len(densities[i]) != width {
			return nil, fmt.Errorf("%s: density %d has %d values, where %d are needed", path, i+1, len(densities[i]), width)
		}
		var sum float64
		for _, v := range densities[i] {
			sum += v
		}
		if kind == interpolated {
			sum -= (densities[i][0] + densities[i][width-1]) / 2
		}
		for k, v := range densities[i] {
			row[k] = float32(v / (sum * (z[1] - z[0])))
		}
		if sum <= 0 || !isDensity(row) {
			return nil, nil
		}
		return row, nil
	})
	if err != nil {
		return err
	}
	return e.commit(kind, z, width, func(dst, row []float32) { copy(dst, row) })
}

func even(z []float64) bool {
	for i := 1; i < len(z); i++ {
		if near := math.Abs((z[i]-z[i-1])/(z[1]-z[0])-1) < 1e-4; !near {
			return false
		}
	}
	return len(z) >= 2 && z[1] > z[0]
}
