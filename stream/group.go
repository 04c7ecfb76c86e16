package stream

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/segmentio/kafka-go"
)

const (
	commitInterval = 500 * time.Millisecond
	rejoinPause    = 100 * time.Millisecond
	// drainPoll is how often a member that is done asks whether the others are.
	drainPoll = 100 * time.Millisecond
	// leaveTimeout bounds the goodbye, which only saves the others a session timeout.
	leaveTimeout = 2 * time.Second
)

// progress holds the offsets that are handled and not yet committed.
type progress struct {
	mutex sync.Mutex
	next  map[int]int64
}

func (p *progress) set(partition int32, next int64) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.next == nil {
		p.next = map[int]int64{}
	}
	p.next[int(partition)] = next
}

func (p *progress) take() map[int]int64 {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	next := p.next
	p.next = nil
	return next
}

// participate serves one generation of the group after another. It returns nil
// only at the end of a drain.
func (s *server) participate(ctx context.Context) error {
	group, err := kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{
		ID: s.options.Group, Brokers: s.cluster.brokers, Dialer: s.cluster.dialer, Topics: []string{s.topic.name},
		SessionTimeout:    s.options.SessionTimeout,
		HeartbeatInterval: min(s.options.SessionTimeout/5, time.Second),
		RebalanceTimeout:  max(s.options.SessionTimeout, s.options.ShutdownTimeout),
		JoinGroupBackoff:  rejoinPause,
		StartOffset:       kafka.FirstOffset,
	})
	if err != nil {
		return err
	}
	// Work under way outlives ctx by the shutdown timeout.
	writing, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(s.options.ShutdownTimeout, abandon) })()

	release := func() {}
	defer func() { leave(group, release) }()
	for {
		var generation *kafka.Generation
		err := s.cluster.retry(ctx, "joining group "+s.options.Group, func() (err error) {
			generation, err = group.Next(ctx)
			return err
		})
		if err != nil {
			return err
		}
		var owning context.Context
		owning, release = hold(ctx, generation)
		drained, err := s.serveGeneration(owning, writing, generation)
		if writing.Err() != nil {
			s.cluster.log.Warn("the shutdown timeout passed; what was not committed will be served again")
			return ctx.Err()
		}
		if drained || err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		// The count of partitions is taken before joining, so none added since can be
		// missed. It also keeps kafka-go from joining for, and creating, a deleted topic.
		if s.topic, err = s.cluster.refresh(ctx, s.topic); err != nil {
			return err
		}
		release()
	}
}

// hold returns a context that ends with the generation. The member does not
// rejoin, and so hand on its partitions, until release is called.
func hold(ctx context.Context, generation *kafka.Generation) (owning context.Context, release func()) {
	owning, revoke := context.WithCancel(ctx)
	held, release := context.WithCancel(context.Background())
	generation.Start(func(live context.Context) {
		select {
		case <-live.Done():
		case <-held.Done():
		}
		revoke()
		<-held.Done()
	})
	return owning, release
}

// leave does not wait long, since kafka-go cannot interrupt a join.
func leave(group *kafka.ConsumerGroup, release func()) {
	left := make(chan struct{})
	go func() {
		defer close(left)
		_ = group.Close()
	}()
	// Next returns once the closing has begun; released any earlier, the member would rejoin.
	for {
		if _, err := group.Next(context.Background()); errors.Is(err, kafka.ErrGroupClosed) {
			break
		}
	}
	release()
	select {
	case <-left:
	case <-time.After(leaveTimeout):
	}
}

// serveGeneration returns false and nil if the member should rejoin.
func (s *server) serveGeneration(owning, writing context.Context, generation *kafka.Generation) (drained bool, err error) {
	from := offsets{}
	for _, assigned := range generation.Assignments[s.topic.name] {
		from[int32(assigned.ID)] = assigned.Offset
	}
	s.cluster.log.Info("joined the group", "generation", generation.ID, "partitions", len(from))

	owning, disown := context.WithCancel(owning)
	defer disown()
	var handled progress
	processed, committed := make(chan struct{}), make(chan error)
	go func() { committed <- s.keepCommitting(writing, generation, &handled, processed, disown) }()
	err = s.process(owning, writing, from, &handled)
	interrupted := owning.Err() != nil
	close(processed)
	commitErr := <-committed

	switch {
	case err != nil && !errors.Is(err, errPartitionsAdded):
		return false, err
	case errors.As(commitErr, new(fatalError)):
		return false, commitErr
	case commitErr != nil:
		s.cluster.log.Warn("offsets were not committed; their messages will be served again", "error", commitErr)
		return false, nil
	case err != nil || interrupted:
		return false, nil
	}
	return s.awaitOthers(owning)
}

// keepCommitting commits at intervals and when processed is closed. It gives
// up the partitions at the first failure: they may be another member's by now.
func (s *server) keepCommitting(ctx context.Context, generation *kafka.Generation, handled *progress, processed <-chan struct{}, disown func()) error {
	for last := false; !last; {
		select {
		case <-processed:
			last = true
		case <-time.After(commitInterval):
		}
		if err := s.commit(ctx, generation, handled.take()); err != nil {
			disown()
			return err
		}
	}
	return nil
}

func (s *server) commit(ctx context.Context, generation *kafka.Generation, next map[int]int64) error {
	if next == nil {
		return nil
	}
	// Offsets are committed by the topic's name, so it must still be the same topic.
	if _, err := s.cluster.refresh(ctx, s.topic); err != nil {
		return err
	}
	err := generation.CommitOffsets(map[string]map[int]int64{s.topic.name: next})
	if advice := refusal(err); advice != "" {
		return fatalf("committing offsets: %w: %s", err, advice)
	}
	return err
}

// awaitOthers waits until the whole group has drained the topic, because a
// member that dies leaves its partitions to those that remain.
func (s *server) awaitOthers(owning context.Context) (drained bool, err error) {
	for {
		_, left, err := s.groupProgress(owning)
		if err == nil && left == 0 {
			return true, nil
		}
		if sleep(owning, drainPoll) != nil {
			return false, nil //nolint:nilerr // the generation is over
		}
		if err != nil {
			return false, err
		}
	}
}

// groupProgress counts the offsets before the drain's end that the group has and has not committed.
func (s *server) groupProgress(ctx context.Context) (done, left int64, err error) {
	first, err := s.cluster.locate(ctx, s.topic, logStart)
	if err != nil {
		return 0, 0, err
	}
	var partitions []int
	for partition := range s.ends {
		partitions = append(partitions, int(partition))
	}
	err = s.cluster.retry(ctx, "reading the offsets of group "+s.options.Group, func() error {
		response, err := s.cluster.client.OffsetFetch(ctx, &kafka.OffsetFetchRequest{
			GroupID: s.options.Group, Topics: map[string][]int{s.topic.name: partitions},
		})
		if err != nil {
			return err
		}
		committed := offsets{}
		for _, p := range response.Topics[s.topic.name] {
			committed[int32(p.Partition)], err = p.CommittedOffset, cmp.Or(err, p.Error)
		}
		done, left = 0, 0
		for partition, end := range s.ends {
			reached := max(committed[partition], first[partition])
			done, left = done+reached-first[partition], left+max(end-reached, 0)
		}
		// A group that has never had a member is not found.
		if err = cmp.Or(response.Error, err); errors.Is(err, kafka.GroupIdNotFound) {
			return nil
		}
		return err
	})
	return done, left, err
}
