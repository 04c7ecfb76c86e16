package stream

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/photoz/photoz/stream/internal/kafka"
)

const commitInterval = 500 * time.Millisecond

// doneWork passes what the sender has finished to the goroutine that commits it.
type doneWork struct {
	mutex       sync.Mutex
	next, taken kafka.Offsets
	written     map[int32]kafka.Offsets // by partition of the input
}

// handled takes over the offsets.
func (d *doneWork) handled(next kafka.Offsets) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.next = next
}

func (d *doneWork) wrote(partition, outPartition int32, next int64) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.written[partition][outPartition] = next
}

// take returns what has changed since the last call.
func (d *doneWork) take() (next kafka.Offsets, written map[int32]kafka.Offsets) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	next, written = kafka.Offsets{}, map[int32]kafka.Offsets{}
	for partition, offset := range d.next {
		if before, found := d.taken[partition]; !found || before != offset {
			next[partition], written[partition] = offset, maps.Clone(d.written[partition])
		}
	}
	d.taken = d.next
	return next, written
}

// keepCommitting commits at intervals, and a last time when processed is closed.
func (s *server) keepCommitting(ctx context.Context, a *kafka.Assignment, done *doneWork, processed <-chan struct{}) error {
	for last := false; !last; {
		select {
		case <-processed:
			last = true
		case <-time.After(commitInterval):
		}
		if err := s.commit(ctx, a, done); err != nil {
			return err
		}
	}
	return nil
}

// commit writes checkpoints first, so that they know all the output of what is committed.
func (s *server) commit(ctx context.Context, a *kafka.Assignment, done *doneWork) error {
	next, written := done.take()
	if len(next) == 0 {
		return nil
	}
	// Offsets are committed, and messages sent, by a topic's name, so both must still be the same topics.
	for _, t := range []kafka.Topic{s.reader.Topic, s.out.Topic} {
		if _, err := s.client.Refresh(ctx, t); err != nil {
			return err
		}
	}
	var checkpoints []checkpoint
	for partition, offset := range next {
		checkpoints = append(checkpoints, s.newCheckpoint(partOf(partition), kafka.Offsets{partition: offset}, written[partition]))
	}
	if err := s.progress.write(ctx, checkpoints...); err != nil {
		return err
	}
	return a.Commit(next)
}
