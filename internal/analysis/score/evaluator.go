package score

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/schema"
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
	Weight    string
	Class     string // the true class
	// Unweighted gives every row the weight 1, whatever columns there are.
	Unweighted bool
}

// flagTally counts the rows that have one flag.
type flagTally struct {
	tally
	scored, outliers float64 // weights
}

// Evaluator scores an enriched catalogue batch by batch. It is not safe for
// concurrent use.
type Evaluator struct {
	options Options
	layout  *layout // of the latest batch
	has     map[string]bool
	random  *rand.Rand
	chunk   chunk
	pending [pendingRows]outcome // the first waiting are not yet in their groups
	waiting int
	// rubinBands is also set by Columns, since a batch may hold only the columns that are read.
	rubinBands bool

	all                                 tally
	answered, badWeights, noTruth       int64
	squaredWeights                      float64 // of the scored rows
	estimates, errors                   distribution
	overall                             *group
	byRedshift, byEstimate, byMagnitude axis
	classes                             classes
	rubin                               residuals
	flags                               map[string]*flagTally
	models, types                       labels
	modelRows, typeRows                 perLabel
	typePairs                           pairs

	curveWeight       float64
	badCurves, paired int64
	stacked           stack
	estimated, truth  [stackBins]float64
	figures           Figures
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
		classes:     classes{spellings: map[string]schema.Class{}},
		chunk:       chunk{buffers: map[string][]float64{}},
		rubin:       residuals{scaled: distribution{limit: partExactRows}},
		flags:       map[string]*flagTally{},
	}
}

// Columns lists the columns of a catalogue that Add reads.
func (e *Evaluator) Columns(s *arrow.Schema) ([]string, error) {
	l, err := newLayout(s, e.options)
	if err != nil {
		return nil, err
	}
	e.rubinBands = e.rubinBands || l.rubin.bands
	return l.columns, nil
}

// Add scores a batch, which it borrows: the caller still releases it.
func (e *Evaluator) Add(batch arrow.RecordBatch) error {
	if e.layout == nil || e.layout.schema != batch.Schema() {
		l, err := newLayout(batch.Schema(), e.options)
		if err != nil {
			return err
		}
		if err := e.use(l); err != nil {
			return err
		}
	}
	for start := int64(0); start < batch.NumRows(); start += chunkRows {
		slice := batch.NewSlice(start, min(start+chunkRows, batch.NumRows()))
		err := e.chunk.read(e.layout, slice)
		if err == nil {
			for i := range int(slice.NumRows()) {
				e.addRow(&e.chunk, i)
			}
			e.flushRows()
		}
		slice.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

// use takes the layout of the batches that follow.
func (e *Evaluator) use(l *layout) error {
	if old := e.layout; old != nil && e.all.rows > 0 && (old.weight == "") != (l.weight == "") {
		return fmt.Errorf("only some of the files have the column %q: add it to the others, or score them all with --unweighted", old.weight+l.weight)
	}
	e.flushCurves()
	e.layout, e.rubinBands = l, e.rubinBands || l.rubin.bands
	for _, name := range l.columns {
		e.has[name] = true
	}
	return nil
}

func (e *Evaluator) flushCurves() {
	if e.layout != nil && e.layout.density != nil {
		e.layout.density.flush(&e.stacked)
	}
}

func (e *Evaluator) addRow(c *chunk, i int) {
	if e.waiting == pendingRows {
		e.flushRows()
	}
	row, estimate := &e.pending[e.waiting], c.estimates[0][i]
	row.truth, row.weight = c.truth[i], e.weightOf(c, i)
	class := e.classes.add(e.layout, c, i, row.weight)
	star := class == schema.ClassStar
	if star && !finite(row.truth) {
		row.truth = 0
	}
	for k := range row.residuals {
		row.residuals[k].set(c.estimates[k][i], row.truth)
	}

	e.all.add(row.weight)
	e.addLabels(c, i, class, row.weight)
	e.addFlags(c.flags[i], row, finite(row.truth) && !star)
	if finite(estimate) {
		e.answered++
	}
	if !finite(row.truth) {
		e.noTruth++
	}
	if row.weight == 0 {
		return
	}
	if finite(estimate) {
		e.estimates.add(estimate, binOf(estimate), row.weight)
	}
	if err := c.errors[i]; finite(err) {
		e.errors.add(err, binOf(err), row.weight)
	}
	row.hasCurve = e.setCurve(c, i)
	if !star {
		e.addToNZ(c, i, row)
	}
	if !finite(row.truth) {
		return
	}

	for k := range c.intervals {
		row.covered[k] = 0
		if c.intervals[k][0][i] <= row.truth && row.truth <= c.intervals[k][1][i] {
			row.covered[k] = row.weight
		}
	}
	if row.hasCurve {
		row.pit, row.loss = e.layout.density.judge(row.truth)
	}
	row.class, row.estimate, row.magnitude = class, estimate, magnitudeOf(c.magnitude[i])
	e.waiting++
	if !star {
		e.squaredWeights += row.weight * row.weight
		e.addPair(row)
	}
	if !star && class != schema.ClassQuasar && e.layout.rubin.selects(c.iBand[i]) {
		e.rubin.add(&row.residuals[0], row.truth, row.weight)
	}
}

// weightOf is 0 for a row whose weight cannot be used.
func (e *Evaluator) weightOf(c *chunk, i int) float64 {
	if e.layout.weight == "" {
		return 1
	}
	if weight := c.weight[i]; counts(weight) {
		return weight
	}
	e.badWeights++
	return 0
}

// flushRows adds the pending rows to their groups.
func (e *Evaluator) flushRows() {
	rows := e.pending[:e.waiting]
	e.waiting = 0
	addRows(rows, func(row *outcome) *group {
		if row.class == schema.ClassStar {
			return nil
		}
		return e.overall
	})
	addRows(rows, func(row *outcome) *group { return e.byRedshift.group(row, row.truth) })
	addRows(rows, func(row *outcome) *group { return e.byEstimate.group(row, row.estimate) })
	addRows(rows, func(row *outcome) *group { return e.byMagnitude.group(row, row.magnitude) })
	if e.layout.class != "" {
		addRows(rows, e.classes.group)
	}
}

// addPair adds a scored row to the figures of the true redshift.
func (e *Evaluator) addPair(row *outcome) {
	estimate := row.estimate
	e.truth[stackBin(row.truth)] += row.weight
	if !finite(estimate) {
		return
	}
	slot := e.paired
	if e.paired++; slot >= PlottedRows {
		slot = e.random.Int64N(e.paired)
	}
	if f, slot := &e.figures, int(slot); slot < PlottedRows {
		f.Estimate, f.Truth, f.Weight = put(f.Estimate, slot, estimate), put(f.Truth, slot, row.truth), put(f.Weight, slot, row.weight)
	}
}

// setCurve leaves the row's p(z) in the layout's density, if it has one.
func (e *Evaluator) setCurve(c *chunk, i int) bool {
	values := c.curves.row(i)
	if values == nil {
		return false
	}
	ok := e.layout.density.set(values)
	if !ok {
		e.badCurves++
	}
	return ok
}

// addToNZ adds a row to the estimates of n(z), and may draw its p(z) as a sample.
func (e *Evaluator) addToNZ(c *chunk, i int, row *outcome) {
	estimate := c.estimates[0][i]
	if finite(estimate) {
		e.estimated[stackBin(estimate)] += row.weight
	}
	if !row.hasCurve {
		return
	}
	e.layout.density.addTo(&e.stacked, row.weight)
	e.curveWeight += row.weight
	slot := len(e.figures.Samples)
	if slot == sampledCurves {
		if e.random.Float64()*e.curveWeight >= sampledCurves*row.weight {
			return
		}
		slot = e.random.IntN(sampledCurves)
	}
	e.figures.Samples = put(e.figures.Samples, slot, Sample{
		Row: e.all.rows - 1, ID: strings.Clone(shorten(c.id(i))), Estimate: estimate, Truth: row.truth, Curve: e.layout.density.curve(),
	})
}

func put[T any](sample []T, slot int, value T) []T {
	if slot == len(sample) {
		return append(sample, value)
	}
	sample[slot] = value
	return sample
}

// addLabels compares the types of galaxies alone. One that is judged a star or
// a quasar has the wrong type.
func (e *Evaluator) addLabels(c *chunk, i int, class schema.Class, weight float64) {
	if model := c.model(i); model != "" {
		e.modelRows[e.models.number(model)].add(weight)
	}
	if name := c.foundType(i); name != "" {
		found := e.types.number(name)
		e.typeRows[found].add(weight)
		if name := c.trueType(i); isGalaxyType(name) && class != schema.ClassStar && class != schema.ClassQuasar {
			e.typePairs[e.types.number(name)][found].add(weight)
		}
	}
}

func (e *Evaluator) addFlags(value float64, row *outcome, scored bool) {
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
		flag.tally.add(row.weight)
		if scored {
			flag.tally.scored += row.weight
			if row.residuals[0].outlier {
				flag.tally.outliers += row.weight
			}
		}
		if bits == 0 { // the first entry, NoFlag, was the only one
			return
		}
	}
}
