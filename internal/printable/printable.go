// Package printable keeps text from a file from acting on a terminal.
package printable

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Is reports whether text is valid UTF-8 in which every character shows as itself.
func Is(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
}

// Text returns text as it is if that is safe, and otherwise in double quotes, with Go's escapes.
func Text(text string) string {
	if Is(text) {
		return text
	}
	return strconv.Quote(text)
}
