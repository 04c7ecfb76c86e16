package fitter

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/photoz/photoz/internal/kernel"
)

// A Prior is the probability of each cell of a grid, given a magnitude. It is
// tabulated at eight magnitudes; its logarithm is linear between them and level beyond.
type Prior struct {
	Brightest, Step float32
	Log2            []float32 // [template][redshift][magnitude]
}

func (p *Prior) magnitude(knot int) float64 { return float64(p.Brightest + float32(knot)*p.Step) }

func (p *Prior) place(magnitude float32) (knot int, fraction float32) {
	x := (magnitude - p.Brightest) / p.Step
	if !(x > 0) {
		return 0, 0
	}
	if x > kernel.Knots-1 {
		x = kernel.Knots - 1
	}
	return int(x), x - float32(int(x))
}

// at is log₂ of a cell's probability at a place between knots.
func (p *Prior) at(cell, knot int, fraction float32) float32 {
	table := p.Log2[cell*kernel.Knots:][:kernel.Knots]
	return table[knot] + fraction*(table[min(knot+1, kernel.Knots-1)]-table[knot])
}

func (p *Prior) set(knot int, probability []float64) {
	total := floats.Sum(probability)
	for cell, value := range probability {
		p.Log2[cell*kernel.Knots+knot] = float32(math.Log2(value / total))
	}
}

// NewPublishedPrior tabulates [PublishedPrior] on a grid, for magnitudes near the I band.
func NewPublishedPrior(g *Grid) *Prior {
	p := &Prior{Brightest: 15, Step: 5. / 3, Log2: make([]float32, len(g.Templates)*g.Redshifts.N*kernel.Knots)}
	for knot := range kernel.Knots {
		p.set(knot, publishedCells(g, p.magnitude(knot)))
	}
	return p
}

// unforeseen is the share of a prior that is spread evenly, so that good
// photometry can overrule it anywhere.
const unforeseen = 1e-3

// publishedCells gives the published probability of each cell at one magnitude.
func publishedCells(g *Grid, magnitude float64) []float64 {
	n, sharing := g.Redshifts.N, map[int]float64{}
	for _, t := range g.Templates {
		sharing[PriorClass(t.Type)]++
	}
	cells, byClass := make([]float64, 0, len(g.Templates)*n), map[int][]float64{}
	for _, t := range g.Templates {
		class := PriorClass(t.Type)
		if byClass[class] == nil {
			for _, z := range g.Redshifts.Values() {
				byClass[class] = append(byClass[class], PublishedPrior(z, t.Type, magnitude)*(1+z)/sharing[class])
			}
		}
		cells = append(cells, byClass[class]...)
	}
	floats.Scale((1-unforeseen)/floats.Sum(cells), cells)
	floats.AddConst(unforeseen/float64(len(cells)), cells)
	return cells
}

// smooth convolves values with a Gaussian of height 1 and the given width in grid points.
func smooth(values []float64, width float64) []float64 {
	reach := min(int(3.5*width)+1, len(values))
	bell := make([]float64, 2*reach+1)
	for i := range bell {
		d := float64(i-reach) / width
		bell[i] = math.Exp(-d * d / 2)
	}
	out := make([]float64, len(values))
	for i := range out {
		low, high := max(i-reach, 0), min(i+reach+1, len(values))
		out[i] = floats.Dot(values[low:high], bell[low-i+reach:high-i+reach])
	}
	return out
}
