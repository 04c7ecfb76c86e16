package stream

import (
	"fmt"
	"iter"
	"maps"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/internal/declared"
	"github.com/photoz/photoz/internal/plain"
	"github.com/photoz/photoz/setting"
	"github.com/photoz/photoz/stream/internal/identity"
	"github.com/photoz/photoz/stream/internal/kafka"
	"github.com/photoz/photoz/stream/internal/wire"
)

// A block's bounds. They keep the memory of the work under way independent of the size of messages.
const (
	blockRows  = 8192
	blockBytes = 2 << 20
)

// block is one unit of work: rows of one source and schema, from consecutive
// messages of one partition. It may instead hold one bad message, or nothing.
type block struct {
	partition int32
	byOffset  bool // rows are identified by their place in this topic
	parts     []part
	bad       *badMessage
	// next is the offset to resume from once this block is handled, or 0.
	next    int64
	fetched time.Time

	rows, runs, bytes int64
}

// part is some or all of the rows of one message.
type part struct {
	message *kafka.Message
	batch   arrow.RecordBatch
	from    identity.Origin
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
	topic    kafka.Topic
	limit    int64 // of a decoded message
	maxRuns  int64
	mem      memory.Allocator
	keys     keyColumn
	declared declared.Messages

	// spanStart is where the span of each partition's next unnamed message
	// starts. No span covers a bad message, so that its rows are new if it is served later.
	spanStart kafka.Offsets
	open      block
	yield     func(block) bool
}

// blocks takes chunks that start at the given offsets.
func (g gatherer) blocks(from kafka.Offsets, chunks iter.Seq2[kafka.Chunk, error]) iter.Seq2[block, error] {
	return func(yield func(block, error) bool) {
		g.spanStart = maps.Clone(from)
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

func (g *gatherer) addChunk(c kafka.Chunk) bool {
	g.open = block{partition: c.Partition, fetched: c.Fetched}
	here := fmt.Sprintf("kafka:%s:%s:%d", g.topic.Name, g.topic.ID, c.Partition)
	for _, m := range c.Messages {
		ok := true
		switch {
		case c.Fault != nil:
			ok = g.reject(badMessage{m, c.Fault, true})
			g.spanStart[c.Partition] = c.Next
		case m.Value != nil: // a tombstone has no rows
			ok = g.addMessage(m, here)
		}
		if !ok {
			return false
		}
		g.open.next = m.Offset + 1
	}
	g.open.next = c.Next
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
	g.spanStart[bad.Partition] = bad.Offset + 1
	return g.flush()
}

func (g *gatherer) addMessage(m *kafka.Message, here string) bool {
	batches, err := wire.Decode(m.Value, g.limit, g.mem)
	if err != nil {
		return g.reject(badMessage{Message: m, reason: err})
	}
	defer release(batches)
	var rows int64
	for _, batch := range batches {
		// Columns without buffers can claim any number of rows for free.
		if batch.NumRows() > g.limit-rows {
			return g.reject(badMessage{Message: m, reason: setting.Errorf("it has more than %d rows (%s)", g.limit, settingMaxDecodedBytes)})
		}
		rows += batch.NumRows()
	}
	from, named, err := identity.Parse(m.Headers, rows)
	if err != nil {
		return g.reject(badMessage{Message: m, reason: err})
	}
	if batches, err = g.interpret(batches, rows, m.Key, from.Group != ""); err != nil {
		return g.reject(badMessage{Message: m, reason: err})
	}
	defer release(batches)
	if !named && rows > 0 {
		span := identity.Span{Start: identity.Position{Message: min(g.spanStart[m.Partition], m.Offset)}, End: identity.Position{Message: m.Offset + 1}}
		from = identity.Origin{Source: here, Runs: []identity.Run{{Message: m.Offset, Count: rows}}, Span: &span}
		g.spanStart[m.Partition] = m.Offset + 1
	}
	var done int64
	for _, batch := range batches {
		for start := int64(0); start < batch.NumRows(); start += blockRows {
			n := min(blockRows, batch.NumRows()-start)
			p := part{m, wire.SliceRows(batch, start, n), from}
			if n < rows {
				p.from = from.Slice(done, n)
			}
			if done += n; !g.addPart(p, !named) {
				return false
			}
		}
	}
	return true
}

// interpret returns the batches of a message as its writer meant them, with its key. Those that have been served
// were interpreted then. It borrows the batches, and the caller releases the result.
func (g *gatherer) interpret(batches []arrow.RecordBatch, rows int64, key []byte, served bool) (meant []arrow.RecordBatch, err error) {
	if len(key) > 0 && g.keys.name != "" && rows > min(g.limit, math.MaxInt32)/int64(len(key)) {
		return nil, setting.Errorf("its key of %d bytes, in each of %d rows, is past %s", len(key), rows, settingMaxDecodedBytes)
	}
	var firstRow int64
	for _, batch := range batches {
		if served {
			batch.Retain()
		} else {
			batch, err = g.declared.Apply(batch, firstRow, rows)
		}
		if err == nil {
			batch, err = g.keys.addTo(batch, key)
		}
		if err != nil {
			release(meant)
			return nil, err
		}
		meant, firstRow = append(meant, batch), firstRow+batch.NumRows()
	}
	return meant, nil
}

func release(batches []arrow.RecordBatch) {
	for _, batch := range batches {
		batch.Release()
	}
}

func (g *gatherer) addPart(p part, byOffset bool) bool {
	b := &g.open
	rows, runs := p.batch.NumRows(), int64(len(p.from.Runs))
	bytes := plain.Size(p.batch, 0, int(rows))
	joins := b.parts != nil && b.byOffset == byOffset && p.from.Continues(b.parts[len(b.parts)-1].from) &&
		b.rows+rows <= blockRows && b.runs+runs <= g.maxRuns && b.bytes+bytes <= blockBytes &&
		wire.SameSchema(b.parts[0].batch.Schema(), p.batch.Schema())
	if !joins && !g.flush() {
		p.batch.Release()
		return false
	}
	b.byOffset, b.parts = byOffset, append(b.parts, p)
	b.rows, b.runs, b.bytes = b.rows+rows, b.runs+runs, b.bytes+bytes
	return true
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
