package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// A topic may be unknown to one broker for a moment after another made it.
	missingTopicGrace = 2 * time.Second
	// Apache Kafka's default for max.message.bytes.
	usualMessageBytes = 1048588
	// Larger messages than this gain no speed and cost memory.
	longestMessageBytes = 8 << 20
)

// topic is what the cluster said of a topic at one moment.
type topic struct {
	name    string
	id      [16]byte
	leaders []int32 // by partition; negative during an election
}

// offsets holds one offset for each of some partitions.
type offsets map[int32]int64

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

func checkTopicName(flag, name string) error {
	if !topicName.MatchString(name) {
		return fmt.Errorf("%s: %q cannot name a topic: use 1 to 249 letters, digits, '.', '_' and '-'", flag, name)
	}
	return nil
}

// metadata asks about topics without creating them.
func (c *Cluster) metadata(ctx context.Context, names ...string) (*kmsg.MetadataResponse, error) {
	request := &kmsg.MetadataRequest{Version: metadataVersion, Topics: []kmsg.MetadataRequestTopic{}}
	for _, name := range names {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	return ask[*kmsg.MetadataResponse](ctx, c, anyBroker, request)
}

func (c *Cluster) describe(ctx context.Context, name string) (topic, error) {
	response, err := c.metadata(ctx, name)
	if err != nil {
		return topic{}, err
	}
	if len(response.Topics) != 1 {
		return topic{}, kafka.UnknownTopicOrPartition
	}
	found := response.Topics[0]
	if err := codeError(found.ErrorCode); err != nil {
		return topic{}, err
	}
	t := topic{name: name, id: found.TopicID, leaders: make([]int32, len(found.Partitions))}
	for _, p := range found.Partitions {
		if int(p.Partition) >= len(t.leaders) {
			return topic{}, kafka.LeaderNotAvailable
		}
		t.leaders[p.Partition] = p.Leader
	}
	return t, nil
}

// find describes a topic that must exist.
func (c *Cluster) find(ctx context.Context, name string) (t topic, err error) {
	var missingSince time.Time
	err = c.retry(ctx, "looking up topic "+name, func() (err error) {
		t, err = c.describe(ctx, name)
		if !errors.Is(err, kafka.UnknownTopicOrPartition) {
			missingSince = time.Time{}
			return err
		}
		if missingSince.IsZero() {
			missingSince = time.Now()
		}
		if time.Since(missingSince) > missingTopicGrace {
			return fatalf("topic %q does not exist: check its name, or create it first", name)
		}
		return err
	})
	return t, err
}

// refresh describes a topic again, and fails if it is no longer the same one.
func (c *Cluster) refresh(ctx context.Context, old topic) (topic, error) {
	t, err := c.find(ctx, old.name)
	if err == nil && t.id != old.id {
		err = fatalf("topic %q was deleted and created again: start again to read the new one from its beginning", t.name)
	}
	return t, err
}

// ensure describes a topic, after creating it if need be. Zero partitions
// means the broker's default; the replication is always its default.
func (c *Cluster) ensure(ctx context.Context, name string, partitions int) (t topic, err error) {
	err = c.retry(ctx, "creating topic "+name, func() (err error) {
		if t, err = c.describe(ctx, name); !errors.Is(err, kafka.UnknownTopicOrPartition) {
			return err
		}
		response, err := c.client.CreateTopics(ctx, &kafka.CreateTopicsRequest{
			Topics: []kafka.TopicConfig{{Topic: name, NumPartitions: cmp.Or(partitions, -1), ReplicationFactor: -1}},
		})
		if err != nil {
			return err
		}
		if err := response.Errors[name]; err != nil && !errors.Is(err, kafka.TopicAlreadyExists) {
			return err
		}
		t, err = c.describe(ctx, name)
		return err
	})
	return t, err
}

// messageLimit returns the size of the largest message to send to a topic.
func (c *Cluster) messageLimit(ctx context.Context, name string) (limit int, err error) {
	const setting = "max.message.bytes"
	request := &kmsg.DescribeConfigsRequest{Version: 1, Resources: []kmsg.DescribeConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name, ConfigNames: []string{setting}},
	}}
	limit = usualMessageBytes
	err = c.retry(ctx, "reading the size limit of topic "+name, func() error {
		response, err := ask[*kmsg.DescribeConfigsResponse](ctx, c, anyBroker, request)
		if err != nil {
			return err
		}
		for _, resource := range response.Resources {
			// A user who may write a topic need not be allowed to see its settings.
			if err := codeError(resource.ErrorCode); err != nil && !errors.Is(err, kafka.TopicAuthorizationFailed) {
				return err
			}
			for _, entry := range resource.Configs {
				if entry.Name == setting && entry.Value != nil {
					limit, err = strconv.Atoi(*entry.Value)
				}
			}
		}
		return err
	})
	return min(limit, longestMessageBytes), err
}

// mark is a place in a partition that the broker can give the offset of.
type mark struct {
	timestamp int64
	isolation kafka.IsolationLevel
}

var (
	logStart  = mark{kafka.FirstOffset, kafka.ReadUncommitted}
	logEnd    = mark{kafka.LastOffset, kafka.ReadUncommitted}
	stableEnd = mark{kafka.LastOffset, kafka.ReadCommitted} // before any open transaction
)

// locate returns the offset of a mark in every partition of a topic.
func (c *Cluster) locate(ctx context.Context, old topic, at mark) (found offsets, err error) {
	err = c.retry(ctx, "reading the offsets of topic "+old.name, func() error {
		t, err := c.refresh(ctx, old)
		if err == nil {
			found, err = c.listOffsets(ctx, t, at)
		}
		return err
	})
	return found, err
}

func (c *Cluster) listOffsets(ctx context.Context, t topic, at mark) (offsets, error) {
	byLeader := map[int32][]kmsg.ListOffsetsRequestTopicPartition{}
	for p, leader := range t.leaders {
		byLeader[leader] = append(byLeader[leader],
			kmsg.ListOffsetsRequestTopicPartition{Partition: int32(p), CurrentLeaderEpoch: -1, Timestamp: at.timestamp})
	}
	found := offsets{}
	for leader, partitions := range byLeader {
		response, err := ask[*kmsg.ListOffsetsResponse](ctx, c, leader, &kmsg.ListOffsetsRequest{
			Version: 5, ReplicaID: -1, IsolationLevel: int8(at.isolation),
			Topics: []kmsg.ListOffsetsRequestTopic{{Topic: t.name, Partitions: partitions}},
		})
		if err != nil {
			return nil, err
		}
		for _, listed := range response.Topics {
			for _, p := range listed.Partitions {
				if err := codeError(p.ErrorCode); err != nil {
					return nil, err
				}
				found[p.Partition] = p.Offset
			}
		}
	}
	return found, nil
}
