package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/segmentio/kafka-go"
	"golang.org/x/sync/errgroup"
)

// Defaults of ReadOptions.
const (
	DefaultMaxDecodedBytes = 32 << 20
	DefaultMaxBadRun       = 100
)

// watchInterval is how soon new partitions and leaders are noticed.
const watchInterval = time.Second

// ReadOptions holds what Serve and Export have in common. The zero value is usable.
type ReadOptions struct {
	// Drain stops once all that was in the topic at the start is handled.
	Drain bool
	// SkipLost goes on from the oldest message when the next one is gone.
	SkipLost bool
	// DeadLetter names the topic for bad messages. It defaults to the name of
	// the enriched topic followed by ".dead".
	DeadLetter string
	// MaxDecodedBytes is the size, once decompressed, above which a message is bad.
	MaxDecodedBytes int64
	// MaxBadRun is the number of bad messages in a row that stops the work.
	MaxBadRun int
	// Metrics, if set, is kept up to date.
	Metrics *Metrics
	// Explain words the reason that a dead letter gives. It defaults to the error's message.
	Explain func(error) string
}

func (o ReadOptions) withDefaults(enriched string) (ReadOptions, error) {
	if o.MaxDecodedBytes < 0 || o.MaxBadRun < 0 {
		return o, errors.New("--max-decoded-bytes and --max-bad-run cannot be negative")
	}
	o.DeadLetter = cmp.Or(o.DeadLetter, enriched+".dead")
	o.MaxDecodedBytes = cmp.Or(o.MaxDecodedBytes, DefaultMaxDecodedBytes)
	o.MaxBadRun = cmp.Or(o.MaxBadRun, DefaultMaxBadRun)
	if o.Metrics == nil {
		o.Metrics = NewMetrics()
	}
	if o.Explain == nil {
		o.Explain = error.Error
	}
	if o.DeadLetter == enriched {
		return o, fmt.Errorf("--dead-letter needs a topic of its own, not %q", enriched)
	}
	return o, checkTopicName("--dead-letter", o.DeadLetter)
}

var (
	errPartitionsAdded = errors.New("the topic has new partitions")
	errLeadersMoved    = errors.New("partitions have new leaders")
)

// reader fetches partitions of one topic. It fetches nothing ahead of its
// consumer beyond one answer from each broker.
type reader struct {
	ReadOptions
	cluster *Cluster
	topic   topic
	ends    offsets // where a drain stops
}

func (c *Cluster) newReader(ctx context.Context, name string, options ReadOptions) (*reader, error) {
	t, err := c.find(ctx, name)
	if err != nil {
		return nil, err
	}
	ends, err := c.locate(ctx, t, stableEnd)
	return &reader{ReadOptions: options, cluster: c, topic: t, ends: ends}, err
}

// chunks reads each partition from its given offset, or from its oldest if
// that is negative. It ends without an error when ctx does or a drain is over,
// and with errPartitionsAdded when the topic grows. While nothing arrives it
// yields a zero chunk now and then, so that its consumer can keep time.
func (r *reader) chunks(ctx context.Context, from offsets) iter.Seq2[chunk, error] {
	return func(yield func(chunk, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		fetched := make(chan chunk)
		var err error
		go func() {
			defer close(fetched)
			err = r.run(ctx, from, fetched)
		}()
		defer func() {
			cancel()
			for range fetched { // until run has returned
			}
		}()
		for {
			c, more := chunk{}, true
			select {
			case c, more = <-fetched:
			case <-time.After(fetchWait):
			}
			if !more {
				break
			}
			if !yield(c, nil) {
				return
			}
		}
		if err != nil && ctx.Err() == nil {
			yield(chunk{}, err)
		}
	}
}

func (r *reader) run(ctx context.Context, from offsets, out chan<- chunk) error {
	var cursors []*cursor
	for partition, next := range from {
		cursors = append(cursors, &cursor{partition, next})
	}
	slices.SortFunc(cursors, func(a, b *cursor) int { return cmp.Compare(a.partition, b.partition) })
	if err := r.place(ctx, cursors); err != nil {
		return err
	}
	r.Metrics.start(r.cluster, cursors)
	defer r.Metrics.stop()
	for {
		t, err := r.cluster.refresh(ctx, r.topic)
		if err != nil {
			return err
		}
		if err := r.followAll(ctx, t, cursors, out); !errors.Is(err, errLeadersMoved) {
			return err
		}
	}
}

// place makes sure that each cursor is within its partition.
func (r *reader) place(ctx context.Context, cursors []*cursor) error {
	first, err := r.cluster.locate(ctx, r.topic, logStart)
	if err != nil {
		return err
	}
	last, err := r.cluster.locate(ctx, r.topic, logEnd)
	if err != nil {
		return err
	}
	for _, at := range cursors {
		oldest, end := first[at.partition], last[at.partition]
		var loss string
		switch {
		case at.next < 0:
		case at.next < oldest:
			loss = fmt.Sprintf("offsets %d to %d were deleted before they were read", at.next, oldest-1)
		case at.next > end:
			loss = fmt.Sprintf("the next offset to read is %d, but the partition ends at %d, so the broker has lost messages", at.next, end)
		default:
			continue
		}
		if loss != "" && !r.SkipLost {
			return fatalf("topic %s partition %d: %s: run once with --skip-lost to go on from offset %d, then publish the missing rows again",
				r.topic.name, at.partition, loss, oldest)
		}
		if loss != "" {
			r.cluster.log.Warn("skipping lost messages", "topic", r.topic.name, "partition", at.partition, "loss", loss)
		}
		at.next = oldest
	}
	return nil
}

// followAll runs one fetch loop for each leader, until the topic changes.
func (r *reader) followAll(ctx context.Context, t topic, cursors []*cursor, out chan<- chunk) error {
	byLeader := map[int32][]*cursor{}
	for _, at := range cursors {
		if int(at.partition) >= len(t.leaders) {
			return errPartitionsAdded
		}
		leader := t.leaders[at.partition]
		byLeader[leader] = append(byLeader[leader], at)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var watcher, followers errgroup.Group
	watcher.Go(func() error {
		stop(r.watch(ctx, t))
		return nil
	})
	for leader, led := range byLeader {
		followers.Go(func() error {
			err := r.follow(ctx, leader, led, out)
			if err != nil {
				stop(err)
			}
			return err
		})
	}
	drained := followers.Wait() == nil && r.Drain
	if drained {
		stop(nil)
	}
	_ = watcher.Wait()
	if drained {
		return nil
	}
	return context.Cause(ctx)
}

// watch returns why the fetch loops must stop.
func (r *reader) watch(ctx context.Context, old topic) error {
	for {
		// The lag is read here so that it grows while the fetch loops are held up.
		if ends, err := r.cluster.listOffsets(ctx, old, stableEnd); err == nil {
			r.Metrics.setEnds(ends)
		}
		if err := sleep(ctx, watchInterval); err != nil {
			return err
		}
		t, err := r.cluster.refresh(ctx, old)
		switch {
		case err != nil:
			return err
		case len(t.leaders) > len(r.topic.leaders):
			return errPartitionsAdded
		case !slices.Equal(t.leaders, old.leaders):
			return errLeadersMoved
		}
	}
}

// follow fetches from one broker. It returns nil only at the end of a drain.
func (r *reader) follow(ctx context.Context, broker int32, cursors []*cursor, out chan<- chunk) error {
	for {
		if r.Drain {
			cursors = slices.DeleteFunc(cursors, func(at *cursor) bool { return at.next >= r.ends[at.partition] })
		}
		if len(cursors) == 0 {
			return nil
		}
		err := r.cluster.retry(ctx, "reading topic "+r.topic.name, func() error {
			// The first partition may fill the answer, so each takes a turn.
			defer func() { cursors = append(cursors[1:], cursors[0]) }()
			return r.poll(ctx, broker, cursors, out)
		})
		if err != nil {
			return err
		}
	}
}

// poll fetches once, and advances each cursor past the chunk that it sends.
func (r *reader) poll(ctx context.Context, broker int32, cursors []*cursor, out chan<- chunk) error {
	answers, failure := r.cluster.fetch(ctx, broker, r.topic, cursors)
	for _, answer := range answers {
		i := slices.IndexFunc(cursors, func(at *cursor) bool { return at.partition == answer.Partition })
		if i < 0 {
			continue
		}
		at := cursors[i]
		if err := codeError(answer.ErrorCode); err != nil {
			failure = err
			if errors.Is(err, kafka.OffsetOutOfRange) {
				if err := r.place(ctx, cursors[i:i+1]); err != nil {
					return err
				}
			}
			continue
		}
		c, err := unpack(&answer, at.next, r.MaxDecodedBytes)
		if err != nil {
			failure = fmt.Errorf("partition %d is damaged at or after offset %d: %w", at.partition, at.next, err)
			continue
		}
		if c.next > at.next {
			select {
			case out <- c:
				at.next = c.next
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return failure
}
