package printable

import "testing"

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"":             "",
		`µJy "a" b\c`:  `µJy "a" b\c`,
		"a\x1b[2Jb":    `"a\x1b[2Jb"`,
		"two\nlines":   `"two\nlines"`,
		"\u009b31m":    `"\u009b31m"`,
		"\x9b31m":      `"\x9b31m"`,
		"\u202emag":    `"\u202emag"`,
		"mag\u00a0err": `"mag\u00a0err"`,
	} {
		if got := Text(text); got != want {
			t.Errorf("%q gave %s, want %s", text, got, want)
		}
	}
}
