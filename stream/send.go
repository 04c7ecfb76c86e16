package stream

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/photoz/photoz/setting"
	"github.com/photoz/photoz/stream/internal/kafka"
)

// sender is the last stage of Serve, for one assignment of partitions.
type sender struct {
	*server
	checks  *sourceChecks
	reached kafka.Offsets // all before these is sent, or is held back by a bad run or a check
	done    *doneWork
}

func (s *sender) deliver(ctx context.Context, b enrichedBlock) error {
	defer b.Release()
	if b.bad != nil {
		if err := s.bad.addBad(ctx, *b.bad); err != nil {
			return err
		}
	}
	for _, o := range b.outcomes {
		// The messages before this one can be committed even if it stops the work.
		s.reached[b.partition] = o.parts[0].message.Offset
		if err := s.deliverOutcome(ctx, o, b.byOffset); err != nil {
			if errors.Is(err, ErrBadRun) {
				s.offerOffsets()
			}
			return err
		}
	}
	if b.bad != nil || b.parts != nil {
		s.Metrics.latency.Observe(time.Since(b.fetched).Seconds())
	}
	if b.next > 0 {
		s.reached[b.partition] = b.next
		s.Metrics.setHandled(b.partition, b.next)
	}
	s.checks.settle(quietTime)
	s.offerOffsets()
	return s.bad.sendOverdue(ctx)
}

func (s *sender) deliverOutcome(ctx context.Context, o outcome, byOffset bool) error {
	first := o.parts[0]
	if o.failure == nil {
		if o.failure = s.checks.admit(o, byOffset); o.failure != nil && !s.SkipBad {
			return setting.Errorf("topic %s partition %d offset %d: %w, and are left to be read again: %w. "+
				"If their source (%q) is at fault, run once with %s to send it to topic %s",
				s.options.In, first.message.Partition, first.message.Offset, ErrRefusedSource, o.failure, first.from.Source, settingSkipBad, s.DeadLetter)
		}
	}
	if o.failure == nil {
		return s.sendRows(ctx, first.message.Partition, o)
	}
	for _, p := range o.parts {
		if err := s.bad.addBad(ctx, badMessage{Message: p.message, reason: o.failure}); err != nil {
			return err
		}
	}
	return nil
}

func (s *sender) sendRows(ctx context.Context, partition int32, o outcome) error {
	if err := s.bad.addGood(ctx, partition); err != nil {
		return err
	}
	for _, m := range o.messages {
		outPartition, next, err := s.out.Send(ctx, partition, m)
		if err != nil {
			return err
		}
		s.done.wrote(partition, outPartition, next)
	}
	s.rows += o.rows
	s.Metrics.rows.Add(float64(o.rows))
	s.Metrics.count(o.counts)
	return nil
}

// offerOffsets hands on what can be committed.
func (s *sender) offerOffsets() {
	next := maps.Clone(s.reached)
	s.bad.holdBack(next)
	s.checks.holdBack(next)
	s.done.handled(next)
}

// finish settles what was held back, once reading has ended without a failure.
func (s *sender) finish(ctx context.Context, drained bool) error {
	err := s.bad.finish(ctx, drained)
	s.checks.settle(0)
	s.offerOffsets()
	return err
}
