package infer

import (
	"errors"
	"fmt"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/nn"
)

// A paperEstimator runs the committees of Firth, Lahav & Somerville (2003). They see
// each band's magnitude and the extra inputs, and so cannot answer without one.
type paperEstimator struct {
	*Engine
	redshifts, typeVotes, classVotes nn.Committee
	inputs, votes                    []vec
	scratch                          nn.Scratch
}

func preparePaper(m *Model) (func(*Engine) estimator, error) {
	inputs := len(m.Layout.Bands) + len(m.Layout.Extras)
	var faults []error
	load := func(networks []stored.Network, outputs int) nn.Committee {
		if outputs <= 0 {
			return nil
		}
		committee, err := stored.Committee(networks)
		if err == nil {
			if w := committee[0].Widths; len(m.Paper.Scaling.Inputs) != inputs || w.Inputs() != inputs || w.Outputs() != outputs {
				err = fmt.Errorf("its networks are %s, for %d inputs and %d outputs", w, inputs, outputs)
			}
		}
		faults = append(faults, err)
		return committee
	}
	redshifts, types, classes := load(m.Paper.Redshift, 1), load(m.Paper.Types, len(m.Types)), load(m.Paper.Classes, len(m.Classes)-1)
	return func(e *Engine) estimator {
		return &paperEstimator{Engine: e, redshifts: redshifts, typeVotes: types, classVotes: classes, inputs: make([]vec, inputs), votes: make([]vec, len(classes))}
	}, errors.Join(faults...)
}

// EachPaperInput visits the paper's inputs, with 1 in valid for the rows that have them.
func (v *View) EachPaperInput(valid *vec, visit func(k int, value *vec)) {
	for b := range v.Mag {
		kernel.Below(valid, &v.Err[b], infinity)
		visit(b, &v.Mag[b])
	}
	for e := range v.Extras {
		Present(valid, &v.Extras[e])
		visit(len(v.Mag)+e, &v.Extras[e])
	}
}

// FillPaperInputs standardises the inputs, and gives the lanes that have them all.
func (v *View) FillPaperInputs(dst []vec, scaling *stored.Scaling) (complete uint64) {
	var valid, all vec
	kernel.Fill(&all, 1)
	v.EachPaperInput(&valid, func(k int, value *vec) {
		standardise(&dst[k], value, &valid, scaling, k, -infinity)
		kernel.Mul(&all, &all, &valid)
	})
	return ^kernel.LanesBelow(&all, 1)
}

func (p *paperEstimator) redshift() Floats { return Floats{p.zANN, &p.networked} }

func (p *paperEstimator) estimateNetworks() {
	p.networked &= p.View.FillPaperInputs(p.inputs, &p.Paper.Scaling)
	answers := p.redshifts.Answers(p.inputs, &p.scratch)
	nn.Scatter(p.scatter, answers)
	nn.Median(p.zANN, answers)
	kernel.Clamp(p.zANN, p.zANN, 0, float32(p.grid.At(p.grid.N-1)))
}

func (p *paperEstimator) estimate() {
	p.estimateNetworks()
	if p.classVotes != nil {
		p.classify()
	}
	if p.typeVotes != nil {
		p.countVotes()
	}
	p.fitTemplates()
}

// classify gives each class the median of the members' outputs, scaled down if they add up to more than 1.
func (p *paperEstimator) classify() {
	answers, classes := p.classVotes.Answers(p.inputs, &p.scratch), p.Classes[1:]
	var total vec
	for c, class := range classes {
		for member := range p.votes {
			p.votes[member] = answers[member*len(classes)+c]
		}
		nn.Median(p.probabilityOf(class), p.votes)
		kernel.Add(&total, &total, p.probabilityOf(class))
	}
	kernel.Clamp(&total, &total, 1, 2)
	for _, class := range classes {
		kernel.Div(p.probabilityOf(class), p.probabilityOf(class), &total)
	}
}

// countVotes gives each type its share of all the members' outputs.
func (p *paperEstimator) countVotes() {
	var total vec
	clear(p.types)
	answers := p.typeVotes.Answers(p.inputs, &p.scratch)
	for k := range answers {
		votes := &p.types[k%len(p.types)]
		kernel.Clamp(&answers[k], &answers[k], 1e-9, 1)
		kernel.Add(votes, votes, &answers[k])
		kernel.Add(&total, &total, &answers[k])
	}
	for k := range p.types {
		kernel.Div(&p.types[k], &p.types[k], &total)
	}
}
