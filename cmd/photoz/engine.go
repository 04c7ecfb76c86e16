package main

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/spf13/pflag"

	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/model"
)

// engineFlags are the settings that estimate and serve share.
type engineFlags struct {
	model      string
	options    model.Options
	zeroPoints config.ZeroPoints
	// workers is at least 1 once open has succeeded.
	workers int
}

func (f *engineFlags) bind(flags *pflag.FlagSet) {
	flags.StringVar(&f.model, "model", "", "the `MODEL`: a file from train, or a built-in one, sdss or ubvrih (required)")
	flags.BoolVar(&f.options.PDF, "pdf", false, "add z_pdf, the density p(z) on the model's grid")
	flags.StringSliceVar(&f.options.Keep, "keep", nil, "the input `columns` to pass on (default: all)")
	flags.IntVar(&f.options.NoiseDraws, "noise-draws", 0, "add z_ann_noise, the scatter of z_ann over `N` draws of the photometric errors")
	flags.IntVar(&f.workers, "workers", 0, "use `N` cores (default: all)")
	f.zeroPoints.Bind(flags)
	config.BindInput(flags, &f.options.Input)
}

// open loads the model and prepares it for these settings.
func (f *engineFlags) open() (*model.Enricher, error) {
	const maxWorkers = 1024
	switch {
	case f.model == "":
		return nil, errors.New("no model was given: set --model to a file from photoz train, or to sdss or ubvrih")
	case f.workers < 0 || f.workers > maxWorkers:
		return nil, fmt.Errorf("--workers is %d: give 1 to %d, or 0 for all cores", f.workers, maxWorkers)
	case f.workers == 0:
		f.workers = runtime.GOMAXPROCS(0)
	}
	var err error
	if f.options.ZeroPoints, err = f.zeroPoints.ByBand(); err != nil {
		return nil, err
	}
	m, err := model.Load(f.model)
	if err != nil {
		return nil, err
	}
	return m.NewEnricher(f.options)
}
