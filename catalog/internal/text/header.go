package text

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/table"
)

// Tables joined by cat have a header among their rows. If it repeats the first, it is passed over.
// Otherwise the rows below it mean something else, which is an error.
var errOtherHeader = errors.New("a second header starts here, and differs from the first: " +
	"give the tables as separate files, or delete the line if it is no header")

// header is what stands above the data, kept to recognise it again.
type header struct {
	names      []string        // as in the file, without the empty ones at the end
	folded     map[string]bool // the names in lower case
	initials   [256]bool       // the first bytes of the names that are not numbers, in either case
	lines      map[string]bool // titles, names and units, trimmed
	comments   []string        // in order
	isComment  map[string]bool
	sextractor []arrow.Field // nil in other dialects
}

func newHeader(h head, l *layout, given []string) *header {
	top := &header{folded: map[string]bool{}, lines: map[string]bool{}, isComment: map[string]bool{}}
	for _, field := range l.fields {
		top.names = append(top.names, strings.TrimSpace(field.Name))
	}
	if top.names = withoutEmptyEnd(top.names); len(top.names) == 0 {
		top.names = given
	}
	for _, name := range top.names {
		top.folded[strings.ToLower(string(bareName([]byte(name))))] = true
		if name = strings.TrimLeft(name, "# "); name != "" && classify([]byte(name))&numbers == 0 {
			top.initials[name[0]], top.initials[strings.ToLower(name)[0]], top.initials[strings.ToUpper(name)[0]] = true, true, true
		}
	}
	for _, above := range h.lines {
		// With one column, any line could be a row.
		if above.number < l.firstLine && len(l.fields) > 1 {
			top.lines[string(bytes.TrimSpace(above.text))] = true
		}
	}
	for _, comment := range h.comments {
		if comment.number < l.firstLine {
			top.comments, top.isComment[string(comment.text)] = append(top.comments, string(comment.text)), true
		}
	}
	if l.sextractor {
		top.sextractor = slices.Clone(l.fields)
	}
	return top
}

func withoutEmptyEnd(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// bareName strips what may stand around a name at the start of a line.
func bareName(cell []byte) []byte {
	if len(cell) > 0 && cell[0] > '#' && cell[0] < utf8.RuneSelf {
		return bytes.TrimSpace(cell)
	}
	return bytes.TrimSpace(bytes.TrimLeft(cell, byteOrderMark+"# \t"))
}

// cellsAsNames returns the cells of a record as a header would have them.
func cellsAsNames(r *record) []string {
	cells := make([]string, len(r.spans))
	for i := range cells {
		cells[i] = string(bytes.TrimSpace(r.cell(i)))
	}
	return withoutEmptyEnd(cells)
}

// startsWithName is the quick test that nearly every row fails.
func (h *header) startsWithName(r *record) bool {
	for i := range r.spans {
		if cell := bareName(r.cell(i)); len(cell) > 0 {
			return h.initials[cell[0]] && h.folded[strings.ToLower(view(cell))]
		}
	}
	return false
}

// repeatedBy reports whether cells are the names again, however they are quoted or spaced.
func (h *header) repeatedBy(cells []string) bool {
	return len(cells) > 0 && len(cells) == len(h.names) && slices.Equal(cells[1:], h.names[1:]) &&
		bytes.Equal(bareName([]byte(cells[0])), bareName([]byte(h.names[0])))
}

func (h *header) hasName(cell string) bool {
	return cell != "" && h.folded[strings.ToLower(string(bareName([]byte(cell))))]
}

// mostly reports whether two or more different cells, and more than half of all, pass a test.
func mostly(cells []string, test func(string) bool) bool {
	passed := map[string]bool{}
	for _, cell := range cells {
		if test(cell) {
			passed[cell] = true
		}
	}
	return len(passed) > 1 && 2*len(passed) > len(cells)
}

// looksLikeName tells the name of a column, such as g, mag_g or F160W, from a word of a remark.
func (h *header) looksLikeName(cell string) bool {
	return h.hasName(cell) || startsWithLetter(cell) && (len(cell) == 1 || strings.ContainsAny(cell, "_0123456789") || strings.ContainsFunc(cell[1:], unicode.IsUpper))
}

func startsWithLetter(cell string) bool {
	first, _ := utf8.DecodeRuneInString(cell)
	return unicode.IsLetter(first) || first == '_'
}

// contradictedBy reports whether a comment among the data names the columns in another way.
func (h *header) contradictedBy(comment []byte, delimiter byte) bool {
	if h.isComment[string(comment)] {
		return false
	}
	if match := matchSExtractor(comment); match != nil && h.sextractor != nil {
		position, _ := strconv.Atoi(match[1])
		if position >= 1 && position <= len(h.sextractor) && h.looksLikeName(match[2]) {
			field := h.sextractor[position-1]
			return match[2] != field.Name || match[4] != table.Value(field.Metadata, table.UnitKey)
		}
	}
	var r record
	if r.split(bytes.TrimLeft(comment, "#"), delimiter, noMore) != nil {
		return false
	}
	cells := cellsAsNames(&r)
	return len(cells) == len(h.names) && !h.repeatedBy(cells) && mostly(cells, h.looksLikeName)
}

// isOtherHeader recognises a header with new names: it has different words in most of the columns that held numbers so far.
func (c *census) isOtherHeader(r *rows) bool {
	seen, inNumbers, stillNumbers, keepsName := map[string]bool{}, 0, 0, false
	for i, cell := range cellsAsNames(&r.record) {
		if i == 0 {
			cell = string(bareName([]byte(cell)))
		}
		names := r.layout.header.names
		keepsName = keepsName || i < len(names) && startsWithLetter(cell) && strings.EqualFold(cell, names[i])
		if held := c.columns[i].kinds; held&numbers == 0 || held&words != 0 {
			continue
		}
		if kind := classify([]byte(cell)); kind&numbers != 0 {
			stillNumbers++
		} else if kind == words && startsWithLetter(cell) {
			seen[cell] = true
			inNumbers++
		}
	}
	return 2*len(seen) > inNumbers+1 && inNumbers > 2*stillNumbers || keepsName && inNumbers > stillNumbers
}

// ecsvRepeat follows an ECSV header among the rows, which must equal the first line for line, since units and masks are in it.
type ecsvRepeat struct{ start, matched int }

func (e *ecsvRepeat) comment(h *header, comment []byte, line int) error {
	if e.start == 0 && bytes.HasPrefix(comment, []byte(ecsvSignature)) {
		*e = ecsvRepeat{start: line}
	}
	if e.start == 0 {
		return nil
	}
	if e.matched++; e.matched > len(h.comments) || h.comments[e.matched-1] != view(comment) {
		return lineError(e.start, fmt.Errorf("%w (see line %d)", errOtherHeader, line))
	}
	return nil
}

// end is called at the first line that is no comment.
func (e *ecsvRepeat) end(h *header) error {
	start := e.start
	if e.start = 0; start != 0 && e.matched != len(h.comments) {
		return lineError(start, errOtherHeader)
	}
	return nil
}
