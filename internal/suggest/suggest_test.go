package suggest

import "testing"

func TestClosest(t *testing.T) {
	choices := []string{"workers", "brokers", "model", "sdss", "lsst", "dead-letter"}
	for word, want := range map[string]string{
		"workres":     "workers",
		"broker":      "brokers",
		"MODLE":       "model",
		"sdds":        "sdss",
		"dead_leter":  "dead-letter",
		"temperature": "",
		"x":           "",
		"":            "",
	} {
		if got := Closest(word, choices); got != want {
			t.Errorf("Closest(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestHint(t *testing.T) {
	if got, want := Hint("lst", []string{"lsst"}), ` (did you mean "lsst"?)`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := Hint("gaia", []string{"lsst"}); got != "" {
		t.Errorf("got %q for a word near nothing", got)
	}
}
