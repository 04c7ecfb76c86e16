package properties_test

import (
	"fmt"
	"log"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/fitter/properties"
)

func Example() {
	var filters []fitter.Filter
	for _, band := range "gri" {
		filter, err := fitter.BuiltinFilter("sdss2010-" + string(band))
		if err != nil {
			log.Fatal(err)
		}
		filters = append(filters, filter)
	}
	library, err := properties.NewLibrary(filters, properties.LibraryOptions{})
	if err != nil {
		log.Fatal(err)
	}
	table, err := properties.NewTable(library, properties.FlatUniverse(70, 0.3))
	if err != nil {
		log.Fatal(err)
	}
	z := &properties.Vec{0.1} // one galaxy, in the first of 64 lanes
	fit := table.NewFitter()
	fit.Fit(properties.Galaxies{
		Flux: []properties.Vec{{150}, {370}, {540}}, Err: []properties.Vec{{3}, {4}, {5}},
		Z: z, ZLow: z, ZHigh: z,
	})
	fmt.Printf("M_r = %.0f, log mass = %.0f\n", fit.Magnitudes[1][0], fit.LogMass[0])
	// Output: M_r = -21, log mass = 11
}
