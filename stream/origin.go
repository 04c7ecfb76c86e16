package stream

import (
	"encoding/json"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kgo"
)

// The headers that give rows their identity; docs/guarantees.md has their format.
const (
	headerVersion = "photoz.version"
	headerGroup   = "photoz.group"
	headerSource  = "photoz.source"
	headerRows    = "photoz.rows"
	headerSpan    = "photoz.span"

	originVersion = "1"
	maxNameBytes  = 1024    // of a source or a group
	maxIndex      = 1 << 62 // keeps sums of indices from overflowing
)

// origin says where the rows of a message came from. A row's identity is its
// source, message and index; a file is a source with the one message 0.
type origin struct {
	group  string // of the Serve that enriched the rows
	source string
	runs   []run
	// span, if set, covers the runs and the offsets between them that had no
	// rows. It lets Export remember a whole partition as one range.
	span *span
}

// run is a stretch of consecutive rows of one message of a source.
type run struct{ message, first, count int64 }

func (r run) span() span {
	return span{position{r.message, r.first}, position{r.message, r.first + r.count}}
}

// sliceRuns returns the runs of n rows, from row start on.
func sliceRuns(runs []run, start, n int64) []run {
	var sliced []run
	for _, r := range runs {
		if count := min(r.count-start, n); count > 0 {
			sliced = append(sliced, run{r.message, r.first + start, count})
			n -= count
		}
		start = max(start-r.count, 0)
	}
	return sliced
}

func (o origin) headers() []kafka.Header {
	rows := []byte{'['}
	for i, r := range o.runs {
		if i > 0 {
			rows = append(rows, ',')
		}
		rows = appendList(rows, r.message, r.first, r.count)
	}
	headers := []kafka.Header{
		{Key: headerVersion, Value: []byte(originVersion)},
		{Key: headerSource, Value: []byte(o.source)},
		{Key: headerRows, Value: append(rows, ']')},
	}
	if o.group != "" {
		headers = append(headers, kafka.Header{Key: headerGroup, Value: []byte(o.group)})
	}
	if o.span != nil {
		headers = append(headers, kafka.Header{Key: headerSpan, Value: o.span.appendJSON(nil)})
	}
	return headers
}

// overhead bounds the bytes, other than its value, of a message with some of these rows.
func (o origin) overhead() int {
	const spanBytes, splitBytes = 128, 64
	return framingBytes + headerBytes(o.headers()) + spanBytes + splitBytes
}

func appendList(text []byte, numbers ...int64) []byte {
	separator := byte('[')
	for _, n := range numbers {
		text = strconv.AppendInt(append(text, separator), n, 10)
		separator = ','
	}
	return append(text, ']')
}

// parseOrigin reads the headers of a message with that many rows. It returns
// false if the message does not say where it is from.
func parseOrigin(headers []kgo.RecordHeader, rows int64) (o origin, found bool, err error) {
	var version, runs, covered []byte
	for _, h := range headers {
		switch h.Key {
		case headerVersion:
			version, found = h.Value, true
		case headerGroup:
			o.group = string(h.Value)
		case headerSource:
			o.source = string(h.Value)
		case headerRows:
			runs = h.Value
		case headerSpan:
			covered = h.Value
		}
	}
	switch {
	case !found:
		return origin{}, false, nil
	case string(version) != originVersion:
		return o, true, fmt.Errorf("header %s is %.20q, and this photoz reads only %s: upgrade it", headerVersion, version, originVersion)
	case o.source == "" || !validName(o.source) || !validName(o.group):
		return o, true, fmt.Errorf("header %s is missing, or it or %s is not UTF-8 of at most %d bytes", headerSource, headerGroup, maxNameBytes)
	}
	if o.runs, err = parseRuns(runs, rows); err != nil {
		return o, true, fmt.Errorf("header %s: %w", headerRows, err)
	}
	if covered != nil {
		o.span = new(span)
		if err := json.Unmarshal(covered, o.span); err != nil {
			return o, true, fmt.Errorf("header %s: %w", headerSpan, err)
		}
	}
	return o, true, nil
}

func validName(name string) bool { return len(name) <= maxNameBytes && utf8.ValidString(name) }

func parseRuns(text []byte, rows int64) ([]run, error) {
	var lists [][3]int64
	if err := json.Unmarshal(text, &lists); err != nil {
		return nil, err
	}
	if len(lists) > maxRuns {
		return nil, fmt.Errorf("it has %d runs, and the limit is %d", len(lists), maxRuns)
	}
	runs, total := make([]run, len(lists)), int64(0)
	for i, list := range lists {
		r := run{list[0], list[1], list[2]}
		if min(r.message, r.first, r.count-1) < 0 || max(r.message, r.first) > maxIndex || r.count > rows {
			return nil, fmt.Errorf("%v is not a run within %d rows", list, rows)
		}
		runs[i] = r
		total += r.count
	}
	if total != rows {
		return nil, fmt.Errorf("it names %d rows, and the message has %d", total, rows)
	}
	return runs, nil
}
