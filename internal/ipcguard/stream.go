package ipcguard

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// continuation starts each message.
const continuation = 0xFFFFFFFF

var (
	errCutShort  = errors.New("it is cut short: the end-of-stream marker is missing (was the writer closed?)")
	errNotStream = errors.New("it does not start as an Arrow IPC stream does")
	errTrailing  = errors.New("more bytes follow its end-of-stream marker")
)

// Stream reads the Arrow IPC stream format.
type Stream struct {
	reader   *ipc.Reader
	messages messages
}

// NewStream reads the schema from r. All memory for batches is spent from budget. If refill is not nil,
// it gives the budget anew for each message, from the length of its body.
func NewStream(r io.Reader, budget *Budget, refill func(body int64) int64) (s *Stream, err error) {
	s = &Stream{messages: messages{budget: budget, refill: refill}}
	s.messages.source = r
	s.reader, err = ipc.NewReaderFromMessageReader(&s.messages, ipc.WithAllocator(budget), ipc.WithEnsureNativeEndian(true))
	if err != nil {
		return nil, s.explain(err)
	}
	return s, nil
}

// Schema returns the stream's schema.
func (s *Stream) Schema() *arrow.Schema { return s.reader.Schema() }

// Resume goes on, after Next has returned io.EOF, with a stream of the same schema that r holds without
// its schema message. It saves parsing that message again.
func (s *Stream) Resume(r io.Reader) error {
	s.messages.source = r
	return s.reader.ContinueFromMessageReader(&s.messages)
}

// Next returns a valid batch, which the caller releases, or io.EOF after the end-of-stream marker.
func (s *Stream) Next() (batch arrow.RecordBatch, err error) {
	defer Recover(&err)
	if !s.reader.Next() {
		if err := s.reader.Err(); err != nil {
			return nil, s.explain(err)
		}
		return nil, io.EOF
	}
	if err := validate(s.reader.RecordBatch(), s.messages.rows); err != nil {
		return nil, err
	}
	s.reader.RecordBatch().Retain()
	return s.reader.RecordBatch(), nil
}

// Close releases the reader's memory.
func (s *Stream) Close() { s.reader.Release() }

// explain prefers our own account of a failure to the library's wrapping of it.
func (s *Stream) explain(err error) error {
	switch {
	case s.messages.budget.Left < 0:
		return ErrTooLarge
	case s.messages.err != nil:
		return s.messages.err
	}
	return fmt.Errorf("it is damaged: %w", err)
}

func validate(batch arrow.RecordBatch, rows int64) (err error) {
	defer Recover(&err)
	for i, column := range batch.Columns() {
		if int64(column.Len()) != rows {
			return fmt.Errorf("it is damaged: column %q has %d values for %d rows", batch.ColumnName(i), column.Len(), rows)
		}
		completeNulls(column.Data().(*array.Data))
	}
	if err := array.ValidateRecordFull(batch); err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	return nil
}

// completeNulls gives arrays of the null type the empty buffer slot that the library's reader omits
// and its validator demands.
func completeNulls(data *array.Data) {
	if data.DataType().ID() == arrow.NULL && len(data.Buffers()) == 0 {
		data.Reset(arrow.Null, data.Len(), []*memory.Buffer{nil}, nil, data.Len(), 0)
	}
	for _, child := range data.Children() {
		completeNulls(child.(*array.Data))
	}
	if dictionary, _ := data.Dictionary().(*array.Data); dictionary != nil {
		completeNulls(dictionary)
	}
}

// messages is an ipc.MessageReader that passes on only what it has checked.
type messages struct {
	source  io.Reader
	budget  *Budget
	refill  func(body int64) int64
	current *ipc.Message
	rows    int64 // as the current message declares
	started bool
	err     error
}

func (m *messages) Retain() {}

func (m *messages) Release() {
	if m.current != nil {
		m.current.Release()
		m.current = nil
	}
}

func (m *messages) Message() (*ipc.Message, error) {
	m.Release()
	more, err := m.read()
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		m.err = errCutShort
	case err != nil:
		m.err = err
	case !more:
		return nil, io.EOF
	}
	return m.current, m.err
}

func (m *messages) read() (more bool, err error) {
	defer Recover(&err)
	var prefix [8]byte
	_, err = io.ReadFull(m.source, prefix[:])
	first, length := !m.started, binary.LittleEndian.Uint32(prefix[4:])
	m.started = true
	switch marked := binary.LittleEndian.Uint32(prefix[:]) == continuation; {
	case first && (!marked || err == nil && length == 0):
		return false, errNotStream
	case err != nil:
		return false, err
	case !marked || length > maxMetadata:
		return false, errMetadata
	case length == 0:
		n, err := io.ReadFull(m.source, prefix[:1])
		if n > 0 {
			return false, errTrailing
		}
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		return false, err
	}

	meta, err := m.take(int64(length), memory.DefaultAllocator)
	if err != nil {
		return false, err
	}
	defer meta.Release()
	h, err := checkMessage(meta.Bytes())
	if err != nil {
		return false, err
	}
	if m.refill != nil {
		m.budget.Left = m.refill(h.body)
	}
	m.budget.Spend(h.cost)
	body, err := m.take(h.body, m.budget)
	if err != nil {
		return false, err
	}
	defer body.Release()
	m.current, m.rows = ipc.NewMessage(meta, body), h.rows
	return true, nil
}

// take reads n bytes. It allocates only in proportion to what has arrived, since n may be damaged.
func (m *messages) take(n int64, mem memory.Allocator) (*memory.Buffer, error) {
	const firstStep = 8 << 20
	if known, ok := m.source.(*bytes.Reader); ok && n > int64(known.Len()) {
		return nil, io.ErrUnexpectedEOF
	}
	buffer := memory.NewResizableBuffer(mem)
	for have := int64(0); have < n; have = int64(buffer.Len()) {
		buffer.Resize(int(min(n, max(firstStep, 4*have))))
		if _, err := io.ReadFull(m.source, buffer.Bytes()[have:]); err != nil {
			buffer.Release()
			return nil, err
		}
	}
	return buffer, nil
}
