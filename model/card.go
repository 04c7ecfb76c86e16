package model

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/photoz/photoz/internal/printable"
)

// Provenance says how a model was made.
type Provenance struct {
	Recipe  string `json:"recipe"`
	Compact bool   `json:"compact,omitempty"`
	Seed    uint64 `json:"seed"`
	Note    string `json:"note,omitempty"`
	// Rows were trained on; Digest is the SHA-256 of their normalised values.
	// LeftOut counts the others by reason.
	Rows    int            `json:"rows"`
	Digest  string         `json:"data_digest,omitempty"`
	LeftOut map[string]int `json:"left_out,omitempty"`

	// BandsLeftOut are those that the training rows hardly ever had.
	BandsLeftOut []string `json:"bands_left_out,omitempty"`

	Filters []string `json:"filters,omitempty"`
	Library string   `json:"library,omitempty"`
	// CalibratedZeroPoints is how much fainter than the templates each band was, in magnitudes.
	CalibratedZeroPoints []float64 `json:"calibrated_zero_points,omitempty"`
	TypeSource           string    `json:"type_source,omitempty"`
	Scores               []Score   `json:"validation,omitempty"`
}

func (p *Provenance) leftOut(prefix string) string {
	var reasons []string
	for _, reason := range slices.Sorted(maps.Keys(p.LeftOut)) {
		reasons = append(reasons, fmt.Sprintf("%d (%s)", p.LeftOut[reason], reason))
	}
	if reasons == nil {
		return ""
	}
	return prefix + strings.Join(reasons, ", ")
}

// A Card describes a model to a person.
type Card struct {
	ID            string `json:"id"`
	FormatVersion int    `json:"format_version"`
	Provenance
	Survey     string    `json:"survey,omitempty"`
	Bands      []string  `json:"bands"`
	Extras     []string  `json:"extras,omitempty"`
	ZeroPoints []float32 `json:"zero_points"`

	ZMax      float64 `json:"z_max"`
	ZStep     float64 `json:"z_step"`
	Redshifts int     `json:"redshifts"`

	Architecture string    `json:"architecture,omitempty"`
	Members      int       `json:"members"`
	Templates    int       `json:"templates"`
	ErrorFloors  []float32 `json:"error_floors,omitempty"` // in magnitudes
	Types        []string  `json:"types,omitempty"`
	Stars        bool      `json:"p_star"`
	// Domain is the range of AB magnitudes in each band that counts as inside.
	Domain [][2]float32 `json:"domain,omitempty"`
}

// Card describes the model.
func (m *Model) Card() Card {
	layout := m.Layout()
	c := Card{
		ID: m.id, FormatVersion: formatVersion, Provenance: m.Provenance, Survey: layout.Survey, Bands: layout.Bands, Extras: layout.Extras,
		ZeroPoints: m.ZeroPoints, ZMax: m.Redshifts.At(m.Redshifts.N - 1), ZStep: m.Redshifts.Step, Redshifts: m.Redshifts.N,
		Types: m.Types, Stars: m.Stars,
	}
	switch {
	case m.Paper != nil:
		c.Architecture, c.Members = m.Paper.Redshift[0].Widths.String(), len(m.Paper.Redshift)
	case m.Density != nil:
		c.Architecture, c.Members = m.Density.Members[0].Widths.String(), len(m.Density.Members)
	}
	if m.Templates != nil {
		c.Templates = len(m.Templates.Grid.Templates)
		for _, floor := range m.Templates.Floor {
			c.ErrorFloors = append(c.ErrorFloors, floor*magsPerLn)
		}
	}
	if m.Domain != nil {
		for _, s := range m.Domain.Magnitudes {
			c.Domain = append(c.Domain, [2]float32{s.Low, s.High})
		}
	}
	return c
}

func (c Card) String() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	line := func(label, format string, args ...any) {
		if value := fmt.Sprintf(format, args...); value != "" {
			fmt.Fprintf(w, "%s\t%s\n", label, printable.Text(value))
		}
	}
	line("model", "%s (format %d)", c.ID, c.FormatVersion)
	line("note", "%s", c.Note)
	line("recipe", "%s%s, seed %d", c.Recipe, map[bool]string{true: ", compact"}[c.Compact], c.Seed)
	line("survey", "%s", c.Survey)
	line("extra inputs", "%s", strings.Join(c.Extras, ", "))
	line("redshifts", "%d from 0 to %.2f, step %g in ln(1+z)", c.Redshifts, c.ZMax, c.ZStep)
	if c.Rows > 0 {
		line("training rows", "%d, digest %.16s", c.Rows, c.Digest)
		line("left out", "%s", c.leftOut(""))
		line("bands left out, as hardly observed", "%s", strings.Join(c.BandsLeftOut, ", "))
		line("networks", "%d of %s", c.Members, c.Architecture)
	} else {
		line("networks", "none: a template-only model, with no training set")
	}
	if c.Templates > 0 {
		line("templates", "%d, from %s", c.Templates, c.Library)
	} else {
		line("templates", "none: with no filter curves the model has no fitter; give --survey or --filter")
	}
	if c.Types != nil {
		line("types", "%s, from %s", strings.Join(c.Types, ", "), c.TypeSource)
	}
	if c.Stars {
		line("stars", "p_star, from the catalogue's classes")
	}

	fmt.Fprint(w, "\nband\tfilter\tdomain, AB\tzero point added\toffset from templates\terror floor\n")
	for b, band := range c.Bands {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n", printable.Text(band), printable.Text(cell(c.Filters, b, "%s")), strings.Trim(cell(c.Domain, b, "%.2f"), "[]"),
			cell(c.ZeroPoints, b, "%+.3f"), cell(c.CalibratedZeroPoints, b, "%+.3f"), cell(c.ErrorFloors, b, "%.3f"))
	}
	if slices.ContainsFunc(c.CalibratedZeroPoints, func(offset float64) bool { return math.Abs(offset) > 0.5 }) {
		fmt.Fprint(w, "\nAn offset is above 0.5 mag: check each band's filter curve, and whether the magnitudes are AB or Vega.\n")
	}
	if c.Scores != nil {
		fmt.Fprint(w, "\nvalidation\trows\tσ_NMAD\trms\tbias\toutliers\n")
	}
	for _, s := range c.Scores {
		fmt.Fprintf(w, "%s\t%d\t%.4f\t%.4f\t%+.4f\t%.2f%%\n", printable.Text(s.Column), s.Rows, s.NMAD, s.RMS, s.Bias, 100*s.Outliers)
	}
	_ = w.Flush() // a strings.Builder cannot fail
	return text.String()
}

func cell[T any](column []T, row int, format string) string {
	if row >= len(column) {
		return "-"
	}
	return fmt.Sprintf(format, column[row])
}
