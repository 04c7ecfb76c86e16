package stream

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/stream/internal/kafka"
)

const firstImplausibleID = 1000

// mostlyPlausible, like a check of units, needs ten rows to see a fault.
func mostlyPlausible(rows arrow.RecordBatch) error {
	implausible := 0
	for _, id := range rows.Column(0).(*array.Int64).Int64Values() {
		if id >= firstImplausibleID {
			implausible++
		}
	}
	if rows.NumRows() >= 10 && 2*implausible > int(rows.NumRows()) {
		return errors.New("wrong unit")
	}
	return nil
}

func TestARefusedSourceIsLeftUncommitted(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.in, 1)
	r.publish("good", 0, 200, 0)
	r.publish("wrong", 1000, 1020, 1)
	r.publish("later", 200, 205, 0)
	options := r.serveOptions()
	options.Check = mostlyPlausible
	for range 2 {
		_, err := r.Serve(r.ctx, options, double)
		r.wantKind(err, ErrRefusedSource, "wrong unit", `"wrong"`, "--skip-bad")
		r.export()
		r.wantExported(r.dir, sequence(0, 200))
	}
	options.SkipBad = true
	if s := must(r.Serve(r.ctx, options, double)); s.DeadLetters != 20 {
		t.Errorf("%+v", s)
	}
	r.export()
	r.wantExported(r.dir, sequence(0, 205))
}

// trickle sends one row at a time to two partitions, each after the last is served.
func (r *rig) trickle(ids []int64, failed <-chan error) error {
	for i, id := range ids {
		r.produce(r.in, int32(i%2), idMessage(id, id+1))
		r.await("the row", func() bool {
			return len(failed) > 0 || must(r.client.Locate(r.ctx, r.topic(r.out), kafka.LogEnd)).Sum() > int64(i)
		})
		if len(failed) > 0 {
			return <-failed
		}
		if i == 5 {
			time.Sleep(2 * commitInterval) // time to commit these, which are too few to judge
		}
	}
	return nil
}

func TestRowsThatComeOneByOneAreJudgedTogether(t *testing.T) {
	for name, ids := range map[string][]int64{"wrong": sequence(1000, 1050), "odd at first": append(sequence(1000, 1012), sequence(0, 30)...)} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.createTopic(r.in, 2)
			r.createTopic(r.out, 2)
			options := r.serveOptions()
			options.Check, options.Drain = mostlyPlausible, false
			failed := make(chan error, 1)
			stop := r.background(func(ctx context.Context) error {
				_, err := r.Serve(ctx, options, double)
				failed <- err
				return err
			})
			err := r.trickle(ids, failed)
			if name == "wrong" {
				r.wantKind(err, ErrRefusedSource)
				if committed := r.committed(); committed.Sum() != 0 {
					t.Errorf("committed %v", committed)
				}
				return
			}
			r.check(err)
			r.await("a commit once the stream is quiet", func() bool { return r.committed().Sum() == int64(len(ids)) })
			r.check(stop())
		})
	}
}
