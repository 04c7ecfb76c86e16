package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/photoz/photoz/internal/analysis/score"
	"github.com/photoz/photoz/internal/printable"
)

// WriteText writes the summary as aligned tables.
func WriteText(w io.Writer, s *score.Summary) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "Rows: %s, of which %s have a redshift", count(s.Rows), count(s.RowsAnswered))
	if s.RowsScored > 0 {
		fmt.Fprintf(out, "; %s scored against %s", count(s.RowsScored), printable.Text(s.TruthColumn))
	}
	if text := weighting(s); text != "" {
		fmt.Fprintf(out, "; %s", printable.Text(text))
	}
	fmt.Fprintf(out, "\nMedian z_phot: %s, median z_phot_err: %s\n", fourDecimals(s.MedianZ), fourDecimals(s.MedianError))
	for _, model := range s.Models {
		fmt.Fprintf(out, "Model: %s (%s rows)\n", printable.Text(model.Name), count(model.Rows))
	}
	for _, note := range s.Notes {
		fmt.Fprintf(out, "Note: %s\n", printable.Text(note))
	}

	tables := []table{estimatorTable(s), pdfTable(s), classTable(s), classMatrix(s).table}
	if s.Rubin != nil && s.Rubin.Applies {
		tables = append(tables, rubinTable(s))
	}
	if len(s.Present()) > 0 {
		tables = append(append(tables, binTables(s, 0)...), meanTable(s))
	}
	if s.Confusion != nil {
		tables = append(tables, typeMatrix(s).table)
	} else {
		tables = append(tables, typeTable(s))
	}
	for _, t := range append(tables, flagTable(s)) {
		t.writeText(out)
	}
	return out.Flush()
}

// writeText aligns the first column left and the others right, which
// text/tabwriter cannot mix.
func (t table) writeText(out *bufio.Writer) {
	if len(t.Rows) == 0 {
		return
	}
	lines := append([][]string{t.Header}, t.Rows...)
	widths := make([]int, len(t.Header))
	for _, cells := range lines {
		for i, cell := range cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(printable.Text(cell)))
		}
	}
	fmt.Fprintf(out, "\n%s\n", printable.Text(t.Title))
	for _, cells := range lines {
		line := fmt.Sprintf("  %-*s", widths[0], printable.Text(cells[0]))
		for i, cell := range cells[1:] {
			line += fmt.Sprintf("  %*s", widths[i+1], printable.Text(cell))
		}
		fmt.Fprintln(out, strings.TrimRight(line, " "))
	}
}
