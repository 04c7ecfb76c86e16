// Package report presents the scores of a catalogue, as text for a terminal or
// as one self-contained HTML page, and single objects as such a page.
package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/photoz/photoz/internal/analysis/score"
)

// table is formatted once, for both the terminal and the page.
type table struct {
	Title  string
	Header []string
	Rows   [][]string
}

const (
	absent        = "–"
	redshiftRange = "%.2f to %.2f"
)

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
		{s.TruthColumn, redshiftRange, s.ByRedshift},
		{"z_phot", redshiftRange, s.ByEstimate},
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

// meanTable gives what weak lensing needs: how far off the mean redshift is, in
// bins that can be chosen without the truth.
func meanTable(s *score.Summary) table {
	t := table{Title: "Bias of the mean redshift, over 1 + z, in bins of z_phot", Header: []string{"bin", "rows", "true mean"}}
	for _, scores := range s.Present() {
		t.Header = append(t.Header, scores.Name)
	}
	for _, bin := range s.ByEstimate {
		row := []string{fmt.Sprintf(redshiftRange, bin.Low, bin.High), count(bin.Rows), fourDecimals(bin.MeanTruth)}
		for _, scores := range bin.Present() {
			row = append(row, signedFourDecimals(scores.MeanBias))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func rubinTable(s *score.Summary) table {
	r := s.Rubin
	if r == nil || r.Rows == 0 {
		return table{}
	}
	sample := count(r.Rows) + " galaxies"
	if r.IColumn != "" {
		sample += fmt.Sprintf(" with i < %d", score.RubinMagnitude)
	}
	t := table{Title: "Rubin's requirement on z_phot: " + verdict(r.Pass), Header: []string{sample, "found", "limit", ""}}
	if !r.Applies {
		t.Title = "Rubin's limits, for comparison only: its bands were not found"
	}
	for _, limit := range r.Requirements {
		name := limit.Name
		if name == "scatter" {
			name = "rms of Δz/(1+z)"
		}
		t.Rows = append(t.Rows, []string{name, fourDecimals(limit.Value), format("%g", limit.Limit), verdict(limit.Pass)})
	}
	return t
}

// classTable gives the scores of z_phot in each true class.
func classTable(s *score.Summary) table {
	points := len(pointHeader) - 1
	t := table{Title: "z_phot by true class", Header: slices.Concat([]string{"class", "rows", "complete", "pure"}, pointHeader[:points])}
	if describesPDF(s.ZPhot) {
		t.Header = append(t.Header, pdfHeader[0], pdfHeader[3])
	}
	for _, class := range s.Classes {
		row := []string{class.Name, count(class.Rows), percent(class.Completeness), percent(class.Purity)}
		cells := slices.Repeat([]string{absent}, points+2)
		if z := class.ZPhot; z != nil {
			pdf := pdfCells(z)
			cells = slices.Concat(pointCells(z)[:points], []string{pdf[0], pdf[3]})
		}
		t.Rows = append(t.Rows, append(row, cells...)[:len(t.Header)])
	}
	return t
}

// matrix is a confusion matrix, with each cell's share of its row.
type matrix struct {
	table
	ID     string
	Shares [][]string
}

func classMatrix(s *score.Summary) matrix {
	return newMatrix("class-confusion", "Classes", s.ClassConfusion)
}
func typeMatrix(s *score.Summary) matrix {
	return newMatrix("confusion", "Spectral types", s.Confusion)
}

// newMatrix shows counts, or shares of the whole weight where rows have weights.
// It leaves out a label that is never the true one, such as star among the types.
func newMatrix(id, title string, c *score.Confusion) matrix {
	if c == nil {
		return matrix{}
	}
	m := matrix{ID: id, table: table{Title: title + ": " + percent(c.Accuracy) + " right", Header: slices.Concat([]string{`true \ found`}, c.Labels)}}
	total := floats.Sum(slices.Concat(c.Weights...))
	if c.Weights != nil {
		m.Title += ", by weight"
	}
	for i, counts := range c.Counts {
		if slices.Max(counts) == 0 {
			continue
		}
		row, sizes := []string{c.Labels[i]}, make([]float64, len(counts))
		for j, n := range counts {
			cell := count(n)
			if sizes[j] = float64(n); c.Weights != nil {
				sizes[j], cell = c.Weights[i][j], precisePercent(score.Number(c.Weights[i][j]/total))
			}
			row = append(row, cell)
		}
		shares, sum := make([]string, len(sizes)), max(floats.Sum(sizes), math.SmallestNonzeroFloat64)
		for j, size := range sizes {
			shares[j] = fmt.Sprintf("%.2f", size/sum)
		}
		m.Rows, m.Shares = append(m.Rows, row), append(m.Shares, shares)
	}
	return m
}

// weighting says how the rows are weighted, or is "" if they are not.
func weighting(s *score.Summary) string {
	if s.WeightColumn == "" {
		return ""
	}
	text := "weighted by " + s.WeightColumn
	if n := s.EffectiveRows; n != nil && *n < score.Number(2*s.Rows) {
		text += ", as good as " + count(int64(*n+0.5)) + " equal rows"
	}
	return text
}

func typeTable(s *score.Summary) table {
	t := table{Title: "Spectral types", Header: []string{"sed_type", "rows", "share"}}
	for _, label := range s.Types {
		t.Rows = append(t.Rows, []string{label.Name, count(label.Rows), percent(label.Share)})
	}
	return t
}

func flagTable(s *score.Summary) table {
	t := table{Title: "Flags", Header: []string{"flag", "rows", "share"}}
	if s.RowsScored > 0 {
		t.Header = append(t.Header, "outliers")
	}
	for _, flag := range s.Flags {
		row := []string{flag.Name, count(flag.Rows), precisePercent(flag.Share), precisePercent(flag.Outliers)}
		t.Rows = append(t.Rows, row[:len(t.Header)])
	}
	return t
}
