package novalue

import "testing"

func TestWords(t *testing.T) {
	for text, want := range map[string][2]bool{
		"": {true, true}, "NULL": {true, true}, "#N/A": {true, true}, `\N`: {true, true}, "—": {true, true},
		"NaN": {false, true}, "-99": {false, true}, "Unknown": {false, true},
		"0": {false, false}, "star": {false, false}, "nothing": {false, false},
	} {
		if got := [2]bool{Is(text), IsLabel(text)}; got != want {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
	for _, word := range words {
		if !Is(word) {
			t.Errorf("%q is longer than longestWord", word)
		}
	}
}
