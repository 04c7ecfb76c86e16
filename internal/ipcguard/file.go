package ipcguard

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
)

var errNoFooter = errors.New("it is cut short: the footer is missing (was the writer closed?)")

// File reads the Arrow IPC file format, which is also Feather version 2.
type File struct {
	reader  *ipc.FileReader
	budget  *Budget
	refill  func(body int64) int64
	source  io.ReaderAt
	batches []block
	next    int
	large   *windows
}

// block is a message in a file.
type block struct {
	header
	bodyOffset int64
}

// NewFile checks the footer and the metadata of every message. budget and refill are as for NewStream.
func NewFile(r *io.SectionReader, budget *Budget, refill func(body int64) int64) (f *File, err error) {
	defer Recover(&err)
	dictionaries, batches, err := checkFile(r)
	if err != nil {
		return nil, err
	}
	var body, cost int64
	for _, h := range dictionaries {
		body, cost = body+h.body, cost+h.cost
	}
	budget.Left = refill(body)
	budget.Spend(cost)
	reader, err := ipc.NewFileReader(r, ipc.WithAllocator(budget), ipc.WithBodySizeLimit(r.Size()))
	if err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	return &File{source: r, reader: reader, budget: budget, refill: refill, batches: batches}, nil
}

// Schema returns the file's schema.
func (f *File) Schema() *arrow.Schema { return f.reader.Schema() }

// Rows returns the number of rows in all batches.
func (f *File) Rows() (rows int64) {
	for _, h := range f.batches {
		rows += h.rows
	}
	return rows
}

// Next returns a valid batch, which the caller releases, or io.EOF after the last.
func (f *File) Next() (batch arrow.RecordBatch, err error) {
	defer Recover(&err)
	if f.large.more() {
		return f.large.next(f.refill)
	}
	if f.next == len(f.batches) {
		return nil, io.EOF
	}
	h := f.batches[f.next]
	f.next++
	if f.large = inWindows(f.Schema(), h.header, f.source, h.bodyOffset, f.budget); f.large != nil {
		return f.large.next(f.refill)
	}
	f.budget.Left = f.refill(h.body)
	f.budget.Spend(h.cost)
	if batch, err = f.reader.RecordBatchAt(f.next - 1); err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	if err := validate(batch, h.rows); err != nil {
		batch.Release()
		return nil, err
	}
	return batch, nil
}

// Close releases the reader's memory.
func (f *File) Close() {
	f.large.close()
	_ = f.reader.Close() // it cannot fail
}

func checkFile(r *io.SectionReader) (dictionaries, batches []block, err error) {
	defer recoverMetadata(&err)
	section := func(offset, length int64) []byte {
		if offset < 0 || length < 0 || length > maxMetadata || offset > r.Size()-length {
			panic(errMetadata)
		}
		data := make([]byte, length)
		if _, err := r.ReadAt(data, offset); err != nil {
			panic(err)
		}
		return data
	}
	end := r.Size() - int64(4+len(ipc.Magic))
	if end < 8 {
		return nil, nil, errNoFooter
	}
	tail := section(end, r.Size()-end)
	if !bytes.HasSuffix(tail, ipc.Magic) {
		return nil, nil, errNoFooter
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	footer := root(section(end-length, length))
	newWalker(footer.Bytes).schema(footer.child(footerSchema))

	unclaimed := r.Size() // blocks that overlap would let a small file stand for endless work
	blocks := func(i int, kind byte) (found []block) {
		const blockSize = 24
		start, n := footer.vector(i, blockSize)
		for k := range n {
			at := start + flatbuffers.UOffsetT(k*blockSize)
			meta := section(footer.GetInt64(at), int64(footer.GetInt32(at+8)))
			if binary.LittleEndian.Uint32(meta) != continuation {
				panic(errMetadata)
			}
			h, err := checkMessage(meta[8:])
			if err != nil || h.kind != kind || h.body > unclaimed-int64(len(meta)) {
				panic(errMetadata)
			}
			unclaimed -= h.body + int64(len(meta))
			if h.body <= largeBody {
				h.nodes, h.buffers = nil, nil // only windows need them, and they hold on to meta
			}
			found = append(found, block{h, footer.GetInt64(at) + int64(len(meta))})
		}
		return found
	}
	return blocks(footerDictionaries, kindDictionary), blocks(footerBatches, kindBatch), nil
}
