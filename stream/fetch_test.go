package stream

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/photoz/photoz/schema"
)

func TestTheSizeLimitAppliesToEachMessageWhateverItsCompression(t *testing.T) {
	r := newRig(t)
	r.createTopic(r.in, 1)
	const rows, rowBytes = 4000, 16
	random := rand.New(rand.NewPCG(3, 4))
	record := func(rows int, options ...ipc.Option) *kgo.Record {
		ids := make([]int64, rows)
		for i := range ids {
			ids[i] = random.Int64N(1 << 40)
		}
		s := arrow.NewSchema([]arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64}, {Name: "copy", Type: arrow.PrimitiveTypes.Int64}}, nil)
		batch := array.NewRecordBatch(s, slices.Repeat([]arrow.Array{int64Column(ids)}, 2), int64(rows))
		return &kgo.Record{Topic: r.in, Value: encode([]arrow.RecordBatch{batch}, options...)}
	}
	codecs := []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}
	for _, codec := range codecs {
		// The four go in one Kafka batch. Three are exactly at the limit, and one is a row over.
		client := r.newClient(kgo.ProducerBatchCompression(codec), kgo.ManualFlushing())
		for _, message := range []*kgo.Record{record(rows), record(rows + 1), record(rows, ipc.WithZstd()), record(rows, ipc.WithLZ4())} {
			client.Produce(r.ctx, message, nil)
		}
		r.check(client.Flush(r.ctx))
	}
	options := r.serveOptions()
	options.MaxDecodedBytes = rows * rowBytes
	s := must(r.Serve(r.ctx, options, func(in arrow.RecordBatch) (arrow.RecordBatch, schema.Counts, error) {
		in.Retain()
		return in, schema.Counts{Rows: int(in.NumRows())}, nil
	}))
	if int(s.Rows) != 3*rows*len(codecs) || int(s.DeadLetters) != len(codecs) {
		t.Errorf("%+v", s)
	}
}
