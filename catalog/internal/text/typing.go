package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/table"
	"github.com/photoz/photoz/setting"
)

// evidence is what a whole column's cells looked like.
type evidence struct {
	kinds kind
	// firsts holds the first cell of each kind, to explain why a column is text.
	firsts []example
}

type example struct {
	kind kind
	line int
	cell string
}

// census is the result of the pass that precedes reading.
type census struct {
	columns []evidence
	filled  int64 // rows that hold something
	blank   int64 // rows of bare delimiters, not counting those that end the file
}

func takeCensus(rows *rows) (*census, error) {
	c := &census{columns: make([]evidence, len(rows.layout.fields))}
	var summary error
	checked := 0 // the last line that was tested for being a header
	for blank := int64(0); ; {
		if err := rows.next(); errors.Is(err, io.EOF) {
			return c, summary
		} else if err != nil {
			return nil, err
		}
		if rows.blank {
			blank++
			continue
		}
		summary = nil // only the last row can be one
		if first := rows.cell(0); c.filled > 0 && !rows.layout.typed && namesSummary(first) {
			summary = lineError(rows.line, fmt.Errorf("the last row starts with %q, so it sums up the others and is no object: delete the line", excerpt(first)))
		}
		c.filled++
		c.blank, blank = c.blank+blank, 0
		for i, at := range rows.spans {
			column := &c.columns[i]
			cell := rows.text[at.from:at.to]
			if column.kinds&words != 0 || column.kinds&pointDecimal != 0 && isShortDecimal(cell) {
				continue
			}
			if kind := classify(cell); kind&^column.kinds != 0 {
				if kind == words && column.kinds&numbers != 0 && checked != rows.line {
					if checked = rows.line; c.isOtherHeader(rows) {
						return nil, lineError(rows.line, errOtherHeader)
					}
				}
				column.kinds |= kind
				column.firsts = append(column.firsts, example{kind, rows.line, excerpt(cell)})
			}
		}
	}
}

// namesSummary reports whether a cell is a word that spreadsheets put before the sums of a table.
func namesSummary(cell []byte) bool {
	if len(cell) == 0 || cell[0]-'0' <= 9 {
		return false
	}
	word := strings.TrimRight(strings.TrimSpace(view(cell)), ":")
	return slices.ContainsFunc(summaryWords, func(w string) bool { return strings.EqualFold(word, w) })
}

var summaryWords = []string{"total", "totals", "grand total", "sum", "mean", "average"}

func excerpt(cell []byte) string {
	const most = 40
	if cell = bytes.TrimSpace(cell); len(cell) > most {
		return string(cell[:most]) + "..."
	}
	return string(cell)
}

// decimalKinds returns the kinds that are decimals in this file. A file has one
// decimal mark, and "1,500" alone is no evidence for the comma.
func (c *census) decimalKinds(declared string) kind {
	votes := 0
	for _, column := range c.columns {
		if column.kinds&words == 0 && column.kinds&commaDecimal != 0 {
			votes++
		}
		if column.kinds&words == 0 && column.kinds&pointDecimal != 0 {
			votes--
		}
	}
	if declared == "comma" || declared == "" && votes > 0 {
		return commas
	}
	return pointDecimal
}

// dataType returns the narrowest type that loses nothing of the column.
func (e *evidence) dataType(decimals kind) arrow.DataType {
	kinds := e.kinds &^ missing
	switch {
	case kinds == 0:
		return arrow.PrimitiveTypes.Float64
	case kinds&^(integer|negative|longInteger) == 0:
		return arrow.PrimitiveTypes.Int64
	case kinds&^(integer|longInteger|unsignedLong) == 0:
		return arrow.PrimitiveTypes.Uint64
	case kinds&^(integer|negative|floating|decimals) == 0:
		return arrow.PrimitiveTypes.Float64
	case kinds == boolean:
		return arrow.FixedWidthTypes.Boolean
	case kinds == numberList:
		return arrow.ListOf(arrow.PrimitiveTypes.Float64)
	}
	return arrow.BinaryTypes.String
}

// whyText names the first cell that keeps a column from being numbers.
func (e *evidence) whyText(decimals kind) error {
	for _, first := range e.firsts {
		why := fmt.Sprintf("line %d holds %q", first.line, first.cell)
		switch {
		case first.kind&^(missing|integer|negative|floating|decimals) == 0:
		case first.kind&commas != 0:
			return setting.Errorf("%s: give %s if that is the decimal mark, or remove the thousands separators", why, table.SettingDecimal.To("comma"))
		case first.kind == pointDecimal:
			return errors.New(why + ", but the file's decimal mark is the comma: use one mark throughout")
		case first.kind&numbers != 0:
			return errors.New(why + ", whose digits a floating-point number would not keep")
		default:
			return errors.New(why + ": correct that cell or leave it empty")
		}
	}
	return nil
}
