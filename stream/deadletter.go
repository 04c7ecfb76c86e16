package stream

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/photoz/photoz/stream/internal/kafka"
)

const (
	deadPrefix     = "photoz.dead."
	deadVersion    = "1"
	maxReasonBytes = 1000
)

type badMessage struct {
	*kafka.Message
	reason  error
	missing bool // its value could not be read
}

// deadLetters keeps bad messages in a topic, which it creates when first needed.
type deadLetters struct {
	*input
	sink  *kafka.Sink
	count int64
}

func (d *deadLetters) open(ctx context.Context) (err error) {
	if d.sink == nil {
		d.sink, err = d.client.OpenSink(ctx, d.DeadLetter, int(d.reader.Topic.Partitions()), 0)
	}
	return err
}

// reasonOf words why a message is bad, at a bounded length.
func (d *deadLetters) reasonOf(bad badMessage) string {
	reason := d.Explain(bad.reason)
	return strings.ToValidUTF8(reason[:min(len(reason), maxReasonBytes)], "?")
}

func (d *deadLetters) send(ctx context.Context, bad badMessage) error {
	if err := d.open(ctx); err != nil {
		return err
	}
	topic, reason := d.reader.Topic.Name, d.reasonOf(bad)
	added := []kafka.Header{
		{Key: deadPrefix + "version", Value: []byte(deadVersion)},
		{Key: deadPrefix + "reason", Value: []byte(reason)},
		{Key: deadPrefix + "topic", Value: []byte(topic)},
		{Key: deadPrefix + "partition", Value: strconv.AppendInt(nil, int64(bad.Partition), 10)},
		{Key: deadPrefix + "offset", Value: strconv.AppendInt(nil, bad.Offset, 10)},
	}
	m := &kafka.Message{Key: bad.Key, Value: bad.Value, Headers: slices.Clone(added)}
	for _, h := range bad.Headers {
		if !strings.HasPrefix(h.Key, deadPrefix) {
			m.Headers = append(m.Headers, h)
		}
	}
	if bad.missing || kafka.MessageBytes(m.Key, m.Value, m.Headers) > d.sink.Limit {
		m = &kafka.Message{Headers: append(added, kafka.Header{Key: deadPrefix + "pointer", Value: []byte("true")})}
	}
	if _, _, err := d.sink.Send(ctx, bad.Partition, m); err != nil {
		return err
	}
	d.log.Warn("bad message", "topic", topic, "partition", bad.Partition, "offset", bad.Offset, "reason", reason, "sent_to", d.DeadLetter)
	d.Metrics.dead.Inc()
	d.count++
	return nil
}
