package stream

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/pipeline"
	"github.com/photoz/photoz/internal/wire"
)

// DefaultMessageRows is the default of PublishOptions.MessageRows.
const DefaultMessageRows = blockRows

// PublishOptions configures a Publisher. Only Topic is required.
type PublishOptions struct {
	Topic string
	// Partitions is the size of the topic if it has to be created; zero is the broker's default.
	Partitions int
	// MessageRows is the most rows in one message.
	MessageRows int
	// MaxMessageBytes replaces the topic's own limit.
	MaxMessageBytes int
	// Progress, if set, is told of rows as the broker acknowledges them.
	Progress func(rows int)
}

// Publisher sends rows to a topic, spreading them over its partitions.
// It is not safe for concurrent use.
type Publisher struct {
	options PublishOptions
	sink    *sink
	lane    int32
}

// FileSource names the rows of a file by the digest of its content and a label,
// which may be empty. Rows published twice under one name are exported once.
func FileSource(digest [sha256.Size]byte, label string) string {
	return fmt.Sprintf("file:%x:%s", digest, label)
}

// NewPublisher creates the topic if need be.
func (c *Cluster) NewPublisher(ctx context.Context, options PublishOptions) (*Publisher, error) {
	if err := checkTopicName("--topic", options.Topic); err != nil {
		return nil, err
	}
	if min(options.Partitions, options.MessageRows, options.MaxMessageBytes) < 0 {
		return nil, errors.New("--partitions, --message-rows and --max-message-bytes cannot be negative")
	}
	options.MessageRows = cmp.Or(options.MessageRows, DefaultMessageRows)
	s, err := c.openSink(ctx, options.Topic, options.Partitions, options.MaxMessageBytes)
	if err != nil {
		return nil, err
	}
	// A random start spreads small files, published one at a time, over the partitions.
	return &Publisher{options: options, sink: s, lane: rand.Int32N(s.partitions)}, nil
}

// Publish sends every row of a source, from its first, and releases the
// batches. It returns how many rows the broker has acknowledged.
func (p *Publisher) Publish(ctx context.Context, source string, batches iter.Seq2[arrow.RecordBatch, error]) (rows int64, err error) {
	if source == "" || !validName(source) {
		return 0, fmt.Errorf("the name of a source, with its --run label, must be UTF-8 of 1 to %d bytes", maxNameBytes)
	}
	room := p.sink.limit - origin{source: source}.overhead()
	encode := func(batch arrow.RecordBatch) ([]wire.Piece, error) {
		defer batch.Release()
		pieces, err := wire.Encode(batch, room)
		if errors.Is(err, wire.ErrRowTooLarge) {
			err = fmt.Errorf("topic %s takes messages of %d bytes; raise its max.message.bytes: %w", p.sink.topic, p.sink.limit, err)
		}
		return pieces, err
	}
	// One worker is enough to overlap reading, encoding and sending.
	err = pipeline.Ordered(ctx, 1, limitRows(batches, int64(p.options.MessageRows)), encode, func(pieces []wire.Piece) error {
		for _, piece := range pieces {
			from := origin{source: source, runs: []run{{0, rows, int64(piece.Rows)}}}
			if err := p.sink.send(ctx, p.lane, nil, piece.Value, from.headers()); err != nil {
				return err
			}
			p.lane = (p.lane + 1) % p.sink.partitions
			rows += int64(piece.Rows)
			if p.options.Progress != nil {
				p.options.Progress(piece.Rows)
			}
		}
		return nil
	})
	return rows, err
}

// limitRows cuts batches to at most limit rows, and drops empty ones.
func limitRows(batches iter.Seq2[arrow.RecordBatch, error], limit int64) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		for batch, err := range batches {
			if err != nil {
				yield(nil, err)
				return
			}
			more := true
			for start := int64(0); more && start < batch.NumRows(); start += limit {
				more = yield(sliceRows(batch, start, min(limit, batch.NumRows()-start)), nil)
			}
			batch.Release()
			if !more {
				return
			}
		}
	}
}
