package score

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/photoz/photoz/schema"
)

// estimators are the columns that are scored, the one to use first.
var estimators = [...]string{schema.ColumnZPhot, schema.ColumnZMean, schema.ColumnZANN, schema.ColumnZTemplate}

// intervals are the bounds of the 68% and the 95% interval.
var intervals = [...][2]string{{schema.ColumnZLo68, schema.ColumnZHi68}, {schema.ColumnZLo95, schema.ColumnZHi95}}

// pendingRows is the most rows that addRows takes: they fit the first-level cache.
const pendingRows = 128

// outcome is one row with a true redshift, as groups count it.
type outcome struct {
	truth, weight       float64
	estimate, magnitude float64 // NaN if unknown
	class               schema.Class
	residuals           [len(estimators)]residual
	covered             [len(intervals)]float64 // the weight, if the interval holds the truth
	hasCurve            bool
	pit, loss           float64
}

// group accumulates the scores of a set of rows. Every sum is weighted.
type group struct {
	residuals    [len(estimators)]residuals
	covered      [len(intervals)]float64
	curves, loss float64
	pit          counter // even bins from 0 to 1
}

func (g *group) rows() int64     { return g.residuals[0].rows }
func (g *group) weight() float64 { return g.residuals[0].weight }

// newGroup returns a group whose medians are exact up to exactRows rows, and
// whose PIT distance is within 1/(2·pitBins).
func newGroup(exactRows, pitBins int) *group {
	g := &group{pit: newCounter(pitBins)}
	for i := range g.residuals {
		g.residuals[i].scaled.limit = exactRows
	}
	return g
}

// addRows adds each row to the group that in gives for it, unless that is nil.
// It makes one short loop for each histogram, so that their cache misses overlap.
func addRows(rows []outcome, in func(*outcome) *group) {
	var groups [pendingRows]*group
	for i := range rows {
		groups[i] = in(&rows[i])
	}
	for k := range estimators {
		for i, g := range groups[:len(rows)] {
			if row := &rows[i]; g != nil {
				g.residuals[k].add(&row.residuals[k], row.truth, row.weight)
			}
		}
	}
	for i, g := range groups[:len(rows)] {
		if row := &rows[i]; g != nil {
			g.covered[0] += row.covered[0]
			g.covered[1] += row.covered[1]
			if row.hasCurve {
				g.curves += row.weight
				g.loss += row.weight * row.loss
				g.pit.add(clampBin(row.pit*float64(len(g.pit.bins)), len(g.pit.bins)), row.weight)
			}
		}
	}
}

func (g *group) merge(other *group) {
	g.curves += other.curves
	g.loss += other.loss
	floats.Add(g.covered[:], other.covered[:])
	floats.Add(g.pit.sums(), other.pit.sums())
	for i := range g.residuals {
		g.residuals[i].merge(&other.residuals[i])
	}
}

// scores scores the columns that the catalogue has.
func (g *group) scores(has map[string]bool) Estimators {
	var all [len(estimators)]*Scores
	for i, name := range estimators {
		if has[name] {
			all[i] = newScores(name, g.residuals[i].scores())
		}
	}
	if final := all[0]; final != nil {
		if has[schema.ColumnZLo68] {
			final.Coverage68 = new(Number(g.covered[0] / g.weight()))
		}
		if has[schema.ColumnZLo95] {
			final.Coverage95 = new(Number(g.covered[1] / g.weight()))
		}
		if g.curves > 0 {
			final.CDELoss, final.PITKS = new(Number(g.loss/g.curves)), new(Number(g.pitDistance()))
		}
	}
	return Estimators{all[0], all[1], all[2], all[3]}
}

// pitDistance is the Kolmogorov-Smirnov distance of the PIT from uniform, with
// each value taken at the middle of its bin.
func (g *group) pitDistance() float64 {
	var distance, below float64
	for bin, n := range g.pit.sums() {
		if n > 0 {
			middle := (float64(bin) + 0.5) / float64(len(g.pit.bins))
			upTo := below + n/g.curves
			distance = max(distance, math.Abs(below-middle), math.Abs(upTo-middle))
			below = upTo
		}
	}
	return distance
}

const (
	binExactRows = 4096
	binPITBins   = 2000
	// partExactRows is for a class, and for Rubin's sample.
	partExactRows = 100_000
	maxBins       = 10
	// tailShare is the share of rows at each end that may not stretch an axis.
	tailShare = 0.005
)

// axis groups rows in narrow bins, which are joined once their range is known.
type axis struct {
	start, perUnit float64
	groups         []*group
}

func newAxis(start, end, perUnit float64) axis {
	return axis{start, perUnit, make([]*group, int((end-start)*perUnit))}
}

// group is the one for a row at x, or nil if the row has no x or is a star.
func (a *axis) group(row *outcome, x float64) *group {
	if !finite(x) || row.class == schema.ClassStar {
		return nil
	}
	i := clampBin((x-a.start)*a.perUnit, len(a.groups))
	if a.groups[i] == nil {
		a.groups[i] = newGroup(binExactRows, binPITBins)
	}
	return a.groups[i]
}

// bins joins the groups into about maxBins of a round width. The first and the
// last also take the tails beyond them.
func (a *axis) bins(has map[string]bool) []Bin {
	first, last := a.bulk()
	width := 1
	for _, width = range []int{1, 2, 4, 10, 20, 40} {
		if last/width-first/width < maxBins {
			break
		}
	}
	var bins []Bin
	for k := first / width; k <= last/width; k++ {
		joined := newGroup(binExactRows*len(a.groups), binPITBins)
		low, high := k*width, (k+1)*width
		bin := Bin{Centre: a.edge(low)/2 + a.edge(high)/2}
		for i, g := range a.groups {
			if g != nil && min(max(i, first), last)/width == k {
				joined.merge(g)
				low, high = min(low, i), max(high, i+1)
			}
		}
		if joined.rows() > 0 {
			final := &joined.residuals[0]
			bin.MeanTruth = Number(final.truth / final.scaled.total)
			bin.Low, bin.High, bin.Rows, bin.Estimators = a.edge(low), a.edge(high), joined.rows(), joined.scores(has)
			bins = append(bins, bin)
		}
	}
	return bins
}

func (a *axis) edge(i int) float64 { return (a.start*a.perUnit + float64(i)) / a.perUnit }

func (a *axis) bulk() (first, last int) {
	rows := make([]float64, len(a.groups))
	for i, g := range a.groups {
		if g != nil {
			rows[i] = g.weight()
		}
	}
	return Bulk(rows, tailShare)
}

// Bulk returns the first and last bin of a histogram once the given share is
// left out at each end.
func Bulk(counts []float64, share float64) (first, last int) {
	var total, below float64
	for _, n := range counts {
		total += n
	}
	for i, n := range counts {
		if below <= share*total {
			first = i
		}
		if below < (1-share)*total {
			last = i
		}
		below += n
	}
	return min(first, last), last
}
