package main

import (
	"encoding/json"
	"errors"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/internal/analysis/report"
	"github.com/photoz/photoz/internal/atomicfile"
	"github.com/photoz/photoz/job"
	"github.com/photoz/photoz/model"
)

func init() { register(newNZCommand) }

type nzFlags struct {
	job.NZOptions
	model, report string
	zeroPoints    config.ZeroPoints
	json          bool
}

func newNZCommand() *cobra.Command {
	var f nzFlags
	cmd := &cobra.Command{
		Use:   "nz FILE... --model MODEL --spectra FILE --bins Z,Z,… -o FILE",
		Short: "Find the redshift distribution of each tomographic bin",
		Long: `Nz puts a catalogue's galaxies in bins of z_phot, and gives each bin's n(z) and
its mean with an error. It stacks their p(z), and corrects the stack by spectra
that it weights to resemble the catalogue. The rows may be raw, or enriched by
the same model. Stars are left out, and the catalogue's z_spec is never read.`,
		Example: `  photoz nz galaxies.parquet --model survey.model --spectra spectra.parquet --bins 0.2,0.5,0.8,1.2 -o nz.fits
  photoz nz release --model survey.model --spectra spectra.parquet --bins 0.2,0.6,1 --samples chain.parquet --json`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.model, "model", "", "the `MODEL`, best trained with this catalogue as its --target (required)")
	flags.StringArrayVar(&f.Spectra, "spectra", nil, "a `FILE` of galaxies of known redshift, usually the model's training set; repeatable (required)")
	flags.Float64SliceVar(&f.Bins, "bins", nil, "the bins' `EDGES`; a row is in the one with low < z_phot ≤ high (required)")
	flags.StringVarP(&f.Table, "output", "o", "", "write the table of each n(z) to this `FILE`, or as CSV to standard output for -")
	flags.BoolVar(&f.json, "json", false, "print the bins as JSON")
	flags.StringVar(&f.report, "report", "", "write a self-contained page with the curves to this `FILE.html`")
	flags.StringVar(&f.QP, "qp", "", "write the n(z) as the qp ensemble `FILE.pq`")
	flags.StringVar(&f.Samples, "samples", "", "write samples of the n(z), for a cosmology chain, to this `FILE`")
	flags.IntVar(&f.Draws, "draws", job.DefaultDraws, "write `N` samples")
	flags.Uint64Var(&f.Seed, "seed", 1, "the seed of the samples")
	flags.StringVar(&f.RowBins, "row-bins", "", "write each row's id and bin, or 0 for none, to this `FILE`")
	flags.BoolVar(&f.CoveredOnly, "covered-only", false, "leave out the rows that have no spectra like them")
	flags.StringVar(&f.Input.WeightColumn, "weight-column", "", "`column` of the catalogue's weights (default: weight, if present)")
	flags.StringVar(&f.Input.ClassColumn, "class-column", "", "`column` of the spectra that says GALAXY, QSO or STAR (default: class, if present)")
	flags.IntVar(&f.Workers, "workers", 0, "use `N` cores (default: all)")
	f.zeroPoints.Bind(flags)
	config.BindInput(flags, &f.Input)
	config.BindFiles(flags, &f.Files)
	for _, name := range []string{"model", "spectra", "bins"} {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	return cmd
}

func (f *nzFlags) run(cmd *cobra.Command, paths []string) (err error) {
	printed := cmd.OutOrStdout()
	if slices.Contains([]string{f.Table, f.Samples, f.RowBins}, catalog.Standard) {
		if printed = cmd.ErrOrStderr(); f.json {
			return errors.New("--json and a table cannot share standard output: give the table a file")
		}
	}
	var page *atomicfile.File
	if f.report != "" {
		if page, err = createReport(f.report); err != nil {
			return err
		}
		defer page.Discard()
		f.Outputs = []string{f.report}
	}
	result, err := f.find(cmd, paths)
	if err != nil {
		return err
	}
	warnings := []string{}
	for _, warning := range result.Warnings {
		warnings = append(warnings, config.Explain(warning))
		cmd.PrintErrln("Warning:", config.Explain(warning))
	}
	if page != nil {
		if err := report.WriteNZPage(page, result, reportTitle(paths), warnings); err != nil {
			return err
		}
		if err := page.Commit(); err != nil {
			return err
		}
	}
	if !f.json {
		return report.WriteNZText(printed, result)
	}
	encoder := json.NewEncoder(printed)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		*job.NZResult
		Warnings []string `json:"warnings"`
	}{result, warnings})
}

func (f *nzFlags) find(cmd *cobra.Command, paths []string) (*job.NZResult, error) {
	m, err := model.Load(f.model)
	if err != nil {
		return nil, err
	}
	if f.ZeroPoints, err = f.zeroPoints.ByBand(); err != nil {
		return nil, err
	}
	if f.Workers > 0 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(min(f.Workers, runtime.GOMAXPROCS(0))))
	}
	defer collectEarly()()
	progress, finish := jobProgress(cmd, "binning")
	defer finish()
	f.Files.Stdin, f.Progress = cmd.InOrStdin(), progress
	return job.NZ(cmd.Context(), m, paths, f.NZOptions)
}
