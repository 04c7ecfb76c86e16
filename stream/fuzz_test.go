package stream

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/photoz/photoz/stream/internal/identity"
	"github.com/photoz/photoz/stream/internal/kafka"
	"github.com/photoz/photoz/stream/internal/wire"
)

// Whatever a message holds, it gives rows that its headers account for, or a dead letter.
func FuzzMessage(f *testing.F) {
	f.Add(idMessage(0, 3), "", "")
	f.Add(idMessage(0, 3), "[[0,5,1],[2,0,2]]", "[0,5,3,0]")
	f.Add(idMessage(0, 3), "[[0,9223372036854775807,3]]", "null")
	f.Add(encode([]arrow.RecordBatch{idBatch("id", 0, 50, nil), idBatch("id", 0, 1, nil)}, ipc.WithZstd()), "", "")
	f.Fuzz(func(t *testing.T, value []byte, runs, covered string) {
		message := &kgo.Record{Offset: 1, Value: value}
		if runs != "" {
			message.Headers = []kgo.RecordHeader{
				{Key: "photoz.version", Value: []byte("1")}, {Key: "photoz.source", Value: []byte("s")},
				{Key: "photoz.rows", Value: []byte(runs)}, {Key: "photoz.span", Value: []byte(covered)},
			}
		}
		chunks := func(yield func(kafka.Chunk, error) bool) {
			yield(kafka.Chunk{Messages: []*kgo.Record{{Value: idMessage(0, 1)}, message, {Offset: 2, Value: idMessage(1, 2)}}, Next: 3}, nil)
		}
		gather := gatherer{limit: 1 << 20, maxRuns: identity.MaxRuns, mem: memory.DefaultAllocator}
		enrich := enricher{transform: double, limit: 4000, mem: memory.DefaultAllocator}
		var rows, next int64
		for b, err := range gather.blocks(kafka.Offsets{}, chunks) {
			r := must(enrich.work(must(b, err)))
			next = r.next
			if r.bad != nil && r.bad.Message != message {
				t.Fatalf("a neighbour was rejected: %v", r.bad.reason)
			}
			for _, o := range r.outcomes {
				if o.failure != nil && o.parts[0].message != message {
					t.Fatalf("a neighbour failed: %v", o.failure)
				}
				for _, m := range o.messages {
					n := must(wire.Decode(m.Value, 1<<20, nil))[0].NumRows()
					if _, _, err := identity.Parse(m.Headers, n); err != nil {
						t.Fatal(err)
					}
					rows += n
				}
			}
		}
		if rows < 2 || next != 3 {
			t.Fatalf("%d rows, up to offset %d", rows, next)
		}
	})
}
