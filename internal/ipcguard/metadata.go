package ipcguard

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
)

const (
	// MaxFields is the most fields, nested ones included, that a schema may have.
	MaxFields = 50_000
	// maxMetadata is the most bytes of one message's metadata or of a file's footer.
	maxMetadata = 64 << 20
	maxDepth    = 32
	// nodeCost is about what the library's objects for one array take, beside its buffers.
	nodeCost = 512
)

var errMetadata = errors.New("its metadata is damaged")

// Slots and tags of Arrow's Message.fbs, Schema.fbs and File.fbs.
const (
	messageKind, messageHeader, messageBodyLength, messageMetadata = 1, 2, 3, 4
	schemaEndianness, schemaFields, schemaMetadata                 = 0, 1, 2
	fieldName, fieldKind, fieldType, fieldChildren, fieldMetadata  = 0, 2, 3, 5, 6
	batchLength, batchNodes, batchBuffers                          = 0, 1, 2
	batchCompression, batchVariadicCounts                          = 3, 4
	footerSchema, footerDictionaries, footerBatches                = 1, 2, 3
	dictionaryData, timestampZone, unionTypeIDs                    = 1, 1, 1

	kindSchema, kindDictionary, kindBatch = 1, 2, 3
	kindTimestamp, kindUnion              = 10, 14
	compressionCodec, codecLZ4            = 0, 0
)

// table is a flatbuffer table. Its methods panic on anything out of bounds.
type table struct{ flatbuffers.Table }

func root(data []byte) table {
	return table{flatbuffers.Table{Bytes: slices.Clip(data), Pos: flatbuffers.GetUOffsetT(data)}}
}

func slot(i int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*i) }

func (t table) at(pos flatbuffers.UOffsetT) table {
	return table{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(pos)}}
}

func (t table) child(i int) table {
	offset := t.Offset(slot(i))
	if offset == 0 {
		panic(errMetadata)
	}
	return t.at(t.Pos + flatbuffers.UOffsetT(offset))
}

// vector returns the start and length of a vector, having checked that all its elements are there.
func (t table) vector(i, elementSize int) (start flatbuffers.UOffsetT, n int) {
	offset := flatbuffers.UOffsetT(t.Offset(slot(i)))
	if offset == 0 {
		return 0, 0
	}
	start, n = t.Vector(offset), t.VectorLen(offset)
	if n < 0 || int64(start)+int64(n)*int64(elementSize) > int64(len(t.Bytes)) {
		panic(errMetadata)
	}
	return start, n
}

func (t table) each(i int, visit func(table)) {
	start, n := t.vector(i, 4)
	for k := range n {
		visit(t.at(start + flatbuffers.UOffsetT(4*k)))
	}
}

// walker bounds what the library will build. Tables can refer to the same bytes many times over,
// so being within bounds is not enough.
type walker struct{ bytes, fields int }

func newWalker(data []byte) *walker { return &walker{bytes: 1<<20 + 4*len(data)} }

func (w *walker) text(t table, i int) {
	_, n := t.vector(i, 1)
	if w.bytes -= n + 8; w.bytes < 0 {
		panic(errMetadata)
	}
}

func (w *walker) keyValues(t table, i int) {
	t.each(i, func(pair table) {
		w.text(pair, 0)
		w.text(pair, 1)
	})
}

func (w *walker) schema(t table) {
	if t.GetInt16Slot(slot(schemaEndianness), 0) != 0 {
		panic(errors.New("it is big-endian; write it again on a little-endian machine"))
	}
	w.keyValues(t, schemaMetadata)
	t.each(schemaFields, func(f table) { w.field(f, 1) })
}

func (w *walker) field(t table, depth int) {
	if w.fields++; w.fields > MaxFields || depth > maxDepth {
		panic(fmt.Errorf("its schema has more than %d fields or %d levels of nesting", MaxFields, maxDepth))
	}
	w.text(t, fieldName)
	w.keyValues(t, fieldMetadata)
	switch t.GetByteSlot(slot(fieldKind), 0) {
	case kindTimestamp:
		w.text(t.child(fieldType), timestampZone)
	case kindUnion:
		w.text(t.child(fieldType), unionTypeIDs)
	}
	t.each(fieldChildren, func(f table) { w.field(f, depth+1) })
}

// header is what a message declares about itself.
type header struct {
	kind byte
	body int64
	rows int64
	// cost is the memory that its arrays stand for beyond their buffers. It counts a bit for each value,
	// because some arrays, such as those of nulls, have a length and no buffer.
	cost int64

	compressed bool
	codec      byte
	nodes      pairs // length and null count
	buffers    pairs // offset and length
}

// pairs is a vector of structs of two int64.
type pairs []byte

func (t table) pairs(i int) pairs {
	start, n := t.vector(i, 16)
	return t.Bytes[start:][:16*n]
}

func (p pairs) pair(i int) (first, second int64) {
	if 16*i >= len(p) {
		panic(errMetadata)
	}
	return flatbuffers.GetInt64(p[16*i:]), flatbuffers.GetInt64(p[16*i+8:])
}

func checkMessage(data []byte) (h header, err error) {
	defer recoverMetadata(&err)
	message, w := root(data), newWalker(data)
	h.kind, h.body = message.GetByteSlot(slot(messageKind), 0), message.GetInt64Slot(slot(messageBodyLength), 0)
	if h.body < 0 {
		return h, errMetadata
	}
	w.keyValues(message, messageMetadata)
	switch content := message.child(messageHeader); h.kind {
	case kindSchema:
		w.schema(content)
	case kindDictionary:
		h.readBatch(content.child(dictionaryData))
	case kindBatch:
		h.readBatch(content)
	default:
		return h, errMetadata
	}
	return h, nil
}

func (h *header) readBatch(t table) {
	const maxLength = 1<<31 - 1
	within := func(v, most int64) int64 {
		if v < 0 || v > most {
			panic(errMetadata)
		}
		return v
	}
	h.rows = within(t.GetInt64Slot(slot(batchLength), 0), maxLength)
	if h.compressed = t.Offset(slot(batchCompression)) != 0; h.compressed {
		compression := t.child(batchCompression)
		h.codec = compression.GetByteSlot(slot(compressionCodec), codecLZ4)
	}
	h.nodes, h.buffers = t.pairs(batchNodes), t.pairs(batchBuffers)
	for i := range len(h.nodes) / 16 {
		length, nulls := h.nodes.pair(i)
		within(nulls, within(length, maxLength))
		h.cost += nodeCost + length/8
	}
	for i := range len(h.buffers) / 16 {
		offset, length := h.buffers.pair(i)
		within(length, h.body-within(offset, h.body))
	}
	start, counts := t.vector(batchVariadicCounts, 8)
	for i := range counts {
		within(t.GetInt64(start+flatbuffers.UOffsetT(8*i)), int64(len(h.buffers)/16))
	}
}

func recoverMetadata(err *error) {
	switch cause := recover().(type) {
	case nil:
	case runtime.Error:
		*err = errMetadata
	case error:
		*err = cause
	default:
		panic(cause)
	}
}
