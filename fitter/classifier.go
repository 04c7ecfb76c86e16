package fitter

import (
	"math"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
)

// A Classifier gives the probability of each spectral type at a row's best redshift, for a Setup
// that has a prior and a Mismatch. It compares a row with 64 templates at a time, and so suits
// a library too large for a [Matcher]. It is immutable and safe to share.
type Classifier struct {
	fitter *Fitter
	kinds  []int // by template
	// table is indexed [redshift][group of 64 templates][band, and then the prior's knot].
	table         []Vec
	groups, width int
}

// NewClassifier tells apart the given types. Templates of any other type count towards none.
func (f *Fitter) NewClassifier(types []string) *Classifier {
	g, n := f.Grid, f.Grid.Redshifts.N
	c := &Classifier{fitter: f, groups: (len(g.Templates) + kernel.Lanes - 1) / kernel.Lanes, width: g.Bands + kernel.Knots}
	c.table = make([]Vec, n*c.groups*c.width)
	for t, template := range g.Templates {
		c.kinds = append(c.kinds, slices.Index(types, template.Type))
		for z := range n {
			columns := c.group(z, t/kernel.Lanes)
			for b, value := range f.colour[(t*n+z)*g.Bands:][:g.Bands] {
				columns[b][t%kernel.Lanes] = value
			}
			for knot := range kernel.Knots {
				columns[g.Bands+knot][t%kernel.Lanes] = f.Prior.at(t*n+z, knot, 0)
			}
		}
	}
	return c
}

func (c *Classifier) group(z, group int) []Vec { return c.table[(z*c.groups+group)*c.width:][:c.width] }

// Classify sets a Vec for each type, for the rows that r has just fitted.
func (c *Classifier) Classify(types []Vec, r *Result) {
	clear(types)
	var total, odds Vec
	for i := range kernel.Lanes {
		for group := range c.groups {
			c.odds(&odds, c.group(int(r.index[i]), group), r, i)
			for lane, kind := range c.kinds[group*kernel.Lanes : min((group+1)*kernel.Lanes, len(c.kinds))] {
				if total[i] += odds[lane]; kind >= 0 {
					types[kind][i] += odds[lane]
				}
			}
		}
	}
	for k := range types {
		kernel.Div(&types[k], &types[k], &total)
	}
}

// odds sets dst to the posterior of a group of templates for row i, over that of its best one:
//
//	χ² = Σ w·f² − max(Σ w·f·t, 0)²/Σ w·t²,    dst = prior · (1 + χ²/ν)^power / 2^(Peak − norm)
func (c *Classifier) odds(dst *Vec, columns []Vec, r *Result, i int) {
	var cross, squares, t Vec
	f := c.fitter
	for slot, b := range f.order {
		weightedFlux, weight, _ := r.rows.Band(slot)
		kernel.Combine(&cross, &cross, &columns[b], 1, weightedFlux[i])
		kernel.Mul(&t, &columns[b], &columns[b])
		kernel.Combine(&squares, &squares, &t, 1, weight[i])
	}
	kernel.Clamp(&cross, &cross, 0, math.MaxFloat32)
	kernel.Div(&t, &cross, &squares)
	kernel.Mul(&t, &t, &cross)
	kernel.Affine(&t, &t, 1, r.rows.Offset()[i])
	f.Mismatch.logSpread(&t, &t)
	kernel.Affine(dst, &t, r.power[i], r.norm[i]-r.Peak[i])

	whole, fraction := r.rows.Knot()
	knots, knot := columns[f.Grid.Bands:], int(whole[i])
	kernel.Combine(&t, &knots[knot], &knots[min(knot+1, kernel.Knots-1)], 1-fraction[i], fraction[i])
	kernel.Add(dst, dst, &t)
	kernel.Clamp(dst, dst, -100, 100)
	kernel.Exp2(dst, dst)
}
