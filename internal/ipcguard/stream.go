package ipcguard

import (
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

// Source is a *bytes.Reader or an *io.SectionReader.
type Source interface {
	io.ReadSeeker
	io.ReaderAt
	Size() int64
}

// Stream reads the Arrow IPC stream format.
type Stream struct {
	reader   *ipc.Reader
	messages messages
}

// NewStream reads the schema from r. All memory for batches is spent from budget. If refill is not nil,
// it gives the budget anew for each message, from the length of its body, and a large batch may come in several.
func NewStream(r Source, budget *Budget, refill func(body int64) int64) (s *Stream, err error) {
	s = &Stream{messages: messages{budget: budget, refill: refill}}
	s.messages.source = r
	s.reader, err = ipc.NewReaderFromMessageReader(&s.messages, ipc.WithAllocator(budget))
	if err != nil {
		return nil, s.explain(err)
	}
	s.messages.schema = s.reader.Schema()
	return s, nil
}

// Schema returns the stream's schema.
func (s *Stream) Schema() *arrow.Schema { return s.reader.Schema() }

// Resume goes on, after Next has returned io.EOF, with a stream of the same schema that r holds without
// its schema message. It saves parsing that message again.
func (s *Stream) Resume(r Source) error {
	s.messages.source = r
	return s.reader.ContinueFromMessageReader(&s.messages)
}

// Next returns a valid batch, which the caller releases, or io.EOF after the end-of-stream marker.
func (s *Stream) Next() (batch arrow.RecordBatch, err error) {
	defer Recover(&err)
	m := &s.messages
	if m.large.more() {
		return m.large.next(m.refill)
	}
	if !s.reader.Next() {
		if err := s.reader.Err(); err != nil {
			return nil, s.explain(err)
		}
		if !m.large.more() {
			return nil, io.EOF
		}
		if err := s.Resume(m.source); err != nil {
			return nil, err
		}
		return m.large.next(m.refill)
	}
	if err := validate(s.reader.RecordBatch(), s.messages.rows); err != nil {
		return nil, err
	}
	s.reader.RecordBatch().Retain()
	return s.reader.RecordBatch(), nil
}

// Close releases the reader's memory.
func (s *Stream) Close() {
	s.messages.large.close()
	s.reader.Release()
}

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
	source  Source
	budget  *Budget
	refill  func(body int64) int64
	current *ipc.Message
	rows    int64 // as the current message declares
	schema  *arrow.Schema
	large   *windows // a batch that the library is kept from, by a pretended end of the stream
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
	case length == 0 && m.remaining() > 0:
		return false, errTrailing
	case length == 0:
		return false, nil
	}

	meta, err := m.take(int64(length), memory.NewGoAllocator()) // h refers to it after its release
	if err != nil {
		return false, err
	}
	defer meta.Release()
	h, err := checkMessage(meta.Bytes())
	if err != nil {
		return false, err
	}
	if h.body > m.remaining() {
		return false, io.ErrUnexpectedEOF
	}
	if m.refill != nil {
		if m.large = inWindows(m.schema, h, m.source, m.source.Size()-m.remaining(), m.budget); m.large != nil {
			_, err := m.source.Seek(h.body, io.SeekCurrent)
			return false, err
		}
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

// remaining returns how many bytes are unread.
func (m *messages) remaining() int64 {
	offset, _ := m.source.Seek(0, io.SeekCurrent) // it cannot fail
	return m.source.Size() - offset
}

func (m *messages) take(n int64, mem memory.Allocator) (*memory.Buffer, error) {
	if n > m.remaining() {
		return nil, io.ErrUnexpectedEOF
	}
	buffer := memory.NewResizableBuffer(mem)
	buffer.Resize(int(n))
	if _, err := io.ReadFull(m.source, buffer.Bytes()); err != nil {
		buffer.Release()
		return nil, err
	}
	return buffer, nil
}
