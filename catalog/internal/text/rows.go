package text

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decode returns the file as UTF-8 without a byte-order mark.
func decode(file io.Reader) io.Reader {
	return transform.NewReader(bufio.NewReaderSize(file, 64<<10), unicode.BOMOverride(transform.Nop))
}

// rows walks the data rows of a file whose layout is known.
type rows struct {
	record
	layout *layout
	lines  *scanner
	more   func() ([]byte, error)
	line   int  // where the current row starts
	blank  bool // the current row is a rule, or delimiters and nothing else
}

func newRows(file io.Reader, layout *layout) *rows {
	lines := newScanner(decode(file))
	return &rows{layout: layout, lines: lines, more: lines.next}
}

// next moves to the next row, which has one cell for each column, or returns io.EOF.
func (r *rows) next() error {
	for {
		line, err := r.lines.next()
		if err != nil {
			return err
		}
		r.line = r.lines.number
		if r.line < r.layout.firstLine {
			continue
		}
		r.blank = false
		// No row that starts with a digit needs a second look.
		if line[0]-'0' > 9 && r.passOver(line) {
			continue
		}
		if r.blank {
			r.spans = r.spans[:0]
			for range r.layout.fields {
				r.spans = append(r.spans, span{})
			}
			return nil
		}
		if err := r.split(line, r.layout.delimiter, r.more); err != nil {
			return lineError(r.line, err)
		}
		if len(r.spans) != len(r.layout.fields) {
			return r.dropEmptyExtras()
		}
		return nil
	}
}

// passOver reports whether a line among the data is empty, a comment or the header again.
func (r *rows) passOver(line []byte) bool {
	delimiter := r.layout.delimiter
	content := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
	switch {
	case len(content) == 0 && (delimiter != '\t' || bytes.IndexByte(line, '\t') < 0), view(content) == "\x1a":
		return true
	case len(bytes.Trim(content, string([]byte{delimiter, ' '}))) == 0, !r.layout.typed && len(r.layout.fields) > 1 && isRule(content):
		r.blank = true
		return false
	case content[0] != '#':
		return view(content) == r.layout.headerLine
	case delimiter == ' ' || r.layout.typed || view(content) == r.layout.headerLine:
		return true
	}
	// An id may start with #, so a line that has a cell for every column is a row.
	if r.split(line, delimiter, noMore) != nil || len(r.spans) != len(r.layout.fields) {
		return true
	}
	return len(bytes.Trim(r.text[r.spans[0].to:], string([]byte{delimiter, ' '}))) == 0
}

func noMore() ([]byte, error) { return nil, io.EOF }

func (r *rows) dropEmptyExtras() error {
	found, want := len(r.spans), len(r.layout.fields)
	for len(r.spans) > want && len(bytes.TrimSpace(r.cell(len(r.spans)-1))) == 0 {
		r.spans = r.spans[:len(r.spans)-1]
	}
	if len(r.spans) == want {
		return nil
	}
	advice := "complete the row, or start the line with # if it is a remark"
	if found > want {
		advice = "put quotes around a value that contains the delimiter"
	}
	return lineError(r.line, fmt.Errorf("found %d %s-separated values for %d columns: %s",
		found, delimiterName(r.layout.delimiter), want, advice))
}
