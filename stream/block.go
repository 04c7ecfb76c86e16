package stream

import (
	"fmt"
	"iter"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/photoz/photoz/internal/plain"
	"github.com/photoz/photoz/internal/wire"
)

// A block's bounds. They keep the memory of the work under way independent of
// the size of messages, and a message's headers short.
const (
	blockRows  = 8192
	blockBytes = 2 << 20
	maxRuns    = 512
)

// block is one unit of work: rows of one source and schema, from consecutive
// messages of one partition. It may instead hold one bad message, or nothing.
type block struct {
	partition     int32
	group, source string
	byOffset      bool // rows are identified by their place in this topic
	parts         []part
	bad           *badMessage
	// next is the offset to resume from once this block is handled, or 0.
	next    int64
	fetched time.Time

	rows, runs, bytes int64
}

// part is some or all of the rows of one message.
type part struct {
	message *kgo.Record
	batch   arrow.RecordBatch
	runs    []run
	last    bool  // of its message
	span    *span // what the message's header says it covers
}

type badMessage struct {
	*kgo.Record
	reason  error
	missing bool // its value could not be read
}

// Release frees the block's batches.
func (b block) Release() {
	for _, p := range b.parts {
		p.batch.Release()
	}
}

// gatherer turns chunks into blocks. It joins small messages that have already
// arrived, since a call of the engine costs as much for one row as for dozens,
// but never waits for more.
type gatherer struct {
	topic   topic
	limit   int64 // of a decoded message
	maxRuns int64
	mem     memory.Allocator

	open  block
	yield func(block) bool
}

func (g gatherer) blocks(chunks iter.Seq2[chunk, error]) iter.Seq2[block, error] {
	return func(yield func(block, error) bool) {
		g.yield = func(b block) bool { return yield(b, nil) }
		for c, err := range chunks {
			if err != nil {
				yield(block{}, err)
				return
			}
			if !g.addChunk(c) {
				return
			}
		}
	}
}

func (g *gatherer) addChunk(c chunk) bool {
	g.open = block{partition: c.partition, fetched: c.fetched}
	here := fmt.Sprintf("kafka:%s:%x:%d", g.topic.name, g.topic.id, c.partition)
	for _, m := range c.messages {
		ok := true
		switch {
		case c.fault != nil:
			ok = g.reject(badMessage{m, c.fault, true})
		case m.Value != nil: // a tombstone has no rows
			ok = g.addMessage(m, here)
		}
		if !ok {
			return false
		}
		g.open.next = m.Offset + 1
	}
	g.open.next = c.next
	return g.yield(g.open)
}

func (g *gatherer) flush() bool {
	full := g.open
	g.open = block{partition: full.partition, fetched: full.fetched}
	return full.parts == nil && full.bad == nil || g.yield(full)
}

func (g *gatherer) reject(bad badMessage) bool {
	if !g.flush() {
		return false
	}
	g.open.bad, g.open.next = &bad, bad.Offset+1
	return g.flush()
}

func (g *gatherer) addMessage(m *kgo.Record, here string) bool {
	batches, err := wire.Decode(m.Value, g.limit, g.mem)
	if err != nil {
		return g.reject(badMessage{Record: m, reason: err})
	}
	var rows int64
	for _, batch := range batches {
		defer batch.Release()
		// Columns without buffers can claim any number of rows for free.
		if batch.NumRows() > g.limit-rows {
			return g.reject(badMessage{Record: m, reason: fmt.Errorf("it has more than %d rows (--max-decoded-bytes)", g.limit)})
		}
		rows += batch.NumRows()
	}
	from, named, err := parseOrigin(m.Headers, rows)
	if err != nil {
		return g.reject(badMessage{Record: m, reason: err})
	}
	if !named {
		from = origin{source: here, runs: []run{{m.Offset, 0, rows}}}
	}
	var done int64
	for _, batch := range batches {
		for start := int64(0); start < batch.NumRows(); start += blockRows {
			n := min(blockRows, batch.NumRows()-start)
			p := part{message: m, batch: sliceRows(batch, start, n), runs: sliceRuns(from.runs, done, n), span: from.span}
			done += n
			p.last = done == rows
			if !g.addPart(p, from, !named) {
				return false
			}
		}
	}
	return true
}

func (g *gatherer) addPart(p part, from origin, byOffset bool) bool {
	b := &g.open
	rows, runs := p.batch.NumRows(), int64(len(p.runs))
	bytes := plain.Size(p.batch, 0, int(rows))
	joins := b.parts != nil && b.group == from.group && b.source == from.source && b.byOffset == byOffset &&
		b.rows+rows <= blockRows && b.runs+runs <= g.maxRuns && b.bytes+bytes <= blockBytes &&
		sameSchema(b.parts[0].batch.Schema(), p.batch.Schema())
	if !joins && !g.flush() {
		p.batch.Release()
		return false
	}
	b.group, b.source, b.byOffset = from.group, from.source, byOffset
	b.parts = append(b.parts, p)
	b.rows, b.runs, b.bytes = b.rows+rows, b.runs+runs, b.bytes+bytes
	return true
}

func sameSchema(a, b *arrow.Schema) bool {
	return a == b || a.Equal(b) && a.Metadata().Equal(b.Metadata())
}

// sliceRows returns n rows of a batch. The caller releases them.
func sliceRows(batch arrow.RecordBatch, start, n int64) arrow.RecordBatch {
	if n == batch.NumRows() {
		batch.Retain()
		return batch
	}
	return batch.NewSlice(start, start+n)
}

// concatenate returns the rows of parts as one batch. The caller releases it.
func concatenate(parts []part, mem memory.Allocator) (arrow.RecordBatch, error) {
	first := parts[0].batch
	if len(parts) == 1 {
		first.Retain()
		return first, nil
	}
	var rows int64
	for _, p := range parts {
		rows += p.batch.NumRows()
	}
	columns, pieces := make([]arrow.Array, first.NumCols()), make([]arrow.Array, len(parts))
	for i := range columns {
		for j, p := range parts {
			pieces[j] = p.batch.Column(i)
		}
		column, err := array.Concatenate(pieces, mem)
		if err != nil {
			return nil, err
		}
		defer column.Release()
		columns[i] = column
	}
	return array.NewRecordBatch(first.Schema(), columns, rows), nil
}
