// Package frames carries messages over a pipe. A frame is the length of a JSON header as four bytes,
// the length of a body as eight, both little-endian, and then the header and the body.
package frames

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"sync"
)

const (
	prefixBytes = 12
	// These keep stray text, as typed at a terminal, from being taken for a vast frame.
	maxHeader = 64 << 20
	maxBody   = 4 << 30
)

// Read decodes the next frame's header into header, and returns its body. Between frames the end is io.EOF.
func Read(r io.Reader, header any) (body []byte, err error) {
	var prefix [prefixBytes]byte
	if _, err := io.ReadFull(r, prefix[:]); err != nil {
		return nil, err
	}
	headerBytes, bodyBytes := uint64(binary.LittleEndian.Uint32(prefix[:])), binary.LittleEndian.Uint64(prefix[4:])
	if headerBytes > maxHeader || bodyBytes > maxBody {
		return nil, fmt.Errorf("a frame with a header of %d bytes and a body of %d is past the limits of 64 MiB and 4 GiB", headerBytes, bodyBytes)
	}
	frame := make([]byte, headerBytes+bodyBytes)
	if _, err := io.ReadFull(r, frame); err != nil {
		return nil, err
	}
	return frame[headerBytes:], json.Unmarshal(frame[:headerBytes], header)
}

// Writer writes whole frames. It is safe for concurrent use.
type Writer struct {
	mu  sync.Mutex
	out *bufio.Writer
}

// NewWriter writes frames to w, a small one in a single call.
func NewWriter(w io.Writer) *Writer { return &Writer{out: bufio.NewWriterSize(w, 64<<10)} }

// Write sends a frame at once.
func (w *Writer) Write(header any, body []byte) error {
	text, err := json.Marshal(header)
	if err != nil {
		return err
	}
	prefix := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(nil, uint32(len(text))), uint64(len(body)))
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, part := range [][]byte{prefix, text, body} {
		if _, err := w.out.Write(part); err != nil {
			return err
		}
	}
	return w.out.Flush()
}
