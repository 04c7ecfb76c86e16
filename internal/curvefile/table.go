package curvefile

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

type table struct {
	header      string // all that stands above the first point
	wave, value []float64
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// damagedRow tells a first row with one bad cell from a title, which has more words or no measurement.
var damagedRow = regexp.MustCompile(`^\s*(\d{3,}(\.\d*)?[\s,;]+\S+|(\S*( \d\S*)?[,;\t]|\S+ )\s*\d*\.\d+([eE][-+]?\d+)?)\s*$`)

func badRow(number int, line string) error {
	return fmt.Errorf("line %d is %.60q: each row must be two numbers, a wavelength and a value; start other lines with #", number, line)
}

func parse(text string) (table, error) {
	var (
		t              table
		header         strings.Builder
		columns, count int
		firstIndex     float64
		above          string
	)
	for line := range strings.SplitSeq(lineEnds.Replace(text), "\n") {
		count++
		row, ok := numbers(line)
		if columns == 0 && (!ok || len(row) < 2) {
			header.WriteString(line + "\n")
			above = line
			continue
		}
		if ok && len(row) == 0 {
			continue
		}
		if columns == 0 {
			columns, firstIndex = len(row), row[0]
			if damagedRow.MatchString(above) && !strings.HasPrefix(above, "#") {
				return t, badRow(count-1, above)
			}
		}
		// EAZY's files and pandas' exports number their rows.
		numbered := len(row) == 3 && (firstIndex == 0 || firstIndex == 1) && row[0] == firstIndex+float64(len(t.wave))
		if !ok || len(row) != columns || (columns != 2 && !numbered) {
			return t, badRow(count, line)
		}
		t.wave, t.value = append(t.wave, row[columns-2]), append(t.value, row[columns-1])
	}
	if columns == 0 {
		return t, errors.New("found no curve: it must be a text file with two numbers on each line, a wavelength and a value")
	}
	t.header = header.String()
	return t, nil
}

// numbers reads a line up to any comment. Semicolons as separators go with decimal commas.
func numbers(line string) (row []float64, ok bool) {
	line, _, _ = strings.Cut(line, "#")
	if strings.Contains(strings.TrimRight(line, "; \t"), ";") {
		line = strings.ReplaceAll(line, ",", ".")
	}
	for field := range strings.FieldsFuncSeq(line, isSeparator) {
		v, err := strconv.ParseFloat(field, 64)
		if err != nil {
			return nil, false
		}
		row = append(row, v)
	}
	return row, true
}

func isSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;|"`, r) }
