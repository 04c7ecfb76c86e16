package main

import (
	"encoding/json"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/spf13/cobra"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/internal/analysis/report"
	"github.com/photoz/photoz/internal/analysis/score"
	"github.com/photoz/photoz/internal/pipeline"
	"github.com/photoz/photoz/internal/recycle"
)

func init() { register(newEvaluateCommand) }

type evaluateOptions struct {
	files   catalog.Options
	columns score.Options
	report  string // the path of the HTML page, or "" for none
}

func newEvaluateCommand() *cobra.Command {
	var options evaluateOptions
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "evaluate FILE...",
		Short: "Score estimated redshifts against known ones",
		Long: `Score what estimate or export wrote against its z_spec column: bias, scatter,
outliers and the calibration of p(z), overall and by class, redshift and magnitude.
Rows count by their weight column, if there is one. Known stars are scored apart.
Without z_spec it shows what needs no truth. A FILE may be an exported folder.`,
		Example: `  photoz evaluate redshifts.parquet
  photoz evaluate release --report report.html
  photoz evaluate redshifts.parquet --json | jq .z_phot.nmad`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a file or folder that estimate or export wrote")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			summary, err := evaluateFiles(cmd, args, options)
			if err != nil {
				return err
			}
			if options.report != "" {
				defer cmd.PrintErrln("Wrote", options.report)
			}
			if !asJSON {
				return report.WriteText(cmd.OutOrStdout(), summary)
			}
			encoder := json.NewEncoder(cmd.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(summary)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&asJSON, "json", false, "print JSON instead of tables")
	flags.StringVar(&options.report, "report", "", "also write a self-contained page to this `FILE.html`")
	flags.StringVar(&options.columns.Truth, "z-column", "", "`column` of the known redshift (default: z_spec or a customary name)")
	flags.StringVar(&options.columns.Magnitude, "magnitude", "", "`column` of the magnitude to bin by (default: the i or r band)")
	flags.StringVar(&options.columns.Class, "class-column", "", "`column` that says GALAXY, QSO or STAR (default: class, if present)")
	flags.StringVar(&options.columns.Weight, "weight-column", "", "`column` of the rows' weights (default: weight, if present)")
	flags.BoolVar(&options.columns.Unweighted, "unweighted", false, "count every row once, whatever its weight")
	cmd.MarkFlagsMutuallyExclusive("weight-column", "unweighted")
	config.BindFiles(flags, &options.files)
	return cmd
}

// evaluateFiles scores files or folders, and writes the page if one is asked for.
func evaluateFiles(cmd *cobra.Command, paths []string, options evaluateOptions) (*score.Summary, error) {
	if options.report == "" {
		return scoreFiles(cmd, paths, options)
	}
	page, err := createReport(options.report)
	if err != nil {
		return nil, err
	}
	defer page.Discard()
	summary, err := scoreFiles(cmd, paths, options)
	if err != nil {
		return nil, err
	}
	if err := report.WriteHTML(page, summary, reportTitle(paths)); err != nil {
		return nil, err
	}
	return summary, page.Commit()
}

func scoreFiles(cmd *cobra.Command, paths []string, options evaluateOptions) (*score.Summary, error) {
	options.files.Stdin, options.files.Allocator = cmd.InOrStdin(), new(recycle.Allocator)
	source, err := catalog.Open(paths, options.files)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	bar := newProgress(cmd, source.Rows(), "scoring")
	defer bar.Finish()

	evaluator := score.NewEvaluator(options.columns)
	// File by file, since each has its own grid and quantile levels.
	for _, file := range source.Files() {
		// The next batches are read while one is scored.
		asRead := func(batch arrow.RecordBatch) (arrow.RecordBatch, error) { return batch, nil }
		err := pipeline.Ordered(cmd.Context(), 1, file.Batches(evaluator.Columns), asRead, func(batch arrow.RecordBatch) error {
			defer batch.Release()
			bar.Add(int(batch.NumRows()))
			return file.Explain(evaluator.Add(batch))
		})
		if err != nil {
			return nil, err
		}
	}
	return evaluator.Summary(), nil
}
