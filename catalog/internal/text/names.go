package text

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"
)

// writtenNames returns the column names as a dialect can hold them.
func writtenNames(schema *arrow.Schema, dialect Dialect) ([]string, error) {
	names, origins := make([]string, schema.NumFields()), map[string]string{}
	for i, field := range schema.Fields() {
		names[i] = strings.ReplaceAll(strings.ToValidUTF8(field.Name, "?"), "\x00", " ")
		if dialect != ECSV {
			continue
		}
		// astropy takes the names from a single line, and strips them.
		names[i] = strings.TrimSpace(strings.Map(spaceForControl, names[i]))
		if names[i] == "" {
			names[i] = defaultName(i)
		}
		if other, taken := origins[names[i]]; taken {
			return nil, fmt.Errorf("columns %q and %q would have the same name in ECSV: rename one, or write Parquet", other, field.Name)
		}
		origins[names[i]] = field.Name
	}
	return names, nil
}

func spaceForControl(r rune) rune {
	if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) {
		return ' '
	}
	return r
}

func defaultName(position int) string { return fmt.Sprintf("col%d", position) }
