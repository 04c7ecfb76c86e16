package stream

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/photoz/photoz/setting"
	"github.com/photoz/photoz/stream/internal/kafka"
)

// Defaults of ReadOptions.
const (
	DefaultMaxDecodedBytes = 32 << 20
	DefaultMaxBadRun       = 100
)

// ReadOptions holds what Serve and Export have in common. The zero value is usable.
type ReadOptions struct {
	// Drain stops once all that was in the topic at the start is handled.
	Drain bool
	// SkipLost goes on from the oldest message when the next one is gone.
	SkipLost bool
	// SkipBad makes a dead letter of every bad message, however many come in a
	// row, and of the messages of a source that ServeOptions.Check refuses.
	SkipBad bool
	// DeadLetter names the topic for bad messages. It defaults to the name of
	// the enriched topic followed by ".dead".
	DeadLetter string
	// MaxDecodedBytes is the size, once decoded, above which a message is bad.
	MaxDecodedBytes int64
	// MaxBadRun is the number of bad messages in a row that stops the work, and is left uncommitted.
	MaxBadRun int
	// Explain words the reason of a dead letter. Nil takes the error's own text.
	Explain func(error) string
	// Metrics, if set, is kept up to date.
	Metrics *Metrics
}

func (o ReadOptions) withDefaults(enriched string) (ReadOptions, error) {
	o.DeadLetter = cmp.Or(o.DeadLetter, enriched+".dead")
	o.MaxDecodedBytes = cmp.Or(o.MaxDecodedBytes, DefaultMaxDecodedBytes)
	o.MaxBadRun = cmp.Or(o.MaxBadRun, DefaultMaxBadRun)
	if o.Explain == nil {
		o.Explain = error.Error
	}
	if o.Metrics == nil {
		o.Metrics = NewMetrics()
	}
	if o.DeadLetter == enriched || o.DeadLetter == progressTopic(enriched) {
		return o, setting.Errorf("%s needs a topic of its own, not %q", settingDeadLetter, o.DeadLetter)
	}
	return o, cmp.Or(notNegative(settingMaxDecodedBytes, o.MaxDecodedBytes), notNegative(settingMaxBadRun, o.MaxBadRun),
		kafka.CheckTopicName(settingDeadLetter, o.DeadLetter))
}

// outcome makes a stop on request a success, unless a drain was promised.
func (o ReadOptions) outcome(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) && !o.Drain {
		return nil
	}
	return err
}

// input is the topic that one call of Serve or Export reads.
type input struct {
	*Cluster
	ReadOptions
	reader *kafka.Reader
}

func (c *Cluster) openInput(ctx context.Context, name string, o ReadOptions) (*input, error) {
	reader, err := c.client.NewReader(ctx, name, kafka.ReadOptions{
		Drain: o.Drain, SkipLost: o.SkipLost, MaxDecodedBytes: o.MaxDecodedBytes, OnEnds: o.Metrics.setEnds,
	})
	return &input{c, o, reader}, err
}

// chunks is the reader's, with the metrics told while it runs.
func (in *input) chunks(ctx context.Context, from kafka.Offsets) iter.Seq2[kafka.Chunk, error] {
	return func(yield func(kafka.Chunk, error) bool) {
		in.Metrics.start(in.client, from)
		defer in.Metrics.stop()
		in.reader.Chunks(ctx, from)(yield)
	}
}
