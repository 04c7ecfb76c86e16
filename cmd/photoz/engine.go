package main

import (
	"errors"
	"fmt"
	"runtime"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/internal/recycle"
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
	flags.BoolVar(&f.options.Properties, "properties", false, "add rest-frame absolute magnitudes and the stellar mass")
	flags.StringVar(&f.options.AtRedshift, "at-redshift", "", "find the properties at the redshift in this `COLUMN` where it has a value, and elsewhere at z_phot")
	flags.Func("h0", "the Hubble constant of the properties, in `km/s/Mpc` (default: 70)", setNumber(&f.options.H0))
	flags.Func("omega-m", "the matter `DENSITY` of the properties' flat universe (default: 0.3)", setNumber(&f.options.OmegaM))
	flags.IntVar(&f.workers, "workers", 0, "use `N` cores (default: all)")
	f.zeroPoints.Bind(flags)
	config.BindInput(flags, &f.options.Input)
}

// setNumber parses a flag whose absence differs from any number.
func setNumber(dst **float64) func(string) error {
	return func(text string) error {
		number, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return errors.New("it must be a number")
		}
		*dst = &number
		return nil
	}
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
	f.options.Allocator = &recycle.Allocator{Dirty: true}
	return m.NewEnricher(f.options)
}
