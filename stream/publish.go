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
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/internal/pipeline"
	"github.com/photoz/photoz/setting"
	"github.com/photoz/photoz/stream/internal/identity"
	"github.com/photoz/photoz/stream/internal/kafka"
	"github.com/photoz/photoz/stream/internal/wire"
)

// DefaultMessageRows is the default of PublishOptions.MessageRows.
const DefaultMessageRows = blockRows

// MetaReading is the key of the schema metadata that holds PublishOptions.Reading.
const MetaReading = "photoz.reading"

// PublishOptions configures a Publisher. Only Topic is required.
type PublishOptions struct {
	Topic string
	// Partitions is the size of the topic if it has to be created; zero is the broker's default.
	Partitions int
	// MessageRows is the most rows in one message.
	MessageRows int
	// MaxMessageBytes replaces the topic's own limit.
	MaxMessageBytes int
	// Reading, if set, says how the files were read, where that changes their rows. It
	// becomes the metadata photoz.reading. Rows that differ in it are neither
	// replays of each other nor exported to one data set.
	Reading string
	// Progress, if set, is told of rows as the broker acknowledges them.
	Progress func(rows int)
}

// Publisher sends rows to a topic, spreading them over its partitions.
// It is not safe for concurrent use.
type Publisher struct {
	options PublishOptions
	sink    *kafka.Sink
	lane    int32
}

// FileSource names the rows of a file by the digest of its content and a label,
// which may be empty. Rows published twice under one name are exported once.
func FileSource(digest [sha256.Size]byte, label string) string {
	return fmt.Sprintf("file:%x:%s", digest, label)
}

// NewPublisher creates the topic if need be.
func (c *Cluster) NewPublisher(ctx context.Context, options PublishOptions) (*Publisher, error) {
	err := cmp.Or(kafka.CheckTopicName(settingTopic, options.Topic), notNegative(settingPartitions, options.Partitions),
		notNegative(settingMessageRows, options.MessageRows), notNegative(settingMaxMessageBytes, options.MaxMessageBytes))
	if err != nil {
		return nil, err
	}
	options.MessageRows = cmp.Or(options.MessageRows, DefaultMessageRows)
	s, err := c.client.OpenSink(ctx, options.Topic, options.Partitions, options.MaxMessageBytes)
	if err != nil {
		return nil, err
	}
	// A random start spreads small files, published one at a time, over the partitions.
	return &Publisher{options: options, sink: s, lane: rand.Int32N(s.Topic.Partitions())}, nil
}

// Publish sends every row of a source, from its first, and releases the
// batches. It returns how many rows the broker has acknowledged.
//
// If a source fails part-way and its repair changes its name, the rows so far
// are exported twice. So give a file to [Publisher.Verify] first.
func (p *Publisher) Publish(ctx context.Context, source string, batches iter.Seq2[arrow.RecordBatch, error]) (rows int64, err error) {
	return p.encode(ctx, source, batches, func(piece wire.Piece, from identity.Origin) error {
		if _, _, err := p.sink.Send(ctx, p.lane, &kafka.Message{Value: piece.Value, Headers: from.Headers()}); err != nil {
			return err
		}
		p.lane = (p.lane + 1) % p.sink.Topic.Partitions()
		if p.options.Progress != nil {
			p.options.Progress(piece.Rows)
		}
		return nil
	})
}

// Verify does all that Publish does, except that it sends nothing. It fails if
// the source cannot be read to its end, or has a row that the topic cannot take.
func (p *Publisher) Verify(ctx context.Context, source string, batches iter.Seq2[arrow.RecordBatch, error]) (rows int64, err error) {
	return p.encode(ctx, source, batches, func(wire.Piece, identity.Origin) error { return nil })
}

// encode hands each message of a source to use, and returns how many rows that has taken.
func (p *Publisher) encode(ctx context.Context, source string, batches iter.Seq2[arrow.RecordBatch, error], use func(wire.Piece, identity.Origin) error) (rows int64, err error) {
	if reading := p.options.Reading; reading != "" && source != "" {
		digest := sha256.Sum256([]byte(reading))
		source, batches = fmt.Sprintf("%s#%x", source, digest[:8]), withMetadata(batches, MetaReading, reading)
	}
	if source == "" || !identity.ValidName(source) {
		return 0, fmt.Errorf("the name of a source, with its label, must be UTF-8 of 1 to %d bytes", identity.MaxNameBytes)
	}
	room := p.sink.Limit - identity.Origin{Source: source}.Overhead()
	encode := func(batch arrow.RecordBatch) ([]wire.Piece, error) {
		defer batch.Release()
		pieces, err := wire.Encode(batch, room)
		if errors.Is(err, wire.ErrRowTooLarge) {
			err = setting.Errorf("messages to topic %s can have %d bytes; raise its max.message.bytes, or %s: %w", p.options.Topic, p.sink.Limit, settingMaxMessageBytes, err)
		}
		return pieces, err
	}
	// One worker is enough to overlap reading, encoding and sending.
	err = pipeline.Ordered(ctx, 1, limitRows(batches, int64(p.options.MessageRows)), encode, func(pieces []wire.Piece) error {
		for _, piece := range pieces {
			if err := use(piece, identity.Origin{Source: source, Runs: []identity.Run{{First: rows, Count: int64(piece.Rows)}}}); err != nil {
				return err
			}
			rows += int64(piece.Rows)
		}
		return nil
	})
	return rows, err
}

// withMetadata sets one key in the schema of every batch.
func withMetadata(batches iter.Seq2[arrow.RecordBatch, error], key, value string) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		var from, to *arrow.Schema
		for batch, err := range batches {
			if err != nil {
				yield(nil, err)
				return
			}
			if batch.Schema() != from {
				from = batch.Schema()
				pairs := from.Metadata().ToMap()
				pairs[key] = value
				metadata := arrow.MetadataFrom(pairs)
				to = arrow.NewSchema(from.Fields(), &metadata)
			}
			marked := array.NewRecordBatch(to, batch.Columns(), batch.NumRows())
			batch.Release()
			if !yield(marked, nil) {
				return
			}
		}
	}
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
				more = yield(wire.SliceRows(batch, start, min(limit, batch.NumRows()-start)), nil)
			}
			batch.Release()
			if !more {
				return
			}
		}
	}
}
