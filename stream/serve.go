package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/internal/pipeline"
)

// Defaults of ServeOptions.
const (
	DefaultSessionTimeout  = 10 * time.Second
	DefaultShutdownTimeout = 10 * time.Second
)

// ServeOptions configures Serve. Only In and Out are required.
type ServeOptions struct {
	ReadOptions
	In, Out string
	// Group is the consumer group. It defaults to "photoz:IN:OUT".
	Group string
	// Workers is the number of goroutines that call the transform; zero is one for each core.
	Workers int
	// MaxMessageBytes replaces the output topic's own limit.
	MaxMessageBytes int
	// SessionTimeout is how long the group waits for a member that has fallen silent.
	SessionTimeout time.Duration
	// ShutdownTimeout is how long the work under way may take once ctx has ended.
	ShutdownTimeout time.Duration
	// Allocator holds decoded messages; nil is Arrow's default.
	Allocator memory.Allocator
}

// ServeSummary says what one call of Serve did.
type ServeSummary struct {
	Group       string
	Rows        int64
	DeadLetters int64
	// AlreadyDone counts the offsets in the topic that the group had committed at the start.
	AlreadyDone int64
}

func (o ServeOptions) withDefaults() (ServeOptions, error) {
	err := cmp.Or(checkTopicName("--in", o.In), checkTopicName("--out", o.Out))
	if err == nil {
		o.ReadOptions, err = o.ReadOptions.withDefaults(o.Out)
	}
	o.Group = cmp.Or(o.Group, "photoz:"+o.In+":"+o.Out)
	o.SessionTimeout = cmp.Or(o.SessionTimeout, DefaultSessionTimeout)
	o.ShutdownTimeout = cmp.Or(o.ShutdownTimeout, DefaultShutdownTimeout)
	o.Allocator = cmp.Or(o.Allocator, memory.DefaultAllocator)
	switch {
	case err != nil:
	case o.In == o.Out || o.In == o.DeadLetter:
		err = fmt.Errorf("topic %q is both read and written: --in must differ from --out and --dead-letter", o.In)
	case !validName(o.Group):
		err = fmt.Errorf("--group must be UTF-8 of at most %d bytes", maxNameBytes)
	case min(o.Workers, o.MaxMessageBytes) < 0 || min(o.SessionTimeout, o.ShutdownTimeout) < 0:
		err = errors.New("--workers, --max-message-bytes, --session-timeout and --shutdown-timeout cannot be negative")
	}
	return o, err
}

// server is one call of Serve.
type server struct {
	*reader
	options   ServeOptions
	transform Transform
	out       *sink
	dead      deadLetters
	rows      int64
}

// Serve writes the transform of every message of one topic to another, at
// least once. An offset is committed only after its output is acknowledged.
//
// When ctx ends, Serve finishes the work under way and returns nil, or the
// context's error if that cuts a drain short.
func (c *Cluster) Serve(ctx context.Context, options ServeOptions, transform Transform) (ServeSummary, error) {
	options, err := options.withDefaults()
	if err != nil {
		return ServeSummary{}, err
	}
	s := &server{options: options, transform: transform}
	summary := ServeSummary{Group: options.Group}
	if summary.AlreadyDone, err = s.open(ctx, c); err == nil {
		c.log.Info("serving", "in", options.In, "out", options.Out, "group", options.Group, "partitions", len(s.topic.leaders))
		err = s.participate(ctx)
	}
	summary.Rows, summary.DeadLetters = s.rows, s.dead.count
	return summary, options.outcome(ctx, err)
}

// outcome makes a stop on request a success, unless a drain was promised.
func (o ReadOptions) outcome(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) && !o.Drain {
		return nil
	}
	return err
}

func (s *server) open(ctx context.Context, c *Cluster) (alreadyDone int64, err error) {
	if s.reader, err = c.newReader(ctx, s.options.In, s.options.ReadOptions); err != nil {
		return 0, err
	}
	if s.out, err = c.openSink(ctx, s.options.Out, len(s.topic.leaders), s.options.MaxMessageBytes); err != nil {
		return 0, err
	}
	s.dead.reader = s.reader
	if err := s.dead.open(ctx); err != nil {
		return 0, err
	}
	alreadyDone, _, err = s.groupProgress(ctx)
	return alreadyDone, err
}

// process handles the partitions from the given offsets until reading ends.
// The work under way then goes on until it is done or writing ends.
func (s *server) process(reading, writing context.Context, from offsets, handled *progress) error {
	reading, stopReading := context.WithCancel(reading)
	defer stopReading()
	const bytesForEachRun = 256 // keeps the headers to a quarter of a message
	gather := gatherer{
		topic: s.topic, limit: s.MaxDecodedBytes, mem: s.options.Allocator,
		maxRuns: int64(min(maxRuns, s.out.limit/bytesForEachRun)),
	}
	enrich := enricher{transform: s.transform, group: s.options.Group, limit: s.out.limit, mem: s.options.Allocator}
	send := sender{server: s, handled: handled, covered: map[int32]position{}}
	for partition, offset := range from {
		send.covered[partition] = position{max(offset, 0), 0}
	}
	return pipeline.Ordered(writing, s.options.Workers, gather.blocks(s.chunks(reading, from)), enrich.work, func(r result) error {
		err := send.deliver(writing, r)
		if err != nil {
			stopReading()
		}
		return err
	})
}

// sender is the last stage of Serve, for one assignment of partitions.
type sender struct {
	*server
	handled *progress
	// covered is where the next span of each partition starts.
	covered map[int32]position
}

func (s sender) deliver(ctx context.Context, r result) error {
	for _, l := range r.letters {
		send := s.sendRows
		if l.bad != nil {
			send = s.sendBad
		}
		if err := send(ctx, r.partition, l); err != nil {
			return err
		}
	}
	for _, counts := range r.counts {
		s.Metrics.count(counts)
	}
	if r.letters != nil {
		s.Metrics.latency.Observe(time.Since(r.fetched).Seconds())
	}
	s.advance(r.partition, r.next)
	return nil
}

func (s sender) sendRows(ctx context.Context, partition int32, l letter) error {
	if l.end != nil && s.covered[partition].before(*l.end) {
		l.from.span = &span{s.covered[partition], *l.end}
		s.covered[partition] = *l.end
	}
	if err := s.out.send(ctx, partition, nil, l.value, l.from.headers()); err != nil {
		return err
	}
	s.rows += l.rows
	s.dead.inRow = 0
	s.Metrics.rows.Add(float64(l.rows))
	return nil
}

func (s sender) sendBad(ctx context.Context, partition int32, l letter) error {
	// No span covers a bad message, so that its rows are new if it is served later.
	after := position{l.bad.Offset + 1, 0}
	if s.covered[partition] == after {
		return nil // another part of this message has failed already
	}
	s.covered[partition] = after
	err := s.dead.send(ctx, *l.bad)
	if errors.As(err, new(badRunError)) {
		s.advance(partition, after.message)
	}
	return err
}

func (s sender) advance(partition int32, next int64) {
	if next > 0 {
		s.handled.set(partition, next)
		s.Metrics.setHandled(partition, next)
	}
}
