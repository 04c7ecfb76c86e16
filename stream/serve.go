package stream

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/internal/pipeline"
	"github.com/photoz/photoz/setting"
	"github.com/photoz/photoz/stream/internal/identity"
	"github.com/photoz/photoz/stream/internal/kafka"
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
	// KeyColumn, if set, names a column that is added before the transform, with each message's key in
	// all its rows, or null if it has none. KeyType says how the keys are written; "" is KeyText.
	KeyColumn string
	KeyType   KeyType
	// Workers is the number of goroutines that call the transform; zero is one for each core.
	Workers int
	// MaxMessageBytes replaces the output topic's own limit.
	MaxMessageBytes int
	// SessionTimeout is how long the group waits for a member that has fallen silent.
	SessionTimeout time.Duration
	// ShutdownTimeout is how long the work under way may take once ctx has ended.
	ShutdownTimeout time.Duration
	// Check, if set, is lent the first rows of each source, joined into one batch, before
	// they are committed. An error ends Serve with ErrRefusedSource. It is called again while the rows are few.
	Check func(arrow.RecordBatch) error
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
	err := cmp.Or(kafka.CheckTopicName(settingIn, o.In), kafka.CheckTopicName(settingOut, o.Out),
		notNegative(settingWorkers, o.Workers), notNegative(settingMaxMessageBytes, o.MaxMessageBytes),
		o.KeyType.validate(o.KeyColumn), notNegative(settingSessionTimeout, o.SessionTimeout), notNegative(settingShutdownTimeout, o.ShutdownTimeout))
	if err == nil {
		o.ReadOptions, err = o.ReadOptions.withDefaults(o.Out)
	}
	o.Group = cmp.Or(o.Group, "photoz:"+o.In+":"+o.Out)
	o.SessionTimeout = cmp.Or(o.SessionTimeout, DefaultSessionTimeout)
	o.ShutdownTimeout = cmp.Or(o.ShutdownTimeout, DefaultShutdownTimeout)
	o.Allocator = cmp.Or(o.Allocator, memory.DefaultAllocator)
	switch {
	case err != nil:
	case o.In == o.Out || o.In == o.DeadLetter || o.In == progressTopic(o.Out):
		err = setting.Errorf("topic %q is both read and written: %s must differ from %s and %s", o.In, settingIn, settingOut, settingDeadLetter)
	case !identity.ValidName(o.Group):
		err = setting.Errorf("%s must be UTF-8 of at most %d bytes", settingGroup, identity.MaxNameBytes)
	}
	return o, err
}

// server is one call of Serve.
type server struct {
	*input
	options   ServeOptions
	transform Transform
	out       *kafka.Sink
	progress  progressLog
	bad       badRuns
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
		c.log.Info("serving", "in", options.In, "out", options.Out, "group", options.Group, "partitions", s.reader.Topic.Partitions())
		err = s.participate(ctx)
	}
	summary.Rows, summary.DeadLetters = s.rows, s.bad.dead.count
	return summary, options.outcome(ctx, err)
}

func (s *server) open(ctx context.Context, c *Cluster) (alreadyDone int64, err error) {
	if s.input, err = c.openInput(ctx, s.options.In, s.options.ReadOptions); err != nil {
		return 0, err
	}
	if s.out, err = c.client.OpenSink(ctx, s.options.Out, int(s.reader.Topic.Partitions()), s.options.MaxMessageBytes); err != nil {
		return 0, err
	}
	s.bad.dead.input, s.progress = s.input, progressLog{Cluster: c, out: s.options.Out}
	for _, step := range []func(context.Context) error{s.bad.dead.open, s.progress.open, s.recordStart} {
		if err := step(ctx); err != nil {
			return 0, err
		}
	}
	alreadyDone, _, err = s.groupProgress(ctx)
	return alreadyDone, err
}

// process handles the partitions from the given offsets until reading ends.
// The work under way then goes on until it is done or writing ends.
func (s *server) process(reading, writing context.Context, from kafka.Offsets, done *doneWork) error {
	reading, stopReading := context.WithCancel(reading)
	defer stopReading()
	const bytesForEachRun = 256 // keeps the headers to a quarter of a message
	gather := gatherer{
		topic: s.reader.Topic, limit: s.MaxDecodedBytes, mem: s.options.Allocator,
		keys:    keyColumn{name: s.options.KeyColumn, kind: cmp.Or(s.options.KeyType, KeyText), mem: s.options.Allocator},
		maxRuns: int64(min(identity.MaxRuns, s.out.Limit/bytesForEachRun)),
	}
	enrich := &enricher{transform: s.transform, group: s.options.Group, limit: s.out.Limit, mem: s.options.Allocator}
	send := &sender{server: s, checks: newSourceChecks(s.options), reached: maps.Clone(from), done: done}
	defer send.checks.close()
	s.bad.reset()
	err := pipeline.Ordered(writing, s.options.Workers, gather.blocks(from, s.chunks(reading, from)), enrich.work, func(b enrichedBlock) error {
		err := send.deliver(writing, b)
		if err != nil {
			stopReading()
		}
		return err
	})
	if err != nil {
		return err
	}
	return send.finish(writing, reading.Err() == nil)
}
