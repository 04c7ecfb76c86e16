package stream

import (
	"context"
	"fmt"

	"github.com/segmentio/kafka-go"
)

// framingBytes covers what Kafka adds to a message's key, value and headers.
const framingBytes = 128

// sink writes to one topic. It is safe for concurrent use.
type sink struct {
	cluster    *Cluster
	topic      string
	partitions int32
	limit      int // bytes in a message, framing included
}

// openSink creates the topic if need be. Zero partitions, or a zero limit,
// leaves the matter to the broker.
func (c *Cluster) openSink(ctx context.Context, name string, partitions, limit int) (*sink, error) {
	t, err := c.ensure(ctx, name, partitions)
	if err == nil && limit == 0 {
		limit, err = c.messageLimit(ctx, name)
	}
	if err != nil {
		return nil, err
	}
	return &sink{cluster: c, topic: name, partitions: int32(len(t.leaders)), limit: limit}, nil
}

// send returns once every in-sync replica has the message. A retry may leave
// a second copy. Messages of one lane go to one partition, in order.
func (s *sink) send(ctx context.Context, lane int32, key, value []byte, headers []kafka.Header) error {
	partition := int(lane % s.partitions)
	return s.cluster.retry(ctx, fmt.Sprintf("writing to topic %s partition %d", s.topic, partition), func() error {
		response, err := s.cluster.client.Produce(ctx, &kafka.ProduceRequest{
			Topic: s.topic, Partition: partition, RequiredAcks: kafka.RequireAll,
			Records: kafka.NewRecordReader(kafka.Record{Key: kafka.NewBytes(key), Value: kafka.NewBytes(value), Headers: headers}),
		})
		if err == nil && response.Error == nil {
			return nil
		}
		// A deleted topic is not an outage.
		if _, err := s.cluster.find(ctx, s.topic); err != nil {
			return err
		}
		if err != nil {
			return err
		}
		return response.Error
	})
}

func headerBytes(headers []kafka.Header) int {
	const lengths = 10 // two varints
	n := 0
	for _, h := range headers {
		n += len(h.Key) + len(h.Value) + lengths
	}
	return n
}
