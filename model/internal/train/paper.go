package train

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/nn"
	"github.com/photoz/photoz/setting"
)

const paperMembers, paperIterations = 5, 1000

// architecture is the user's, checked, or else the paper's N:6:6:6:1.
func (t *trainer) architecture(inputs int) (nn.Architecture, error) {
	a := t.Architecture
	if a == nil {
		return nn.Architecture{inputs, 6, 6, 6, 1}, nil
	}
	if len(a) < 2 || a.Inputs() != inputs || a.Outputs() != 1 {
		return nil, setting.Errorf("%s is %s: it must start with %d, the number of bands and extra inputs, and end with 1", settingArchitecture, a, inputs)
	}
	return a, nil
}

// trainPaper keeps one fold for validation, as the paper keeps a separate set.
func (t *trainer) trainPaper(ctx context.Context) error {
	rows, inputs := t.rows, t.rows.bands+t.rows.extras
	architecture, err := t.architecture(inputs)
	if err != nil {
		return err
	}
	p, columns := &stored.Paper{Scaling: stored.Scaling{Limit: inputLimit}}, make([]values, inputs)
	var valid vec
	rows.eachView(&t.model.Photometry, rows.byWeight(statisticRows), func(v *infer.View, ids []int) {
		v.EachPaperInput(&valid, func(k int, value *vec) { columns[k].add(value[:len(ids)], &valid) })
	})
	for _, column := range columns {
		p.Scaling.Inputs = append(p.Scaling.Inputs, column.scale(0))
	}
	x, tile := make([]float32, rows.len()*inputs), make([]vec, inputs)
	rows.eachView(&t.model.Photometry, indices(rows.len()), func(v *infer.View, ids []int) {
		v.FillPaperInputs(tile, &p.Scaling)
		for i, id := range ids {
			for k := range tile {
				x[id*inputs+k] = tile[k][i]
			}
		}
	})

	type job struct {
		networks *[]stored.Network
		outputs  int
		target   func(id int, y []float32) (labelled bool)
	}
	jobs := []job{{&p.Redshift, 1, func(id int, y []float32) bool { y[0] = rows.z[id]; return true }}}
	if len(t.model.Types) > 0 {
		jobs = append(jobs, job{&p.Types, len(t.model.Types), func(id int, y []float32) bool { return oneHot(y, rows.kind[id]) }})
	}
	if t.model.Classes != nil {
		jobs = append(jobs, job{&p.Classes, len(t.model.Classes) - 1, func(id int, y []float32) bool {
			oneHot(y, int8(slices.IndexFunc(t.model.Classes[1:], func(name string) bool { return classOfName[name] == rows.class[id] })))
			return rows.class[id].known()
		}})
	}
	members, iterations := cmp.Or(t.Members, paperMembers), cmp.Or(t.Iterations, paperIterations)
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
		committee, err := nn.TrainCommittee(ctx, sets[0], sets[1], nn.CommitteeOptions{
			Architecture: append(slices.Clone(architecture[:len(architecture)-1]), job.outputs),
			Classify:     j > 0, Members: members, Iterations: iterations, Seed: t.Seed, Workers: t.Workers,
			Iterated: func(int, int, func() nn.Network) { t.progress.add(1) },
		})
		if err != nil {
			return err
		}
		*job.networks = stored.FromCommittee(committee)
	}
	t.model.Kind, t.model.Paper = stored.KindPaper, p
	return t.score([]*stored.Model{t.model})
}

func oneHot(y []float32, class int8) bool {
	clear(y)
	if class >= 0 {
		y[class] = 1
	}
	return class >= 0
}
