package main

import (
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/internal/recycle"
	"github.com/photoz/photoz/job"
	"github.com/photoz/photoz/schema"
)

func init() { register(newEstimateCommand) }

const outputUsage = "the `FILE` to write: .parquet, .arrow, .fits, .csv, .tsv or .ecsv, or - for CSV on standard output"

type estimateFlags struct {
	engine engineFlags
	files  catalog.Options
	output string
	shard  job.Shard
}

func newEstimateCommand() *cobra.Command {
	var f estimateFlags
	cmd := &cobra.Command{
		Use:   "estimate FILE... --model MODEL -o FILE|DIR/",
		Short: "Add redshifts to the rows of catalogue files",
		Long: `Estimate reads files, folders or standard input (-), and writes every row, in
order, with its redshift, distribution, spectral type and flags. The output
appears only when it is complete.

With -o DIR/ it writes one Parquet file for each input file, in the same hive or
HATS layout. Run again, it does only what is missing or stale.`,
		Example: `  photoz estimate galaxies.csv --model sdss -o redshifts.parquet
  photoz estimate tiles/ --model survey.model --keep id,ra,dec --pdf -o redshifts.fits
  photoz estimate release/ --model survey.model --shard 0/16 -o redshifts/`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	cmd.Flags().StringVarP(&f.output, "output", "o", "", outputUsage+"; or a folder, ending in /")
	cmd.Flags().Func("shard", "with a folder as output, do the share `I/N` of the files; I counts from 0", f.setShard)
	f.engine.bind(cmd.Flags())
	config.BindFiles(cmd.Flags(), &f.files)
	cobra.CheckErr(cmd.MarkFlagRequired("model"))
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	return cmd
}

func (f *estimateFlags) run(cmd *cobra.Command, paths []string) error {
	started := time.Now()
	toFolder := namesFolder(f.output)
	if f.shard != (job.Shard{}) && !toFolder {
		return fmt.Errorf("--shard shares out the files of a folder, and %s is one file: end --output with /", f.output)
	}
	enricher, err := f.engine.open()
	if err != nil {
		return err
	}
	// Reading, writing and the garbage collector share the workers' cores.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(min(f.engine.workers, runtime.GOMAXPROCS(0))))
	collect := collectEarly
	if toFolder {
		collect = collectAboveFloor
	}
	defer collect()()

	f.files.Stdin, f.files.Allocator = cmd.InOrStdin(), new(recycle.Allocator)
	report, finish := jobProgress(cmd, "estimating")
	options := job.EstimateOptions{Files: f.files, Workers: f.engine.workers, Progress: report}
	if toFolder {
		done, err := job.EstimateFolder(cmd.Context(), enricher, paths, f.output, job.FolderOptions{EstimateOptions: options, Shard: f.shard})
		if finish(); err == nil {
			f.reportFolder(cmd.ErrOrStderr(), done, time.Since(started))
		}
		return err
	}
	counts, err := job.Estimate(cmd.Context(), enricher, paths, f.output, options)
	finish()
	if err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), summarise(counts, time.Since(started)))
	return nil
}

// summarise gives the rows, the rate and the count of each flag on one line.
func summarise(counts schema.Counts, elapsed time.Duration) string {
	var flags []string
	for bit, n := range counts.Flags {
		if n > 0 {
			flags = append(flags, fmt.Sprintf("%s %d", schema.Flags(1<<bit), n))
		}
	}
	if flags == nil {
		flags = []string{"none"}
	}
	seconds := max(elapsed, time.Microsecond).Seconds()
	return fmt.Sprintf("%d rows in %.2f s (%.0f rows/s); flags: %s", counts.Rows, seconds, float64(counts.Rows)/seconds, strings.Join(flags, ", "))
}
