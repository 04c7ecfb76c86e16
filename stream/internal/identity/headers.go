package identity

import (
	"encoding/json"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/photoz/photoz/stream/internal/kafka"
)

// The headers that give rows their identity; docs/guarantees.md has their format.
const (
	headerVersion = "photoz.version"
	headerGroup   = "photoz.group"
	headerSource  = "photoz.source"
	headerRows    = "photoz.rows"
	headerSpan    = "photoz.span"

	version = "1"
)

// Limits of the headers.
const (
	MaxNameBytes = 1024    // of a source or a group
	MaxRuns      = 512     // keeps a message's headers short
	maxIndex     = 1 << 62 // keeps sums of indices from overflowing
)

// Headers returns the origin as a message carries it.
func (o Origin) Headers() []kafka.Header {
	rows := []byte{'['}
	for i, r := range o.Runs {
		if i > 0 {
			rows = append(rows, ',')
		}
		rows = appendList(rows, r.Message, r.First, r.Count)
	}
	headers := []kafka.Header{
		{Key: headerVersion, Value: []byte(version)},
		{Key: headerSource, Value: []byte(o.Source)},
		{Key: headerRows, Value: append(rows, ']')},
	}
	if o.Group != "" {
		headers = append(headers, kafka.Header{Key: headerGroup, Value: []byte(o.Group)})
	}
	if o.Span != nil {
		headers = append(headers, kafka.Header{Key: headerSpan, Value: o.Span.appendJSON(nil)})
	}
	return headers
}

// Overhead bounds the bytes, other than its value, of a message with some of these rows.
func (o Origin) Overhead() int {
	const spanBytes, splitBytes = 128, 64
	return kafka.MessageBytes(nil, nil, o.Headers()) + spanBytes + splitBytes
}

func appendList(text []byte, numbers ...int64) []byte {
	separator := byte('[')
	for _, n := range numbers {
		text = strconv.AppendInt(append(text, separator), n, 10)
		separator = ','
	}
	return append(text, ']')
}

// GroupOf returns the group that served a message's rows, or "".
func GroupOf(headers []kafka.Header) string { return string(find(headers, headerGroup)) }

// find returns the value of the last header with this key: empty if it has none, and nil if there is no such header.
func find(headers []kafka.Header, key string) (value []byte) {
	for _, h := range headers {
		if h.Key == key {
			if value = h.Value; value == nil {
				value = []byte{}
			}
		}
	}
	return value
}

// Parse reads the headers of a message with that many rows. It returns false
// if the message does not say where it is from.
func Parse(headers []kafka.Header, rows int64) (o Origin, found bool, err error) {
	theirVersion := find(headers, headerVersion)
	o = Origin{Group: GroupOf(headers), Source: string(find(headers, headerSource))}
	switch {
	case theirVersion == nil:
		return Origin{}, false, nil
	case string(theirVersion) != version:
		return o, true, fmt.Errorf("header %s is %.20q, and this photoz reads only %s: upgrade it", headerVersion, theirVersion, version)
	case o.Source == "" || !ValidName(o.Source) || !ValidName(o.Group):
		return o, true, fmt.Errorf("header %s is missing, or it or %s is not UTF-8 of at most %d bytes", headerSource, headerGroup, MaxNameBytes)
	}
	if o.Runs, err = parseRuns(find(headers, headerRows), rows); err != nil {
		return o, true, fmt.Errorf("header %s: %w", headerRows, err)
	}
	if text := find(headers, headerSpan); len(text) > 0 {
		o.Span = new(Span)
		if err := json.Unmarshal(text, o.Span); err != nil {
			return o, true, fmt.Errorf("header %s: %w", headerSpan, err)
		}
		if !o.spanHoldsRuns() {
			o.Span = nil // it only saves room, and the runs are enough
		}
	}
	return o, true, nil
}

// ValidName reports whether a source or a group can have this name.
func ValidName(name string) bool { return len(name) <= MaxNameBytes && utf8.ValidString(name) }

func parseRuns(text []byte, rows int64) ([]Run, error) {
	var lists [][3]int64
	if err := json.Unmarshal(text, &lists); err != nil {
		return nil, err
	}
	if len(lists) > MaxRuns {
		return nil, fmt.Errorf("it has %d runs, and the limit is %d", len(lists), MaxRuns)
	}
	runs, total := make([]Run, len(lists)), int64(0)
	for i, list := range lists {
		r := Run{list[0], list[1], list[2]}
		if min(r.Message, r.First, r.Count-1) < 0 || max(r.Message, r.First) > maxIndex || r.Count > rows {
			return nil, fmt.Errorf("%v is not a run within %d rows", list, rows)
		}
		runs[i] = r
		total += r.Count
	}
	if total != rows {
		return nil, fmt.Errorf("it names %d rows, and the message has %d", total, rows)
	}
	return runs, nil
}
