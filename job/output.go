package job

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/catalog"
)

// destination is a catalogue or a qp ensemble that is being written.
type destination interface {
	Write(arrow.RecordBatch) error
	Commit() error
	Discard()
}

type createFunc func(*arrow.Schema) (destination, error)

// lateOutput creates its destination from the first batch, whose schema is not known earlier.
type lateOutput struct {
	create      createFunc
	progress    Progress
	rows, total int64
	to          destination
}

func newLateOutput(create createFunc, total int64, progress Progress) *lateOutput {
	return &lateOutput{create: create, progress: progress.start(total), total: total}
}

func catalogueAt(path string) createFunc {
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
	o.progress(o.rows, o.total)
	return o.to.Write(batch)
}

// finish commits the output, unless the work failed with err or was interrupted.
// A source always gives one batch, so work that succeeded has a destination.
func (o *lateOutput) finish(ctx context.Context, err error) error {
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
