package text

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"strings"

	"github.com/photoz/photoz/internal/table"
)

// MaxLineBytes is the longest line, or row with quoted line breaks, that is read.
const MaxLineBytes = 4 << 20

var (
	errLongLine  = fmt.Errorf("the line is longer than the limit of %d MiB: is this a text table, and is every quote closed?", MaxLineBytes>>20)
	errOpenQuote = errors.New(`a quote (") is never closed`)
	errWide      = fmt.Errorf("the line has more than the limit of %d columns", table.MaxColumns)
)

// scanner cuts a stream into lines without copying them.
type scanner struct {
	source     io.Reader
	newline    byte
	buffer     []byte
	start, end int   // the unread bytes
	number     int   // of the last line returned, from 1
	unended    bool  // the last line returned has no line ending
	err        error // from source, held until the buffer is used up
}

func newScanner(source io.Reader) *scanner {
	s := &scanner{source: source, newline: '\n', buffer: make([]byte, 128<<10)}
	s.fill()
	// Lines end in a bare CR if the first one does.
	first, _, _ := bytes.Cut(s.buffer[:s.end], []byte{'\n'})
	for rest, quoted := chomp(first), false; s.newline == '\n'; {
		before, after, found := bytes.Cut(rest, []byte{'\r'})
		if !found {
			break
		}
		if rest, quoted = after, endsInQuote(before, quoted); !quoted {
			s.newline = '\r'
		}
	}
	return s
}

// endsInQuote reports whether text, with any delimiter, ends inside a quoted cell. quoted says whether it starts in one.
func endsInQuote(text []byte, quoted bool) bool {
	if !quoted && bytes.HasPrefix(text, []byte{'#'}) {
		return false
	}
	for i, b := range text {
		// A doubled quote closes the cell and opens it again.
		if b == '"' && (quoted || i == 0 || strings.IndexByte(",\t;| \"", text[i-1]) >= 0) {
			quoted = !quoted
		}
	}
	return quoted
}

func (s *scanner) fill() {
	s.end = copy(s.buffer, s.buffer[s.start:s.end])
	s.start = 0
	if s.end == len(s.buffer) {
		s.buffer = append(s.buffer, make([]byte, len(s.buffer))...)
	}
	// Not io.ReadFull, which reports a short last read as it does a truncated gzip stream.
	for s.end < len(s.buffer) && s.err == nil {
		var n int
		n, s.err = s.source.Read(s.buffer[s.end:])
		s.end += n
	}
}

// next returns the next line with its ending. It is valid until the next call.
func (s *scanner) next() ([]byte, error) {
	for {
		unread := s.buffer[s.start:s.end]
		length := bytes.IndexByte(unread, s.newline) + 1
		if length == 0 && errors.Is(s.err, io.EOF) {
			length = len(unread)
			s.unended = s.unended || len(bytes.Trim(unread, " \t\r\n\x1a")) > 0
		}
		switch {
		case length > MaxLineBytes || length == 0 && len(unread) > MaxLineBytes:
			return nil, lineError(s.number+1, errLongLine)
		case length > 0:
			s.start += length
			s.number++
			return unread[:length], nil
		case s.err != nil:
			return nil, s.err
		}
		s.fill()
	}
}

func lineError(number int, err error) error { return fmt.Errorf("line %d: %w", number, err) }

func chomp(line []byte) []byte {
	for len(line) > 0 && (line[len(line)-1] == '\n' || line[len(line)-1] == '\r') {
		line = line[:len(line)-1]
	}
	return line
}

// record is one row cut into cells. Its memory is reused by the next split.
type record struct {
	text     []byte
	spans    []span
	trimmed  bool // spaces left around a cell were quoted, and belong to it
	stray    bool // a quote is inside a cell, and not around it
	unquoted []byte
}

type span struct{ from, to int32 }

func (r *record) cell(i int) []byte { return r.text[r.spans[i].from:r.spans[i].to] }

// split cuts a line at delimiter, where ' ' stands for any run of spaces and tabs.
// If a quoted cell runs past the line, more supplies the following lines.
func (r *record) split(line []byte, delimiter byte, more func() ([]byte, error)) error {
	r.spans = r.spans[:0]
	r.text, r.trimmed, r.stray = chomp(line), false, false
	switch {
	case bytes.IndexByte(line, '"') >= 0:
		if err := r.splitQuoted(line, delimiter, more); err != nil {
			return err
		}
	case delimiter == ' ':
		r.splitSpaces()
	default:
		r.splitAt(delimiter)
	}
	if len(r.spans) > table.MaxColumns {
		return errWide
	}
	return nil
}

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// matches sets the high bit of each byte of word that equals b.
func matches(word uint64, b byte) uint64 {
	x := word ^ lowBits*uint64(b)
	return ^((x&^highBits + ^uint64(highBits)) | x) & highBits
}

// splitAt looks at eight bytes at a time: cells are too short for bytes.IndexByte to pay.
func (r *record) splitAt(delimiter byte) {
	text, spans := r.text, r.spans
	from, i := 0, 0
	for ; i+8 <= len(text); i += 8 {
		for found := matches(binary.LittleEndian.Uint64(text[i:]), delimiter); found != 0; found &= found - 1 {
			to := i + bits.TrailingZeros64(found)>>3
			spans = append(spans, span{int32(from), int32(to)})
			from = to + 1
		}
	}
	for ; i < len(text); i++ {
		if text[i] == delimiter {
			spans = append(spans, span{int32(from), int32(i)})
			from = i + 1
		}
	}
	spans = append(spans, span{int32(from), int32(len(text))})
	r.spans = spans
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' }

func (r *record) splitSpaces() {
	text := r.text
	for i := 0; i < len(text); i++ {
		from := i
		for i < len(text) && !isSpace(text[i]) {
			i++
		}
		if i > from {
			r.spans = append(r.spans, span{int32(from), int32(i)})
		}
	}
}

// splitQuoted follows RFC 4180, but a quote inside a bare cell (12'30") is an ordinary character.
func (r *record) splitQuoted(line []byte, delimiter byte, more func() ([]byte, error)) error {
	r.unquoted, r.trimmed = r.unquoted[:0], true
	body := len(chomp(line))
	for i := 0; i <= body; i++ {
		for i < body && isSpace(line[i]) && (line[i] != delimiter || delimiter == ' ') {
			i++
		}
		if i == body && delimiter == ' ' {
			break
		}
		from := len(r.unquoted)
		if i < body && line[i] == '"' {
			var err error
			if line, err = r.unquote(line[i+1:], more); err != nil {
				return err
			}
			i, body = 0, len(chomp(line))
		}
		bare := i
		for i < body && line[i] != delimiter && (delimiter != ' ' || line[i] != '\t') {
			i++
		}
		rest := bytes.TrimSpace(line[bare:i])
		r.stray = r.stray || len(rest) > 0 && (len(r.unquoted) > from || bytes.IndexByte(rest, '"') >= 0)
		r.unquoted = append(r.unquoted, rest...)
		r.spans = append(r.spans, span{int32(from), int32(len(r.unquoted))})
		if len(r.spans) > table.MaxColumns {
			return errWide
		}
	}
	r.text = r.unquoted
	return nil
}

// unquote takes the text up to the closing quote, and returns the rest of the line that holds it.
func (r *record) unquote(line []byte, more func() ([]byte, error)) ([]byte, error) {
	for {
		before, after, found := bytes.Cut(line, []byte{'"'})
		r.unquoted = append(r.unquoted, before...)
		switch {
		case len(r.unquoted) > MaxLineBytes:
			return nil, errLongLine
		case !found:
			var err error
			if line, err = more(); errors.Is(err, io.EOF) {
				return nil, errOpenQuote
			} else if err != nil {
				return nil, err
			}
		case len(after) > 0 && after[0] == '"':
			r.unquoted = append(r.unquoted, '"')
			line = after[1:]
		default:
			return after, nil
		}
	}
}
