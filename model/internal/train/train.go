// Package train learns a stored model from objects of known redshift, or from filter curves alone.
package train

import (
	"context"
	"errors"
	"iter"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/schema"
)

type vec = kernel.Vec

// A trainer fills in a model, step by step.
type trainer struct {
	Config
	model         *stored.Model
	layout        schema.Layout
	preset        schema.Survey
	curves        []fitter.Filter // by band, or nil
	rows          *sample
	target        *sample   // drawn from Config.Target, or nil
	noiseShares   []float32 // from realNoise
	foldTemplates [folds]*stored.Templates
	progress      progress
}

// Run builds a model, and releases each batch. With nil batches the model has only templates.
func Run(ctx context.Context, batches iter.Seq2[arrow.RecordBatch, error], c Config) (_ *stored.Model, err error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	t := &trainer{Config: c, progress: progress{report: c.Progress}, model: &stored.Model{
		Provenance: stored.Provenance{Compact: c.Compact, Seed: c.Seed, LeftOut: map[string]int{}},
		Summary:    defaultSummary(), Flags: defaultFlags,
	}}
	if c.Survey != "" {
		if t.preset, err = schema.Preset(c.Survey); err != nil {
			return nil, err
		}
	}
	if batches != nil {
		err = t.fromSample(ctx, batches)
	} else if err = refuse(c.networkSettings(), errors.New("is for the networks, which need a training set: give one, or drop that setting")); err == nil {
		err = t.fromCurves(ctx)
	}
	if err != nil {
		return nil, err
	}
	return t.model, t.addProperties()
}

func (t *trainer) fromSample(ctx context.Context, batches iter.Seq2[arrow.RecordBatch, error]) error {
	if err := t.ingest(ctx, batches); err != nil {
		return err
	}
	if err := t.chooseRedshifts(); err != nil {
		return err
	}
	m := t.model
	m.Photometry = learnPhotometry(t.rows, t.curves, iBand)
	m.Domain = learnDomain(&m.Photometry, t.rows)
	m.Domain.Mixture = t.learnJoint()
	for _, band := range m.Photometry.Bands {
		t.layout.Depth = append(t.layout.Depth, band.Depth)
	}
	m.Input = stored.FromLayout(t.layout)
	if t.curves != nil {
		if err := t.trainFitter(ctx); err != nil {
			return err
		}
		t.matchTemplates()
	}
	t.settleTypes()
	trainNetworks := t.trainDensity
	if t.Paper {
		trainNetworks = t.trainPaper
	}
	if err := trainNetworks(ctx); err != nil || t.curves == nil {
		return err
	}
	return t.learnResiduals()
}

// answer runs a model that is still being trained on some of the sample.
func (t *trainer) answer(m *stored.Model, ids []int, visit func(e *infer.Engine, ids []int)) error {
	ready, err := infer.New(m)
	if err != nil {
		return err
	}
	e := ready.NewEngine()
	t.rows.eachTile(ids, func(tile *schema.Tile, ids []int) {
		e.Answer(tile)
		visit(e, ids)
	})
	return nil
}

// parallel runs jobs 0 to n−1 on the workers.
func (t *trainer) parallel(ctx context.Context, n int, job func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(t.Workers)
	for i := range n {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return job(ctx, i)
		})
	}
	return group.Wait()
}

type progress struct {
	sync.Mutex
	report      func(done, total int)
	done, total int
}

func (p *progress) expect(total int) { p.total = total }

func (p *progress) add(n int) {
	if p.report != nil {
		p.Lock()
		defer p.Unlock()
		p.done += n
		p.report(p.done, p.total)
	}
}
