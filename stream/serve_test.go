package stream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/stream/internal/kafka"
)

func TestPublishServeExport(t *testing.T) {
	r := newRig(t)
	r.publish("a", 0, 30_000, 1000)
	if s := r.serve(); s.Rows != 30_000 || s.AlreadyDone != 0 {
		t.Errorf("first serve: %+v", s)
	}
	if s := r.export(); s.Rows != 30_000 || s.Replays != 0 {
		t.Errorf("first export: %+v", s)
	}
	if s := r.serve(); s.Rows != 0 || s.AlreadyDone != 30 {
		t.Errorf("second serve: %+v", s)
	}
	if s := r.export(); s.Rows != 0 || s.Replays != 0 || s.AlreadyDone == 0 {
		t.Errorf("second export: %+v", s)
	}
	r.wantExported(r.dir, sequence(0, 30_000))
	for _, name := range []string{r.out, r.out + ".dead"} {
		if n := r.topic(name).Partitions(); n != 3 {
			t.Errorf("%s has %d partitions, want the input's 3", name, n)
		}
	}
}

func TestSmallMessagesAreJoinedInOrder(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.in, 1)
	var values [][]byte
	for id := range int64(2000) {
		values = append(values, idMessage(id, id+1))
	}
	r.produce(r.in, 0, values...)
	var calls atomic.Int32
	must(r.Serve(r.ctx, r.serveOptions(), func(in arrow.RecordBatch) (arrow.RecordBatch, schema.Counts, error) {
		calls.Add(1)
		return double(in)
	}))
	if calls.Load() > 10 {
		t.Errorf("%d calls of the transform for 2000 rows", calls.Load())
	}
	if rows := header(r.consume(r.out)[0], "photoz.rows"); !strings.HasPrefix(rows, "[[0,0,1],[1,0,1],[2,0,1],") {
		t.Errorf("photoz.rows = %.60s", rows)
	}
	r.export()
	if !slices.Equal(r.exported(r.dir), sequence(0, 2000)) {
		t.Error("the rows are not in input order")
	}
}

func TestUnusualMessagesAreServed(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.in, 1)
	r.produce(r.in, 0,
		nil, // a tombstone
		idMessage(0, 0),
		encode([]arrow.RecordBatch{idBatch("id", 0, 5, nil), idBatch("id", 5, 5, nil), idBatch("id", 5, 9, nil)}),
		encode([]arrow.RecordBatch{idBatch("id", 9, 20, nil)}, ipc.WithZstd()),
		encode([]arrow.RecordBatch{idBatch("id", 20, 30, map[string]string{"pandas": "{}"})}, ipc.WithLZ4()),
		idMessage(30, 30_000),
		nil)
	for i, codec := range []kgo.CompressionCodec{kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		record := &kgo.Record{Topic: r.in, Value: idMessage(30_000+100*int64(i), 30_100+100*int64(i))}
		r.check(r.newClient(kgo.ProducerBatchCompression(codec)).ProduceSync(r.ctx, record).FirstErr())
	}
	if s := r.serve(); s.DeadLetters != 0 {
		t.Errorf("%+v", s)
	}
	r.export()
	r.wantExported(r.dir, sequence(0, 30_400))
}

func TestOutputFitsTheTopicsLimit(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.in, 1, "max.message.bytes", "30000")
	r.createTopic(r.out, 1, "max.message.bytes", "10000")
	r.publish("a", 0, 20_000, 0)
	for id := int64(20_000); id < 20_300; id += 3 {
		r.produce(r.in, 0, idMessage(id, id+3))
	}
	r.serve()
	r.export()
	r.wantExported(r.dir, sequence(0, 20_300))
}

func TestRefusedWriteIsAnErrorAndNotCommitted(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.out, 1, "max.message.bytes", "10000")
	r.publish("a", 0, 5000, 0)
	options := r.serveOptions()
	options.MaxMessageBytes = 500_000
	_, err := r.Serve(r.ctx, options, double)
	r.wantError(err, r.out, "--max-message-bytes")
	if s := r.serve(); s.Rows != 5000 {
		t.Errorf("%+v", s)
	}
}

func TestTransactions(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.in, 1)
	producer := r.newClient(kgo.TransactionalID(r.in))
	begin := func(from, to int64) {
		r.check(producer.BeginTransaction())
		r.check(producer.ProduceSync(r.ctx, &kgo.Record{Topic: r.in, Value: idMessage(from, to)}).FirstErr())
	}
	for i, end := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
		begin(10*int64(i), 10*int64(i)+10)
		r.check(producer.EndTransaction(r.ctx, end))
	}
	begin(40, 50) // left open
	r.await("the markers", func() bool { return must(r.client.Locate(r.ctx, r.topic(r.in), kafka.StableEnd))[0] == 8 })
	if s := r.serve(); s.Rows != 20 || s.DeadLetters != 0 {
		t.Errorf("%+v", s)
	}
	r.export()
	r.wantExported(r.dir, sequence(0, 10), sequence(20, 30))
	if n := r.rangesInState(); n != 1 {
		t.Errorf("the state has %d ranges, want one across the markers", n)
	}
}

func TestBadMessagesBecomeDeadLetters(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.in, 1)
	r.createTopic(r.out+".dead", 1, "max.message.bytes", "100000")
	good := idMessage(0, 10)
	zeros := idBatch("id", 0, 1, nil)
	zeros = must(concatenate(slices.Repeat([]part{{batch: zeros}}, 50_000), r.mem))
	defer zeros.Release()
	bad := []struct {
		record  kgo.Record
		reason  string
		pointer bool
	}{
		{record: kgo.Record{Key: []byte("k"), Value: []byte("id,mag\n1,2\n"), Headers: []kgo.RecordHeader{{Key: "theirs", Value: []byte("v")}}}, reason: "Arrow"},
		{record: kgo.Record{Value: []byte{}}},
		{record: kgo.Record{Value: good[:len(good)-20]}},
		{record: kgo.Record{Value: encode([]arrow.RecordBatch{idBatch("other", 0, 9000, nil)}, ipc.WithZstd())}, reason: "no column id"},
		{record: kgo.Record{Value: idMessage(poisonID, poisonID+1)}, reason: "poison"},
		{record: kgo.Record{Value: encode([]arrow.RecordBatch{zeros}, ipc.WithZstd())}},
		{record: kgo.Record{Value: good, Headers: []kgo.RecordHeader{{Key: "photoz.version", Value: []byte("2")}}}, reason: "upgrade"},
		{record: kgo.Record{Value: make([]byte, 200_000)}, pointer: true},
	}
	for i, b := range bad {
		b.record.Topic = r.in
		r.check(r.other.ProduceSync(r.ctx, &b.record).FirstErr())
		r.produce(r.in, 0, idMessage(int64(i), int64(i)+1))
	}
	bomb := &kgo.Record{Topic: r.in, Value: make([]byte, 8<<20)}
	r.check(r.newClient(kgo.ProducerBatchCompression(kgo.ZstdCompression())).ProduceSync(r.ctx, bomb).FirstErr())
	r.produce(r.in, 0, idMessage(8, 9))

	options := r.serveOptions()
	options.MaxDecodedBytes, options.MaxBadRun = 300_000, 2
	must(r.Serve(r.ctx, options, double))
	r.export()
	r.wantExported(r.dir, sequence(0, 9))

	letters := r.consume(r.out + ".dead")
	if len(letters) != len(bad)+1 {
		t.Fatalf("%d dead letters, want %d", len(letters), len(bad)+1)
	}
	for i, b := range bad {
		l, want := letters[i], b.record.Value
		if b.pointer {
			want = nil
		}
		reason := header(l, "photoz.dead.reason")
		if !bytes.Equal(l.Value, want) || !bytes.Equal(l.Key, b.record.Key) || header(l, "theirs") != header(&b.record, "theirs") ||
			reason == "" || !strings.Contains(reason, b.reason) || (header(l, "photoz.dead.pointer") == "true") != b.pointer ||
			header(l, "photoz.dead.topic") != r.in || header(l, "photoz.dead.offset") != fmt.Sprint(2*i) {
			t.Errorf("dead letter %d has %d bytes and the headers %q", i, len(l.Value), l.Headers)
		}
	}
	if l := letters[len(bad)]; header(l, "photoz.dead.pointer") != "true" || !strings.Contains(header(l, "photoz.dead.reason"), "decompressed") {
		t.Errorf("the compressed batch gave the headers %q", l.Headers)
	}
}

func TestMissingTopicIsNamedAndNotCreated(t *testing.T) {
	r := newRig(t)
	_, err := r.Serve(r.ctx, r.serveOptions(), double)
	r.wantError(err, r.in, "does not exist")
	if r.exists(r.in) || r.exists(r.out) {
		t.Error("a topic was created")
	}
}

func TestDeletedTopicStopsServe(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.in, 1)
	options := r.serveOptions()
	options.Drain = false
	done := make(chan error)
	go func() {
		_, err := r.Serve(r.ctx, options, double)
		done <- err
	}()
	r.awaitLog("joined the group")
	r.deleteTopic(r.in)
	r.wantError(<-done, r.in, "does not exist")
	if r.exists(r.in) {
		t.Error("the topic was created again")
	}
}

func TestLostOffsetsStopTheService(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.in, 1)
	r.produce(r.in, 0, idMessage(0, 1))
	r.serve()
	r.produce(r.in, 0, idMessage(1, 2), idMessage(2, 3), idMessage(3, 4))
	r.expire(r.in, 0, 3)

	options := r.serveOptions()
	_, err := r.Serve(r.ctx, options, double)
	r.wantError(err, "offsets 1 to 2 were deleted", "--skip-lost")
	options.SkipLost = true
	must(r.Serve(r.ctx, options, double))
	r.export()
	r.wantExported(r.dir, []int64{0, 3})
}

func (r *rig) moveGroup(group string, offset int64) {
	partition := kmsg.NewOffsetCommitRequestTopicPartition()
	partition.Offset = offset
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group = group
	request.Topics = []kmsg.OffsetCommitRequestTopic{
		{Topic: r.in, TopicID: r.topic(r.in).ID, Partitions: []kmsg.OffsetCommitRequestTopicPartition{partition}},
	}
	r.check(kerr.ErrorForCode(must(request.RequestWith(r.ctx, r.other)).Topics[0].Partitions[0].ErrorCode))
}

func TestOffsetPastTheEndIsAnError(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.in, 1)
	r.produce(r.in, 0, idMessage(0, 1))
	r.moveGroup(r.serve().Group, 50)
	_, err := r.Serve(r.ctx, r.serveOptions(), double)
	r.wantError(err, "is 50", "ends at 1", "--skip-lost")
}

func TestMembersShareWorkAndNewPartitions(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.in, 2)
	r.createTopic(r.out, 1)
	options := r.serveOptions()
	options.SessionTimeout = 3 * time.Second
	var rows [2]atomic.Int64
	var stops []func() error
	for i := range rows {
		stops = append(stops, r.startServe(options, func(in arrow.RecordBatch) (arrow.RecordBatch, schema.Counts, error) {
			rows[i].Add(in.NumRows())
			return double(in)
		}))
	}
	stopExport := r.startExport()
	var sent int64
	send := func(partition int32) {
		r.produce(r.in, partition, idMessage(sent, sent+10))
		sent += 10
	}
	r.await("both members to work", func() bool {
		send(0)
		send(1)
		return rows[0].Load() > 0 && rows[1].Load() > 0
	})
	request := &kmsg.CreatePartitionsRequest{TimeoutMillis: 60000, Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: r.in, Count: 4}, {Topic: r.out, Count: 4}}}
	must(request.RequestWith(r.ctx, r.other))
	r.await("the partitions", func() bool {
		return r.topic(r.in).Partitions()+r.topic(r.out).Partitions() == 8
	})
	r.other = r.newClient()
	send(2)
	send(3)
	r.awaitExported(int(sent))

	// A newcomer writes to the output's new partitions, which the export must notice.
	r.check(errors.Join(stops[0](), stops[1]()))
	send(3)
	if s := r.serve(); s.Rows != 10 {
		t.Errorf("the members left %d rows uncommitted", s.Rows-10)
	}
	r.awaitExported(int(sent))
	r.check(stopExport())
	r.wantExported(r.dir, sequence(0, sent))
}

func TestStopFinishesTheWorkUnderWay(t *testing.T) {
	r := newRig(t)
	r.publish("a", 0, 100, 0)
	for _, drain := range []bool{false, true} {
		ctx, stop := context.WithCancel(r.ctx)
		options := r.serveOptions()
		options.Drain, options.Group = drain, fmt.Sprint(r.in, drain)
		_, err := r.Serve(ctx, options, func(in arrow.RecordBatch) (arrow.RecordBatch, schema.Counts, error) {
			stop()
			return double(in)
		})
		if errors.Is(err, context.Canceled) != drain || !drain && err != nil {
			t.Errorf("with Drain %v: %v", drain, err)
		}
		options.Drain = true
		if s := must(r.Serve(r.ctx, options, double)); s.Rows != 0 || s.AlreadyDone != 1 {
			t.Errorf("after the stop: %+v", s)
		}
	}
}

func get(handler http.Handler, path string) (int, string) {
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	return response.Code, string(must(io.ReadAll(response.Body)))
}

func TestMetrics(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.in, 1)
	options := r.serveOptions()
	options.Metrics = NewMetrics()
	handler := options.Metrics.Handler()
	if code, _ := get(handler, "/healthz"); code != http.StatusOK {
		t.Errorf("/healthz: %d", code)
	}
	if code, _ := get(handler, "/readyz"); code != http.StatusServiceUnavailable {
		t.Errorf("/readyz before the start: %d", code)
	}
	gate := make(chan struct{})
	r.produce(r.in, 0, idMessage(0, 8), []byte("junk"))
	stop := r.startServe(options, func(in arrow.RecordBatch) (arrow.RecordBatch, schema.Counts, error) {
		<-gate
		out, counts, err := double(in)
		counts.Flags[0] = 3
		counts.Bands = []schema.BandDrift{{Band: "r", N: 8, Template: 0.75, Training: -0.5}}
		return out, counts, err
	})
	awaitLines := func(lines ...string) {
		for _, line := range lines {
			r.await(line, func() bool {
				_, text := get(handler, "/metrics")
				return strings.Contains(text, line+"\n")
			})
		}
	}
	awaitLines(`photoz_lag_messages{partition="0"} 2`)
	close(gate)
	awaitLines(`photoz_lag_messages{partition="0"} 0`, "photoz_rows_total 8", "photoz_dead_letters_total 1", "photoz_latency_seconds_count 2",
		`photoz_flagged_rows_total{flag="band_missing"} 3`, `photoz_band_drift_rows_total{band="r"} 8`,
		`photoz_band_drift_mag_sum{band="r",reference="templates"} 0.75`, `photoz_band_drift_mag_sum{band="r",reference="training"} -0.5`)
	if code, _ := get(handler, "/readyz"); code != http.StatusOK {
		t.Errorf("/readyz while serving: %d", code)
	}
	r.check(stop())
}

func TestContradictoryOptionsFailAtOnce(t *testing.T) {
	for want, options := range map[string]ServeOptions{
		"both read and written": {In: "a", Out: "a"},
		"In must differ":        {In: "a.dead", Out: "a"},
		"a topic of its own":    {In: "a", Out: "b", ReadOptions: ReadOptions{DeadLetter: "b"}},
		"cannot name a topic":   {In: "a b", Out: "c"},
		"cannot be negative":    {In: "a", Out: "b", Workers: -1},
	} {
		if _, err := new(Cluster).Serve(t.Context(), options, double); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
