package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/internal/inspect"
	"github.com/photoz/photoz/internal/suggest"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
)

func init() { register(newInspectCommand) }

type inspectOptions struct {
	request inspect.Request
	files   catalog.Options
	model   string
	json    bool
}

func newInspectCommand() *cobra.Command {
	var options inspectOptions
	cmd := &cobra.Command{
		Use:   "inspect MODEL|FILE",
		Short: "Show a model's card, or how a catalogue would be read",
		Long: `For a model, inspect prints its card. For a catalogue, it lists the columns and
shows how the photometry would be read, with ranges and counts of sentinels.

With no flags it tries every preset. With --model or --survey it reads the file
as estimate or train would, and fails if they could not.`,
		Example: `  photoz inspect sdss
  photoz inspect galaxies.fits
  photoz inspect galaxies.fits --model sdss --columns MODELFLUX --json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("name one model or catalogue, not %d", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			m, err := modelAt(args[0])
			switch {
			case err != nil:
				return err
			case m != nil:
				if err := refuseCatalogueFlags(cmd, args[0]); err != nil {
					return err
				}
				return options.print(cmd, m.Card())
			}
			return inspectCatalogue(cmd, args[0], options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.model, "model", "", "read the catalogue as the model `M` would")
	flags.StringVar(&options.request.Survey, "survey", "", "read the catalogue by the preset `S`: "+strings.Join(schema.PresetNames(), ", "))
	flags.BoolVar(&options.json, "json", false, "print JSON")
	config.BindInput(flags, &options.request.Input)
	config.BindFiles(flags, &options.files)
	return cmd
}

// refuseCatalogueFlags reports a flag on the command line that means nothing for a model.
// A settings file or a variable may hold such a setting for other commands.
func refuseCatalogueFlags(cmd *cobra.Command, name string) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Name != "json" && flag.Name != "config" {
			err = fmt.Errorf("--%s is for a catalogue, and %s is a model: leave it out", flag.Name, name)
		}
	})
	return err
}

// modelAt returns nil if the name is not a model's.
func modelAt(name string) (*model.Model, error) {
	if !slices.Contains(model.BuiltinNames(), name) {
		info, err := os.Stat(name)
		if hint := suggest.Hint(name, model.BuiltinNames()); hint != "" && errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("there is no file or built-in model %q%s", name, hint)
		}
		// A look at a pipe would use up its first bytes.
		if info == nil || !info.Mode().IsRegular() {
			return nil, nil
		}
	}
	m, err := model.Load(name)
	if errors.Is(err, model.ErrNotModel) {
		return nil, nil
	}
	return m, err
}

func inspectCatalogue(cmd *cobra.Command, path string, options inspectOptions) error {
	request := options.request
	if options.model != "" {
		m, err := model.Load(options.model)
		if err != nil {
			return err
		}
		layout := m.Layout()
		request.Layout = &layout
	}
	options.files.Stdin = cmd.InOrStdin()
	source, err := catalog.Open([]string{path}, options.files)
	if err != nil {
		return err
	}
	defer source.Close()
	report, err := inspect.Catalogue(cmd.Context(), source, request)
	if err != nil {
		return err
	}
	if err := options.print(cmd, report); err != nil {
		return err
	}
	if report.Reading == nil && (options.model != "" || request.Survey != "") {
		return fmt.Errorf("%s: %s", report.File, report.Problems[0].Message)
	}
	return nil
}

func (o inspectOptions) print(cmd *cobra.Command, description fmt.Stringer) error {
	if !o.json {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), strings.TrimRight(description.String(), "\n"))
		return err
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(description)
}
