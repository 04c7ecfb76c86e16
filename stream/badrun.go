package stream

import (
	"context"
	"fmt"
	"time"

	"github.com/photoz/photoz/internal/printable"
	"github.com/photoz/photoz/setting"
	"github.com/photoz/photoz/stream/internal/kafka"
)

// Dead letters wait, so that a run that stops the work leaves none. They are
// sent early once they take this much memory, or have waited this long on a live stream.
const (
	maxWaitingBytes = 128 << 20
	maxWait         = 500 * time.Millisecond
)

// badRuns tells bad messages from a bad set-up. A partition's bad messages
// stay uncommitted until a good one follows them, so that the corrected command reads them again.
type badRuns struct {
	dead    deadLetters
	sawGood bool

	runs         map[int32]*badRun
	lastOffset   kafka.Offsets // of each partition's last bad message
	last         badMessage
	count, bytes int // of the messages in all runs, and of those that wait
}

// badRun is the bad messages of a partition since its last good one.
type badRun struct {
	first   int64
	count   int
	waiting []badMessage
	since   time.Time // of waiting
}

// reset forgets the runs, before their messages are read again.
func (b *badRuns) reset() {
	*b = badRuns{dead: b.dead, sawGood: b.sawGood, runs: map[int32]*badRun{}, lastOffset: kafka.Offsets{}}
}

func (b *badRuns) addBad(ctx context.Context, bad badMessage) error {
	if last, found := b.lastOffset[bad.Partition]; found && last == bad.Offset {
		return nil // another part of this message has failed already
	}
	b.lastOffset[bad.Partition] = bad.Offset
	if b.dead.SkipBad {
		return b.dead.send(ctx, bad)
	}
	run := b.runs[bad.Partition]
	if run == nil {
		run = &badRun{first: bad.Offset}
		b.runs[bad.Partition] = run
	}
	if run.waiting == nil {
		run.since = time.Now()
	}
	run.waiting, b.last = append(run.waiting, bad), bad
	run.count, b.count, b.bytes = run.count+1, b.count+1, b.bytes+len(bad.Value)
	if b.count >= b.dead.MaxBadRun {
		return b.refuse(fmt.Sprintf("%d in a row", b.count))
	}
	return nil
}

// addGood ends the partition's run.
func (b *badRuns) addGood(ctx context.Context, partition int32) error {
	b.sawGood = true
	run := b.runs[partition]
	if run == nil {
		return nil
	}
	if err := b.sendWaiting(ctx, run); err != nil {
		return err
	}
	b.count -= run.count
	delete(b.runs, partition)
	return nil
}

func (b *badRuns) sendWaiting(ctx context.Context, run *badRun) error {
	for _, bad := range run.waiting {
		if err := b.dead.send(ctx, bad); err != nil {
			return err
		}
		b.bytes -= len(bad.Value)
	}
	run.waiting = nil
	return nil
}

// sendOverdue sends the dead letters that can wait no longer. Their runs go on.
func (b *badRuns) sendOverdue(ctx context.Context) error {
	for _, run := range b.runs {
		if b.bytes > maxWaitingBytes || !b.dead.Drain && time.Since(run.since) > maxWait {
			if err := b.sendWaiting(ctx, run); err != nil {
				return err
			}
		}
	}
	return nil
}

// finish ends the runs if any good message has shown that the set-up works.
func (b *badRuns) finish(ctx context.Context, drained bool) error {
	if !b.sawGood {
		if drained && b.count > 0 {
			return b.refuse(fmt.Sprintf("the drain found %d, and nothing else", b.count))
		}
		return nil
	}
	for partition := range b.runs {
		if err := b.addGood(ctx, partition); err != nil {
			return err
		}
	}
	return nil
}

// holdBack lowers offsets to the start of their partition's run.
func (b *badRuns) holdBack(next kafka.Offsets) {
	for partition, run := range b.runs {
		next[partition] = min(next[partition], run.first)
	}
}

func (b *badRuns) refuse(extent string) error {
	return setting.Errorf("topic %s: %w (%s), so they are left to be read again. Check the producer and the settings, "+
		"or run once with %s to send them to topic %s. The last is offset %d of partition %d: %s",
		b.dead.reader.Topic.Name, ErrBadRun, extent, settingSkipBad, b.dead.DeadLetter, b.last.Offset, b.last.Partition, printable.Text(b.dead.reasonOf(b.last)))
}
