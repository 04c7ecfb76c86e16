package stream

import (
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/internal/pipeline"
	"github.com/photoz/photoz/internal/wire"
	"github.com/photoz/photoz/schema"
)

// Transform returns one row for each row of a batch, in order, and counts for
// the metrics. It borrows its argument, the caller releases its result, and it
// is called from several goroutines. An error makes the message a dead letter.
type Transform func(arrow.RecordBatch) (arrow.RecordBatch, schema.Counts, error)

// result is what to send for one block.
type result struct {
	partition int32
	next      int64
	fetched   time.Time
	letters   []letter
	counts    []schema.Counts
}

// letter is one message for the output topic, or for the dead-letter topic.
type letter struct {
	value []byte
	from  origin
	rows  int64
	// end is the position after the rows, if they are identified by offset.
	end *position
	bad *badMessage
}

// enricher is the parallel stage of Serve.
type enricher struct {
	transform Transform
	group     string
	limit     int // of an output message
	mem       memory.Allocator
}

func (e enricher) work(b block) (result, error) {
	defer b.Release()
	r := result{partition: b.partition, next: b.next, fetched: b.fetched}
	if b.bad != nil {
		r.letters = []letter{{bad: b.bad}}
	}
	if b.parts != nil {
		e.enrichOrReject(&r, b, b.parts)
	}
	return r, nil
}

// enrichOrReject halves a block that fails, so that a bad message does not
// take its neighbours with it.
func (e enricher) enrichOrReject(r *result, b block, parts []part) {
	err := pipeline.Guarded(func() error { return e.enrich(r, b, parts) })
	switch {
	case err == nil:
	case len(parts) == 1:
		r.letters = append(r.letters, letter{bad: &badMessage{Record: parts[0].message, reason: err}})
	default:
		e.enrichOrReject(r, b, parts[:len(parts)/2])
		e.enrichOrReject(r, b, parts[len(parts)/2:])
	}
}

func (e enricher) enrich(r *result, b block, parts []part) error {
	in, err := concatenate(parts, e.mem)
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
	all := origin{group: e.group, source: b.source}
	for _, p := range parts {
		all.runs = append(all.runs, p.runs...)
	}
	pieces, err := wire.Encode(out, e.limit-all.overhead())
	if err != nil {
		return err
	}
	for _, piece := range pieces {
		l := letter{value: piece.Value, from: all, rows: int64(piece.Rows)}
		l.from.runs = sliceRuns(all.runs, int64(piece.Start), l.rows)
		if b.byOffset {
			l.end = endOf(l.from.runs[len(l.from.runs)-1], parts)
		}
		r.letters = append(r.letters, l)
	}
	r.counts = append(r.counts, counts)
	return nil
}

// endOf returns the position after a run: the start of the next message if the
// run finishes its own, since that is where another process would resume.
func endOf(last run, parts []part) *position {
	end := last.span().end
	if slices.ContainsFunc(parts, func(p part) bool { return p.last && p.runs[0].span().end == end }) {
		end = position{end.message + 1, 0}
	}
	return &end
}
