package stream

import (
	"errors"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/schema"
)

func misconfigured(arrow.RecordBatch) (arrow.RecordBatch, schema.Counts, error) {
	return nil, schema.Counts{}, errors.New("no column mag_r")
}

func TestAMisconfiguredServeLeavesTheBacklog(t *testing.T) {
	for name, messages := range map[string]int64{"a long run": 250, "a drain with nothing else": 2} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.publish("a", 0, messages, 1)
			for range 3 {
				_, err := r.Serve(r.ctx, r.serveOptions(), misconfigured)
				r.wantKind(err, ErrBadRun, "no column mag_r", "--skip-bad")
			}
			if s := r.serve(); s.Rows != messages || len(r.consume(r.out+".dead")) > 0 {
				t.Errorf("%+v", s)
			}
			r.export()
			r.wantExported(r.dir, sequence(0, messages))
		})
	}
}

func TestAStoppedServeCommitsNoBadRunThatWasAllItSaw(t *testing.T) {
	r := newRig(t)
	r.publish("a", 0, 5, 1)
	stop := r.startServe(r.serveOptions(), misconfigured)
	r.awaitLog("bad message") // a live stream does not keep its dead letters waiting
	r.check(stop())
	if s := r.serve(); s.Rows != 5 {
		t.Errorf("%+v", s)
	}
}

func TestGoodMessagesElsewhereDoNotHideABadRun(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.in, 3)
	for partition := range int32(3) {
		r.produce(r.in, partition, append([][]byte{idMessage(int64(partition), int64(partition)+1)}, slices.Repeat([][]byte{[]byte("junk")}, 40)...)...)
	}
	r.wantKind(r.serveError(), ErrBadRun, "100 in a row")
	for partition, offset := range r.committed() {
		if offset > 1 {
			t.Errorf("partition %d is committed up to %d", partition, offset)
		}
	}
}

func TestSkipBadIsTheWayPastBadMessages(t *testing.T) {
	r := newRig(t)
	values := slices.Concat([][]byte{idMessage(0, 5)}, slices.Repeat([][]byte{[]byte("junk")}, 130), [][]byte{idMessage(5, 9)})
	for _, name := range []string{r.in, r.out} {
		r.createTopic(name, 1)
		r.produce(name, 0, values...)
	}
	serving, exporting := r.serveOptions(), r.exportOptions()
	serving.Out = r.in + ".other"
	for range 2 {
		_, err := r.Serve(r.ctx, serving, double)
		r.wantKind(err, ErrBadRun, "offset 100")
		r.wantKind(r.exportError(), ErrBadRun, "offset 100")
	}
	serving.SkipBad, exporting.SkipBad = true, true
	if s := must(r.Serve(r.ctx, serving, double)); s.AlreadyDone != 1 || s.DeadLetters != 130 || s.Rows != 4 {
		t.Errorf("%+v", s)
	}
	if s := must(r.Export(r.ctx, exporting)); s.AlreadyDone != 1 || s.DeadLetters != 130 || s.Rows != 4 {
		t.Errorf("%+v", s)
	}
	r.wantExported(r.dir, sequence(0, 9))
}
