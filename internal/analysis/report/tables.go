// Package report presents the scores of a catalogue, as text for a terminal or
// as one self-contained HTML page.
package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/photoz/photoz/internal/analysis/score"
)

// table is formatted once, for both the terminal and the page.
type table struct {
	Title  string
	Header []string
	Rows   [][]string
}

const absent = "–"

func format(layout string, x score.Number) string {
	if math.IsNaN(float64(x)) {
		return absent
	}
	return fmt.Sprintf(layout, x)
}

func fourDecimals(x score.Number) string       { return format("%.4f", x) }
func signedFourDecimals(x score.Number) string { return format("%+.4f", x) }
func twoDecimals(x score.Number) string        { return format("%.2f", x) }
func percent(x score.Number) string            { return format("%.1f%%", 100*x) }

// precisePercent is percent for shares where a few rows in ten thousand matter.
func precisePercent(x score.Number) string { return format("%.2f%%", 100*x) }

func share(part, whole int64) score.Number { return score.Number(part) / score.Number(whole) }

func count(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func optional(x *score.Number, format func(score.Number) string) string {
	if x == nil {
		return absent
	}
	return format(*x)
}

var (
	pointHeader = []string{"bias", "σ_NMAD", "σ_68", "rms", "outliers", "unanswered"}
	pdfHeader   = []string{"in 68%", "in 95%", "PIT KS", "CDE loss"}
)

func pointCells(s *score.Scores) []string {
	return []string{signedFourDecimals(s.Bias), fourDecimals(s.NMAD), fourDecimals(s.Sigma68), fourDecimals(s.RMS), precisePercent(s.Outliers), precisePercent(s.Unanswered)}
}

func pdfCells(s *score.Scores) []string {
	return []string{optional(s.Coverage68, percent), optional(s.Coverage95, percent), optional(s.PITKS, fourDecimals), optional(s.CDELoss, twoDecimals)}
}

func describesPDF(s *score.Scores) bool {
	return s != nil && (s.Coverage68 != nil || s.CDELoss != nil)
}

func estimatorTable(s *score.Summary) table {
	t := table{Title: "Estimators", Header: slices.Concat([]string{"column"}, pointHeader)}
	for _, scores := range s.Present() {
		t.Rows = append(t.Rows, slices.Concat([]string{scores.Name}, pointCells(scores)))
	}
	return t
}

func pdfTable(s *score.Summary) table {
	if !describesPDF(s.ZPhot) {
		return table{}
	}
	source := s.PDFColumn
	if source == "" {
		source = "intervals"
	}
	return table{"Distributions", slices.Concat([]string{"from"}, pdfHeader), [][]string{slices.Concat([]string{source}, pdfCells(s.ZPhot))}}
}

// binTables breaks down the scores of the k-th estimator along each axis.
func binTables(s *score.Summary, k int) []table {
	overall := s.Present()[k]
	var tables []table
	for _, axis := range []struct {
		column, layout string
		bins           []score.Bin
	}{
		{s.TruthColumn, "%.2f to %.2f", s.ByRedshift},
		{"z_phot", "%.2f to %.2f", s.ByEstimate},
		{s.MagnitudeColumn, "%.1f to %.1f", s.ByMagnitude},
	} {
		// The share unanswered is left to the overall table, to fit a terminal.
		points := len(pointHeader) - 1
		t := table{Title: overall.Name + " by " + axis.column, Header: slices.Concat([]string{axis.column, "rows"}, pointHeader[:points])}
		if describesPDF(overall) {
			t.Header = append(t.Header, pdfHeader...)
		}
		for _, bin := range axis.bins {
			scores := bin.Present()[k]
			row := slices.Concat([]string{fmt.Sprintf(axis.layout, bin.Low, bin.High), count(bin.Rows)}, pointCells(scores)[:points], pdfCells(scores))
			t.Rows = append(t.Rows, row[:len(t.Header)])
		}
		tables = append(tables, t)
	}
	return tables
}

func verdict(pass bool) string {
	if pass {
		return "pass"
	}
	return "fail"
}

func rubinTable(s *score.Summary) table {
	if s.Rubin == nil {
		return table{}
	}
	t := table{Title: "Rubin's requirement on z_phot: " + verdict(s.Rubin.Pass), Header: []string{"", "found", "limit", ""}}
	for _, r := range s.Rubin.Requirements {
		t.Rows = append(t.Rows, []string{r.Name, fourDecimals(r.Value), format("%g", r.Limit), verdict(r.Pass)})
	}
	return t
}

func confusionTable(s *score.Summary) table {
	c := s.Confusion
	if c == nil {
		return table{}
	}
	t := table{Title: "Spectral types: " + percent(c.Accuracy) + " right", Header: slices.Concat([]string{`true \ found`}, c.Labels)}
	for i, counts := range c.Counts {
		row := []string{c.Labels[i]}
		for _, n := range counts {
			row = append(row, count(n))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func typeTable(s *score.Summary) table {
	t := table{Title: "Spectral types", Header: []string{"sed_type", "rows", "share"}}
	for _, label := range s.Types {
		t.Rows = append(t.Rows, []string{label.Name, count(label.Rows), percent(share(label.Rows, s.Rows))})
	}
	return t
}

func flagTable(s *score.Summary) table {
	t := table{Title: "Flags", Header: []string{"flag", "rows", "share"}}
	if s.RowsScored > 0 {
		t.Header = append(t.Header, "outliers")
	}
	for _, flag := range s.Flags {
		row := []string{flag.Name, count(flag.Rows), precisePercent(share(flag.Rows, s.Rows)), precisePercent(flag.Outliers)}
		t.Rows = append(t.Rows, row[:len(t.Header)])
	}
	return t
}
