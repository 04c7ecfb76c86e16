package job

import (
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/internal/pipeline"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

// EstimateOptions say how [Estimate] reads and runs. The zero value suits most jobs.
type EstimateOptions struct {
	Files    catalog.Options
	Workers  int      // batches in work at once; 0 means one for each core
	Progress Progress // may be nil
}

const settingWorkers setting.Name = "Workers"

func checkWorkers(workers int) error {
	if workers < 0 {
		return setting.Errorf("%s is %d: give 1 or more, or 0 for all cores", settingWorkers, workers)
	}
	return nil
}

// enrichedBatch is a worker's result.
type enrichedBatch struct {
	arrow.RecordBatch
	counts schema.Counts
}

// Estimate writes the rows of the inputs to output, with the enricher's columns. It counts the rows and their flags.
func Estimate(ctx context.Context, enricher *model.Enricher, inputs []string, output string, options EstimateOptions) (schema.Counts, error) {
	var counts schema.Counts
	if err := checkWorkers(options.Workers); err != nil {
		return counts, err
	}
	source, err := open(inputs, options.Files, output)
	if err != nil {
		return counts, err
	}
	defer source.Close()
	batches := source.Batches(enricher.Columns)
	if len(source.Files()) == 1 { // its first pages need not be read twice
		batches = checkFirst(batches, source, enricher)
	} else if err := checkUnits(ctx, source, enricher); err != nil {
		return counts, err
	}

	out := newLateOutput(catalogueAt(output), source.Rows(), options.Progress)
	err = pipeline.Ordered(ctx, options.Workers, sliced(batches, enricher.BatchRows()),
		func(batch arrow.RecordBatch) (result enrichedBatch, err error) {
			defer batch.Release()
			result.RecordBatch, result.counts, err = enricher.Enrich(batch)
			return result, source.Explain(err)
		},
		func(result enrichedBatch) error {
			counts.Add(result.counts)
			return out.write(result.RecordBatch)
		})
	err = out.finish(ctx, err)
	return counts, err
}

// sliced cuts batches to at most so many rows.
func sliced(batches iter.Seq2[arrow.RecordBatch, error], most int64) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		for batch, err := range batches {
			for err == nil && batch.NumRows() > most {
				first, rest := batch.NewSlice(0, most), batch.NewSlice(most, batch.NumRows())
				batch.Release()
				if batch = rest; !yield(first, nil) {
					rest.Release()
					return
				}
			}
			if !yield(batch, err) {
				return
			}
		}
	}
}
