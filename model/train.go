package model

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/schema"
)

// A trainer fills in contents, step by step.
type trainer struct {
	TrainOptions
	contents
	preset        schema.Survey
	curves        []fitter.Filter // by band, or nil
	rows          *sample
	foldTemplates [folds]*templates
	progress      progress
}

// Train builds a model from galaxies of known redshift, and releases each batch.
// With nil batches it builds a template-only model from the filter curves.
// The same rows, options and seed give the same model on one machine.
func Train(ctx context.Context, batches iter.Seq2[arrow.RecordBatch, error], o TrainOptions) (*Model, error) {
	t, err := newTrainer(o)
	if err != nil {
		return nil, err
	}
	if batches == nil {
		err = t.lay(nil)
	} else {
		err = t.ingest(ctx, batches)
	}
	if err == nil {
		err = t.train(ctx)
	}
	if err != nil {
		return nil, err
	}
	return freeze(t.contents)
}

func newTrainer(o TrainOptions) (t *trainer, err error) {
	o.Recipe = cmp.Or(o.Recipe, RecipeDefault)
	if err := o.validate(); err != nil {
		return nil, err
	}
	t = &trainer{TrainOptions: o, progress: progress{report: o.Progress}}
	t.Provenance = Provenance{Recipe: o.Recipe, Compact: o.Compact, Seed: o.Seed, Note: o.Note, LeftOut: map[string]int{}}
	if o.Survey != "" {
		t.preset, err = schema.Preset(o.Survey)
	}
	return t, err
}

func (t *trainer) train(ctx context.Context) error {
	if err := t.chooseRedshifts(); err != nil {
		return err
	}
	t.Sky = learnSky(t.rows, t.curves)
	if t.rows.len() > 0 {
		t.Domain = learnDomain(&t.Sky, t.rows)
		for _, band := range t.Sky.Bands {
			t.Layout.Depth = append(t.Layout.Depth, band.Depth)
		}
	}
	if t.curves != nil {
		if err := t.trainFitter(ctx); err != nil {
			return err
		}
	}
	if t.rows.len() == 0 {
		t.Provenance.TypeSource = "the templates at the fitted redshift"
		t.Types = slices.DeleteFunc(t.Types, func(kind string) bool {
			return !slices.ContainsFunc(t.contents.Templates.Grid.Templates, func(x fitter.Template) bool { return x.Type == kind })
		})
		return nil
	}
	if t.curves != nil {
		t.matchTemplates()
	}
	t.settleTypes()
	var err error
	if t.Recipe == RecipePaper {
		if err = t.trainPaper(ctx); err == nil {
			err = t.score([]contents{t.contents})
		}
	} else {
		err = t.trainDensity(ctx)
	}
	if err == nil && t.curves != nil {
		err = t.learnResiduals()
	}
	return err
}

// parallel runs jobs 0 to n−1 on the workers.
func (t *trainer) parallel(ctx context.Context, n int, job func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(t.workers())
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
