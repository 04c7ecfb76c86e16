package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/spf13/pflag"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/curvefile"
	"github.com/photoz/photoz/model"
)

// curveFlags name the filter curves and SEDs of a new model.
type curveFlags struct {
	filters, seds []string
	filterFile    string
}

func (c *curveFlags) bind(flags *pflag.FlagSet) {
	flags.StringSliceVar(&c.filters, "filter", nil, "a band's curve, as `BAND=NAME|FILE`, where photoz filters lists the names; repeatable")
	flags.StringVar(&c.filterFile, "filter-file", "", "EAZY's FILTER.RES `FILE`, with the curves that --translate or columns such as F255 name")
	flags.StringSliceVar(&c.seds, "sed", nil, "your own SED `FILES`, from red to blue: Å and f_λ")
}

func (c *curveFlags) read(t *model.TrainOptions) error {
	t.Filters = map[string]fitter.Filter{}
	for _, setting := range c.filters {
		band, curve, ok := strings.Cut(setting, "=")
		if _, twice := t.Filters[band]; !ok || twice {
			return fmt.Errorf("--filter %q: give each band once, as BAND=NAME or BAND=FILE", setting)
		}
		var err error
		t.Filters[band], err = findFilter(curve)
		if err != nil {
			return fmt.Errorf("--filter %s: %w", band, err)
		}
	}
	for _, path := range c.seds {
		sed, err := curvefile.ReadSED(path)
		if err != nil {
			return fmt.Errorf("--sed: %w", err)
		}
		t.SEDs = append(t.SEDs, sed)
	}
	return nil
}

// findFilter takes a name for a built-in curve's, or else for a file's.
func findFilter(name string) (fitter.Filter, error) {
	filter, unknown := fitter.BuiltinFilter(name)
	if unknown == nil {
		return filter, nil
	}
	filter, err := curvefile.ReadFilter(name)
	if errors.Is(err, os.ErrNotExist) {
		err = fmt.Errorf("there is no such file, and %w; photoz filters lists them", unknown)
	}
	return filter, err
}

// readFilterFile adds the curves of EAZY's bands, and puts the bands in the order of their wavelengths.
// Of a translation it takes those that the first source has, if there is one.
func (c *curveFlags) readFilterFile(t *model.TrainOptions, sources []*catalog.Source) error {
	if c.filterFile == "" {
		return nil
	}
	var catalogue *arrow.Schema
	if len(sources) > 0 {
		catalogue = sources[0].Schema()
	}
	bands, err := t.Input.Translation.Bands(catalogue)
	if err != nil {
		return fmt.Errorf("--translate: %w", err)
	} else if bands == nil {
		return errors.New("--filter-file: no filter of it is named: give a --translate file for the catalogue's columns, or a catalogue with columns such as F255 and E255")
	}
	file, err := curvefile.ReadFilterFile(c.filterFile)
	if err != nil {
		return fmt.Errorf("--filter-file: %w", err)
	}
	for _, band := range bands {
		if _, given := t.Filters[band.Name]; given {
			continue
		}
		if t.Filters[band.Name], err = file.Filter(band.Number); err != nil {
			return fmt.Errorf("--filter-file: %s, for band %q: %w", c.filterFile, band.Name, err)
		}
	}
	if t.Survey == "" && t.Input.Bands == nil {
		t.Input.Bands = fitter.ByPivot(t.Filters)
	}
	return nil
}
