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

// String lays the card out for a terminal.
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
		for _, reason := range slices.Sorted(maps.Keys(c.LeftOut)) {
			line("left out", "%d (%s)", c.LeftOut[reason], reason)
		}
		line("bands left out, as hardly observed", "%s", strings.Join(c.BandsLeftOut, ", "))
		line("networks", "%d of %s", c.Members, c.Architecture)
	} else {
		line("networks", "none: a template-only model, with no training set")
	}
	if c.TargetRows > 0 {
		line("target rows", "%d", c.TargetRows)
	}
	if c.EffectiveRows > 0 {
		line("effective sample size", "%.0f; the validation scores are weighted", c.EffectiveRows)
	}
	if c.TargetRows > 0 && c.Rows > 0 {
		line("uncovered", "%.1f%% of the target has no spectra like it, and the scores do not hold there", 100*c.Uncovered)
	}
	if c.Templates > 0 {
		line("templates", "%d, from %s", c.Templates, c.Library)
	} else {
		line("templates", "none: with no filter curves the model has no fitter")
	}
	if c.Types != nil {
		line("types", "%s, from %s", strings.Join(c.Types, ", "), c.TypeSource)
	}
	line("classes", "%s", c.shares())
	line("not known", "%s", c.unknownClasses())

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
		fmt.Fprintf(w, "%s\t%d\t%.4f\t%.4f\t%+.4f\t%.2f%%\n", printable.Text(strings.TrimSpace(s.Column+" "+s.Class)), s.Rows, s.NMAD, s.RMS, s.Bias, 100*s.Outliers)
	}
	_ = w.Flush() // a strings.Builder cannot fail
	return text.String()
}

func (c Card) shares() string {
	var parts []string
	for _, class := range slices.Sorted(maps.Keys(c.ClassShares)) {
		parts = append(parts, fmt.Sprintf("%s %.1f%%", class, 100*c.ClassShares[class]))
	}
	switch {
	case parts != nil:
		return fmt.Sprintf("%s; the probabilities assume these shares. %.1f%% of held-out rows are classed right", strings.Join(parts, ", "), 100*c.ClassesRight)
	case c.Stars:
		return "galaxies and stars"
	}
	return ""
}

func (c Card) unknownClasses() string {
	const advice = " It takes them for galaxies, and flags only those that are unlike any. To cure that, train on rows that have such a class."
	switch {
	case c.Stars && c.Quasars:
		return ""
	case c.Stars:
		return "The model has seen no quasars." + advice
	case c.Quasars:
		return "The model has seen no stars." + advice
	}
	return "The model has seen no stars or quasars." + advice
}

func cell[T any](column []T, row int, format string) string {
	if row >= len(column) {
		return "-"
	}
	return fmt.Sprintf(format, column[row])
}
