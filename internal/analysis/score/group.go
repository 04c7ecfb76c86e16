package score

import (
	"math"

	"github.com/photoz/photoz/schema"
)

// estimators are the columns that are scored, the one to use first.
var estimators = [...]string{schema.ColumnZPhot, schema.ColumnZMean, schema.ColumnZANN, schema.ColumnZTemplate}

// intervals are the bounds of the 68% and the 95% interval.
var intervals = [...][2]string{{schema.ColumnZLo68, schema.ColumnZHi68}, {schema.ColumnZLo95, schema.ColumnZHi95}}

// outcome is one row with a true redshift, as groups count it.
type outcome struct {
	truth     float64
	estimates [len(estimators)]float64
	covered   [len(intervals)]bool
	hasCurve  bool
	pit, loss float64
}

// group accumulates the scores of a set of rows.
type group struct {
	rows, curves int64
	residuals    [len(estimators)]residuals
	covered      [len(intervals)]int64
	loss         float64
	pit          []int64 // even bins from 0 to 1
}

// newGroup returns a group whose medians are exact up to exactRows rows, and
// whose PIT distance is within 1/(2·pitBins).
func newGroup(exactRows, pitBins int) *group {
	g := &group{pit: make([]int64, pitBins)}
	for i := range g.residuals {
		g.residuals[i].scaled.limit = exactRows
	}
	return g
}

func (g *group) add(row *outcome) {
	g.rows++
	for i, estimate := range row.estimates {
		g.residuals[i].add(estimate, row.truth)
	}
	for i, covered := range row.covered {
		if covered {
			g.covered[i]++
		}
	}
	if row.hasCurve {
		g.curves++
		g.loss += row.loss
		g.pit[clampBin(row.pit*float64(len(g.pit)), len(g.pit))]++
	}
}

func (g *group) merge(other *group) {
	g.rows += other.rows
	g.curves += other.curves
	g.loss += other.loss
	addCounts(g.covered[:], other.covered[:])
	addCounts(g.pit, other.pit)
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
			final.Coverage68 = new(Number(g.covered[0]) / Number(g.rows))
		}
		if has[schema.ColumnZLo95] {
			final.Coverage95 = new(Number(g.covered[1]) / Number(g.rows))
		}
		if g.curves > 0 {
			final.CDELoss, final.PITKS = new(Number(g.loss)/Number(g.curves)), new(Number(g.pitDistance()))
		}
	}
	return Estimators{all[0], all[1], all[2], all[3]}
}

// pitDistance is the Kolmogorov-Smirnov distance of the PIT from uniform, with
// each value taken at the middle of its bin.
func (g *group) pitDistance() float64 {
	var distance, below float64
	for bin, n := range g.pit {
		if n > 0 {
			middle := (float64(bin) + 0.5) / float64(len(g.pit))
			upTo := below + float64(n)/float64(g.curves)
			distance = max(distance, math.Abs(below-middle), math.Abs(upTo-middle))
			below = upTo
		}
	}
	return distance
}

const (
	binExactRows = 4096
	binPITBins   = 2000
	maxBins      = 10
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

func (a axis) add(x float64, row *outcome) {
	if !finite(x) {
		return
	}
	i := clampBin((x-a.start)*a.perUnit, len(a.groups))
	if a.groups[i] == nil {
		a.groups[i] = newGroup(binExactRows, binPITBins)
	}
	a.groups[i].add(row)
}

// bins joins the groups into about maxBins of a round width. The first and the
// last also take the tails beyond them.
func (a axis) bins(has map[string]bool) []Bin {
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
		if joined.rows > 0 {
			bin.Low, bin.High, bin.Rows, bin.Estimators = a.edge(low), a.edge(high), joined.rows, joined.scores(has)
			bins = append(bins, bin)
		}
	}
	return bins
}

func (a axis) edge(i int) float64 { return (a.start*a.perUnit + float64(i)) / a.perUnit }

func (a axis) bulk() (first, last int) {
	rows := make([]float64, len(a.groups))
	for i, g := range a.groups {
		if g != nil {
			rows[i] = float64(g.rows)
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
