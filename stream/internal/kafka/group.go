package kafka

import (
	"cmp"
	"context"
	"errors"
	"time"

	kafkago "github.com/segmentio/kafka-go"
)

const (
	rejoinPause = 100 * time.Millisecond
	// leaveTimeout bounds the goodbye, which only saves the others a session timeout.
	leaveTimeout = 2 * time.Second
)

// Member is one process's part in a consumer group. End it with Leave.
type Member struct {
	client      *Client
	name, topic string
	group       *kafkago.ConsumerGroup
	// allowRejoin ends the last generation. Until then the member keeps its partitions.
	allowRejoin func()
}

// Join starts to join a group. In a rebalance, the others wait for finishTimeout at most.
func (c *Client) Join(name, topic string, sessionTimeout, finishTimeout time.Duration) (*Member, error) {
	group, err := kafkago.NewConsumerGroup(kafkago.ConsumerGroupConfig{
		ID: name, Brokers: c.brokers, Dialer: c.dialer, Topics: []string{topic},
		SessionTimeout:    sessionTimeout,
		HeartbeatInterval: min(sessionTimeout/5, time.Second),
		RebalanceTimeout:  max(sessionTimeout, finishTimeout),
		JoinGroupBackoff:  rejoinPause,
		StartOffset:       kafkago.FirstOffset,
	})
	return &Member{client: c, name: name, topic: topic, group: group, allowRejoin: func() {}}, err
}

// Assignment is a member's partitions in one generation of its group.
type Assignment struct {
	Generation int32
	// Committed has the group's offset in each of the partitions, or NoOffset.
	Committed Offsets

	topic      string
	generation *kafkago.Generation
}

// Next gives up the last assignment and waits for another. The context that it
// returns ends with ctx, or when the group wants the partitions back.
func (m *Member) Next(ctx context.Context) (*Assignment, context.Context, error) {
	m.allowRejoin()
	a := &Assignment{Committed: Offsets{}, topic: m.topic}
	err := m.client.retry(ctx, "joining group "+m.name, func() (err error) {
		a.generation, err = m.group.Next(ctx)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	a.Generation = a.generation.ID
	for _, assigned := range a.generation.Assignments[m.topic] {
		a.Committed[int32(assigned.ID)] = max(assigned.Offset, NoOffset)
	}
	owning, revoke := context.WithCancel(ctx)
	finished, finish := context.WithCancel(context.Background())
	m.allowRejoin = finish
	// kafka-go rejoins only once this function has returned.
	a.generation.Start(func(live context.Context) {
		select {
		case <-live.Done():
		case <-finished.Done():
		}
		revoke()
		<-finished.Done()
	})
	return a, owning, nil
}

// Leave does not wait long, since kafka-go cannot interrupt a join.
func (m *Member) Leave() {
	left := make(chan struct{})
	go func() {
		defer close(left)
		_ = m.group.Close()
	}()
	// Next returns once the closing has begun; allowed any earlier, the member would rejoin.
	for {
		if _, err := m.group.Next(context.Background()); errors.Is(err, kafkago.ErrGroupClosed) {
			break
		}
	}
	m.allowRejoin()
	select {
	case <-left:
	case <-time.After(leaveTimeout):
	}
}

// Commit tries once. After an error the partitions may be another member's.
func (a *Assignment) Commit(next Offsets) error {
	byPartition := map[int]int64{}
	for partition, offset := range next {
		byPartition[int(partition)] = offset
	}
	err := a.generation.CommitOffsets(map[string]map[int]int64{a.topic: byPartition})
	if advice := refusal(err); advice != nil {
		return fatalf("committing offsets: %w: %w", err, advice)
	}
	return err
}

// Committed returns a group's offsets in those partitions of a topic where it has one.
func (c *Client) Committed(ctx context.Context, group string, t Topic) (committed Offsets, err error) {
	var partitions []int
	for partition := range t.leaders {
		partitions = append(partitions, partition)
	}
	err = c.retry(ctx, "reading the offsets of group "+group, func() error {
		response, err := c.requests.OffsetFetch(ctx, &kafkago.OffsetFetchRequest{GroupID: group, Topics: map[string][]int{t.Name: partitions}})
		if err != nil {
			return err
		}
		committed = Offsets{}
		for _, p := range response.Topics[t.Name] {
			if err = cmp.Or(err, p.Error); p.CommittedOffset >= 0 && p.Error == nil {
				committed[int32(p.Partition)] = p.CommittedOffset
			}
		}
		// A group that has never had a member is not found.
		if err = cmp.Or(response.Error, err); errors.Is(err, kafkago.GroupIdNotFound) {
			return nil
		}
		return err
	})
	return committed, err
}
