package wire

import (
	"bytes"
	"errors"
	"fmt"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/internal/ipcguard"
	"github.com/photoz/photoz/internal/plain"
)

// ErrRowTooLarge is reported when the schema and a single row do not fit in a message.
var ErrRowTooLarge = errors.New("one row does not fit in a message")

// Piece is one message's value, which holds Rows rows of a batch from Start on.
type Piece struct {
	Value       []byte
	Start, Rows int
}

var endOfStream = []byte{0xFF, 0xFF, 0xFF, 0xFF, 0, 0, 0, 0}

// preamble is a schema as it is sent.
type preamble struct {
	schema  *arrow.Schema
	message []byte
}

var preambles cache[*arrow.Schema, preamble]

// Encode writes batch, which it borrows, as messages of at most maxBytes each, in row order.
// A batch without rows gives one message. The same batch and limit always give the same pieces.
func Encode(batch arrow.RecordBatch, maxBytes int) (pieces []Piece, err error) {
	defer ipcguard.Recover(&err)
	head, err := preambleOf(batch.Schema())
	if err != nil {
		return nil, err
	}
	if batch, err = plain.Batch(batch, head.schema, memory.DefaultAllocator); err != nil {
		return nil, err
	}
	defer batch.Release()

	// The overhead of a batch's metadata and padding is a guess at first, and learnt from a piece that is too large.
	overhead := int64(len(head.message) + 256 + 96*head.schema.NumFields())
	total := int(batch.NumRows())
	for start := 0; start < total || pieces == nil; {
		rows := fitting(batch, start, int64(maxBytes)-overhead)
		size := plain.Size(batch, start, start+rows)
		value, err := encodeRows(head, batch, start, rows, size+overhead+size/32)
		switch {
		case err != nil:
			return nil, err
		case len(value) <= maxBytes:
			pieces = append(pieces, Piece{Value: value, Start: start, Rows: rows})
			start += rows
		case rows <= 1:
			return nil, fmt.Errorf("%w: row %d takes %d bytes with its schema, and the limit is %d; raise the limit or keep fewer columns",
				ErrRowTooLarge, start, len(value), maxBytes)
		default:
			overhead = int64(len(value)) - size + int64(maxBytes/128)
		}
	}
	return pieces, nil
}

// fitting returns how many rows from start on take at most room bytes, but at least one if there is one.
func fitting(batch arrow.RecordBatch, start int, room int64) int {
	left := int(batch.NumRows()) - start
	if left <= 1 || plain.Size(batch, start, start+left) <= room {
		return left
	}
	return max(1, sort.Search(left, func(n int) bool { return plain.Size(batch, start, start+n+1) > room }))
}

func encodeRows(head preamble, batch arrow.RecordBatch, start, rows int, capacity int64) ([]byte, error) {
	if rows != int(batch.NumRows()) {
		batch = batch.NewSlice(int64(start), int64(start+rows))
		defer batch.Release()
	}
	payload, err := ipc.GetRecordBatchPayload(batch)
	if err != nil {
		return nil, err
	}
	defer payload.Release()
	out := bytes.NewBuffer(append(make([]byte, 0, capacity), head.message...))
	if _, err := payload.WritePayload(out); err != nil {
		return nil, err
	}
	return append(out.Bytes(), endOfStream...), nil
}

func preambleOf(schema *arrow.Schema) (preamble, error) {
	if head, ok := preambles.get(schema); ok {
		return head, nil
	}
	head := preamble{schema: plain.Schema(schema)}
	payload := ipc.GetSchemaPayload(head.schema, memory.DefaultAllocator)
	defer payload.Release()
	var out bytes.Buffer
	if _, err := payload.WritePayload(&out); err != nil {
		return head, err
	}
	head.message = out.Bytes()
	return preambles.put(schema, head, out.Len()), nil
}
