package text

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/table"
	"github.com/photoz/photoz/setting"
)

// layout is what the top of a file says about the rest.
type layout struct {
	delimiter  byte
	fields     []arrow.Field // a name may be empty
	typed      bool          // the fields have declared types
	metadata   arrow.Metadata
	firstLine  int  // of the data
	sextractor bool // the names are in numbered comments
	header     *header
}

type namedDelimiter struct {
	name      string
	character byte
}

func (d namedDelimiter) is(spelling string) bool {
	return spelling == d.name || spelling == string(d.character)
}

// delimiters is in order of preference.
var delimiters = []namedDelimiter{{"comma", ','}, {"tab", '\t'}, {"semicolon", ';'}, {"pipe", '|'}, {"space", ' '}}

func delimiterName(character byte) string {
	return delimiters[slices.IndexFunc(delimiters, func(d namedDelimiter) bool { return d.character == character })].name
}

const (
	// maxHeaderBytes bounds the comments above the data.
	maxHeaderBytes = 8 << 20
	// The layout is judged on this many lines, or on fewer long ones.
	sampleLines, sampleBytes = 200, 1 << 20
)

type line struct {
	number int
	text   []byte // with its ending
}

// head is the top of a file, without its empty lines.
type head struct{ comments, lines []line }

func readHead(lines *scanner) (head, error) {
	var h head
	inNames := false // a quoted name goes on in the next line
	for total, sampled := 0, 0; len(h.lines) < sampleLines && (sampled < sampleBytes || len(h.lines) < 3); {
		text, err := lines.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return h, err
		}
		content := bytes.TrimSpace(text)
		switch {
		case len(h.lines) == 0 && bytes.IndexByte(text, 0) >= 0:
			return h, errors.New("this is not Parquet, Arrow IPC, FITS or UTF-8 text")
		case len(content) == 0 && !inNames:
		case inNames || content[0] != '#':
			inNames = (inNames || len(h.lines) == 0) && endsInQuote(text, inNames)
			h.lines = append(h.lines, line{lines.number, bytes.Clone(text)})
			sampled += len(text)
		case total > maxHeaderBytes && len(h.lines) > 0:
			return h, nil
		case total > maxHeaderBytes:
			return h, fmt.Errorf("the comments above the data exceed the limit of %d MiB", maxHeaderBytes>>20)
		default:
			h.comments = append(h.comments, line{lines.number, bytes.Clone(content)})
			total += len(text) + 16
		}
	}
	return h, nil
}

var excelSeparator = regexp.MustCompile(`^"?sep=([,;\t|])"?\s*$`)

func findLayout(lines *scanner, options Options) (*layout, error) {
	h, err := readHead(lines)
	if err != nil {
		return nil, err
	}
	if len(h.lines)+len(h.comments) == 0 {
		return nil, errors.New("the file is empty: a table needs at least a line of column names")
	}
	if len(h.lines) > 0 {
		if match := excelSeparator.FindSubmatch(h.lines[0].text); match != nil {
			options.Delimiter, h.lines = cmp.Or(options.Delimiter, string(match[1])), h.lines[1:]
		}
	}
	var found *layout
	if isECSV(h) {
		found, err = ecsvLayout(h)
	} else {
		found, err = plainLayout(h, options)
	}
	if err != nil {
		return nil, err
	}
	found.header = newHeader(h, found, options.Names)
	return found, found.name(options.Names)
}

// name applies the names that the user gave, if any, and checks the result.
func (l *layout) name(names []string) error {
	if len(names) > 0 && len(names) != len(l.fields) {
		return setting.Errorf("%s gives %d names, but the file has %d columns", table.SettingNames, len(names), len(l.fields))
	}
	for i, name := range names {
		if old := l.fields[i].Name; old != strings.TrimSpace(name) && l.isMasked(old) {
			return setting.Errorf("%s renames column %q, which the ECSV header pairs with a mask: keep its name", table.SettingNames, old)
		}
		l.fields[i].Name = strings.TrimSpace(name)
	}
	seen := map[string]int{}
	for i, field := range l.fields {
		if !utf8.ValidString(field.Name + table.Value(field.Metadata, table.UnitKey) + table.Value(field.Metadata, table.DescriptionKey)) {
			return fmt.Errorf("the header of column %d (%q) %w", i+1, field.Name, errEncoding)
		}
		if first, taken := seen[field.Name]; taken && field.Name != "" {
			return setting.Errorf("columns %d and %d are both named %q: rename one, or give all the names with %s", first+1, i+1, field.Name, table.SettingNames)
		}
		seen[field.Name] = i
	}
	return nil
}

func plainLayout(h head, options Options) (*layout, error) {
	var best *guess
	var firstErr error
	for _, delimiter := range delimiters {
		if options.Delimiter != "" && !delimiter.is(options.Delimiter) {
			continue
		}
		g, err := newGuess(h, delimiter.character, options.Names)
		switch {
		case errors.Is(err, errWide) && delimiter.character != ' ':
			return nil, err
		case err != nil:
			firstErr = cmp.Or(firstErr, err)
		case best == nil || g.score() > best.score():
			best = g
		}
	}
	if best == nil || firstErr != nil && best.width < 2 {
		return nil, firstErr
	}
	if best.doubt != nil {
		return nil, best.doubt
	}
	found := &layout{delimiter: best.delimiter, firstLine: best.firstLine}
	if best.header == nil || best.header.comment {
		if found.fields = sextractorFields(h.comments, best); found.fields != nil {
			found.sextractor = true
			return found, nil
		}
	}
	switch {
	case best.header != nil:
		found.fields = best.fields()
	case len(options.Names) > 0:
		width := best.width
		if len(best.rows) == 0 || best.filledWidth <= len(options.Names) && len(options.Names) < width {
			width = len(options.Names)
		}
		found.fields = slices.Repeat([]arrow.Field{table.Field("", nil, "", "")}, width)
	default:
		return nil, best.noHeader()
	}
	return found, nil
}

var sextractorLine = regexp.MustCompile(`^#\s*(\d{1,4})\s+([^\s\d]\S*)(?:\s+(.*?))??\s*(?:\[([^\[\]]*)\])?$`)

// matchSExtractor returns a header line's whole text, number, name, description and unit, or nil.
func matchSExtractor(comment []byte) []string {
	return sextractorLine.FindStringSubmatch(strings.Join(strings.Fields(string(comment)), " "))
}

// sextractorFields reads a header of lines such as "#  2 MAG_APER  Description  [mag]",
// or returns nil. A gap in the numbers is a vector, whose further elements
// are named as astropy names them: MAG_APER_1, MAG_APER_2.
func sextractorFields(comments []line, g *guess) []arrow.Field {
	var fields []arrow.Field
	extend := func(width int) {
		if len(fields) == 0 {
			return
		}
		vector := fields[len(fields)-1]
		for i := 1; len(fields) < width; i++ {
			element := vector
			element.Name += "_" + strconv.Itoa(i)
			fields = append(fields, element)
		}
	}
	for _, comment := range comments {
		match := matchSExtractor(comment.text)
		if match == nil || comment.number >= g.firstLine {
			continue
		}
		position, _ := strconv.Atoi(match[1])
		if position == 1 && len(fields) > 1 && match[2] == strings.ToUpper(match[2]) {
			fields = nil // the header above belongs to a table without rows
		}
		if position <= len(fields) || len(fields) == 0 && position != 1 {
			continue
		}
		extend(position - 1)
		fields = append(fields, table.Field(match[2], nil, match[4], match[3]))
	}
	if len(fields) < 2 {
		return nil
	}
	extend(g.filledWidth)
	return fields
}
