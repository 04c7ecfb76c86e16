package main

import (
	"context"
	"os"
	"runtime/debug"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/catalog"
)

const outputUsage = "the `FILE` to write: .parquet, .arrow, .fits, .csv, .tsv or .ecsv, or - for CSV on standard output"

// destination is a catalogue or a qp ensemble that is being written.
type destination interface {
	Write(arrow.RecordBatch) error
	Commit() error
	Discard()
}

// lateOutput creates its destination from the first batch, whose schema is not known earlier.
type lateOutput struct {
	create   func(*arrow.Schema) (destination, error)
	progress *progress
	rows     int64
	to       destination
}

func catalogueAt(path string) func(*arrow.Schema) (destination, error) {
	return func(schema *arrow.Schema) (destination, error) { return catalog.Create(path, schema) }
}

// write releases batch.
func (o *lateOutput) write(batch arrow.RecordBatch) error {
	defer batch.Release()
	if o.to == nil {
		to, err := o.create(batch.Schema())
		if err != nil {
			return err
		}
		o.to = to
	}
	o.rows += batch.NumRows()
	o.progress.Add(int(batch.NumRows()))
	return o.to.Write(batch)
}

// finish commits the output, unless the work failed with err or was interrupted.
// A source always gives one batch, so work that succeeded has a destination.
func (o *lateOutput) finish(ctx context.Context, err error) error {
	defer o.progress.Finish()
	if o.to != nil {
		defer o.to.Discard()
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return err
	}
	return o.to.Commit()
}

// collectEarly keeps the heap near its live size until restore is called, unless GOGC is set.
// That costs almost nothing, because the heap is a few large buffers without pointers.
func collectEarly() (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	before := debug.SetGCPercent(40)
	return func() { debug.SetGCPercent(before) }
}
