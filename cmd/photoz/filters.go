package main

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/photoz/photoz/fitter"
)

func init() { register(newFiltersCommand) }

// listedFilter has a curve's pivot and half-power wavelengths, in Å.
type listedFilter struct {
	Name  string  `json:"name"`
	Pivot float64 `json:"pivot"`
	Blue  float64 `json:"blue"`
	Red   float64 `json:"red"`
}

func newFiltersCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "filters [WORD...]",
		Short: "List the built-in filter curves",
		Long: `Filters lists the curves that train's --filter knows by name, with their pivot
wavelengths and where they have half their peak response, in Å. Words narrow the list.`,
		Example: "  photoz filters\n  photoz filters jwst nircam",
		RunE: func(cmd *cobra.Command, words []string) error {
			list, err := listFilters(words)
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(list)
			}
			text := fmt.Appendf(nil, "%-20s %8s %8s %8s\n", "name", "pivot, Å", "from", "to")
			for _, f := range list {
				text = fmt.Appendf(text, "%-20s %8.0f %8.0f %8.0f\n", f.Name, f.Pivot, f.Blue, f.Red)
			}
			_, err = cmd.OutOrStdout().Write(text)
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// listFilters gives the instruments in the order of their names, each from blue to red.
func listFilters(words []string) (list []listedFilter, err error) {
	names := fitter.BuiltinFilterNames()
	if len(words) > 0 {
		if names = fitter.NearestFilterNames(strings.Join(words, " ")); names == nil {
			return nil, fmt.Errorf("no built-in filter has a name like %q: photoz filters lists them all", strings.Join(words, " "))
		}
	}
	filters := map[string]fitter.Filter{}
	for _, name := range names {
		if filters[name], err = fitter.BuiltinFilter(name); err != nil {
			return nil, err
		}
	}
	for _, name := range fitter.ByPivot(filters) {
		blue, red := filters[name].HalfPower()
		list = append(list, listedFilter{name, math.Round(filters[name].Pivot()), math.Round(blue), math.Round(red)})
	}
	instrument := func(f listedFilter) string { return f.Name[:strings.LastIndexByte(f.Name, '-')] }
	slices.SortStableFunc(list, func(a, b listedFilter) int { return strings.Compare(instrument(a), instrument(b)) })
	return list, nil
}
