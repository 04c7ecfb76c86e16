package fits

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// storedNames returns a TTYPE for each column: ASCII, distinct, and on one card, since other readers refuse a continued one.
func storedNames(schema *arrow.Schema) ([]string, error) {
	names, taken := make([]string, schema.NumFields()), map[string]bool{}
	// Names that fit are placed first, so that none of them has to give way.
	for i, field := range schema.Fields() {
		if len(schema.FieldIndices(field.Name)) > 1 {
			return nil, fmt.Errorf("several columns are named %q, and would have the same name in FITS: rename one, or write Parquet", field.Name)
		}
		if field.Name != "" && field.Name == fitName(field.Name, "") {
			names[i], taken[field.Name] = field.Name, true
		}
	}
	for i, field := range schema.Fields() {
		if names[i] != "" {
			continue
		}
		name := fitName(field.Name, "")
		for n := 2; name == "" || taken[name]; n++ {
			name = fitName(field.Name, "_"+strconv.Itoa(n))
		}
		names[i], taken[name] = name, true
	}
	return names, nil
}

// fitName returns as much of name as fits on a card before suffix.
func fitName(name, suffix string) string {
	name = strings.TrimSpace(ascii(name))
	return strings.TrimSpace(name[:fitting(name, cardText-len(suffix))]) + suffix
}
