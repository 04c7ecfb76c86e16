package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/photoz/photoz/job"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
)

var (
	//go:embed objects.html
	objectsSource string
	//go:embed objects.css
	objectsStyle string
)

// objectSection is one object's part of the page.
type objectSection struct {
	job.Object
	Title               string
	Namesakes           int // the rows that have its id
	Cards               []card
	SED, Residuals, PDF *figure
	Photometry, Columns table
}

// WriteObjects writes a page about at least one object that needs no other file, no network and no script.
func WriteObjects(w io.Writer, objects []job.Object) error {
	rowsOf, files := map[string]int{}, map[string]bool{}
	for _, o := range objects {
		rowsOf[o.ID]++
		files[o.File] = true
	}
	sections := make([]objectSection, len(objects))
	for i, o := range objects {
		s := objectSection{Object: o, Title: o.ID, Namesakes: rowsOf[o.ID], Cards: objectCards(o), PDF: densityFigure(o), Photometry: photometryTable(o.Bands), Columns: valueTable(o.Values)}
		if s.SED, s.Residuals = sedFigures(o.Explanation); o.ID == "" {
			s.Title, s.Namesakes = fmt.Sprint("Row ", o.Row), 1
		}
		sections[i] = s
	}
	source := filepath.Base(objects[0].File)
	if len(files) > 1 {
		source = fmt.Sprint(len(files), " files")
	}
	return writePage(w, objectsSource, map[string]any{
		"Kind": "explain", "Source": source, "SeveralFiles": len(files) > 1, "Model": objects[0].Values[schema.ColumnModel], "Objects": sections, "Style": template.CSS(pageStyle + objectsStyle),
	})
}

func objectCards(o job.Object) []card {
	number := func(format, column string) string {
		if value, ok := o.Values[column].(float64); ok {
			return fmt.Sprintf(format, value)
		}
		return ""
	}
	cards := []card{{"z_phot", cmp.Or(number("%.3f", schema.ColumnZPhot), "none"), number("68%%: %.3f", schema.ColumnZLo68) + number(" to %.3f", schema.ColumnZHi68)}}
	if o.KnownZ != nil {
		cards = append(cards, card{"Known", fmt.Sprintf("%.3f", *o.KnownZ), "in the catalogue"})
	}
	kind, _ := o.Values[schema.ColumnSEDType].(string)
	cards = append(cards,
		card{"Networks", number("%.3f", schema.ColumnZANN), "z_ann"},
		card{"Fitter", number("%.3f", schema.ColumnZTemplate), number("χ² %.1f", schema.ColumnTemplateChi2) + number(" in %.0f bands", schema.ColumnNBands)},
		card{"Odds", number("%.2f", schema.ColumnOdds), "of lying near z_phot"},
		card{"Type", kind, number("probability %.2f", schema.ColumnSEDTypeProb)},
	)
	return slices.DeleteFunc(cards, func(c card) bool { return c.Value == "" })
}

// inWavelengthOrder keeps the model's order for bands that have no wavelengths.
func inWavelengthOrder(bands []model.BandFit) []model.BandFit {
	return slices.SortedStableFunc(slices.Values(bands), func(a, b model.BandFit) int { return cmp.Compare(a.Pivot, b.Pivot) })
}

func magnitudeOf(flux float64) float64 { return schema.ZeroPoint - 2.5*math.Log10(flux) }

func photometryTable(bands []model.BandFit) table {
	cell := func(format string, value *float64) string {
		if value == nil {
			return absent
		}
		return fmt.Sprintf(format, *value)
	}
	t := table{Title: "Photometry", Header: []string{"band", "pivot, µm", "AB", "flux, µJy", "error", "template", "residual, σ", "note"}}
	for _, b := range inWavelengthOrder(bands) {
		pivot, magnitude, note := absent, absent, map[model.BandState]string{model.BandNotDetected: "not detected", model.BandNotObserved: "not observed"}[b.State]
		if b.Pivot > 0 {
			pivot = fmt.Sprintf("%.3f", b.Pivot/1e4)
		}
		if limit, faint := upperLimit(b); faint {
			magnitude = fmt.Sprintf("> %.2f", magnitudeOf(limit))
		} else if b.Flux != nil {
			magnitude = fmt.Sprintf("%.2f", magnitudeOf(*b.Flux))
		}
		if b.ErrorAssumed {
			note = cmp.Or(note, "error assumed")
		}
		t.Rows = append(t.Rows, []string{b.Name, pivot, magnitude, cell("%.4g", b.Flux), cell("%.3g", b.Error), cell("%.4g", b.Model), cell("%+.1f", b.Residual), note})
	}
	return t
}

func valueTable(values map[string]any) table {
	t, order := table{Title: "Output columns", Header: []string{"column", "value"}}, schema.OutputColumns()
	// Columns that are named after a band are not in the list, and −1 as a uint puts them last.
	for _, name := range slices.SortedFunc(maps.Keys(values), func(a, b string) int {
		return cmp.Or(cmp.Compare(uint(slices.Index(order, a)), uint(slices.Index(order, b))), cmp.Compare(a, b))
	}) {
		text := fmt.Sprint(values[name])
		if number, ok := values[name].(float64); ok {
			text = strconv.FormatFloat(number, 'g', 5, 64)
		}
		t.Rows = append(t.Rows, []string{name, text})
	}
	return t
}
