package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"golang.org/x/sync/errgroup"
)

// watchInterval is how soon new partitions and leaders are noticed.
const watchInterval = time.Second

// NoOffset stands for the oldest message of a partition, whichever that is.
const NoOffset = -1

var (
	// ErrLost is in the error for messages that are gone before they were read.
	ErrLost = errors.New("messages are lost")
	// ErrPartitionsAdded ends the chunks of a topic that has grown.
	ErrPartitionsAdded = errors.New("the topic has new partitions")
	errLeadersMoved    = errors.New("partitions have new leaders")
)

// ReadOptions configures a Reader.
type ReadOptions struct {
	// Drain stops at the ends that the partitions had when the Reader was made.
	Drain bool
	// SkipLost goes on from the oldest message when the next one is gone.
	SkipLost bool
	// MaxDecodedBytes is the limit of one message, from which that of a compressed batch follows.
	MaxDecodedBytes int64
	// OnEnds, if set, is told now and then where the partitions end.
	OnEnds func(Offsets)
}

// Reader fetches partitions of one topic. It fetches nothing ahead of its
// consumer beyond one answer from each broker.
type Reader struct {
	ReadOptions
	Topic  Topic
	Ends   Offsets // where a drain stops
	client *Client
}

// NewReader finds a topic that must exist.
func (c *Client) NewReader(ctx context.Context, name string, options ReadOptions) (*Reader, error) {
	t, err := c.Find(ctx, name)
	if err != nil {
		return nil, err
	}
	ends, err := c.Locate(ctx, t, StableEnd)
	return &Reader{ReadOptions: options, client: c, Topic: t, Ends: ends}, err
}

// Refresh counts the partitions again. It fails if the topic is no longer the same one.
func (r *Reader) Refresh(ctx context.Context) error {
	t, err := r.client.Refresh(ctx, r.Topic)
	if err == nil {
		r.Topic = t
	}
	return err
}

// ReadTail returns the messages among the last offsets of each partition of a topic.
func (c *Client) ReadTail(ctx context.Context, name string, offsets int64) (messages []*Message, err error) {
	r, err := c.NewReader(ctx, name, ReadOptions{Drain: true, SkipLost: true, MaxDecodedBytes: longestMessageBytes})
	if err != nil {
		return nil, err
	}
	from, err := c.Locate(ctx, r.Topic, LogStart)
	if err != nil {
		return nil, err
	}
	for partition, oldest := range from {
		from[partition] = max(oldest, r.Ends[partition]-offsets)
	}
	for chunk, err := range r.Chunks(ctx, from) {
		if err != nil {
			return nil, err
		}
		messages = append(messages, chunk.Messages...)
	}
	return messages, ctx.Err()
}

// Chunks reads each partition from an offset that Place has returned. It ends
// without an error when ctx does or a drain is over, and with
// ErrPartitionsAdded when the topic grows. While nothing arrives it yields a
// zero chunk now and then, so that its consumer can keep time.
func (r *Reader) Chunks(ctx context.Context, from Offsets) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		fetched := make(chan Chunk)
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
			c, more := Chunk{}, true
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
			yield(Chunk{}, err)
		}
	}
}

func (r *Reader) run(ctx context.Context, from Offsets, out chan<- Chunk) error {
	var cursors []*cursor
	for partition, next := range from {
		cursors = append(cursors, &cursor{partition, next})
	}
	slices.SortFunc(cursors, func(a, b *cursor) int { return cmp.Compare(a.partition, b.partition) })
	for {
		t, err := r.client.Refresh(ctx, r.Topic)
		if err != nil {
			return err
		}
		if err := r.followAll(ctx, t, cursors, out); !errors.Is(err, errLeadersMoved) {
			return err
		}
	}
}

// Place returns where to read from, given the next offset that is due in each
// partition, or NoOffset. Without SkipLost, an offset that is gone is an error.
func (r *Reader) Place(ctx context.Context, due Offsets) (Offsets, error) {
	first, err := r.client.Locate(ctx, r.Topic, LogStart)
	if err != nil {
		return nil, err
	}
	last, err := r.client.Locate(ctx, r.Topic, LogEnd)
	if err != nil {
		return nil, err
	}
	from := Offsets{}
	for _, partition := range slices.Sorted(maps.Keys(due)) {
		next, oldest, end := due[partition], first[partition], last[partition]
		from[partition] = oldest
		var loss string
		switch {
		case next == NoOffset && oldest > 0:
			r.client.log.Warn("this is a new pipeline, and older messages are gone: it starts at the oldest that is left",
				"topic", r.Topic.Name, "partition", partition, "offset", oldest)
		case next == NoOffset:
		case next < oldest:
			loss = fmt.Sprintf("offsets %d to %d were deleted before they were read", next, oldest-1)
		case next > end:
			loss = fmt.Sprintf("the next offset to read is %d, but the partition ends at %d", next, end)
		default:
			from[partition] = next
		}
		if loss != "" && !r.SkipLost {
			return nil, fatalf("topic %s partition %d: %w: %s: run once with %s to go on from offset %d, then publish the missing rows again",
				r.Topic.Name, partition, ErrLost, loss, settingSkipLost, oldest)
		}
		if loss != "" {
			r.client.log.Warn("skipping lost messages", "topic", r.Topic.Name, "partition", partition, "loss", loss)
		}
	}
	return from, nil
}

// followAll runs one fetch loop for each leader, until the topic changes.
func (r *Reader) followAll(ctx context.Context, t Topic, cursors []*cursor, out chan<- Chunk) error {
	byLeader := map[int32][]*cursor{}
	for _, at := range cursors {
		if int(at.partition) >= len(t.leaders) {
			return ErrPartitionsAdded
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
func (r *Reader) watch(ctx context.Context, old Topic) error {
	for {
		// The lag is read here so that it grows while the fetch loops are held up.
		if ends, err := r.client.listOffsets(ctx, old, StableEnd); err == nil && r.OnEnds != nil {
			r.OnEnds(ends)
		}
		if err := Sleep(ctx, watchInterval); err != nil {
			return err
		}
		t, err := r.client.Refresh(ctx, old)
		switch {
		case err != nil:
			return err
		case len(t.leaders) > len(r.Topic.leaders):
			return ErrPartitionsAdded
		case !slices.Equal(t.leaders, old.leaders):
			return errLeadersMoved
		}
	}
}

// follow fetches from one broker. It returns nil only at the end of a drain.
func (r *Reader) follow(ctx context.Context, broker int32, cursors []*cursor, out chan<- Chunk) error {
	for {
		if r.Drain {
			cursors = slices.DeleteFunc(cursors, func(at *cursor) bool { return at.next >= r.Ends[at.partition] })
		}
		if len(cursors) == 0 {
			return nil
		}
		err := r.client.retry(ctx, "reading topic "+r.Topic.Name, func() error {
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
func (r *Reader) poll(ctx context.Context, broker int32, cursors []*cursor, out chan<- Chunk) error {
	answers, failure := r.client.fetch(ctx, broker, r.Topic, cursors)
	for _, answer := range answers {
		i := slices.IndexFunc(cursors, func(at *cursor) bool { return at.partition == answer.Partition })
		if i < 0 {
			continue
		}
		at := cursors[i]
		var c Chunk
		switch err := codeError(answer.ErrorCode); {
		case errors.Is(err, kafkago.OffsetOutOfRange):
			from, placeErr := r.Place(ctx, Offsets{at.partition: at.next})
			if placeErr != nil {
				return placeErr
			}
			c, failure = Chunk{Partition: at.partition, Next: from[at.partition]}, err
		case err != nil:
			failure = err
			continue
		default:
			if c, err = unpack(&answer, at.next, r.MaxDecodedBytes); err != nil {
				failure = fmt.Errorf("partition %d is damaged at or after offset %d: %w", at.partition, at.next, err)
				continue
			}
		}
		if c.Next != at.next {
			select {
			case out <- c:
				at.next = c.Next
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return failure
}
