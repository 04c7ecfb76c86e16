package fitter_test

import (
	"fmt"
	"log"

	"github.com/photoz/photoz/fitter"
)

// The four CWW templates are fitted to one red galaxy.
func Example() {
	var filters []fitter.Filter
	for _, band := range "ugriz" {
		filter, err := fitter.BuiltinFilter("sdss2010-" + string(band))
		if err != nil {
			log.Fatal(err)
		}
		filters = append(filters, filter)
	}
	seds, err := fitter.BuiltinSEDs("cww")
	if err != nil {
		log.Fatal(err)
	}
	grid, err := fitter.NewGrid(filters, seds, fitter.GridOptions{Redshifts: fitter.Redshifts{Step: 0.005, N: 140}})
	if err != nil {
		log.Fatal(err)
	}
	f, err := fitter.New(fitter.Setup{Grid: grid})
	if err != nil {
		log.Fatal(err)
	}

	// Each Vec is one band, and the galaxy is in lane 0.
	flux := []fitter.Vec{{32}, {155}, {575}, {910}, {1254}}
	errs := []fitter.Vec{{3}, {3}, {6}, {9}, {20}}
	r := f.NewResult()
	f.Fit(r, flux, errs, nil)
	fmt.Printf("%s at z = %.2f\n", grid.Templates[r.Template[0]].Type, r.Z[0])
	// Output: E at z = 0.25
}
