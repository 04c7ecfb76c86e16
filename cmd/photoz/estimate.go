package main

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/spf13/cobra"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/internal/pipeline"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
)

func init() { register(newEstimateCommand) }

type estimateFlags struct {
	engine engineFlags
	files  catalog.Options
	output string
}

func newEstimateCommand() *cobra.Command {
	var f estimateFlags
	cmd := &cobra.Command{
		Use:   "estimate FILE... --model MODEL -o FILE",
		Short: "Add redshifts to the rows of catalogue files",
		Long: `Estimate reads files, folders or standard input (-), and writes every row, in
order, with its redshift, distribution, spectral type and flags. The output
appears only when it is complete.`,
		Example: `  photoz estimate galaxies.csv --model sdss -o redshifts.parquet
  photoz estimate tiles/ --model survey.model --keep id,ra,dec --pdf -o redshifts.fits`,
		Args: cobra.MinimumNArgs(1),
		RunE: f.run,
	}
	cmd.Flags().StringVarP(&f.output, "output", "o", "", outputUsage)
	f.engine.bind(cmd.Flags())
	config.BindFiles(cmd.Flags(), &f.files)
	cobra.CheckErr(cmd.MarkFlagRequired("model"))
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	return cmd
}

// enrichedBatch is a worker's result.
type enrichedBatch struct {
	arrow.RecordBatch
	counts schema.Counts
}

func (f *estimateFlags) run(cmd *cobra.Command, paths []string) error {
	ctx, started := cmd.Context(), time.Now()
	if err := catalog.CheckOutput(f.output); err != nil {
		return err
	}
	enricher, err := f.engine.open()
	if err != nil {
		return err
	}
	// Reading, writing and the garbage collector share the workers' cores.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(min(f.engine.workers, runtime.GOMAXPROCS(0))))
	defer collectEarly()()

	f.files.Stdin = cmd.InOrStdin()
	source, err := catalog.Open(paths, f.files)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := source.CheckNotInput(f.output); err != nil {
		return err
	}
	if err := checkUnits(ctx, source, enricher, len(f.engine.options.Keep) == 0); err != nil {
		return err
	}

	var counts schema.Counts
	out := &lateOutput{create: catalogueAt(f.output), progress: newProgress(cmd, source.Rows(), "estimating")}
	err = pipeline.Ordered(ctx, f.engine.workers, source.Batches(enricher.Columns),
		func(batch arrow.RecordBatch) (result enrichedBatch, err error) {
			defer batch.Release()
			result.RecordBatch, result.counts, err = enricher.Enrich(batch)
			return result, source.Explain(err)
		},
		func(result enrichedBatch) error {
			counts.Add(result.counts)
			return out.write(result.RecordBatch)
		})
	if err := out.finish(ctx, err); err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), summarise(counts, time.Since(started)))
	return nil
}

// checkUnits looks at the first rows of every file, so that a misread one stops the run before it starts.
func checkUnits(ctx context.Context, source *catalog.Source, enricher *model.Enricher, keepsAll bool) error {
	// All the columns of a wide table are costly to read twice.
	needed := func(s *arrow.Schema) ([]string, error) {
		if reading, err := enricher.Reading(s); err == nil && keepsAll {
			return reading.Columns(), nil
		}
		return enricher.Columns(s)
	}
	for _, file := range source.Files() {
		if err := ctx.Err(); err != nil {
			return err
		}
		var reading *schema.Reading
		for batch, err := range file.Batches(needed) {
			if err != nil {
				return err
			}
			if reading, err = enricher.Reading(batch.Schema()); err == nil {
				err = reading.Check(batch)
			}
			batch.Release()
			if err != nil {
				return file.Explain(err)
			}
			break
		}
	}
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
