package stream

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/segmentio/kafka-go"
)

const (
	deadPrefix     = "photoz.dead."
	maxReasonBytes = 1000
)

// badRunError reports so many bad messages in a row that the set-up must be wrong.
type badRunError struct{ error }

// deadLetters keeps bad messages in a topic, which it creates when first needed.
type deadLetters struct {
	*reader
	sink  *sink
	count int64
	inRow int // bad messages since the last good one
}

func (d *deadLetters) open(ctx context.Context) (err error) {
	if d.sink == nil {
		d.sink, err = d.cluster.openSink(ctx, d.DeadLetter, len(d.topic.leaders), 0)
	}
	return err
}

// send returns a badRunError if the message was kept but was one too many.
func (d *deadLetters) send(ctx context.Context, bad badMessage) error {
	if err := d.open(ctx); err != nil {
		return err
	}
	reason := d.Explain(bad.reason)
	reason = strings.ToValidUTF8(reason[:min(len(reason), maxReasonBytes)], "?")
	pointer := []kafka.Header{
		{Key: deadPrefix + "version", Value: []byte(originVersion)},
		{Key: deadPrefix + "reason", Value: []byte(reason)},
		{Key: deadPrefix + "topic", Value: []byte(d.topic.name)},
		{Key: deadPrefix + "partition", Value: strconv.AppendInt(nil, int64(bad.Partition), 10)},
		{Key: deadPrefix + "offset", Value: strconv.AppendInt(nil, bad.Offset, 10)},
	}
	key, value, headers := bad.Key, bad.Value, slices.Clone(pointer)
	for _, h := range bad.Headers {
		if !strings.HasPrefix(h.Key, deadPrefix) {
			headers = append(headers, kafka.Header(h))
		}
	}
	if bad.missing || framingBytes+len(key)+len(value)+headerBytes(headers) > d.sink.limit {
		pointer = append(pointer, kafka.Header{Key: deadPrefix + "pointer", Value: []byte("true")})
		key, value, headers = nil, nil, pointer
	}
	if err := d.sink.send(ctx, bad.Partition, key, value, headers); err != nil {
		return err
	}
	d.cluster.log.Warn("bad message", "topic", d.topic.name, "partition", bad.Partition, "offset", bad.Offset,
		"reason", reason, "sent_to", d.DeadLetter)
	d.Metrics.dead.Inc()
	d.count++
	if d.inRow++; d.inRow >= d.MaxBadRun {
		return badRunError{fmt.Errorf("the last %d messages of topic %s were all bad and are now in topic %s; "+
			"check the producer and the settings, or raise --max-bad-run. The last one: %q",
			d.inRow, d.topic.name, d.DeadLetter, reason)}
	}
	return nil
}
