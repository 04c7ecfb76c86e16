package stream

import (
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/internal/pipeline"
	"github.com/photoz/photoz/stream/internal/dataset"
	"github.com/photoz/photoz/stream/internal/kafka"
	"github.com/photoz/photoz/stream/internal/wire"
)

const (
	// A source is accepted once this many of its rows have passed the check together.
	enoughRows = 128
	// On a live stream from another producer, fewer rows than this may be odd by chance.
	fewestToRefuse = 32
	// A smaller sample that passes is committed once its source has been quiet this long.
	quietTime = 3 * time.Second
	// maxVerdicts bounds the memory. A source that is forgotten is checked again.
	maxVerdicts = 10_000
)

// sourceChecks applies ServeOptions.Check to the first rows of each source.
// Rows that come a few at a time are served at once, but stay uncommitted
// until there are enough of them to judge.
type sourceChecks struct {
	check    func(arrow.RecordBatch) error
	drain    bool
	mem      memory.Allocator
	verdicts map[sourceKey]error
	samples  map[sourceKey]*sample
	// The last schema and its key, which is costly for a wide table.
	schema    *arrow.Schema
	schemaKey string
}

// sourceKey names rows that stand or fall together. The source "" is the small
// messages of other producers, in all partitions.
type sourceKey struct{ source, schema string }

// sample is the rows of a source so far.
type sample struct {
	parts   []part
	rows    int64
	failure error
	first   kafka.Offsets // of its uncommitted rows
	grewAt  time.Time
}

func newSourceChecks(o ServeOptions) *sourceChecks {
	return &sourceChecks{check: o.Check, drain: o.Drain, mem: o.Allocator, verdicts: map[sourceKey]error{}, samples: map[sourceKey]*sample{}}
}

// admit returns why the source of some rows is refused, or nil if they may be sent.
func (c *sourceChecks) admit(o outcome, byOffset bool) error {
	if c.check == nil {
		return nil
	}
	first := o.parts[0]
	if s := first.batch.Schema(); c.schema == nil || !wire.SameSchema(c.schema, s) {
		c.schema, c.schemaKey = s, dataset.SchemaKey("", "", s)
	}
	key := sourceKey{first.from.Source, c.schemaKey}
	if _, judged := c.verdicts[key]; !judged && byOffset && o.rows < enoughRows {
		key.source = ""
	}
	if verdict, judged := c.verdicts[key]; judged {
		return verdict
	}
	s := c.grow(key, o)
	s.failure = pipeline.Guarded(func() error { return c.checkTogether(s.parts) })
	refused := s.failure != nil && (s.rows >= fewestToRefuse || c.drain || !byOffset)
	if !refused && s.rows < enoughRows {
		return nil
	}
	c.drop(key)
	if len(c.verdicts) >= maxVerdicts {
		clear(c.verdicts)
	}
	// A file stays as it is, but another producer may be corrected.
	if !refused || !byOffset {
		c.verdicts[key] = s.failure
	}
	return s.failure
}

func (c *sourceChecks) grow(key sourceKey, o outcome) *sample {
	s := c.samples[key]
	if s == nil {
		s = &sample{first: kafka.Offsets{}}
		c.samples[key] = s
	}
	for _, p := range o.parts {
		p.batch.Retain()
	}
	s.parts, s.rows, s.grewAt = slices.Concat(s.parts, o.parts), s.rows+o.rows, time.Now()
	m := o.parts[0].message
	if _, found := s.first[m.Partition]; !found {
		s.first[m.Partition] = m.Offset
	}
	return s
}

func (c *sourceChecks) checkTogether(parts []part) error {
	rows, err := concatenate(parts, c.mem)
	if err != nil {
		return err
	}
	defer rows.Release()
	return c.check(rows)
}

func (c *sourceChecks) drop(key sourceKey) {
	block{parts: c.samples[key].parts}.Release()
	delete(c.samples, key)
}

// settle lets the rows of the samples that pass be committed, if they have not grown for that long.
func (c *sourceChecks) settle(quiet time.Duration) {
	for key, s := range c.samples {
		switch {
		case s.failure != nil || time.Since(s.grewAt) < quiet:
		case key.source == "":
			clear(s.first) // a slow stream is still judged, in the end
		default:
			c.drop(key)
		}
	}
}

// holdBack lowers offsets to the first rows that are not yet judged.
func (c *sourceChecks) holdBack(next kafka.Offsets) {
	for _, s := range c.samples {
		for partition, first := range s.first {
			next[partition] = min(next[partition], first)
		}
	}
}

func (c *sourceChecks) close() {
	for key := range c.samples {
		c.drop(key)
	}
}
