package config

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/photoz/photoz/internal/printable"
	"github.com/photoz/photoz/setting"
)

// irregularFlags holds the flags that are not their setting's name in kebab case.
var irregularFlags = map[setting.Name]string{
	"BandColumns":          "band-column",
	"EBVCoefficients":      "ebv-coefficient",
	"ExplainOptions.IDs":   "ids",
	"ExplainOptions.Rows":  "row",
	"ExportOptions.Dir":    "output",
	"ExportOptions.Format": "file-format",
	"Extras":               "extra",
	"Filters":              "filter",
	"Kafka.AllowPlaintext": "sasl-allow-plaintext",
	"Kafka.CAFile":         "tls-ca",
	"Kafka.CertFile":       "tls-cert",
	"Kafka.KeyFile":        "tls-key",
	"Kafka.PasswordFile":   "sasl-password-file",
	"Kafka.User":           "sasl-user",
	"MissingBands":         "missing-band",
	"SEDs":                 "sed",
	"Translation":          "translate",
	"VegaOffsets":          "vega-offset",
	"ZeroPoints":           "zero-point",
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)

// FlagOf returns the flag, without dashes, that gives a setting of the library.
func FlagOf(name setting.Name) string {
	if flag, ok := irregularFlags[name]; ok {
		return flag
	}
	field := string(name[strings.LastIndexByte(string(name), '.')+1:])
	return strings.ToLower(wordStart.ReplaceAllString(field, "$1$3-$2$4"))
}

// Explain returns an error's message, with the settings that it names written
// as flags that can be pasted into a command.
func Explain(err error) string {
	return setting.Explain(err, func(c setting.Choice) string {
		if c.Value == "" {
			return "--" + FlagOf(c.Name)
		}
		return "--" + FlagOf(c.Name) + " " + shellQuote(c.Value)
	})
}

// shellQuote makes a name from a file safe to print and to paste into a command.
func shellQuote(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.,=", r)
	}) {
		return text
	}
	if !printable.Is(text) {
		quoted := printable.Text(text)
		text = quoted[1 : len(quoted)-1]
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
