package score

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/photoz/photoz/schema"
)

// Summary scores the rows added so far.
func (e *Evaluator) Summary() *Summary {
	e.flushCurves()
	s := &Summary{
		Version: summaryVersion, Rows: e.all.rows, RowsAnswered: e.answered, RowsScored: e.overall.rows(),
		MedianZ: median(&e.estimates), MedianError: median(&e.errors),
		Models: e.models.counts(&e.modelRows, e.all.weight), Types: e.types.counts(&e.typeRows, e.all.weight),
		Classes: e.classes.scores(e.has), Figures: e.figures,
	}
	s.Figures.Stacked, s.Figures.Estimated, s.Figures.True = e.stacked.masses(), e.estimated[:], e.truth[:]
	for _, name := range slices.Sorted(maps.Keys(e.flags)) {
		t := e.flags[name]
		s.Flags = append(s.Flags, FlagCount{name, t.rows, Number(t.weight / e.all.weight), Number(t.outliers / t.scored)})
	}
	slices.SortStableFunc(s.Flags, func(a, b FlagCount) int { return cmp.Compare(b.Rows, a.Rows) })
	l := e.layout
	if l == nil {
		return s
	}
	s.TruthColumn, s.PDFColumn, s.WeightColumn, s.ClassColumn, s.Notes = l.truth, l.curve, l.weight, l.class, e.notes()
	weighted := l.weight != ""
	s.Confusion = e.typePairs.confusion(e.types.sorted(e.typePairs.has), e.types.name, weighted)
	s.ClassConfusion = e.classes.confusion(weighted)
	if s.RowsScored == 0 {
		return s
	}

	if weighted {
		s.EffectiveRows = new(Number(e.overall.weight() * e.overall.weight() / e.squaredWeights))
	}
	s.MagnitudeColumn = l.magnitude
	s.Estimators = e.overall.scores(e.has)
	s.Rubin = checkRubin(&e.rubin, l.rubin.i, e.rubinBands)
	s.ByRedshift, s.ByEstimate, s.ByMagnitude = e.byRedshift.bins(e.has), e.byEstimate.bins(e.has), e.byMagnitude.bins(e.has)
	if e.overall.curves > 0 {
		s.Figures.PIT = make([]float64, plottedPITBins)
		for bin, weight := range e.overall.pit.sums() {
			s.Figures.PIT[bin*plottedPITBins/overallPITBins] += weight
		}
	}
	return s
}

func median(d *distribution) Number {
	if d.total == 0 {
		return Number(math.NaN())
	}
	return Number(d.ranking().quantile(0.5))
}

// notes says what was left out or approximated, and what to do about it.
func (e *Evaluator) notes() []string {
	l, rows, scored, stars := e.layout, e.all.rows, e.overall.rows(), e.classes.rows[schema.ClassStar]
	var notes []string
	note := func(when bool, format string, args ...any) {
		if when {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(l.truth == "" && scored == 0, "There is no z_spec column, so no redshift is scored. If the true redshift has another name, give it with --z-column.")
	note(l.truth != "" && e.noTruth > 0, "%d of %d rows are not scored: their %s is empty or not a redshift.", e.noTruth, rows, l.truth)
	note(e.badWeights > 0, "%d of %d rows are not scored: their %s is zero, negative or empty.", e.badWeights, rows, l.weight)
	note(stars > 0, "%d of %d rows are known stars. They are scored as a class, and left out of the other redshift scores and the figures.", stars, rows)
	note(e.classes.unread > 0, "%d of %d rows are in no class: their %s is not GALAXY, QSO or STAR, but for example %q.", e.classes.unread, rows, cmp.Or(l.class, schema.ColumnClass), e.classes.example)
	note(l.magnitude == "" && scored > 0, "No magnitude column was recognised. To score by magnitude, name one with --magnitude.")
	note(l.unreadable != "", "%s", l.unreadable)
	note(l.curve == "" && l.unreadable == "" && e.has[intervals[0][0]], "There is no z_pdf or z_quantiles list, so p(z) is judged by its intervals alone. Evaluate a Parquet output for the rest.")
	note(l.curve == schema.ColumnZQuantiles && scored > 0, "The PIT and the CDE loss are approximated from z_quantiles. For exact values, run estimate with --pdf.")
	note(e.badCurves > 0, "In %d rows %s is not a distribution of the length that the metadata gives; it is left out.", e.badCurves, l.curve)
	note(len(e.models.names) > 1, "The rows come from more than one model, and are scored together.")
	return notes
}
