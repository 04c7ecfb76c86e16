package kafka

import (
	"context"
	"fmt"

	kafkago "github.com/segmentio/kafka-go"
)

// Sink writes to one topic. It is safe for concurrent use.
type Sink struct {
	Topic  Topic
	Limit  int // of MessageBytes
	client *Client
}

// OpenSink creates the topic if need be. Zero partitions, or a zero limit,
// leaves the matter to the broker.
func (c *Client) OpenSink(ctx context.Context, name string, partitions, limit int) (*Sink, error) {
	t, err := c.ensure(ctx, name, partitions)
	if err == nil && limit == 0 {
		limit, err = c.messageLimit(ctx, name)
	}
	if err != nil {
		return nil, err
	}
	return &Sink{client: c, Topic: t, Limit: limit}, nil
}

// OpenCompactedSink is OpenSink for a small topic that keeps the last message of each key for ever.
func (c *Client) OpenCompactedSink(ctx context.Context, name string) (*Sink, error) {
	t, err := c.ensure(ctx, name, 1,
		kafkago.ConfigEntry{ConfigName: "cleanup.policy", ConfigValue: "compact"},
		// Only full segments are compacted. The default is 1 GiB.
		kafkago.ConfigEntry{ConfigName: "segment.bytes", ConfigValue: "4194304"})
	if err != nil {
		return nil, err
	}
	return &Sink{client: c, Topic: t, Limit: usualMessageBytes}, nil
}

// Send returns once every in-sync replica has the messages, with their
// partition and the offset after them. A retry may leave a second copy.
// Messages of one lane go to one partition, in order.
func (s *Sink) Send(ctx context.Context, lane int32, messages ...*Message) (partition int32, next int64, err error) {
	partition = lane % s.Topic.Partitions()
	err = s.client.retry(ctx, fmt.Sprintf("writing to topic %s partition %d", s.Topic.Name, partition), func() error {
		response, err := s.client.requests.Produce(ctx, &kafkago.ProduceRequest{
			Topic: s.Topic.Name, Partition: int(partition), RequiredAcks: kafkago.RequireAll, Records: recordsOf(messages),
		})
		if err == nil && response.Error == nil {
			next = response.BaseOffset + int64(len(messages))
			return nil
		}
		// A deleted topic is not an outage.
		if _, err := s.client.Find(ctx, s.Topic.Name); err != nil {
			return err
		}
		if err != nil {
			return err
		}
		return response.Error
	})
	return partition, next, err
}

func recordsOf(messages []*Message) kafkago.RecordReader {
	records := make([]kafkago.Record, len(messages))
	for i, m := range messages {
		records[i] = kafkago.Record{Key: kafkago.NewBytes(m.Key), Value: kafkago.NewBytes(m.Value)}
		for _, h := range m.Headers {
			records[i].Headers = append(records[i].Headers, kafkago.Header(h))
		}
	}
	return kafkago.NewRecordReader(records...)
}

// MessageBytes bounds the size of a message, with what Kafka adds to it.
func MessageBytes(key, value []byte, headers []Header) int {
	const framing, twoVarints = 128, 10
	n := framing + len(key) + len(value)
	for _, h := range headers {
		n += len(h.Key) + len(h.Value) + twoVarints
	}
	return n
}
