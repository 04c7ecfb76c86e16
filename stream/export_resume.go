package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/photoz/photoz/setting"
	"github.com/photoz/photoz/stream/internal/kafka"
)

// resume finds where to go on, and stores that for every partition. It fails
// if messages that the folder lacks are gone.
func (e *exporter) resume(ctx context.Context) (kafka.Offsets, error) {
	id := e.reader.Topic.ID.String()
	storedID, stored := e.folder.Position()
	if storedID != "" && storedID != id {
		if err := e.leaveOldTopic(ctx, storedID, stored); err != nil {
			return nil, err
		}
		stored = nil
	}
	due := kafka.Offsets{}
	for partition := range e.reader.Topic.Partitions() {
		// Only a new export owes nothing before the oldest message.
		if due[partition] = stored[partition]; storedID == "" {
			due[partition] = kafka.NoOffset
		}
	}
	from, err := e.reader.Place(ctx, due)
	if err != nil {
		return nil, err
	}
	return from, e.folder.MoveTo(id, from)
}

// leaveOldTopic fails unless the folder has all that was in a topic that has been created again.
func (e *exporter) leaveOldTopic(ctx context.Context, id string, exported kafka.Offsets) error {
	checkpoints, err := e.readCheckpoints(ctx, e.options.Topic)
	if err != nil && !errors.Is(err, kafka.ErrNoTopic) && !kafka.IsForbidden(err) {
		return err
	}
	loss := describeLoss(slices.DeleteFunc(checkpoints, func(c checkpoint) bool { return c.OutputID != id }), e.folder.Groups(), exported)
	if loss != "" && !e.SkipLost {
		return setting.Errorf("topic %s was deleted and created again, so %w: %s. Run serve, which sends again what its input still has, "+
			"and then export once with %s. Publish any older rows again", e.options.Topic, ErrLost, loss, settingSkipLost)
	}
	e.log.Warn("the topic was created again, so it is read from its beginning", "topic", e.options.Topic, "loss", cmp.Or(loss, "none"))
	return nil
}

// describeLoss returns "" if the checkpoints of a topic prove that all of it was exported.
func describeLoss(checkpoints []checkpoint, groups []string, exported kafka.Offsets) string {
	written := kafka.Offsets{}
	for _, c := range checkpoints {
		groups = slices.DeleteFunc(groups, func(group string) bool { return group == c.Group })
		for partition, next := range c.Written {
			written[partition] = max(written[partition], next)
		}
	}
	for _, partition := range slices.Sorted(maps.Keys(written)) {
		if next := exported[partition]; next < written[partition] {
			return fmt.Sprintf("offsets %d to %d of the old partition %d were not exported", next, written[partition]-1, partition)
		}
	}
	if len(checkpoints) == 0 || len(groups) > 0 {
		return "any after the last that was exported, if there were more"
	}
	return ""
}
