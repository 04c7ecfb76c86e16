package job

import (
	"context"
	"slices"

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
	if err := checkUnits(ctx, source, enricher); err != nil {
		return counts, err
	}

	out := newLateOutput(catalogueAt(output), source.Rows(), options.Progress)
	err = pipeline.Ordered(ctx, options.Workers, source.Batches(enricher.Columns),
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

// checkUnits looks at the first rows of every file, so that a misread one stops the job before it starts.
func checkUnits(ctx context.Context, source *catalog.Source, enricher *model.Enricher) error {
	for _, file := range source.Files() {
		if err := ctx.Err(); err != nil {
			return err
		}
		for batch, err := range file.Batches(func(s *arrow.Schema) ([]string, error) { return fewestColumns(s, enricher) }) {
			if err != nil {
				return err
			}
			err = checkBatch(batch, enricher)
			batch.Release()
			if err != nil {
				return file.Explain(err)
			}
			break
		}
	}
	return nil
}

func checkBatch(batch arrow.RecordBatch, enricher *model.Enricher) error {
	reading, err := enricher.Reading(batch.Schema())
	if err != nil {
		return err
	}
	return reading.Check(batch)
}

// fewestColumns names only the photometry, unless the enricher insists on columns that it keeps.
// All the columns of a wide table are costly to read twice.
func fewestColumns(s *arrow.Schema, enricher *model.Enricher) ([]string, error) {
	reading, err := enricher.Reading(s)
	if err != nil {
		return nil, err
	}
	names, metadata := reading.Columns(), s.Metadata()
	fields := slices.DeleteFunc(s.Fields(), func(f arrow.Field) bool { return !slices.Contains(names, f.Name) })
	if _, err := enricher.Reading(arrow.NewSchema(fields, &metadata)); err == nil {
		return names, nil
	}
	return enricher.Columns(s)
}
