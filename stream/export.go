package stream

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Defaults of ExportOptions.
const (
	DefaultFileBytes = 256 << 20
	DefaultFileAge   = time.Minute
)

// maxOpenFiles bounds the memory of the encoders when data sets are interleaved.
const maxOpenFiles = 4

// ExportOptions configures Export. Only Topic and Dir are required.
type ExportOptions struct {
	ReadOptions
	Topic, Dir string
	// Format is FormatParquet, the default, or FormatArrow.
	Format string
	// A file is finished once it is as large as FileBytes or as old as FileAge.
	FileBytes int64
	FileAge   time.Duration
	// Allocator holds decoded messages; nil is Arrow's default.
	Allocator memory.Allocator
}

// ExportSummary says what one call of Export did.
type ExportSummary struct {
	Rows        int64 // committed
	Replays     int64 // rows dropped because the export had them
	Files       int
	DeadLetters int64
	// AlreadyDone counts the offsets in the topic that were exported before.
	AlreadyDone int64
	// Dirs lists the data sets that got rows.
	Dirs []string
}

func (o ExportOptions) withDefaults() (ExportOptions, error) {
	err := checkTopicName("--topic", o.Topic)
	if err == nil {
		o.ReadOptions, err = o.ReadOptions.withDefaults(o.Topic)
	}
	o.Format = cmp.Or(o.Format, FormatParquet)
	o.FileBytes = cmp.Or(o.FileBytes, DefaultFileBytes)
	o.FileAge = cmp.Or(o.FileAge, DefaultFileAge)
	o.Allocator = cmp.Or(o.Allocator, memory.DefaultAllocator)
	switch {
	case err != nil:
	case o.Dir == "" || o.Dir == "-":
		err = errors.New("an export is a folder: name one with -o")
	case o.Format != FormatParquet && o.Format != FormatArrow:
		err = fmt.Errorf("--file-format: an export is %s or %s, not %q", FormatParquet, FormatArrow, o.Format)
	case o.FileBytes < 0 || o.FileAge < 0:
		err = errors.New("--file-bytes and --file-age cannot be negative")
	}
	return o, err
}

// exporter is one call of Export.
type exporter struct {
	*reader
	options ExportOptions
	folder  *folder
	dead    deadLetters
	summary ExportSummary
	since   time.Time // of the oldest change that is not committed
	lastBad [2]int64  // partition and offset, plus one

	// The data set of the last rows, which is nearly always that of the next.
	set    *dataSet
	schema *arrow.Schema
	model  string
}

// Export writes each row of a topic to a folder exactly once, however often it
// is interrupted and whatever the topic repeats. Its offsets live in the folder.
//
// When ctx ends, Export finishes its files and returns nil, or the context's
// error if that cuts a drain short.
func (c *Cluster) Export(ctx context.Context, options ExportOptions) (ExportSummary, error) {
	options, err := options.withDefaults()
	if err != nil {
		return ExportSummary{}, err
	}
	r, err := c.newReader(ctx, options.Topic, options.ReadOptions)
	if err != nil {
		return ExportSummary{}, options.outcome(ctx, err)
	}
	f, err := openFolder(options.Dir, options.Topic, options.Format)
	if err != nil {
		return ExportSummary{}, err
	}
	defer f.close()
	e := &exporter{reader: r, options: options, folder: f, dead: deadLetters{reader: r}}
	err = e.run(ctx)
	// Whatever stopped the reading, the rows so far are sound unless the disk failed.
	if !errors.As(err, new(diskError)) && !e.since.IsZero() {
		err = cmp.Or(e.commit(), err)
	}
	e.summary.DeadLetters = e.dead.count
	return e.summary, options.outcome(ctx, err)
}

// diskError leaves the open files and the state in memory unusable.
type diskError struct {
	dir   string
	cause error
}

func (e diskError) Unwrap() error { return e.cause }

func (e diskError) Error() string {
	return fmt.Sprintf("cannot write the export in %s: %v. No row is lost: put that right and run export again", e.dir, e.cause)
}

func (e *exporter) run(ctx context.Context) error {
	if id := hex.EncodeToString(e.topic.id[:]); id != e.folder.TopicID {
		if len(e.folder.Offsets) > 0 {
			e.cluster.log.Warn("the topic was created again, so it is read from its beginning", "topic", e.topic.name)
		}
		e.folder.TopicID, e.folder.Offsets = id, offsets{}
	}
	first, err := e.cluster.locate(ctx, e.topic, logStart)
	if err != nil {
		return err
	}
	for partition, next := range e.folder.Offsets {
		e.summary.AlreadyDone += max(next-first[partition], 0)
	}
	e.cluster.log.Info("exporting", "topic", e.topic.name, "to", e.folder.dir)
	for {
		if err := e.read(ctx); !errors.Is(err, errPartitionsAdded) {
			return cmp.Or(err, ctx.Err())
		}
		if e.topic, err = e.cluster.refresh(ctx, e.topic); err != nil {
			return err
		}
	}
}

func (e *exporter) read(ctx context.Context) error {
	from := offsets{}
	for partition := range int32(len(e.topic.leaders)) {
		from[partition] = cmp.Or(e.folder.Offsets[partition], -1)
	}
	gather := gatherer{topic: e.topic, limit: e.MaxDecodedBytes, maxRuns: maxRuns, mem: e.options.Allocator}
	for b, err := range gather.blocks(e.chunks(ctx, from)) {
		if err == nil {
			err = e.handle(ctx, b)
		}
		if err == nil && e.due() {
			err = e.commit()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *exporter) handle(ctx context.Context, b block) error {
	defer b.Release()
	if b.bad != nil {
		return e.reject(ctx, *b.bad, b.next)
	}
	for _, p := range b.parts {
		err := e.keep(b, p)
		if err != nil && !errors.As(err, new(diskError)) {
			err = e.reject(ctx, badMessage{Record: p.message, reason: err}, p.message.Offset+1)
		}
		if err != nil {
			return err
		}
	}
	if b.parts != nil {
		e.Metrics.latency.Observe(time.Since(b.fetched).Seconds())
	}
	e.advance(b.partition, b.next)
	return nil
}

func (e *exporter) reject(ctx context.Context, bad badMessage, next int64) error {
	this := [2]int64{int64(bad.Partition), next}
	if this == e.lastBad {
		return nil // another part of this message has failed already
	}
	e.lastBad = this
	err := e.dead.send(ctx, bad)
	if err == nil || errors.As(err, new(badRunError)) {
		e.advance(bad.Partition, next)
	}
	return err
}

func (e *exporter) advance(partition int32, next int64) {
	if next > e.folder.Offsets[partition] {
		e.folder.Offsets[partition] = next
		e.Metrics.setHandled(partition, next)
		e.touch()
	}
}

func (e *exporter) touch() {
	if e.since.IsZero() {
		e.since = time.Now()
	}
}
