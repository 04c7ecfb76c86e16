package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/curvefile"
	"github.com/photoz/photoz/internal/suggest"
	"github.com/photoz/photoz/model"
)

// curveFlags name the filter curves and SEDs of a new model.
type curveFlags struct{ filters, seds []string }

func (c *curveFlags) bind(flags *pflag.FlagSet) {
	flags.StringSliceVar(&c.filters, "filter", nil, "a band's curve, as `BAND=NAME|FILE`; repeatable")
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
		if names := fitter.BuiltinFilterNames(); slices.Contains(names, curve) {
			t.Filters[band], err = fitter.BuiltinFilter(curve)
		} else if t.Filters[band], err = curvefile.ReadFilter(curve); errors.Is(err, os.ErrNotExist) {
			err = fmt.Errorf("%q is neither a file nor a built-in curve%s", curve, suggest.Hint(curve, names))
		}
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
