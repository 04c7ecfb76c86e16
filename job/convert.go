package job

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/catalog/qp"
	"github.com/photoz/photoz/internal/pipeline"
)

// ConvertOptions say what [Convert] reads and writes. The zero value copies everything.
type ConvertOptions struct {
	Files    catalog.Options
	Keep     []string // the columns to copy; none means all
	Ensemble qp.Form  // if set, the output is a qp ensemble made from this form
	Progress Progress // may be nil
}

// Converted counts what [Convert] wrote.
type Converted struct {
	Rows int64
	// StandIns are the rows of an ensemble that have no distribution, and hold the mean of the others.
	StandIns int64
}

// Convert copies the rows of the inputs to output, in the format of its extension.
func Convert(ctx context.Context, inputs []string, output string, options ConvertOptions) (Converted, error) {
	if len(options.Keep) == 0 {
		options.Keep = nil
	}
	if options.Ensemble != "" {
		return toEnsemble(ctx, inputs, output, options)
	}
	source, err := open(inputs, options.Files, output)
	if err != nil {
		return Converted{}, err
	}
	defer source.Close()
	rows, err := copyRows(ctx, source, options.Keep, catalogueAt(output), options.Progress)
	return Converted{Rows: rows}, err
}

func toEnsemble(ctx context.Context, inputs []string, output string, options ConvertOptions) (Converted, error) {
	files, err := qp.Files(output)
	if err != nil {
		return Converted{}, err
	}
	source, err := open(inputs, options.Files, files...)
	if err != nil {
		return Converted{}, err
	}
	defer source.Close()
	distributions, err := options.Ensemble.Column(source.Schema())
	if err != nil {
		return Converted{}, source.Explain(err)
	}
	columns := slices.Clone(options.Keep)
	if columns == nil {
		for _, field := range source.Schema().Fields() {
			if !arrow.IsNested(field.Type.ID()) {
				columns = append(columns, field.Name)
			}
		}
	}
	var ensemble *qp.Writer
	create := func(schema *arrow.Schema) (_ destination, err error) {
		ensemble, err = qp.Create(output, schema, options.Ensemble)
		return ensemble, err
	}
	rows, err := copyRows(ctx, source, append(columns, distributions), create, options.Progress)
	if err != nil {
		return Converted{}, err
	}
	return Converted{rows, ensemble.StandIns()}, nil
}

// copyRows reads and writes at the same time.
func copyRows(ctx context.Context, source *catalog.Source, columns []string, create createFunc, progress Progress) (int64, error) {
	out := newLateOutput(create, source.Rows(), progress)
	batches := source.Batches(func(*arrow.Schema) ([]string, error) { return columns, nil })
	unchanged := func(batch arrow.RecordBatch) (arrow.RecordBatch, error) { return batch, nil }
	err := out.finish(ctx, pipeline.Ordered(ctx, 1, batches, unchanged, out.write))
	return out.rows, err
}
