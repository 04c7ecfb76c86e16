// Package wire turns Arrow batches into Kafka message values and back.
// A value is one complete Arrow IPC stream. Columns come out in the layouts of package plain.
package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/internal/ipcguard"
	"github.com/photoz/photoz/internal/plain"
)

// minRowBytes is the least that a row counts against the limit, since each row will be given a result.
const minRowBytes = 16

// workingRoom is the memory that decoding a message may take. The limit applies to the result alone, and on
// the way there the same values are held as sent, decompressed, and in the buffers of a change of layout.
func workingRoom(value []byte, limit int64) int64 {
	const copies = 4
	return int64(len(value)) + copies*min(limit, math.MaxInt64/(2*copies))
}

// knownSchema is what is remembered of one schema message.
type knownSchema struct {
	schema *arrow.Schema
	// A stream with dictionaries has state, so its decoder serves no other message.
	reusable bool
	idle     sync.Pool // of *decoder
}

var knownSchemas cache[string, *knownSchema]

type decoder struct {
	budget ipcguard.Budget
	source bytes.Reader
	stream *ipcguard.Stream
}

// Decode returns the batches of one message, validated and in memory from mem (nil for the default).
// The caller releases them. A stream without batches gives one batch without rows. Messages that start
// with the same schema bytes normally get the same *arrow.Schema.
//
// Any value is safe. One that is damaged or cut short gives an error, as does one that takes more than
// limit bytes once decompressed and decoded; that error is ipcguard.ErrTooLarge.
func Decode(value []byte, limit int64, mem memory.Allocator) ([]arrow.RecordBatch, error) {
	if bytes.HasPrefix(value, ipc.Magic) {
		return nil, errors.New("the message is an Arrow IPC file; send a stream, as ipc.new_stream or write_ipc_stream writes")
	}
	if mem == nil {
		mem = memory.DefaultAllocator
	}
	batches, err := decode(value, limit, mem)
	if err == nil {
		return batches, nil
	}
	for _, batch := range batches {
		batch.Release()
	}
	if errors.Is(err, ipcguard.ErrTooLarge) {
		return nil, fmt.Errorf("the message is %w (%d bytes); send fewer rows in each", ipcguard.ErrTooLarge, limit)
	}
	return nil, fmt.Errorf("the message is not a valid Arrow IPC stream: %w", err)
}

func decode(value []byte, limit int64, mem memory.Allocator) (batches []arrow.RecordBatch, err error) {
	defer ipcguard.Recover(&err)
	d, kind, err := open(value, workingRoom(value, limit), mem)
	if err != nil {
		return nil, err
	}
	batches, err = d.readAll(kind.schema, limit)
	if err == nil && kind.reusable {
		d.source.Reset(nil)
		kind.idle.Put(d)
	} else {
		d.stream.Close()
	}
	return batches, err
}

// open returns a decoder that has read the schema of value.
func open(value []byte, room int64, mem memory.Allocator) (d *decoder, kind *knownSchema, err error) {
	var head []byte
	if len(value) >= 8 {
		head = value[:min(int64(len(value)), 8+int64(binary.LittleEndian.Uint32(value[4:])))]
	}
	kind, known := knownSchemas.get(string(head))
	if known {
		if d, ok := kind.idle.Get().(*decoder); ok && d.budget.Allocator == mem {
			d.budget.Left = room
			d.source.Reset(value[len(head):])
			return d, kind, d.stream.Resume(&d.source)
		}
	}
	d = &decoder{budget: ipcguard.Budget{Allocator: mem, Left: room}}
	d.source.Reset(value)
	if d.stream, err = ipcguard.NewStream(&d.source, &d.budget, nil); err != nil {
		return nil, nil, err
	}
	if !known {
		schema := plain.Schema(d.stream.Schema())
		kind = &knownSchema{schema: schema, reusable: !hasDictionary(d.stream.Schema().Fields()) && d.source.Len() == len(value)-len(head)}
		kind = knownSchemas.put(string(head), kind, len(head))
	}
	return d, kind, nil
}

func (d *decoder) readAll(schema *arrow.Schema, limit int64) (batches []arrow.RecordBatch, err error) {
	for {
		raw, err := d.stream.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return batches, err
		}
		batch, err := plain.Batch(raw, schema, &d.budget)
		raw.Release()
		if err != nil {
			return batches, err
		}
		batches = append(batches, batch)
		limit -= max(plain.Size(batch, 0, int(batch.NumRows())), minRowBytes*batch.NumRows())
		if limit < 0 {
			return batches, ipcguard.ErrTooLarge
		}
	}
	if batches == nil {
		b := array.NewRecordBuilder(&d.budget, schema)
		defer b.Release()
		batches = append(batches, b.NewRecordBatch())
	}
	return batches, nil
}

func hasDictionary(fields []arrow.Field) bool {
	for _, f := range fields {
		t := f.Type
		if extension, ok := t.(arrow.ExtensionType); ok {
			t = extension.StorageType()
		}
		if nested, ok := t.(arrow.NestedType); t.ID() == arrow.DICTIONARY || ok && hasDictionary(nested.Fields()) {
			return true
		}
	}
	return false
}
