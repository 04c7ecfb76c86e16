// Package novalue knows the words that people and programs write where there is no value.
package novalue

import "strings"

// words mean "no value" in any column. None is longer than longestWord bytes.
var words = []string{"null", "na", "n/a", "#n/a", "none", "<na>", `\n`, "-", "--", "---", "—", "–", "...", "-nan"}

const longestWord = 4

// labelWords mean it only among labels. Among numbers they are numbers, or a mistake to report.
var labelWords = []string{"nan", "unknown", "?", "-99", "-999", "-9999"}

// Is reports whether trimmed text is empty or says "no value", in any letter case.
func Is(text string) bool {
	return text == "" || len(text) <= longestWord && among(words, text)
}

// IsLabel is Is for a column of labels, such as the classes of objects.
func IsLabel(text string) bool { return Is(text) || among(labelWords, text) }

func among(list []string, text string) bool {
	for _, word := range list {
		if strings.EqualFold(text, word) {
			return true
		}
	}
	return false
}
