package stream

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/setting"
	"github.com/photoz/photoz/stream/internal/dataset"
	"github.com/photoz/photoz/stream/internal/identity"
	"github.com/photoz/photoz/stream/internal/kafka"
)

// Defaults of ExportOptions.
const (
	DefaultFileBytes = 256 << 20
	DefaultFileAge   = time.Minute
)

// Formats of an export, which are also the extensions of its files.
const (
	FormatParquet = "parquet"
	FormatArrow   = "arrow"
)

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
	err := cmp.Or(kafka.CheckTopicName(settingTopic, o.Topic), notNegative(settingFileBytes, o.FileBytes), notNegative(settingFileAge, o.FileAge))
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
		err = setting.Errorf("an export is a folder: name one with %s", settingDir)
	case o.Format != FormatParquet && o.Format != FormatArrow:
		err = setting.Errorf("%s: an export is %s or %s, not %q", settingFormat, FormatParquet, FormatArrow, o.Format)
	}
	return o, err
}

// exporter is one call of Export.
type exporter struct {
	*input
	options ExportOptions
	folder  *dataset.Folder
	bad     badRuns
	reached kafka.Offsets // all before these is in the folder, or is held back by a bad run
	summary ExportSummary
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
	in, err := c.openInput(ctx, options.Topic, options.ReadOptions)
	if err != nil {
		return ExportSummary{}, options.outcome(ctx, err)
	}
	e := &exporter{input: in, options: options, bad: badRuns{dead: deadLetters{input: in}}}
	e.folder, err = dataset.Open(dataset.Options{Dir: options.Dir, Topic: options.Topic, Format: options.Format, Log: c.log, Committed: e.countFile})
	if err != nil {
		return ExportSummary{}, err
	}
	defer e.folder.Close()
	err = e.run(ctx)
	// Whatever stopped the reading, the rows so far are sound unless the disk failed.
	if !errors.As(err, new(dataset.DiskError)) {
		err = cmp.Or(e.folder.Commit(), err)
	}
	e.summary.DeadLetters = e.bad.dead.count
	return e.summary, options.outcome(ctx, err)
}

func (e *exporter) countFile(dir string, rows int64) {
	e.summary.Rows += rows
	e.summary.Files++
	e.Metrics.files.Inc()
	if !slices.Contains(e.summary.Dirs, dir) {
		e.summary.Dirs = append(e.summary.Dirs, dir)
	}
}

func (e *exporter) run(ctx context.Context) error {
	oldest, err := e.client.Locate(ctx, e.reader.Topic, kafka.LogStart)
	if err != nil {
		return err
	}
	if id, next := e.folder.Position(); id == e.reader.Topic.ID.String() {
		for partition, offset := range next {
			e.summary.AlreadyDone += max(offset-oldest[partition], 0)
		}
	}
	e.log.Info("exporting", "topic", e.options.Topic, "to", e.folder.Dir())
	for {
		from, err := e.resume(ctx)
		if err == nil {
			err = e.read(ctx, from)
		}
		if !errors.Is(err, kafka.ErrPartitionsAdded) {
			return cmp.Or(err, ctx.Err())
		}
		if err := e.reader.Refresh(ctx); err != nil {
			return err
		}
	}
}

func (e *exporter) read(ctx context.Context, from kafka.Offsets) error {
	e.reached = maps.Clone(from)
	e.bad.reset()
	gather := gatherer{topic: e.reader.Topic, limit: e.MaxDecodedBytes, maxRuns: identity.MaxRuns, mem: e.options.Allocator}
	for b, err := range gather.blocks(from, e.chunks(ctx, from)) {
		if err == nil {
			err = e.handle(ctx, b)
		}
		if err == nil && e.folder.Due(e.options.FileBytes, e.options.FileAge) {
			err = e.folder.Commit()
		}
		if err != nil {
			return err
		}
	}
	// After a request to stop, the dead letters that wait get a moment to be sent.
	finishing, cancel := context.WithTimeout(context.WithoutCancel(ctx), DefaultShutdownTimeout)
	defer cancel()
	if ctx.Err() == nil {
		finishing = ctx
	}
	defer e.advance()
	return e.bad.finish(finishing, ctx.Err() == nil)
}

func (e *exporter) handle(ctx context.Context, b block) error {
	defer b.Release()
	defer e.advance()
	if b.bad != nil {
		if err := e.bad.addBad(ctx, *b.bad); err != nil {
			return err
		}
	}
	for _, p := range b.parts {
		e.reached[b.partition] = p.message.Offset
		if err := e.store(ctx, p, b.byOffset); err != nil {
			return err
		}
	}
	if b.parts != nil {
		e.Metrics.latency.Observe(time.Since(b.fetched).Seconds())
	}
	if b.next > 0 {
		e.reached[b.partition] = b.next
		e.Metrics.setHandled(b.partition, b.next)
	}
	return e.bad.sendOverdue(ctx)
}

func (e *exporter) store(ctx context.Context, p part, byOffset bool) error {
	if byOffset {
		// No replay can start before the offsets in the state, so one range will do.
		p.from.Span = &identity.Span{End: p.from.Span.End}
	}
	added, err := e.folder.Add(p.batch, p.from)
	switch {
	case errors.As(err, new(dataset.DiskError)):
		return err
	case err != nil:
		return e.bad.addBad(ctx, badMessage{Message: p.message, reason: err})
	}
	replays := p.batch.NumRows() - added
	e.summary.Replays += replays
	e.Metrics.replays.Add(float64(replays))
	e.Metrics.rows.Add(float64(added))
	return e.bad.addGood(ctx, p.message.Partition)
}

// advance gives the folder the offsets that its next commit can store.
func (e *exporter) advance() {
	next := maps.Clone(e.reached)
	e.bad.holdBack(next)
	for partition, offset := range next {
		e.folder.Advance(partition, offset)
	}
}
