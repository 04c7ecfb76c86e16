package fitter

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/photoz/photoz/internal/kernel"
)

// A Calibration is a Setup adapted to a survey.
type Calibration struct {
	Setup
	// ZeroPoints is how much fainter than the templates each band was, in
	// magnitudes. The grid already includes it.
	ZeroPoints []float64
}

const (
	rounds = 12
	// A template's correction is a broad and a narrow curve: their widths in ln(1+z), and usual sizes in ln(flux).
	broadWidth, broadSize   = 0.2, 0.05
	narrowWidth, narrowSize = 0.035, 0.04
	// priorWidth smooths the prior, as a share of the sample's spread in redshift.
	priorWidth  = 0.15
	leastSpread = 5 // grid points
	// Quasars differ from their templates far more than galaxies do, so they count
	// this much towards the zero points and the floors.
	quasarInfluence = 0.01
	// The floors start wide, so that no galaxy settles early on the wrong template.
	firstFloor, leastFloor, mostFloor = 0.08, 0.012, 0.25
	// The prior reaches this many magnitudes past the sample, and there becomes the published one.
	priorReach = 2.0
)

// Calibrate fits, by expectation-maximisation at the known redshifts, a zero
// point and an error floor for each band, a correction to each template that is
// smooth in redshift, and a prior. Galaxies off the grid are ignored. g is not changed.
func Calibrate(g *Grid, galaxies []Galaxy) (Calibration, error) {
	if err := (Setup{Grid: g}).validate(); err != nil {
		return Calibration{}, err
	}
	highest := float32(g.Redshifts.At(g.Redshifts.N - 1))
	galaxies = slices.DeleteFunc(slices.Clone(galaxies), func(x Galaxy) bool { return !(x.Z > 0 && x.Z < highest) })
	if len(galaxies) == 0 {
		return Calibration{}, errors.New("no galaxy has a redshift on the grid")
	}
	c := newCalibrator(g, galaxies)
	for round := range rounds {
		c.expect()
		c.correct(round >= 2) // zero points settle first
		c.learnPrior()
	}
	return c.Calibration, nil
}

type calibrator struct {
	Calibration
	base     *Grid
	galaxies []Galaxy

	spread    map[Class]float64 // of the sample's redshifts, in grid points
	faintest  float64
	published [kernel.Knots][]float64

	offset               []float64               // ln correction, [template][band][redshift]
	wanted, weight       []float64               // Σw·offset wanted and Σw, in the same order
	counts               [kernel.Knots][]float64 // of galaxies, [template][redshift]
	excess, excessWeight []float64               // by band: how far residuals pass their errors, and its weight
}

func newCalibrator(g *Grid, galaxies []Galaxy) *calibrator {
	places, magnitudes := map[Class][]float64{}, make([]float64, len(galaxies))
	for i, x := range galaxies {
		class := max(x.Class, GalaxyClass)
		places[class], magnitudes[i] = append(places[class], math.Log1p(float64(x.Z))/g.Redshifts.Step), float64(x.Magnitude)
	}
	spread := map[Class]float64{GalaxyClass: leastSpread, QuasarClass: leastSpread}
	for class, all := range places {
		spread[class] = max(stat.PopStdDev(all, nil), leastSpread)
	}
	slices.Sort(magnitudes)
	brightest, faintest := stat.Quantile(0.01, stat.Empirical, magnitudes, nil), stat.Quantile(0.999, stat.Empirical, magnitudes, nil)
	grid, cells := *g, len(g.Templates)*g.Redshifts.N
	grid.Flux = slices.Clone(g.Flux)
	c := &calibrator{
		base: g, galaxies: galaxies, spread: spread, faintest: faintest,
		offset: make([]float64, len(g.Flux)), wanted: make([]float64, len(g.Flux)), weight: make([]float64, len(g.Flux)),
		excess: make([]float64, g.Bands), excessWeight: make([]float64, g.Bands),
	}
	c.Grid, c.Floor, c.ZeroPoints = &grid, slices.Repeat([]float32{firstFloor}, g.Bands), make([]float64, g.Bands)
	c.Prior = &Prior{
		Brightest: float32(brightest), Step: float32((faintest + priorReach - brightest) / (kernel.Knots - 1)),
		Log2: make([]float32, cells*kernel.Knots),
	}
	for knot := range kernel.Knots {
		c.published[knot], c.counts[knot] = publishedCells(g, c.Prior.magnitude(knot)), make([]float64, cells)
	}
	return c
}

// expect shares each galaxy among the templates, and sums what each share asks for.
func (c *calibrator) expect() {
	for _, sums := range append(c.counts[:], c.wanted, c.weight, c.excess, c.excessWeight) {
		clear(sums)
	}
	n, bands := c.Grid.Redshifts.N, c.Grid.Bands
	m := c.NewMatcher()
	for _, x := range c.galaxies {
		nearest := int(math.Log1p(float64(x.Z))/c.Grid.Redshifts.Step + 0.5)
		knot, fraction := c.Prior.place(x.Magnitude)
		for t, share := range m.Match(x) {
			if share < 1e-3 {
				continue
			}
			p := share * float64(x.Weight)
			c.counts[knot][t*n+nearest] += p * float64(1-fraction)
			c.counts[min(knot+1, kernel.Knots-1)][t*n+nearest] += p * float64(fraction)
			c.addResiduals(x, t, nearest, m.models[t*bands:][:bands], m.weight, p*(tails+m.freedom)/(tails+m.chi2[t]))
		}
	}
}

func (c *calibrator) addResiduals(x Galaxy, template, z int, model, weight []float64, share float64) {
	total := 0.0
	for b, t := range model {
		total += weight[b] * t * t
	}
	for b, t := range model {
		precision := weight[b] * t * t
		if precision == 0 {
			continue
		}
		residual := min(max(float64(x.Flux[b])/t-1, -1), 1)
		at := (template*len(model)+b)*c.Grid.Redshifts.N + z
		c.wanted[at] += share * precision * (c.offset[at] + residual)
		c.weight[at] += share * precision
		// Only a band whose error is mostly floor says much about the floor.
		floor := float64(c.Floor[b] * x.Flux[b])
		fromFloor := floor * floor * weight[b] * c.influence(template)
		c.excess[b] += share * fromFloor * precision * residual * residual
		c.excessWeight[b] += share * fromFloor * (1 - precision/total)
	}
}

func (c *calibrator) influence(template int) float64 {
	if c.Grid.Templates[template].Class() == QuasarClass {
		return quasarInfluence
	}
	return 1
}

// correct explains the offsets wanted by ever finer terms, each shrunk towards
// zero: one for a band, then a broad and a narrow curve for each template.
func (c *calibrator) correct(templates bool) {
	g := c.Grid
	n, bands := g.Redshifts.N, g.Bands
	for b := range bands {
		var wanted, weight float64
		for t := range g.Templates {
			wanted += c.influence(t) * floats.Sum(c.wanted[(t*bands+b)*n:][:n])
			weight += c.influence(t) * floats.Sum(c.weight[(t*bands+b)*n:][:n])
		}
		zeroPoint := wanted / (weight + 1/(0.1*0.1))
		c.ZeroPoints[b] = -2.5 * zeroPoint / math.Ln10
		for t := range g.Templates {
			at := (t*bands + b) * n
			offset := c.offset[at:][:n]
			clear(offset)
			floats.AddConst(zeroPoint, offset)
			if templates {
				refine(offset, c.wanted[at:][:n], c.weight[at:][:n], broadWidth/g.Redshifts.Step, broadSize)
				refine(offset, c.wanted[at:][:n], c.weight[at:][:n], narrowWidth/g.Redshifts.Step, narrowSize)
			}
			for z, ln := range offset {
				cell := (t*n+z)*bands + b
				g.Flux[cell] = c.base.Flux[cell] * float32(math.Exp(ln))
			}
		}
		if templates && c.excessWeight[b] > 0 {
			c.Floor[b] = min(max(c.Floor[b]*float32(math.Sqrt(c.excess[b]/c.excessWeight[b])), leastFloor), mostFloor)
		}
	}
}

// refine adds to offset the local mean of what it leaves unexplained, given that
// such terms are about `size` large.
func refine(offset, wanted, weight []float64, width, size float64) {
	left := make([]float64, len(offset))
	for z := range left {
		left[z] = wanted[z] - weight[z]*offset[z]
	}
	nearby := smooth(weight, width)
	for z, sum := range smooth(left, width) {
		offset[z] += sum / (nearby[z] + 1/(size*size))
	}
}

// learnPrior smooths the counts. Where they are few it carries on from the next
// brighter magnitude, changing as the published prior does.
func (c *calibrator) learnPrior() {
	n := c.Grid.Redshifts.N
	carried := slices.Clone(c.published[0])
	for knot, counts := range c.counts {
		published := c.published[knot]
		floats.Mul(carried, published)
		floats.Div(carried, c.published[max(knot-1, 0)])

		cells := make([]float64, 0, len(counts))
		for t, template := range c.Grid.Templates {
			row, width := counts[t*n:][:n], priorWidth*c.spread[template.Class()]
			near := smooth(row, width)
			floats.AddScaled(near, 0.1, smooth(row, 3*width))
			cells = append(cells, near...)
		}
		galaxies := floats.Sum(counts)
		beyond := max(c.Prior.magnitude(knot)-c.faintest, 0) / priorReach
		learnt := galaxies / (galaxies + 10) * max(1-beyond, 0)
		floats.Scale(learnt/max(floats.Sum(cells), 1e-300), cells)
		floats.AddScaled(cells, (1-learnt)*0.95/floats.Sum(carried), carried)
		floats.AddScaled(cells, (1-learnt)*0.05+0.01, published)
		c.Prior.set(knot, cells)
		carried = cells
	}
}
