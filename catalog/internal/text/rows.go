package text

import (
	"bufio"
	"bytes"
	"errors"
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

	underHeader bool // no row has come since the header was repeated
	otherHeader int  // the line of a comment that names other columns, which matters if rows follow
	ecsv        ecsvRepeat
}

const byteOrderMark = "\uFEFF"

var errCutShort = errors.New("the ECSV file stops in the middle of a line, so it was cut short: copy it again, or add a line break at its end if it is whole")

func newRows(file io.Reader, layout *layout) *rows {
	lines := newScanner(decode(file))
	return &rows{layout: layout, lines: lines, more: lines.next}
}

// next moves to the next row, which has one cell for each column, or returns io.EOF.
func (r *rows) next() error {
	for {
		line, err := r.lines.next()
		// The programs that write ECSV end every line, and nothing else shows that a last number has lost digits.
		if r.layout.typed && r.lines.unended {
			return lineError(r.lines.number, errCutShort)
		}
		if err != nil {
			return err
		}
		r.line = r.lines.number
		if r.line < r.layout.firstLine {
			continue
		}
		r.blank = false
		// No row that starts with a digit needs a second look.
		if line[0]-'0' > 9 {
			if skip, err := r.passOver(line); err != nil {
				return err
			} else if skip {
				continue
			}
		}
		if r.blank {
			r.spans = r.spans[:0]
			for range r.layout.fields {
				r.spans = append(r.spans, span{})
			}
			return nil
		}
		if line[0] == byteOrderMark[0] {
			line = bytes.TrimPrefix(line, []byte(byteOrderMark))
		}
		if err := r.split(line, r.layout.delimiter, r.more); err != nil {
			return lineError(r.line, err)
		}
		if repeated, err := r.checkHeader(); err != nil {
			return err
		} else if repeated {
			continue
		}
		if len(r.spans) != len(r.layout.fields) {
			return r.dropEmptyExtras()
		}
		return nil
	}
}

// passOver reports whether a line among the data is empty, a comment, or a line of the header again.
func (r *rows) passOver(line []byte) (bool, error) {
	delimiter, header := r.layout.delimiter, r.layout.header
	content := bytes.TrimSpace(bytes.TrimPrefix(line, []byte(byteOrderMark)))
	switch {
	case len(content) == 0 && (delimiter != '\t' || bytes.IndexByte(line, '\t') < 0), view(content) == "\x1a":
		return true, nil
	case len(bytes.Trim(content, string([]byte{delimiter, ' '}))) == 0, !r.layout.typed && len(r.layout.fields) > 1 && isRule(content):
		r.blank = true
		return r.underHeader, nil
	case content[0] != '#' && header.lines[view(content)]:
		if r.split(content, delimiter, noMore) == nil && header.repeatedBy(cellsAsNames(&r.record)) {
			r.otherHeader = 0
		}
		r.underHeader = true
		return true, r.ecsv.end(header)
	case content[0] != '#':
		return false, nil
	case r.layout.typed:
		return true, r.ecsv.comment(header, content, r.line)
	case delimiter != ' ' && !header.isComment[view(content)] && r.hasAllCells(line):
		return false, nil // an id may start with #
	}
	if r.otherHeader == 0 && header.contradictedBy(content, delimiter) {
		r.otherHeader = r.line
	}
	return true, nil
}

func (r *rows) hasAllCells(line []byte) bool {
	return r.split(line, r.layout.delimiter, noMore) == nil && len(r.spans) == len(r.layout.fields) &&
		len(bytes.Trim(r.text[r.spans[0].to:], string([]byte{r.layout.delimiter, ' '}))) > 0
}

// checkHeader reports whether the current row repeats the names. It fails if the row is part of another header, or lies under one.
func (r *rows) checkHeader() (repeated bool, err error) {
	header, underHeader := r.layout.header, r.underHeader
	r.underHeader = false
	if (len(r.layout.fields) > 1 || r.ecsv.start != 0) && header.startsWithName(&r.record) {
		if cells := cellsAsNames(&r.record); header.repeatedBy(cells) {
			r.underHeader, r.otherHeader = true, 0
			return true, r.ecsv.end(header)
		} else if mostly(cells, header.hasName) {
			return false, lineError(r.line, errOtherHeader)
		}
	}
	switch {
	case r.otherHeader != 0 || r.ecsv.start != 0:
		return false, lineError(max(r.otherHeader, r.ecsv.start), errOtherHeader)
	case underHeader && !r.layout.typed && newSampleRow(line{}, &r.record).isUnits():
		return false, lineError(r.line, errOtherHeader)
	}
	return false, nil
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
