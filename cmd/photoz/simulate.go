package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/internal/simulate"
	"github.com/photoz/photoz/schema"
)

func init() { register(newSimulateCommand) }

func newSimulateCommand() *cobra.Command {
	var (
		options      simulate.Options
		seds, output string
	)
	cmd := &cobra.Command{
		Use:   "simulate --survey S --rows N -o FILE",
		Short: "Make a mock catalogue with known redshifts and types",
		Long: `simulate draws galaxies from evolving luminosity functions, out to z = 3.5, and
observes them with a survey's filters and noise. The catalogue has the native
columns, z_spec, sed_true and the radii r50 and r90; with stars or quasars,
also point_source and class.`,
		Example: `  photoz simulate --survey sdss --rows 100000 -o mock.parquet
  photoz simulate --survey ubvrih --rows 10000 --seds cww --seed 2 -o cww.fits
  photoz simulate --survey lsst --rows 10000 --stars 0.2 --quasars 0.1 -o mixed.csv
  photoz simulate --survey sdss --rows 100000 --noise-scale 0.2 -o deeper.parquet`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.CWWOnly = strings.EqualFold(seds, "cww")
			if !options.CWWOnly && !strings.EqualFold(seds, "varied") {
				return fmt.Errorf("--seds is %q: choose varied or cww", seds)
			}
			if options.NoiseScale == 0 {
				return errors.New("--noise-scale is 0: for the true magnitudes, use --noiseless")
			}
			return runSimulate(cmd, options, output)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Survey, "survey", "", "the preset `S`: "+strings.Join(schema.PresetNames(), ", "))
	flags.IntVar(&options.Rows, "rows", 0, "write `N` rows")
	flags.Uint64Var(&options.Seed, "seed", 1, "the seed `K`; the same seed gives the same rows")
	flags.StringVarP(&output, "output", "o", "", "write to `FILE`, in the format of its extension (- for CSV on standard output)")
	flags.StringVar(&seds, "seds", "varied", "the `MODE` of the spectra: varied (COSMOS SEDs, mixed, with dust and scatter) or cww (the four CWW templates)")
	flags.Float64Var(&options.Stars, "stars", 0, "make this `SHARE` of the rows stars, from 0 to 1")
	flags.Float64Var(&options.Quasars, "quasars", 0, "make this `SHARE` of the rows quasars, from 0 to 1")
	flags.Float64Var(&options.NoiseScale, "noise-scale", 1, "observe the same objects with `F` times the survey's noise and errors")
	flags.BoolVar(&options.Noiseless, "noiseless", false, "write the true magnitudes")
	flags.IntVar(&options.Copies, "copies", 1, "write each object `N` times, each with new noise; --rows counts the copies")
	for _, name := range []string{"survey", "rows", "output"} {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	return cmd
}

func runSimulate(cmd *cobra.Command, options simulate.Options, path string) error {
	mock, err := simulate.New(options)
	if err != nil {
		return err
	}
	out, err := catalog.Create(path, mock.Schema())
	if err != nil {
		return err
	}
	defer out.Discard()
	bar := newProgress(cmd, int64(options.Rows), "simulating")
	defer bar.Finish()
	for batch, err := range mock.Batches() {
		if err != nil {
			return err
		}
		err = out.Write(batch)
		bar.Add(int(batch.NumRows()))
		batch.Release()
		if err != nil {
			return err
		}
		if err := cmd.Context().Err(); err != nil {
			return err
		}
	}
	if err := out.Commit(); err != nil {
		return err
	}
	bar.Finish()
	system, _ := mock.Schema().Metadata().GetValue(schema.MetaMagSystem)
	cmd.PrintErrf("Simulated %d rows in %s, in the magnitude system %s.\n", options.Rows, path, system)
	return nil
}
