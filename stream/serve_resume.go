package stream

import (
	"context"
	"maps"
	"slices"

	"github.com/photoz/photoz/stream/internal/identity"
	"github.com/photoz/photoz/stream/internal/kafka"
)

func (s *server) newCheckpoint(part string, next, written kafka.Offsets) checkpoint {
	return checkpoint{
		Version: checkpointVersion, Group: s.options.Group, Input: s.options.In,
		InputID: s.reader.Topic.ID.String(), OutputID: s.out.Topic.ID.String(), Part: part, Next: next, Written: written,
	}
}

// ours reports whether a checkpoint is of this group and an input of this name.
func (s *server) ours(c checkpoint) bool {
	return c.Group == s.options.Group && c.Input == s.options.In
}

// recordStart notes where the group stands when it first meets these two
// topics. Only a new pipeline owes nothing before the oldest messages.
func (s *server) recordStart(ctx context.Context) error {
	// Another member that is starting writes its checkpoint before it commits, so the offsets are read first.
	committed, err := s.client.Committed(ctx, s.options.Group, s.reader.Topic)
	if err != nil {
		return err
	}
	history, err := s.progress.read(ctx)
	if err != nil {
		return err
	}
	start := s.newCheckpoint(startOfPipeline, nil, nil)
	if slices.ContainsFunc(history, func(c checkpoint) bool {
		return s.ours(c) && c.InputID == start.InputID && c.OutputID == start.OutputID
	}) {
		return nil
	}
	if start.Written, err = s.client.Locate(ctx, s.out.Topic, kafka.LogEnd); err != nil {
		return err
	}
	if len(committed) == 0 && !slices.ContainsFunc(history, s.ours) {
		if start.Next, err = s.startOfNewGroup(ctx, start.Written.Sum() > 0, len(history) > 0); err != nil {
			return err
		}
	}
	return s.progress.write(ctx, start)
}

// startOfNewGroup returns the oldest offsets, or nil if the output shows that
// the group is not new: it has run without checkpoints, as release 0.1.0 did.
func (s *server) startOfNewGroup(ctx context.Context, outputUsed, othersKnown bool) (kafka.Offsets, error) {
	oldest, err := s.client.Locate(ctx, s.reader.Topic, kafka.LogStart)
	if err != nil {
		return nil, err
	}
	if outputUsed && oldest.Sum() > 0 {
		const tailOffsets = 4
		tail, err := s.client.ReadTail(ctx, s.options.Out, tailOffsets)
		if err != nil && !kafka.IsForbidden(err) {
			return nil, err
		}
		wroteTail := slices.ContainsFunc(tail, func(m *kafka.Message) bool { return identity.GroupOf(m.Headers) == s.options.Group })
		if wroteTail || len(tail) == 0 && !othersKnown {
			return nil, nil
		}
	}
	for partition := range oldest {
		oldest[partition] = kafka.NoOffset
	}
	return s.reader.Place(ctx, oldest)
}

// resumption is where an assignment's work starts.
type resumption struct {
	from kafka.Offsets
	// written is how far the output of each partition reaches.
	written map[int32]kafka.Offsets
}

// resume finds where to go on, given the group's offsets. It fails if messages
// that the group has not served are gone.
func (s *server) resume(ctx context.Context, committed kafka.Offsets) (resumption, error) {
	r := resumption{written: map[int32]kafka.Offsets{}}
	history, err := s.progress.read(ctx)
	if err != nil {
		return r, err
	}
	now, last := s.newCheckpoint("", nil, nil), map[int32]checkpoint{}
	for _, c := range history {
		for partition := range c.Next {
			if s.ours(c) && c.InputID == now.InputID {
				last[partition] = c
			}
		}
	}
	// A partition that has neither an offset nor a checkpoint is due from its first message.
	due := maps.Clone(committed)
	for partition, offset := range committed {
		if offset == kafka.NoOffset {
			due[partition] = last[partition].Next[partition]
		}
	}
	if r.from, err = s.reader.Place(ctx, due); err != nil {
		return r, err
	}
	oldest, err := s.client.Locate(ctx, s.reader.Topic, kafka.LogStart)
	if err != nil {
		return r, err
	}
	for partition, offset := range committed {
		c, found := last[partition]
		outputReplaced := found && c.OutputID != now.OutputID
		if outputReplaced {
			s.log.Warn("the output topic was created again, so the input is served again from its oldest message",
				"out", s.options.Out, "partition", partition, "offset", oldest[partition])
		}
		if outputReplaced || offset == kafka.NoOffset {
			r.from[partition] = oldest[partition]
		}
		r.written[partition] = kafka.Offsets{}
		if !outputReplaced && c.Part != startOfPipeline {
			maps.Copy(r.written[partition], c.Written)
		}
	}
	return r, nil
}
