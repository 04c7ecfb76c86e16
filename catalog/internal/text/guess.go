package text

import (
	"bytes"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/table"
	"github.com/photoz/photoz/setting"
)

// sampleRow is a line of the head, cut at one of the delimiters.
type sampleRow struct {
	line
	comment, stray bool
	lastLine       int
	cells          []string
	numbers, names int // how many cells are numbers, and how many could be names
	filledWidth    int // without the empty cells at the end
}

// guess is how the head reads under one delimiter.
type guess struct {
	delimiter   byte
	rows        []sampleRow
	width       int // the usual number of cells
	filledWidth int // the same, without cells at the end that are always empty
	header      *sampleRow
	units       []string
	firstLine   int
	doubt       error // why this reading, if it is the best, cannot be trusted
}

func newSampleRow(l line, r *record) sampleRow {
	row := sampleRow{line: l, lastLine: l.number, stray: r.stray}
	for i := range r.spans {
		cell := bytes.TrimSpace(r.cell(i))
		row.cells = append(row.cells, string(cell))
		if len(cell) > 0 {
			row.filledWidth = i + 1
		}
		if kind := classify(cell); kind&(numbers|numberList) != 0 {
			row.numbers++
		} else if len(cell) > 0 {
			row.names++
		}
	}
	return row
}

// splitFrom splits the record that starts at lines[first], and returns the position of its last line.
func (r *record) splitFrom(lines []line, first int, delimiter byte) (last int, err error) {
	last = first
	err = r.split(lines[first].text, delimiter, func() ([]byte, error) {
		if last++; last < len(lines) {
			return lines[last].text, nil
		}
		return nil, io.EOF
	})
	return last, err
}

func newGuess(h head, delimiter byte, names []string) (*guess, error) {
	g := &guess{delimiter: delimiter, firstLine: math.MaxInt}
	var r record
	for i := 0; i < len(h.lines); i++ {
		first := i
		var err error
		i, err = r.splitFrom(h.lines, first, delimiter)
		if err != nil && (first == 0 || !errors.Is(err, errOpenQuote)) {
			return nil, lineError(h.lines[first].number, err)
		} else if err != nil {
			break // the sample may end inside a quoted cell
		}
		if row := newSampleRow(h.lines[first], &r); row.filledWidth > 0 || r.trimmed {
			row.lastLine = h.lines[i].number
			g.rows = append(g.rows, row)
		}
	}
	g.findWidth()
	g.findHeader(names)
	if g.header == nil {
		g.findCommentedHeader(h.comments)
	}
	if first := slices.IndexFunc(g.rows, func(row sampleRow) bool { return row.number >= g.firstLine }); g.header != nil && first >= 0 {
		g.skipUnits(g.rows[first:])
	}
	return g, nil
}

// findWidth takes the commonest width of the rows that hold numbers, so that
// a long title cannot outvote a short table.
func (g *guess) findWidth() {
	votes := map[int]int{}
	for _, row := range g.rows {
		width := len(row.cells)
		if votes[width] += 1 + sampleLines*row.numbers; votes[width] >= votes[g.width] {
			g.width = width
		}
	}
	for _, row := range g.rows {
		if len(row.cells) == g.width {
			g.filledWidth = max(g.filledWidth, row.filledWidth)
		}
	}
}

// canBeHeader reports whether a row has names for most columns, and none to spare.
func (g *guess) canBeHeader(row sampleRow) bool {
	if len(g.rows) == 0 {
		return row.numbers == 0
	}
	return len(row.cells) >= g.filledWidth && row.filledWidth <= g.width &&
		(2*row.names > g.filledWidth || g.filledWidth == 2 && row.names == 1 && row.cells[0] == "")
}

var unitPattern = regexp.MustCompile(`(?i)^[\[(]?((ab ?|vega ?)?mags?|ab|deg(rees?)?|rad|arc(sec|min)|mas|[nuµμm]?jy|(nano)?maggies|nmgy|pix(els?)?|km/s|counts?|erg.*)[\])]?$`)

// isRule reports whether a line, with any delimiter, is drawn and not written.
func isRule(line []byte) bool {
	return len(bytes.Trim(line, "-=:+ ,;|\"\t\r\n")) == 0 && (bytes.Contains(line, []byte("---")) || bytes.Contains(line, []byte("===")))
}

func (row sampleRow) isRule() bool { return isRule(bytes.TrimLeft(row.text, "#")) }

func (row sampleRow) isUnits() bool {
	units := 0
	for _, cell := range row.cells {
		if unitPattern.MatchString(cell) {
			units++
		}
	}
	return row.numbers == 0 && units > 1 && 2*units >= row.names
}

// findHeader takes the first row that can be a header. What comes before it is a title.
func (g *guess) findHeader(names []string) {
	for i, row := range g.rows {
		after := g.rows[i+1:]
		numbersFollow := slices.ContainsFunc(after, func(next sampleRow) bool { return next.numbers > row.numbers })
		isHeader := g.canBeHeader(row) && !row.isRule() && (numbersFollow || row.numbers == 0)
		if len(names) > 0 {
			isHeader = isHeader && row.numbers == 0 && numbersFollow || slices.Equal(row.cells, names)
		}
		if isHeader && g.delimiter == ' ' && numbersFollow && g.canBeHeader(after[0]) &&
			after[0].numbers == 0 && after[0].allDistinct() && !after[0].isUnits() && !after[0].isRule() {
			continue // a title with as many words as there are columns
		}
		if isHeader {
			g.header, g.firstLine = &g.rows[i], row.lastLine+1
			return
		}
		if row.numbers > row.names && row.numbers > 1 || len(row.cells) == g.width && (row.numbers > 0 || len(names) > 0) && !g.headerFollows(row, after) {
			g.firstLine = row.number
			return
		}
	}
	if len(g.rows) > 0 {
		g.firstLine = g.rows[0].number
	}
}

// headerFollows tells a title such as "Exported,2024,,," from a first row of data.
func (g *guess) headerFollows(row sampleRow, after []sampleRow) bool {
	return 2*(row.numbers+row.names) <= g.filledWidth+1 && slices.ContainsFunc(after, func(next sampleRow) bool {
		return next.numbers == 0 && g.canBeHeader(next) && next.allDistinct()
	})
}

func (row sampleRow) allDistinct() bool {
	return len(slices.Compact(slices.Sorted(slices.Values(row.cells[:row.filledWidth])))) == row.filledWidth
}

// skipUnits passes over a row of units and rules under the header, as VizieR writes them.
func (g *guess) skipUnits(rows []sampleRow) {
	for i, row := range rows {
		below := rows[i+1:]
		switch labels, known := row.labels(below); {
		case row.isRule():
		case g.units != nil || row.numbers > 0:
			return
		case row.isUnits() || known > 0 || i == 0 && len(below) > 0 && below[0].isRule():
			g.units = row.cells
		case labels > 1:
			g.doubt = lineError(row.number, errors.New("there are words where the rows below have numbers: if they are units or descriptions, delete the line"))
			return
		default:
			return
		}
		g.firstLine = row.lastLine + 1
	}
}

// labels counts the words that stand above numbers, and those of them that are written as units.
func (row sampleRow) labels(below []sampleRow) (labels, known int) {
	first := slices.IndexFunc(below, func(next sampleRow) bool { return next.numbers > 0 && len(next.cells) == len(row.cells) })
	for i, cell := range row.cells {
		if first < 0 || classify([]byte(cell)) != words || classify([]byte(below[first].cells[i]))&numbers == 0 {
			continue
		}
		if labels++; unitPattern.MatchString(cell) || cell[0] == '[' || cell[0] == '(' {
			known++
		}
	}
	return labels, known
}

// findCommentedHeader takes the last comment above the data that can be a header.
func (g *guess) findCommentedHeader(comments []line) {
	var r record
	for _, comment := range slices.Backward(comments) {
		if comment.number > g.firstLine || r.split(bytes.TrimLeft(comment.text, "#"), g.delimiter, noMore) != nil {
			continue
		}
		row := newSampleRow(comment, &r)
		if row.comment = true; g.canBeHeader(row) && row.names > 0 && !row.isRule() && !row.isUnits() {
			g.header = &row
			return
		}
	}
}

// score ranks the delimiters: by a header that agrees with the rows, then by the numbers found.
func (g *guess) score() int {
	score := 0
	for _, row := range g.rows {
		if len(row.cells) == g.width {
			score += row.numbers
		}
	}
	hasHeader := g.header != nil && len(g.header.cells) > 1 && !g.header.stray
	// Spaces also occur inside the values of delimited files, so they count for less.
	if g.delimiter != ' ' {
		if score *= 2; hasHeader {
			score += len(g.header.cells)
		}
	}
	if hasHeader {
		score += 1 << 30
	}
	return score
}

func (g *guess) fields() []arrow.Field {
	names := g.header.cells
	if len(g.rows) > 0 {
		names = names[:min(len(names), g.width)]
	}
	if g.header.filledWidth < len(names) && g.filledWidth <= g.header.filledWidth {
		names = names[:g.header.filledWidth]
	}
	fields := make([]arrow.Field, len(names))
	for i, name := range names {
		unit := ""
		if len(g.units) >= len(names) {
			unit = strings.Trim(g.units[i], "[]()")
		}
		if isMissing([]byte(unit)) {
			unit = ""
		}
		fields[i] = table.Field(name, nil, unit, "")
	}
	return fields
}

func (g *guess) noHeader() error {
	advice := setting.Errorf("name the columns in order with %s, such as %s", table.SettingNames, table.SettingNames.To("id,mag_u,mag_err_u"))
	if len(g.rows) == 0 {
		return errors.New("the file holds only comments")
	}
	for _, row := range slices.Backward(g.rows) {
		if row.number < g.firstLine && row.numbers == 0 && row.names > 1 {
			return setting.Errorf("line %d has %d names, but the rows have %d %s-separated values: correct the header, or %w",
				row.number, row.names, g.width, delimiterName(g.delimiter), advice)
		}
	}
	return setting.Errorf("no header names the %d columns that start on line %d: %w", g.filledWidth, g.firstLine, advice)
}
