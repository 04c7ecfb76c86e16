package stream

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/internal/broker"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/stream/internal/kafka"
)

// rig is a broker, our connection to it, and another library's client, which
// plays the other programs and checks what we wrote.
type rig struct {
	*testing.T
	*Cluster
	ctx          context.Context
	embedded     *broker.Broker // nil on Apache Kafka
	other        *kgo.Client
	logs         *syncBuffer
	mem          *memory.CheckedAllocator
	brokers      []string
	in, out, dir string
}

// newRig uses the brokers that TEST_KAFKA_BROKERS names, or else an embedded one.
func newRig(t *testing.T) *rig {
	if brokers := os.Getenv("TEST_KAFKA_BROKERS"); brokers != "" {
		return connectRig(t, strings.Split(brokers, ","))
	}
	return newEmbeddedRig(t, "")
}

// newEmbeddedRig is for tests that make the broker misbehave.
func newEmbeddedRig(t *testing.T, dataDir string, options ...kfake.Opt) *rig {
	b := must(broker.Start("127.0.0.1:0", dataDir, options...))
	var r *rig
	t.Cleanup(func() { r.embedded.Close() })
	r = connectRig(t, b.ListenAddrs())
	r.embedded = b
	return r
}

func connectRig(t *testing.T, brokers []string) *rig {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	name := rand.Text()
	r := &rig{
		T: t, ctx: ctx, brokers: brokers, logs: new(syncBuffer), mem: memory.NewCheckedAllocator(memory.DefaultAllocator),
		in: name + ".in", out: name + ".out", dir: filepath.Join(t.TempDir(), "release"),
	}
	r.Cluster = must(Connect(ctx, config.Kafka{Brokers: brokers}, slog.New(slog.NewTextHandler(r.logs, nil))))
	r.other = r.newClient()
	t.Cleanup(func() {
		cancel()
		r.Close()
		r.mem.AssertSize(t, 0)
		if t.Failed() {
			t.Log(r.logs.String())
		}
	})
	return r
}

func (r *rig) newClient(options ...kgo.Opt) *kgo.Client {
	client := must(kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(r.brokers...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(20 * time.Millisecond), kgo.UnknownTopicRetries(-1), kgo.ProducerLinger(0),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(16 << 20),
	}, options...)...))
	r.Cleanup(client.Close)
	return client
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) wantError(err error, words ...string) {
	r.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(config.Explain(err), word) {
			r.Fatalf("got error %v, want one with %q", err, word)
		}
	}
}

func (r *rig) wantKind(err, kind error, words ...string) {
	r.Helper()
	if !errors.Is(err, kind) {
		r.Fatalf("got error %v, want %q", err, kind)
	}
	r.wantError(err, words...)
}

func (r *rig) await(what string, done func() bool) {
	r.Helper()
	for !done() {
		if kafka.Sleep(r.ctx, 10*time.Millisecond) != nil {
			r.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (r *rig) awaitLog(text string) {
	r.Helper()
	r.await("the log line "+text, func() bool { return strings.Contains(r.logs.String(), text) })
}

type syncBuffer struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.String()
}

// createTopic takes settings as pairs of name and value.
func (r *rig) createTopic(name string, partitions int32, settings ...string) {
	topic := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: partitions, ReplicationFactor: -1}
	for pair := range slices.Chunk(settings, 2) {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: pair[0], Value: &pair[1]})
	}
	request := &kmsg.CreateTopicsRequest{TimeoutMillis: 60000, Topics: []kmsg.CreateTopicsRequestTopic{topic}}
	r.check(kerr.ErrorForCode(must(request.RequestWith(r.ctx, r.other)).Topics[0].ErrorCode))
	r.await("the new topic", func() bool { return r.exists(name) })
}

func (r *rig) deleteTopic(name string) {
	request := &kmsg.DeleteTopicsRequest{TimeoutMillis: 60000, TopicNames: []string{name}, Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: &name}}}
	r.check(kerr.ErrorForCode(must(request.RequestWith(r.ctx, r.other)).Topics[0].ErrorCode))
	r.await("the topic to go", func() bool { return !r.exists(name) })
	r.other = r.newClient()
}

func (r *rig) exists(name string) bool {
	request := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &name}}}
	return must(request.RequestWith(r.ctx, r.other)).Topics[0].ErrorCode == 0
}

func (r *rig) topic(name string) kafka.Topic { return must(r.client.Find(r.ctx, name)) }

// expire deletes the messages of a partition before an offset, or all of them for -1.
func (r *rig) expire(topic string, partition int32, offset int64) {
	request := &kmsg.DeleteRecordsRequest{TimeoutMillis: 60000, Topics: []kmsg.DeleteRecordsRequestTopic{
		{Topic: topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: partition, Offset: offset}}},
	}}
	r.check(kerr.ErrorForCode(must(request.RequestWith(r.ctx, r.other)).Topics[0].Partitions[0].ErrorCode))
}

// forgetGroup does what Kafka does to a group that has been idle for a week.
func (r *rig) forgetGroup(group string) {
	r.await("the group to go", func() bool {
		return must((&kmsg.DeleteGroupsRequest{Groups: []string{group}}).RequestWith(r.ctx, r.other)).Groups[0].ErrorCode == 0
	})
}

func (r *rig) committed() kafka.Offsets {
	return must(r.client.Committed(r.ctx, "photoz:"+r.in+":"+r.out, r.topic(r.in)))
}

func (r *rig) produce(topic string, partition int32, values ...[]byte) {
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: topic, Partition: partition, Value: value})
	}
	r.check(r.other.ProduceSync(r.ctx, records...).FirstErr())
}

// consume returns every message of a topic that has no transactions.
func (r *rig) consume(name string) (records []*kgo.Record) {
	var total int64
	for _, end := range must(r.client.Locate(r.ctx, r.topic(name), kafka.LogEnd)) {
		total += end
	}
	client := r.newClient(kgo.ConsumeTopics(name))
	for int64(len(records)) < total {
		records = append(records, client.PollFetches(r.ctx).Records()...)
		r.check(r.ctx.Err())
	}
	return records
}

func header(record *kgo.Record, key string) string {
	for _, h := range record.Headers {
		if h.Key == key {
			return string(h.Value)
		}
	}
	return ""
}

func sequence(from, to int64) (ids []int64) {
	for id := from; id < to; id++ {
		ids = append(ids, id)
	}
	return ids
}

func int64Column(values []int64) arrow.Array {
	builder := array.NewInt64Builder(memory.DefaultAllocator)
	builder.AppendValues(values, nil)
	return builder.NewArray()
}

// idBatch has one column with the ids from one number up to another.
func idBatch(column string, from, to int64, metadata map[string]string) arrow.RecordBatch {
	pairs := arrow.MetadataFrom(metadata)
	s := arrow.NewSchema([]arrow.Field{{Name: column, Type: arrow.PrimitiveTypes.Int64}}, &pairs)
	return array.NewRecordBatch(s, []arrow.Array{int64Column(sequence(from, to))}, to-from)
}

func encode(batches []arrow.RecordBatch, options ...ipc.Option) []byte {
	var value bytes.Buffer
	writer := ipc.NewWriter(&value, append(options, ipc.WithSchema(batches[0].Schema()))...)
	for _, batch := range batches {
		must(0, writer.Write(batch))
	}
	must(0, writer.Close())
	return value.Bytes()
}

// idMessage is a good message with the ids from one number up to another.
func idMessage(from, to int64) []byte {
	return encode([]arrow.RecordBatch{idBatch("id", from, to, nil)})
}

const poisonID = -13

// double is the tests' transform. It adds a column with twice the id.
func double(in arrow.RecordBatch) (arrow.RecordBatch, schema.Counts, error) {
	if in.NumCols() != 1 || in.ColumnName(0) != "id" {
		return nil, schema.Counts{}, errors.New("no column id")
	}
	twice := slices.Clone(in.Column(0).(*array.Int64).Int64Values())
	for i, id := range twice {
		if id == poisonID {
			panic("poison")
		}
		twice[i] = 2 * id
	}
	s := must(in.Schema().AddField(1, arrow.Field{Name: "twice", Type: arrow.PrimitiveTypes.Int64}))
	return array.NewRecordBatch(s, []arrow.Array{in.Column(0), int64Column(twice)}, in.NumRows()), schema.Counts{Rows: len(twice)}, nil
}

func batchesOf(batches ...arrow.RecordBatch) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		for _, batch := range batches {
			if !yield(batch, nil) {
				return
			}
		}
	}
}

func (r *rig) publish(source string, from, to int64, messageRows int) {
	p := must(r.NewPublisher(r.ctx, PublishOptions{Topic: r.in, Partitions: 3, MessageRows: messageRows}))
	if rows := must(p.Publish(r.ctx, source, batchesOf(idBatch("id", from, to, nil)))); rows != to-from {
		r.Fatalf("published %d rows, want %d", rows, to-from)
	}
}

func (r *rig) serveOptions() ServeOptions {
	return ServeOptions{In: r.in, Out: r.out, Allocator: r.mem, ReadOptions: ReadOptions{Drain: true}}
}

func (r *rig) exportOptions() ExportOptions {
	return ExportOptions{Topic: r.out, Dir: r.dir, Allocator: r.mem, ReadOptions: ReadOptions{Drain: true}}
}

func (r *rig) serve() ServeSummary {
	r.Helper()
	summary, err := r.Serve(r.ctx, r.serveOptions(), double)
	r.check(err)
	return summary
}

func (r *rig) serveError() error {
	_, err := r.Serve(r.ctx, r.serveOptions(), double)
	return err
}

func (r *rig) exportError() error {
	_, err := r.Export(r.ctx, r.exportOptions())
	return err
}

func (r *rig) export() ExportSummary {
	r.Helper()
	summary, err := r.Export(r.ctx, r.exportOptions())
	r.check(err)
	return summary
}

// background starts work and returns a function that stops it and gives its error.
func (r *rig) background(work func(context.Context) error) (stop func() error) {
	ctx, cancel := context.WithCancel(r.ctx)
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()
	stop = sync.OnceValue(func() error {
		cancel()
		return <-done
	})
	r.Cleanup(func() { _ = stop() })
	return stop
}

func (r *rig) startServe(options ServeOptions, transform Transform) (stop func() error) {
	options.Drain = false
	return r.background(func(ctx context.Context) error {
		_, err := r.Serve(ctx, options, transform)
		return err
	})
}

func (r *rig) startExport() (stop func() error) {
	options := r.exportOptions()
	options.Drain, options.FileAge = false, 20*time.Millisecond
	return r.background(func(ctx context.Context) error {
		_, err := r.Export(ctx, options)
		return err
	})
}

// exported reads the ids of a data set, in file order, and checks what double added.
func (r *rig) exported(dir string) (ids []int64) {
	r.Helper()
	for _, path := range must(filepath.Glob(filepath.Join(dir, "*.parquet"))) {
		table := must(pqarrow.ReadTable(r.ctx, bytes.NewReader(must(os.ReadFile(path))), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator))
		for rows := array.NewTableReader(table, 0); rows.Next(); {
			batch := rows.RecordBatch()
			for i, id := range batch.Column(0).(*array.Int64).Int64Values() {
				if batch.NumCols() > 1 && batch.Column(1).ValueStr(i) != fmt.Sprint(2*id) {
					r.Fatalf("%s: id %d has %s beside it", path, id, batch.Column(1).ValueStr(i))
				}
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func (r *rig) wantExported(dir string, want ...[]int64) {
	r.Helper()
	got, all := r.exported(dir), slices.Concat(want...)
	slices.Sort(got)
	slices.Sort(all)
	if !slices.Equal(got, all) {
		r.Fatalf("%s has %d rows, %d of them distinct; want %d", dir, len(got), len(slices.Compact(got)), len(all))
	}
}

func (r *rig) awaitExported(rows int) {
	r.Helper()
	r.await("the export", func() bool { return len(r.exported(r.dir)) >= rows })
}
