package job

import (
	"context"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/model"
)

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

// checkFirst does for a source of one file what checkUnits does, as its first batch goes by.
func checkFirst(batches iter.Seq2[arrow.RecordBatch, error], source *catalog.Source, enricher *model.Enricher) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		checked := false
		for batch, err := range batches {
			if err == nil && !checked {
				if checked, err = true, source.Explain(checkBatch(batch, enricher)); err != nil {
					batch.Release()
					batch = nil
				}
			}
			if !yield(batch, err) || err != nil {
				return
			}
		}
	}
}
