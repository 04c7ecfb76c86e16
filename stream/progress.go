package stream

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/photoz/photoz/stream/internal/kafka"
)

const (
	checkpointVersion = 1
	// startOfPipeline is the Part of the checkpoint that a group writes when it first meets a pair of topics.
	startOfPipeline = "start"
	// checkpointsAtOnce keeps a write within Kafka's usual size limit.
	checkpointsAtOnce = 200
)

// progressTopic names the compacted topic in which Serve records how far it
// has got. Kafka forgets an idle group's offsets, but not this.
func progressTopic(out string) string { return out + ".progress" }

// checkpoint is a message of the progress topic; docs/guarantees.md has its format.
type checkpoint struct {
	Version  int    `json:"version"`
	Group    string `json:"group"`
	Input    string `json:"input"`
	InputID  string `json:"input_id"`
	OutputID string `json:"output_id"`
	// Part is a partition of the input, or startOfPipeline.
	Part string `json:"part"`
	// The input before Next is served, and its rows lie before Written in the output.
	Next    kafka.Offsets `json:"next"`
	Written kafka.Offsets `json:"written"`
}

func partOf(partition int32) string { return strconv.Itoa(int(partition)) }

func (c checkpoint) message() (*kafka.Message, error) {
	value, err := json.Marshal(c)
	return &kafka.Message{Key: fmt.Appendf(nil, "%q", []string{c.Group, c.Input, c.InputID, c.OutputID, c.Part}), Value: value}, err
}

// readCheckpoints returns those of every group that writes a topic, oldest first.
func (c *Cluster) readCheckpoints(ctx context.Context, out string) (checkpoints []checkpoint, err error) {
	name := progressTopic(out)
	messages, err := c.client.ReadTail(ctx, name, math.MaxInt64)
	for _, m := range messages {
		if m.Value == nil {
			continue // a tombstone
		}
		var found checkpoint
		if json.Unmarshal(m.Value, &found) != nil || found.Version != checkpointVersion {
			return nil, fmt.Errorf("topic %s offset %d is not a checkpoint of version %d: upgrade photoz, or write to another topic than %s",
				name, m.Offset, checkpointVersion, out)
		}
		checkpoints = append(checkpoints, found)
	}
	return checkpoints, err
}

// progressLog is one call of Serve's use of the progress topic. Without the
// right to that, it remembers only the start.
type progressLog struct {
	*Cluster
	out   string
	sink  *kafka.Sink // nil without the right
	start []checkpoint
}

func (p *progressLog) open(ctx context.Context) (err error) {
	p.sink, err = p.client.OpenCompactedSink(ctx, progressTopic(p.out))
	return p.unlessForbidden(err)
}

func (p *progressLog) read(ctx context.Context) ([]checkpoint, error) {
	if p.sink == nil {
		return p.start, nil
	}
	checkpoints, err := p.readCheckpoints(ctx, p.out)
	return checkpoints, p.unlessForbidden(err)
}

func (p *progressLog) write(ctx context.Context, checkpoints ...checkpoint) (err error) {
	messages := make([]*kafka.Message, len(checkpoints))
	for i, c := range checkpoints {
		if messages[i], err = c.message(); err != nil {
			return err
		}
		if c.Part == startOfPipeline {
			p.start = []checkpoint{c}
		}
	}
	for some := range slices.Chunk(messages, checkpointsAtOnce) {
		if p.sink != nil && err == nil {
			_, _, err = p.sink.Send(ctx, 0, some...)
		}
	}
	return p.unlessForbidden(err)
}

func (p *progressLog) unlessForbidden(err error) error {
	if !kafka.IsForbidden(err) {
		return err
	}
	p.sink = nil
	p.log.Warn("going on without the progress topic: after a long stop, messages that were served may be reported as lost",
		"topic", progressTopic(p.out), "error", err)
	return nil
}
