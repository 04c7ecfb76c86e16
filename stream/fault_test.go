package stream

import (
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/photoz/photoz/internal/broker"
	"github.com/photoz/photoz/schema"
)

func TestWritesAskForEveryReplicaAndRetriesAreDropped(t *testing.T) {
	r := newEmbeddedRig(t, "")
	weak := r.embedded.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Observe: true, Count: -1,
		When: func(request kmsg.Request) bool { return request.(*kmsg.ProduceRequest).Acks != -1 }})
	for _, name := range []string{r.in, r.out} {
		// The first is refused; the second is stored, but the producer is not told so.
		for _, code := range []*kerr.Error{kerr.NotEnoughReplicas, kerr.RequestTimedOut} {
			r.embedded.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: name, Err: code})
		}
	}
	r.publish("a", 0, 1000, 100)
	r.serve()
	if s := r.export(); s.Replays < 200 || weak.Hits() > 0 {
		t.Errorf("%+v, and %d writes without full acknowledgement", s, weak.Hits())
	}
	r.wantExported(r.dir, sequence(0, 1000))
}

func TestStalledOutputHoldsBackReadingAndCommits(t *testing.T) {
	r := newEmbeddedRig(t, "")
	r.publish("a", 0, 40*blockRows, 0)
	stall := r.embedded.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: r.out, Err: kerr.NotEnoughReplicas, Count: -1})
	options := r.serveOptions()
	options.Workers, options.ShutdownTimeout = 1, 50*time.Millisecond
	var calls atomic.Int32
	stop := r.startServe(options, func(in arrow.RecordBatch) (arrow.RecordBatch, schema.Counts, error) {
		calls.Add(1)
		return double(in)
	})
	r.awaitLog("waiting for Kafka")
	r.check(stop())
	r.awaitLog("shutdown timeout")
	if calls.Load() > 4 {
		t.Errorf("%d blocks were under way", calls.Load())
	}
	stall.Remove()
	if s := r.serve(); s.AlreadyDone != 0 || s.Rows != 40*blockRows {
		t.Errorf("%+v", s)
	}
}

func TestOutageIsWaitedOut(t *testing.T) {
	data := t.TempDir()
	r := newEmbeddedRig(t, data)
	r.createTopic(r.out, 3)
	r.publish("a", 0, 100, 10)
	options := r.serveOptions()
	options.Metrics, options.SessionTimeout = NewMetrics(), 2*time.Second
	stopServe, stopExport := r.startServe(options, double), r.startExport()
	r.awaitExported(100)

	r.embedded.Close()
	r.awaitLog("waiting for Kafka")
	if code, _ := get(options.Metrics.Handler(), "/readyz"); code != http.StatusServiceUnavailable {
		t.Errorf("/readyz during the outage: %d", code)
	}
	r.embedded = must(broker.Start(r.brokers[0], data))
	r.publish("b", 100, 200, 10)
	r.awaitExported(200)
	r.check(stopServe())
	r.check(stopExport())
	r.wantExported(r.dir, sequence(0, 200))
}

func TestRefusedCommitEndsTheGeneration(t *testing.T) {
	r := newEmbeddedRig(t, "")
	r.publish("a", 0, 100, 10)
	r.embedded.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.IllegalGeneration,
		When: func(request kmsg.Request) bool {
			return request.(*kmsg.OffsetCommitRequest).Topics[0].Partitions[0].Offset > 0
		}})
	r.serve()
	if s := r.export(); s.Replays == 0 || strings.Count(r.logs.String(), "joined the group") != 2 {
		t.Errorf("%+v", s)
	}
	r.wantExported(r.dir, sequence(0, 100))
}

func TestLeadersMove(t *testing.T) {
	r := newEmbeddedRig(t, "", kfake.NumBrokers(3), kfake.ListenFn(net.Listen))
	r.createTopic(r.out, 3)
	r.publish("a", 0, 100, 10)
	stopServe, stopExport := r.startServe(r.serveOptions(), double), r.startExport()
	r.awaitExported(100)
	for _, name := range []string{r.in, r.out} {
		for p := range int32(3) {
			r.check(r.embedded.MoveTopicPartition(name, p, (r.embedded.LeaderFor(name, p)+1)%3))
		}
	}
	r.publish("b", 100, 200, 10)
	r.awaitExported(200)
	r.check(stopServe())
	r.check(stopExport())
	r.wantExported(r.dir, sequence(0, 200))
}

func TestOffsetsLostWhileReading(t *testing.T) {
	r := newEmbeddedRig(t, "")
	r.createTopic(r.out, 1)
	r.produce(r.out, 0, idMessage(0, 5), idMessage(5, 9))
	blocked := r.embedded.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.KafkaStorageError, Count: -1})
	done := make(chan error)
	go func() {
		_, err := r.Export(r.ctx, r.exportOptions())
		done <- err
	}()
	r.check(blocked.Wait(r.ctx, 1))
	r.check(r.embedded.DeleteRecords(r.out, 0, 1))
	blocked.Remove()
	r.wantError(<-done, "offsets 0 to 0 were deleted")
}
