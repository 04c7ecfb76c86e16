package stream_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/internal/broker"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/stream"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Rows that are published twice are exported once.
func Example() {
	ctx := context.Background()
	kafka := must(broker.Start("127.0.0.1:0", ""))
	defer kafka.Close()
	dir := must(os.MkdirTemp("", "release"))
	defer func() { _ = os.RemoveAll(dir) }()

	cluster := must(stream.Connect(ctx, config.Kafka{Brokers: []string{kafka.Address()}}, nil))
	defer cluster.Close()

	columns := arrow.NewSchema([]arrow.Field{{Name: "mag_r", Type: arrow.PrimitiveTypes.Float32}}, nil)
	catalogue := func(yield func(arrow.RecordBatch, error) bool) {
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, columns, strings.NewReader(`[{"mag_r": 17.2}, {"mag_r": 19.5}]`))
		yield(batch, err)
	}
	publisher := must(cluster.NewPublisher(ctx, stream.PublishOptions{Topic: "photometry"}))
	must(publisher.Publish(ctx, "night 1", catalogue))
	must(publisher.Publish(ctx, "night 1", catalogue))

	// A model's Enricher.Enrich goes here.
	unchanged := func(batch arrow.RecordBatch) (arrow.RecordBatch, schema.Counts, error) {
		batch.Retain()
		return batch, schema.Counts{}, nil
	}
	drain := stream.ReadOptions{Drain: true}
	served := must(cluster.Serve(ctx, stream.ServeOptions{In: "photometry", Out: "redshifts", ReadOptions: drain}, unchanged))
	exported := must(cluster.Export(ctx, stream.ExportOptions{Topic: "redshifts", Dir: dir, ReadOptions: drain}))
	fmt.Println(served.Rows, "served,", exported.Rows, "exported")
	// Output: 4 served, 2 exported
}
