package stream

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"github.com/photoz/photoz/stream/internal/kafka"
)

// drainPoll is how often a member that is done asks whether the others are.
const drainPoll = 100 * time.Millisecond

// participate serves one assignment of partitions after another. It returns nil
// only at the end of a drain.
func (s *server) participate(ctx context.Context) error {
	member, err := s.client.Join(s.options.Group, s.options.In, s.options.SessionTimeout, s.options.ShutdownTimeout)
	if err != nil {
		return err
	}
	defer member.Leave()
	// Work under way outlives ctx by the shutdown timeout.
	writing, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(s.options.ShutdownTimeout, abandon) })()

	for {
		assignment, owning, err := member.Next(ctx)
		if err != nil {
			return err
		}
		s.log.Info("joined the group", "generation", assignment.Generation, "partitions", len(assignment.Committed))
		drained, err := s.serveAssignment(owning, writing, assignment)
		if writing.Err() != nil {
			s.log.Warn("the shutdown timeout passed; what was not committed will be served again")
			return ctx.Err()
		}
		if drained || err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		// The count of partitions is taken before joining, so none added since can be
		// missed. It also keeps kafka-go from joining for, and creating, a deleted topic.
		if err := s.reader.Refresh(ctx); err != nil {
			return err
		}
	}
}

// serveAssignment returns false and nil if the member should rejoin.
func (s *server) serveAssignment(owning, writing context.Context, a *kafka.Assignment) (drained bool, err error) {
	start, err := s.resume(owning, a.Committed)
	if owning.Err() != nil {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	// A move back must be committed before a checkpoint says that it was made.
	if !maps.Equal(start.from, a.Committed) {
		if err := a.Commit(start.from); err != nil {
			return false, s.afterFailedCommit(err)
		}
	}

	owning, disown := context.WithCancel(owning)
	defer disown()
	done := &doneWork{next: maps.Clone(start.from), written: start.written}
	processed, committed := make(chan struct{}), make(chan error, 1)
	go func() {
		err := s.keepCommitting(writing, a, done, processed)
		if err != nil {
			disown() // the partitions may be another member's by now
		}
		committed <- err
	}()
	err = s.process(owning, writing, start.from, done)
	interrupted := owning.Err() != nil
	close(processed)
	commitErr := <-committed

	switch {
	case err != nil && !errors.Is(err, kafka.ErrPartitionsAdded):
		return false, err
	case commitErr != nil:
		return false, s.afterFailedCommit(commitErr)
	case err != nil || interrupted:
		return false, nil
	}
	return s.awaitOthers(owning)
}

// afterFailedCommit returns nil if rejoining may help.
func (s *server) afterFailedCommit(err error) error {
	if kafka.IsFatal(err) {
		return err
	}
	s.log.Warn("offsets were not committed; their messages will be served again", "error", err)
	return nil
}

// awaitOthers waits until the whole group has drained the topic, because a
// member that dies leaves its partitions to those that remain.
func (s *server) awaitOthers(owning context.Context) (drained bool, err error) {
	for {
		_, left, err := s.groupProgress(owning)
		if err == nil && left == 0 {
			return true, nil
		}
		if kafka.Sleep(owning, drainPoll) != nil {
			return false, nil //nolint:nilerr // the assignment is over
		}
		if err != nil {
			return false, err
		}
	}
}

// groupProgress counts the offsets before the drain's end that the group has
// and has not committed. A partition is never done before a member has looked
// at it, since it may have lost messages.
func (s *server) groupProgress(ctx context.Context) (done, left int64, err error) {
	first, err := s.client.Locate(ctx, s.reader.Topic, kafka.LogStart)
	if err != nil {
		return 0, 0, err
	}
	committed, err := s.client.Committed(ctx, s.options.Group, s.reader.Topic)
	for partition, end := range s.reader.Ends {
		done, left = done+max(committed[partition]-first[partition], 0), left+max(end-committed[partition], 0)
	}
	return done, left, err
}
