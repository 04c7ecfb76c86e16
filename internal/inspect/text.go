package inspect

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/photoz/photoz/internal/printable"
	"github.com/photoz/photoz/schema"
)

// String lays the report out for a terminal.
func (r *Report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %d rows, %d columns\n\n", printable.Text(r.File), r.Rows, len(r.Columns))
	rows := [][]string{{"column", "type", "unit", "min", "max", "sentinels"}}
	for _, c := range r.Columns {
		rows = append(rows, append([]string{c.Name, c.Type, c.Unit}, rangeCells(c.Range)...))
	}
	writeTable(&text, rows)
	if r.Reading != nil {
		r.Reading.write(&text)
	} else {
		text.WriteString("No reading of the photometry fits.\n")
	}
	for _, p := range r.Problems {
		fmt.Fprintf(&text, "  %s: %s\n", presetPhrase(p.Survey), printable.Text(p.Message))
	}
	switch z := r.Redshift; {
	case z != nil && z.Values > 0:
		fmt.Fprintf(&text, "Known redshift: %s, from %.4g to %.4g, usable in %d rows.\n", printable.Text(z.Name), z.Min, z.Max, z.Values)
	case z != nil:
		fmt.Fprintf(&text, "Known redshift: %s, usable in no row.\n", printable.Text(z.Name))
	default:
		fmt.Fprintf(&text, "Known redshift: %s.\n", printable.Text(cmp.Or(r.RedshiftProblem, "none found; --z-column names one")))
	}
	return text.String()
}

func (r *Reading) write(w io.Writer) {
	fmt.Fprintf(w, "Read %s", presetPhrase(r.Survey))
	if len(r.AlsoFits) > 0 {
		fmt.Fprintf(w, " (%s has the same columns)", strings.Join(r.AlsoFits, ", "))
	}
	fmt.Fprint(w, ":\n\n")
	sources := [][]string{{"band", "column", "error", "unit", "system", "extinction"}}
	states := [][]string{{"band", "measured", "no error", "not detected", "not observed", "junk", "min", "max", "sentinels"}}
	for _, b := range r.Bands {
		errorColumn := b.ErrorColumn
		if b.IvarColumn != "" {
			errorColumn = b.IvarColumn + " (inverse variance)"
		}
		sources = append(sources, []string{b.Band, b.Column, errorColumn, string(b.Unit), string(b.MagSystem), b.Extinction})
		row := []string{b.Band}
		for _, n := range []int{b.Values, b.ErrorsAssumed, b.NotDetected, b.NotObserved, b.Junk} {
			row = append(row, strconv.Itoa(n))
		}
		states = append(states, append(row, rangeCells(b.Range)...))
	}
	writeTable(w, sources)
	writeTable(w, states)
	if len(r.Extras) > 0 {
		fmt.Fprintf(w, "Extra inputs: %s.\n", printable.Text(strings.Join(r.Extras, ", ")))
	}
	fmt.Fprintf(w, "Rows flagged: %s.\n", cmp.Or(tally(r.Flags), "none"))
}

func presetPhrase(survey string) string {
	if survey == "" {
		return "without a preset"
	}
	return "with the preset " + survey
}

func rangeCells(r schema.Range) []string {
	if r.Values == 0 {
		return []string{"", "", tally(r.Sentinels)}
	}
	return []string{fmt.Sprintf("%.6g", r.Min), fmt.Sprintf("%.6g", r.Max), tally(r.Sentinels)}
}

func tally(counts map[string]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s in %d", name, counts[name]))
	}
	return strings.Join(parts, ", ")
}

// writeTable aligns rows under the first, and ends with a blank line. It is only
// given a strings.Builder, which cannot fail.
func writeTable(w io.Writer, rows [][]string) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row[:len(row)-1] {
			fmt.Fprint(table, printable.Text(cmp.Or(cell, "-")), "\t")
		}
		fmt.Fprintln(table, printable.Text(cmp.Or(row[len(row)-1], "-")))
	}
	fmt.Fprintln(table)
	_ = table.Flush()
}
