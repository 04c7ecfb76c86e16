package stream

import (
	"fmt"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/internal/declared"
	"github.com/photoz/photoz/internal/pipeline"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/stream/internal/identity"
	"github.com/photoz/photoz/stream/internal/kafka"
	"github.com/photoz/photoz/stream/internal/wire"
)

// Transform returns one row for each row of a batch, in order, and counts for
// the metrics. It borrows its argument, the caller releases its result, and it
// is called from several goroutines. An error makes the message a bad one.
type Transform func(arrow.RecordBatch) (arrow.RecordBatch, schema.Counts, error)

// enrichedBlock is a block with what became of its parts, in order.
type enrichedBlock struct {
	block
	outcomes []outcome
}

// outcome is what became of consecutive parts of a block: output messages, or a failure.
type outcome struct {
	parts    []part
	messages []*kafka.Message
	rows     int64
	counts   schema.Counts
	failure  error
}

// enricher is the parallel stage of Serve.
type enricher struct {
	transform Transform
	group     string
	limit     int // of an output message
	mem       memory.Allocator
	// described holds the transform's last schema, and that with other programs' metadata brought up to date.
	described atomic.Pointer[[2]*arrow.Schema]
}

func (e *enricher) work(b block) (enrichedBlock, error) {
	if b.parts == nil {
		return enrichedBlock{block: b}, nil
	}
	return enrichedBlock{b, e.enrichOrHalve(b.parts)}, nil
}

// enrichOrHalve halves parts that fail together, so that a bad message does
// not take its neighbours with it.
func (e *enricher) enrichOrHalve(parts []part) []outcome {
	o := outcome{parts: parts}
	o.failure = pipeline.Guarded(func() error { return e.enrich(&o) })
	if o.failure == nil || len(parts) == 1 {
		return []outcome{o}
	}
	return append(e.enrichOrHalve(parts[:len(parts)/2]), e.enrichOrHalve(parts[len(parts)/2:])...)
}

func (e *enricher) enrich(o *outcome) error {
	in, err := concatenate(o.parts, e.mem)
	if err != nil {
		return err
	}
	defer in.Release()
	out, counts, err := e.transform(in)
	if err != nil {
		return err
	}
	defer out.Release()
	if out.NumRows() != in.NumRows() {
		return fmt.Errorf("the transform turned %d rows into %d", in.NumRows(), out.NumRows())
	}
	var from identity.Origin
	for _, p := range o.parts {
		from.Append(p.from)
	}
	from.Group = e.group
	out = array.NewRecordBatch(e.describe(out.Schema()), out.Columns(), out.NumRows())
	defer out.Release()
	pieces, err := wire.Encode(out, e.limit-from.Overhead())
	if err != nil {
		return err
	}
	for _, piece := range pieces {
		o.messages = append(o.messages, &kafka.Message{Value: piece.Value, Headers: from.Slice(int64(piece.Start), int64(piece.Rows)).Headers()})
	}
	o.rows, o.counts = out.NumRows(), counts
	return nil
}

func (e *enricher) describe(s *arrow.Schema) *arrow.Schema {
	last := e.described.Load()
	if last == nil || last[0] != s {
		last = &[2]*arrow.Schema{s, declared.Describe(s)}
		e.described.Store(last)
	}
	return last[1]
}
