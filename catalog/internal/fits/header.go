package fits

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

const (
	cardBytes  = 80
	blockBytes = 2880
	// cardText is the room between the quotes of a string.
	cardText = 68
	// maxHeaderBytes is about 100,000 cards.
	maxHeaderBytes = 8 << 20
)

var errTruncated = errors.New("the file ends before its header says it does: was it cut short in copying?")

// header maps keywords to their values, strings without their quotes. COMMENT has a line for each such card.
type header map[string]string

// commentedSum is set in a header whose DATASUM card has a comment. It is too long to be a keyword.
const commentedSum = "DATASUM has a comment"

// readHeader reads up to the end of the block that holds END, and returns the length read.
func readHeader(file io.Reader) (header, int64, error) {
	h := header{}
	var open string // the keyword whose string may be continued
	var continued []byte
	var comments []string
	block := make([]byte, blockBytes)
	for length := int64(blockBytes); length <= maxHeaderBytes; length += blockBytes {
		if _, err := io.ReadFull(file, block); err != nil {
			return nil, 0, truncation(err)
		}
		for at := 0; at < blockBytes; at += cardBytes {
			card := string(block[at : at+cardBytes])
			keyword := strings.TrimRight(card[:8], " ")
			if keyword == "CONTINUE" && bytes.HasSuffix(continued, []byte{'&'}) {
				continued = append(continued[:len(continued)-1], cardValue(card[8:])...)
				continue
			}
			if open != "" {
				h[open], open, continued = string(continued), "", continued[:0]
			}
			if keyword == "END" {
				h["COMMENT"] = strings.Join(comments, "\n")
				return h, length, nil
			}
			if keyword == "DATASUM" && strings.Contains(card, "/") {
				h[commentedSum] = "T"
			}
			if keyword == "COMMENT" {
				comments = append(comments, strings.TrimRight(card[8:], " "))
			} else if _, repeated := h[keyword]; card[8] == '=' && !repeated {
				open, continued = keyword, append(continued[:0], cardValue(card[9:])...)
			}
		}
	}
	return nil, 0, fmt.Errorf("a header has no END within the limit of %d MiB", maxHeaderBytes>>20)
}

func truncation(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errTruncated
	}
	return err
}

func cardValue(text string) string {
	text = strings.TrimLeft(text, " ")
	rest, quoted := strings.CutPrefix(text, "'")
	if !quoted {
		value, _, _ := strings.Cut(text, "/")
		return strings.TrimSpace(value)
	}
	var value string
	for {
		part, after, _ := strings.Cut(rest, "'")
		value += part
		if rest, quoted = strings.CutPrefix(after, "'"); !quoted {
			return strings.ToValidUTF8(strings.TrimRight(value, " "), "?")
		}
		value += "'"
	}
}

// count returns a keyword's value, which must lie from 0 to most.
func (h header) count(keyword string, most int64) (int64, error) {
	value, err := strconv.ParseInt(h[keyword], 10, 64)
	switch {
	case err != nil || value < 0:
		return 0, fmt.Errorf("the header is damaged: %s is %q, not a count", keyword, h[keyword])
	case value > most:
		return 0, fmt.Errorf("%s is %d, above the limit of %d", keyword, value, most)
	}
	return value, nil
}

// number returns a keyword's value, or fallback if it is absent.
func (h header) number(keyword string, fallback float64) (float64, error) {
	if h[keyword] == "" {
		return fallback, nil
	}
	value, err := strconv.ParseFloat(strings.NewReplacer("D", "E", "d", "E").Replace(h[keyword]), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("the header is damaged: %s is %q, not a number", keyword, h[keyword])
	}
	return value, nil
}

// dataBytes returns the size of the data under the header, without padding (FITS 4.0, equation 2).
func (h header) dataBytes() (int64, error) {
	const most = 1 << 52 // a float64 is exact so far, and cannot overflow
	axes, err := h.count("NAXIS", 999)
	if err != nil || axes == 0 {
		return 0, err
	}
	size := 1.0
	for axis := range axes {
		length, err := h.count(fmt.Sprintf("NAXIS%d", axis+1), most)
		if err != nil {
			return 0, err
		}
		if axis > 0 || h["GROUPS"] != "T" {
			size *= float64(length)
		}
	}
	bits, bitsErr := h.number("BITPIX", 8)
	heap, heapErr := h.number("PCOUNT", 0)
	groups, groupsErr := h.number("GCOUNT", 1)
	if err := errors.Join(bitsErr, heapErr, groupsErr); err != nil {
		return 0, err
	}
	size = math.Abs(bits) / 8 * groups * (heap + size)
	if !(size <= most) || heap < 0 || groups < 0 {
		return 0, fmt.Errorf("the header is damaged: it declares %g bytes of data", size)
	}
	return int64(size), nil
}

func padding(size int64) int64 { return (blockBytes - size%blockBytes) % blockBytes }

// cards builds a header.
type cards struct{ bytes.Buffer }

func (c *cards) card(text string) { fmt.Fprintf(c, "%-80s", text) }

// value adds a number, or the logical "T".
func (c *cards) value(keyword string, value any) { c.card(fmt.Sprintf("%-8s= %20v", keyword, value)) }

var transliteration = strings.NewReplacer("µ", "u", "μ", "u", "Å", "Angstrom", "σ", "sigma", "χ", "chi", "²", "2", "−", "-", "–", "-", "×", "x")

// ascii returns the nearest text that a header can hold.
func ascii(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, transliteration.Replace(text))
}

// fitting returns how many bytes of text fit in room, once its quotes are doubled.
func fitting(text string, room int) int {
	for n := range len(text) {
		if room -= 1 + strings.Count(text[n:n+1], "'"); room < 0 {
			return n
		}
	}
	return len(text)
}

// text adds a string of any length, over CONTINUE cards, or nothing if it is empty.
func (c *cards) text(keyword, value string) {
	start := fmt.Sprintf("%-8s= ", keyword)
	for value = ascii(value); value != ""; start = "CONTINUE  " {
		n := fitting(value, cardText)
		if n < len(value) {
			n = fitting(value, cardText-len("&"))
		}
		part := strings.ReplaceAll(value[:n], "'", "''")
		if value = value[n:]; value != "" {
			part += "&"
		}
		c.card(fmt.Sprintf("%s'%-8s'", start, part))
	}
}

func (c *cards) end() {
	c.card("END")
	c.WriteString(strings.Repeat(" ", int(padding(int64(c.Len())))))
}
