package report

import (
	_ "embed"
	"html/template"
	"io"
	"strings"

	"github.com/photoz/photoz/internal/analysis/score"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
)

// card is a headline figure.
type card struct{ Label, Value, Detail string }

// breakdown holds the tables of one estimator.
type breakdown struct {
	Name   string
	Tables []table
}

type page struct {
	*score.Summary
	Kind, Source                              string
	Style                                     template.CSS
	Cards                                     []card
	Accuracy, Scatter, Distributions, Samples []figure
	Breakdowns                                []breakdown
}

// WriteHTML writes the summary as a page that needs no other file, no network
// and no script. Source names the catalogue.
func WriteHTML(w io.Writer, s *score.Summary, source string) error {
	p := page{
		Summary: s, Kind: "report", Source: source, Style: template.CSS(pageStyle), Cards: cards(s),
		Accuracy: accuracyFigures(s), Scatter: scatterFigures(s), Distributions: distributionFigures(s), Samples: sampleFigures(s),
	}
	for k, scores := range s.Present() {
		p.Breakdowns = append(p.Breakdowns, breakdown{scores.Name, binTables(s, k)})
	}
	return writePage(w, pageSource, p)
}

// writePage fills a page's template, which may use the parts that page.html defines.
func writePage(w io.Writer, source string, content any) error {
	layout, err := template.New("page").Funcs(template.FuncMap{
		"count": count, "verdict": verdict, "weighting": weighting,
		"estimatorTable": estimatorTable, "pdfTable": pdfTable, "rubinTable": rubinTable,
		"typeTable": typeTable, "flagTable": flagTable, "meanTable": meanTable, "classTable": classTable,
		"classMatrix": classMatrix, "typeMatrix": typeMatrix,
		"svg": func(f figure) (template.HTML, error) { return f.chart.svg(f.width, f.height) },
	}).Parse(pageSource)
	if err == nil {
		layout, err = layout.New("this").Parse(source)
	}
	if err != nil {
		return err
	}
	var text strings.Builder
	if err := layout.Execute(&text, content); err != nil {
		return err
	}
	_, err = io.WriteString(w, strings.ToValidUTF8(text.String(), "\uFFFD"))
	return err
}

func cards(s *score.Summary) []card {
	cards := redshiftCards(s)
	if c := s.ClassConfusion; c != nil {
		cards = append(cards, card{"Classes", percent(c.Accuracy), "judged right"})
	}
	return cards
}

func redshiftCards(s *score.Summary) []card {
	z := s.ZPhot
	if z == nil {
		return []card{
			{"Rows", count(s.Rows), "in the catalogue"},
			{"Answered", percent(share(s.RowsAnswered, s.Rows)), "have a z_phot"},
			{"Redshift", fourDecimals(s.MedianZ), "median of z_phot"},
			{"Error", fourDecimals(s.MedianError), "median of z_phot_err"},
		}
	}
	cards := []card{
		{"Scatter", fourDecimals(z.NMAD), "σ_NMAD of Δz/(1+z)"},
		{"Bias", signedFourDecimals(z.Bias), "median of Δz/(1+z)"},
		{"Outliers", precisePercent(z.Outliers), "beyond 0.15 (1+z)"},
	}
	if z.Coverage68 != nil {
		cards = append(cards, card{"Coverage", percent(*z.Coverage68), "inside the 68% interval"})
	}
	if z.CDELoss != nil {
		cards = append(cards, card{"CDE loss", twoDecimals(*z.CDELoss), "lower is better"})
	}
	return cards
}
