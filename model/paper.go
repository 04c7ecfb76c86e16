package model

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/nn"
)

// paperNetworks are the committees of Firth, Lahav & Somerville (2003). They see
// each band's magnitude and the extra inputs, and so cannot answer without one.
type paperNetworks struct {
	Scales                 []scale
	Redshift, Types, Stars nn.Committee
}

func (p *paperNetworks) validate(c *contents) error {
	inputs := len(c.Layout.Bands) + len(c.Layout.Extras)
	check := func(committee nn.Committee, outputs int) error {
		if outputs == 0 {
			return nil
		}
		if err := committee.Validate(); err != nil {
			return err
		}
		if w := committee[0].Widths; len(p.Scales) != inputs || w.Inputs() != inputs || w.Outputs() != outputs {
			return fmt.Errorf("its networks are %s, for %d inputs and %d outputs", w, inputs, outputs)
		}
		return nil
	}
	stars := 0
	if c.Stars {
		stars = 1
	}
	return errors.Join(check(p.Redshift, 1), check(p.Types, len(c.Types)), check(p.Stars, stars))
}

// eachPaperInput visits the paper's inputs, with 1 in valid for the rows that have them.
func eachPaperInput(v *view, valid *vec, visit func(k int, value *vec)) {
	for b := range v.mag {
		kernel.Below(valid, &v.err[b], infinity)
		visit(b, &v.mag[b])
	}
	for e := range v.extras {
		present(valid, &v.extras[e])
		visit(len(v.mag)+e, &v.extras[e])
	}
}

// fill standardises the inputs, and gives the lanes that have them all.
func (p *paperNetworks) fill(dst []vec, v *view) (complete uint64) {
	var valid, all vec
	kernel.Fill(&all, 1)
	eachPaperInput(v, &valid, func(k int, value *vec) {
		p.Scales[k].apply(&dst[k], value)
		kernel.Mul(&all, &all, &valid)
	})
	return ^lanesBelow(&all, 1)
}

func (e *engine) consultPaper() {
	p := e.Paper
	e.networked &= p.fill(e.inputs, e.view)
	answers := p.Redshift.Answers(e.inputs, &e.scratch)
	nn.Scatter(e.scatter, answers)
	nn.Median(e.zANN, answers)
	kernel.Clamp(e.zANN, e.zANN, 0, float32(e.Redshifts.At(e.Redshifts.N-1)))
	if e.Stars {
		nn.Median(e.star, p.Stars.Answers(e.inputs, &e.scratch))
	}
	if len(e.types) == 0 {
		return
	}
	var total vec
	clear(e.types)
	answers = p.Types.Answers(e.inputs, &e.scratch)
	for k := range answers {
		votes := &e.types[k%len(e.types)]
		kernel.Clamp(&answers[k], &answers[k], 1e-9, 1)
		kernel.Add(votes, votes, &answers[k])
		kernel.Add(&total, &total, &answers[k])
	}
	for k := range e.types {
		kernel.Div(&e.types[k], &e.types[k], &total)
	}
}

// architecture is the user's, checked, or else the paper's N:6:6:6:1.
func (t *trainer) architecture(inputs int) (nn.Architecture, error) {
	if t.Architecture == "" {
		return nn.Architecture{inputs, 6, 6, 6, 1}, nil
	}
	a, err := nn.ParseArchitecture(t.Architecture)
	if err == nil && (a.Inputs() != inputs || a.Outputs() != 1) {
		err = fmt.Errorf("architecture %s must start with %d, the number of bands and extra inputs, and end with 1", a, inputs)
	}
	return a, err
}

// trainPaper keeps one fold for validation, as the paper keeps a separate set.
func (t *trainer) trainPaper(ctx context.Context) error {
	rows, inputs := t.rows, t.rows.bands+t.rows.extras
	architecture, err := t.architecture(inputs)
	if err != nil {
		return err
	}
	p, columns := &paperNetworks{}, make([]values, inputs)
	var valid vec
	rows.eachView(&t.Sky, rows.some(statisticRows), func(v *view, ids []int) {
		eachPaperInput(v, &valid, func(k int, value *vec) { columns[k].add(value[:len(ids)], &valid) })
	})
	for _, column := range columns {
		p.Scales = append(p.Scales, column.scale(0))
	}
	x, tile := make([]float32, rows.len()*inputs), make([]vec, inputs)
	rows.eachView(&t.Sky, indices(rows.len()), func(v *view, ids []int) {
		p.fill(tile, v)
		for i, id := range ids {
			for k := range tile {
				x[id*inputs+k] = tile[k][i]
			}
		}
	})

	type job struct {
		committee *nn.Committee
		outputs   int
		target    func(id int, y []float32) (labelled bool)
	}
	jobs := []job{{&p.Redshift, 1, func(id int, y []float32) bool { y[0] = rows.z[id]; return true }}}
	if len(t.Types) > 0 {
		jobs = append(jobs, job{&p.Types, len(t.Types), func(id int, y []float32) bool { return oneHot(y, rows.kind[id]) }})
	}
	if t.Stars {
		jobs = append(jobs, job{&p.Stars, 1, func(id int, y []float32) bool { y[0] = float32(rows.star[id]); return y[0] >= 0 }})
	}
	members, iterations := t.members(paperMembers), t.iterations()
	t.progress.expect(len(jobs) * members * iterations)
	for j, job := range jobs {
		var sets [2]nn.Examples // to fit, and to validate
		y := make([]float32, job.outputs)
		for id := range rows.len() {
			if job.target(id, y) {
				set := &sets[0]
				if rows.fold[id] == 0 {
					set = &sets[1]
				}
				set.X, set.Y = append(set.X, x[id*inputs:][:inputs]...), append(set.Y, y...)
				set.Weight = append(set.Weight, rows.weight[id])
			}
		}
		if len(sets[0].X) == 0 || len(sets[1].X) == 0 {
			return errors.New("too few rows have a type or class to train on: label more rows, or drop that column")
		}
		*job.committee, err = nn.TrainCommittee(ctx, sets[0], sets[1], nn.CommitteeOptions{
			Architecture: append(slices.Clone(architecture[:len(architecture)-1]), job.outputs),
			Classify:     j > 0, Members: members, Iterations: iterations, Seed: t.Seed, Workers: t.Workers,
			Iterated: func(int, int, func() nn.Network) { t.progress.add(1) },
		})
		if err != nil {
			return err
		}
	}
	t.Paper = p
	return nil
}

func oneHot(y []float32, class int8) bool {
	clear(y)
	if class >= 0 {
		y[class] = 1
	}
	return class >= 0
}
