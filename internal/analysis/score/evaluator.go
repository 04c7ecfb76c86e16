package score

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

const (
	// ExactRows is the number of rows up to which overall medians are exact.
	ExactRows = 1_000_000
	// PlottedRows is the most rows that Figures holds for a scatter plot.
	PlottedRows = 200_000

	sampledCurves  = 12
	overallPITBins = 1_000_000
	plottedPITBins = 25
	summaryVersion = 1
	// chunkRows bounds the PDFs that are held as float64 at one time.
	chunkRows = 2048
)

// Options names the columns that are not found by their usual names.
type Options struct {
	Truth     string // the true redshift
	Magnitude string // the magnitude to bin by
}

// flagTally counts the rows that have one flag.
type flagTally struct{ rows, scored, outliers int64 }

// Evaluator scores an enriched catalogue batch by batch. It is not safe for
// concurrent use.
type Evaluator struct {
	options Options
	layout  *layout // of the latest batch
	has     map[string]bool
	random  *rand.Rand

	rows                                int64
	estimates, errors                   distribution
	overall                             *group
	byRedshift, byEstimate, byMagnitude axis
	flags                               map[string]*flagTally
	models, types                       labels
	modelRows, typeRows                 perLabel
	typePairs                           [maxLabels + 1]perLabel

	curve                     Curve
	curves, badCurves, paired int64
	stacked, estimated, truth stack
	figures                   Figures
}

// NewEvaluator returns an Evaluator that has seen no rows.
func NewEvaluator(options Options) *Evaluator {
	return &Evaluator{
		options:     options,
		has:         map[string]bool{},
		random:      rand.New(rand.NewPCG(1, 2)),
		estimates:   distribution{limit: binExactRows},
		errors:      distribution{limit: binExactRows},
		overall:     newGroup(ExactRows, overallPITBins),
		byRedshift:  newAxis(0, 16, 20),
		byEstimate:  newAxis(0, 16, 20),
		byMagnitude: newAxis(0, 40, 2),
		flags:       map[string]*flagTally{},
	}
}

// Columns lists the columns of a catalogue that Add reads.
func (e *Evaluator) Columns(s *arrow.Schema) ([]string, error) {
	l, err := newLayout(s, e.options)
	if err != nil {
		return nil, err
	}
	return l.columns, nil
}

// Add scores a batch, which it borrows: the caller still releases it.
func (e *Evaluator) Add(batch arrow.RecordBatch) error {
	if e.layout == nil || e.layout.schema != batch.Schema() {
		l, err := newLayout(batch.Schema(), e.options)
		if err != nil {
			return err
		}
		e.layout = l
		for _, name := range l.columns {
			e.has[name] = true
		}
	}
	for start := int64(0); start < batch.NumRows(); start += chunkRows {
		slice := batch.NewSlice(start, min(start+chunkRows, batch.NumRows()))
		c, err := e.layout.read(slice)
		if err == nil {
			for i := range int(slice.NumRows()) {
				e.addRow(c, i)
			}
		}
		slice.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Evaluator) addRow(c *chunk, i int) {
	row := outcome{truth: c.truth[i]}
	for k := range row.estimates {
		row.estimates[k] = c.estimates[k][i]
	}
	estimate, scored := row.estimates[0], finite(row.truth)
	if finite(estimate) {
		e.estimates.add(estimate)
		e.estimated[stackBin(estimate)]++
	}
	if finite(c.errors[i]) {
		e.errors.add(c.errors[i])
	}
	row.hasCurve = e.addCurve(c, i)
	e.addLabels(c, i)
	e.addFlags(c.flags[i], scored, isOutlier(estimate, row.truth))
	e.rows++
	if !scored {
		return
	}

	for k, bounds := range c.intervals {
		row.covered[k] = bounds[0][i] <= row.truth && row.truth <= bounds[1][i]
	}
	if row.hasCurve {
		row.pit, row.loss = e.curve.massBelow(row.truth), e.curve.loss(row.truth)
	}
	e.overall.add(&row)
	e.byRedshift.add(row.truth, &row)
	e.byEstimate.add(estimate, &row)
	e.byMagnitude.add(c.magnitude[i], &row)
	e.truth[stackBin(row.truth)]++
	if finite(estimate) {
		f := &e.figures
		if slot, ok := e.sampleSlot(&e.paired, PlottedRows); ok {
			f.Estimate, f.Truth = put(f.Estimate, slot, estimate), put(f.Truth, slot, row.truth)
		}
	}
}

// addCurve leaves the row's p(z) in e.curve, if it has one.
func (e *Evaluator) addCurve(c *chunk, i int) bool {
	values := c.curves.row(i)
	if values == nil {
		return false
	}
	if !e.layout.setCurve(&e.curve, values) {
		e.badCurves++
		return false
	}
	e.stacked.addCurve(&e.curve)
	if slot, ok := e.sampleSlot(&e.curves, sampledCurves); ok {
		e.figures.Samples = put(e.figures.Samples, slot, Sample{
			Row: e.rows, ID: strings.Clone(shorten(text(c.id, i))), Estimate: c.estimates[0][i], Truth: c.truth[i],
			Curve: Curve{slices.Clone(e.curve.Z), slices.Clone(e.curve.Density)},
		})
	}
	return true
}

// sampleSlot counts one more candidate for a uniform sample of the given size, and
// says which slot it takes, if any.
func (e *Evaluator) sampleSlot(seen *int64, size int64) (slot int, ok bool) {
	k := *seen
	if *seen++; k >= size {
		k = e.random.Int64N(*seen)
	}
	return int(k), k < size
}

func put[T any](sample []T, slot int, value T) []T {
	if slot == len(sample) {
		return append(sample, value)
	}
	sample[slot] = value
	return sample
}

func (e *Evaluator) addLabels(c *chunk, i int) {
	if model := text(c.model, i); model != "" {
		e.modelRows[e.models.number(model)]++
	}
	if name := text(c.foundType, i); name != "" {
		found := e.types.number(name)
		e.typeRows[found]++
		if name := text(c.trueType, i); name != "" {
			e.typePairs[e.types.number(name)][found]++
		}
	}
}

func (e *Evaluator) addFlags(value float64, scored, outlier bool) {
	if !finite(value) {
		return
	}
	bits := uint32(int64(value))
	for k := range e.layout.flags {
		flag := &e.layout.flags[k]
		if bits&flag.mask == 0 && bits != flag.mask {
			continue
		}
		if flag.tally == nil {
			flag.tally = cmp.Or(e.flags[flag.name], &flagTally{})
			e.flags[flag.name] = flag.tally
		}
		flag.tally.rows++
		if scored {
			flag.tally.scored++
			if outlier {
				flag.tally.outliers++
			}
		}
	}
}

// Summary scores the rows added so far.
func (e *Evaluator) Summary() *Summary {
	s := &Summary{
		Version: summaryVersion, Rows: e.rows, RowsAnswered: e.estimates.n, RowsScored: e.overall.rows,
		MedianZ: median(&e.estimates), MedianError: median(&e.errors),
		Models: e.models.counts(&e.modelRows), Types: e.types.counts(&e.typeRows), Confusion: e.types.confusion(&e.typePairs),
		Figures: e.figures,
	}
	s.Figures.Stacked, s.Figures.Estimated, s.Figures.True = e.stacked[:], e.estimated[:], e.truth[:]
	for _, name := range slices.Sorted(maps.Keys(e.flags)) {
		t := e.flags[name]
		s.Flags = append(s.Flags, FlagCount{name, t.rows, Number(t.outliers) / Number(t.scored)})
	}
	slices.SortStableFunc(s.Flags, func(a, b FlagCount) int { return cmp.Compare(b.Rows, a.Rows) })
	if e.layout == nil {
		return s
	}
	s.TruthColumn, s.PDFColumn, s.Notes = e.layout.truth, e.layout.curve, e.notes()
	if s.RowsScored == 0 {
		return s
	}

	s.MagnitudeColumn = e.layout.magnitude
	s.Estimators = e.overall.scores(e.has)
	s.Rubin = checkRubin(s.ZPhot)
	s.ByRedshift, s.ByEstimate, s.ByMagnitude = e.byRedshift.bins(e.has), e.byEstimate.bins(e.has), e.byMagnitude.bins(e.has)
	if e.overall.curves > 0 {
		s.Figures.PIT = make([]float64, plottedPITBins)
		for bin, n := range e.overall.pit {
			s.Figures.PIT[bin*plottedPITBins/overallPITBins] += float64(n)
		}
	}
	return s
}

func median(d *distribution) Number {
	if d.n == 0 {
		return Number(math.NaN())
	}
	return Number(d.ranking().quantile(0.5))
}

// notes says what was left out or approximated, and what to do about it.
func (e *Evaluator) notes() []string {
	l, scored := e.layout, e.overall.rows
	var notes []string
	note := func(when bool, format string, args ...any) {
		if when {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(l.truth == "" && scored == 0, "There is no z_spec column, so nothing is scored. If the true redshift has another name, give it with --z-column.")
	note(l.truth != "" && scored < e.rows, "%d of %d rows are not scored: their %s is empty or not a redshift.", e.rows-scored, e.rows, l.truth)
	note(l.magnitude == "" && scored > 0, "No magnitude column was recognised. To score by magnitude, name one with --magnitude.")
	note(l.unreadable != "", "%s", l.unreadable)
	note(l.curve == "" && l.unreadable == "" && e.has[intervals[0][0]], "There is no z_pdf or z_quantiles list, so p(z) is judged by its intervals alone. Evaluate a Parquet output for the rest.")
	note(l.levels != nil && scored > 0, "The PIT and the CDE loss are approximated from z_quantiles. For exact values, run estimate with --pdf.")
	note(e.badCurves > 0, "In %d rows %s is not a distribution of the length that the metadata gives; it is left out.", e.badCurves, l.curve)
	note(len(e.models.names) > 1, "The rows come from more than one model, and are scored together.")
	return notes
}
