package kafka

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"regexp"
	"strconv"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/photoz/photoz/setting"
)

const (
	// A topic may be unknown to one broker for a moment after another made it.
	missingTopicGrace = 2 * time.Second
	// Apache Kafka's default for max.message.bytes.
	usualMessageBytes = 1048588
	// Larger messages than this gain no speed and cost memory.
	longestMessageBytes = 8 << 20
)

// Topic is what the cluster said of a topic at one moment.
type Topic struct {
	Name    string
	ID      TopicID
	leaders []int32 // by partition; negative during an election
}

// TopicID tells a re-created topic from the old one.
type TopicID [16]byte

func (id TopicID) String() string { return hex.EncodeToString(id[:]) }

// Partitions returns the number of partitions.
func (t Topic) Partitions() int32 { return int32(len(t.leaders)) }

// Offsets holds one offset for each of some partitions.
type Offsets map[int32]int64

// Sum adds the offsets up.
func (o Offsets) Sum() (sum int64) {
	for _, offset := range o {
		sum += offset
	}
	return sum
}

// ErrNoTopic is in the error for a topic that does not exist.
var ErrNoTopic = errors.New("does not exist")

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

// CheckTopicName refuses a name that Kafka would, and blames the setting that gave it.
func CheckTopicName(from setting.Name, name string) error {
	if !topicName.MatchString(name) {
		return setting.Errorf("%s: %q cannot name a topic: use 1 to 249 letters, digits, '.', '_' and '-'", from, name)
	}
	return nil
}

// metadata asks about topics without creating them.
func (c *Client) metadata(ctx context.Context, names ...string) (*kmsg.MetadataResponse, error) {
	request := &kmsg.MetadataRequest{Version: metadataVersion, Topics: []kmsg.MetadataRequestTopic{}}
	for _, name := range names {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	return ask[*kmsg.MetadataResponse](ctx, c, anyBroker, request)
}

func (c *Client) describe(ctx context.Context, name string) (Topic, error) {
	response, err := c.metadata(ctx, name)
	if err != nil {
		return Topic{}, err
	}
	if len(response.Topics) != 1 {
		return Topic{}, kafkago.UnknownTopicOrPartition
	}
	found := response.Topics[0]
	if err := codeError(found.ErrorCode); err != nil {
		return Topic{}, err
	}
	t := Topic{Name: name, ID: found.TopicID, leaders: make([]int32, len(found.Partitions))}
	for _, p := range found.Partitions {
		if int(p.Partition) >= len(t.leaders) {
			return Topic{}, kafkago.LeaderNotAvailable
		}
		t.leaders[p.Partition] = p.Leader
	}
	return t, nil
}

// Find describes a topic that must exist.
func (c *Client) Find(ctx context.Context, name string) (t Topic, err error) {
	var missingSince time.Time
	err = c.retry(ctx, "looking up topic "+name, func() (err error) {
		t, err = c.describe(ctx, name)
		if !errors.Is(err, kafkago.UnknownTopicOrPartition) {
			missingSince = time.Time{}
			return err
		}
		if missingSince.IsZero() {
			missingSince = time.Now()
		}
		if time.Since(missingSince) > missingTopicGrace {
			return fatalf("topic %q %w: check its name, or create it first", name, ErrNoTopic)
		}
		return err
	})
	return t, err
}

// Refresh describes a topic again, and fails if it is no longer the same one.
func (c *Client) Refresh(ctx context.Context, old Topic) (Topic, error) {
	t, err := c.Find(ctx, old.Name)
	if err == nil && t.ID != old.ID {
		err = fatalf("topic %q was deleted and created again: start again to go on with the new one", t.Name)
	}
	return t, err
}

// ensure describes a topic, after creating it if need be. Zero partitions
// means the broker's default; the replication is always its default.
func (c *Client) ensure(ctx context.Context, name string, partitions int, settings ...kafkago.ConfigEntry) (t Topic, err error) {
	err = c.retry(ctx, "creating topic "+name, func() (err error) {
		if t, err = c.describe(ctx, name); !errors.Is(err, kafkago.UnknownTopicOrPartition) {
			return err
		}
		response, err := c.requests.CreateTopics(ctx, &kafkago.CreateTopicsRequest{
			Topics: []kafkago.TopicConfig{{Topic: name, NumPartitions: cmp.Or(partitions, -1), ReplicationFactor: -1, ConfigEntries: settings}},
		})
		if err != nil {
			return err
		}
		if err := response.Errors[name]; err != nil && !errors.Is(err, kafkago.TopicAlreadyExists) {
			return err
		}
		t, err = c.describe(ctx, name)
		return err
	})
	return t, err
}

// messageLimit returns the size of the largest message to send to a topic.
func (c *Client) messageLimit(ctx context.Context, name string) (limit int, err error) {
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
			if err := codeError(resource.ErrorCode); err != nil && !errors.Is(err, kafkago.TopicAuthorizationFailed) {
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

// Mark is a place in a partition that the broker can give the offset of.
type Mark struct {
	timestamp int64
	isolation kafkago.IsolationLevel
}

// The marks.
var (
	LogStart  = Mark{kafkago.FirstOffset, kafkago.ReadUncommitted}
	LogEnd    = Mark{kafkago.LastOffset, kafkago.ReadUncommitted}
	StableEnd = Mark{kafkago.LastOffset, kafkago.ReadCommitted} // before any open transaction
)

// Locate returns the offset of a mark in every partition of a topic.
func (c *Client) Locate(ctx context.Context, old Topic, at Mark) (found Offsets, err error) {
	err = c.retry(ctx, "reading the offsets of topic "+old.Name, func() error {
		t, err := c.Refresh(ctx, old)
		if err == nil {
			found, err = c.listOffsets(ctx, t, at)
		}
		return err
	})
	return found, err
}

func (c *Client) listOffsets(ctx context.Context, t Topic, at Mark) (Offsets, error) {
	byLeader := map[int32][]kmsg.ListOffsetsRequestTopicPartition{}
	for p, leader := range t.leaders {
		byLeader[leader] = append(byLeader[leader],
			kmsg.ListOffsetsRequestTopicPartition{Partition: int32(p), CurrentLeaderEpoch: -1, Timestamp: at.timestamp})
	}
	found := Offsets{}
	for leader, partitions := range byLeader {
		response, err := ask[*kmsg.ListOffsetsResponse](ctx, c, leader, &kmsg.ListOffsetsRequest{
			Version: 5, ReplicaID: -1, IsolationLevel: int8(at.isolation),
			Topics: []kmsg.ListOffsetsRequestTopic{{Topic: t.Name, Partitions: partitions}},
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
