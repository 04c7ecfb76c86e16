package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/internal/analysis/report"
	"github.com/photoz/photoz/internal/atomicfile"
	"github.com/photoz/photoz/job"
)

func init() { register(newExplainCommand) }

type explainFlags struct {
	job.ExplainOptions
	engine engineFlags
	output string
	json   bool
}

func newExplainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain FILE... --model MODEL --ids A,B,… -o PAGE.html",
		Short: "Show how single objects came by their redshifts",
		Long: `Explain writes one self-contained page. For each chosen object it has the
photometry over the best template, the residuals, the p(z) of the networks, the
fitter and their blend, and the flags in words. The answers are estimate's.`,
		Example: `  photoz explain galaxies.csv --model sdss --ids 17,42 -o objects.html
  photoz explain galaxies.fits --model deep.model --row 0,1,2 --json`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "", "the HTML `FILE` to write")
	flags.BoolVar(&f.json, "json", false, "print the page's data as JSON")
	flags.StringSliceVar(&f.IDs, "ids", nil, "the objects' `IDS`")
	flags.StringVar(&f.IDColumn, "id-column", "", "`column` of the ids (default: id or a customary name)")
	flags.Int64SliceVar(&f.Rows, "row", nil, "choose the objects by these row `NUMBERS`, from 0, in place of ids")
	engine := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.engine.bind(engine)
	engine.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"keep", "pdf", "workers"}, flag.Name) {
			flags.AddFlag(flag)
		}
	})
	config.BindFiles(flags, &f.Files)
	cobra.CheckErr(cmd.MarkFlagRequired("model"))
	return cmd
}

func (f *explainFlags) run(cmd *cobra.Command, paths []string) error {
	if f.output == "" && !f.json {
		return errors.New("name the page with -o PAGE.html, or ask for --json")
	}
	if f.output != "" {
		if !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(f.output))) {
			return fmt.Errorf("-o %s: the page's name must end in .html; --json prints its data", f.output)
		}
		f.Outputs = []string{f.output}
	}
	objects, err := f.find(cmd, paths)
	if err != nil {
		return err
	}
	if f.output != "" {
		if err := f.writePage(objects); err != nil {
			return err
		}
	}
	if f.json {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(map[string]any{"objects": objects})
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "wrote %s; objects: %d\n", f.output, len(objects))
	return nil
}

func (f *explainFlags) find(cmd *cobra.Command, paths []string) ([]job.Object, error) {
	f.engine.options.Keep = []string{} // so that a file of results can be explained too
	enricher, err := f.engine.open()
	if err != nil {
		return nil, err
	}
	f.Files.Stdin = cmd.InOrStdin()
	progress, finish := jobProgress(cmd, "searching")
	defer finish()
	f.Progress = progress
	return job.Explain(cmd.Context(), enricher, paths, f.ExplainOptions)
}

func (f *explainFlags) writePage(objects []job.Object) error {
	page, err := atomicfile.Create(f.output)
	if err != nil {
		return err
	}
	defer page.Discard()
	if err := report.WriteObjects(page, objects); err != nil {
		return err
	}
	return page.Commit()
}
