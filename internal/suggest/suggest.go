// Package suggest finds the name that a misspelt one was meant to be.
package suggest

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Closest returns the choice nearest to word, ignoring letter case, or "" if
// none is near. Of equally near choices it returns the first.
func Closest(word string, choices []string) string {
	length := utf8.RuneCountInString(word)
	// Two swapped letters are two edits; a word must keep half of itself.
	limit := min(max(2, length/4), 4, length/2)
	word = strings.ToLower(word)
	best := ""
	for _, choice := range choices {
		if gap := utf8.RuneCountInString(choice) - length; gap > limit || -gap > limit {
			continue
		}
		if d := levenshtein.ComputeDistance(word, strings.ToLower(choice)); d <= limit {
			best, limit = choice, d-1
		}
	}
	return best
}

// Hint returns ` (did you mean "choice"?)` for the end of a message, or "" if
// no choice is near.
func Hint(word string, choices []string) string {
	if choice := Closest(word, choices); choice != "" {
		return fmt.Sprintf(" (did you mean %q?)", choice)
	}
	return ""
}
