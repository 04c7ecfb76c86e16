package train

import (
	"cmp"
	"context"
	"slices"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

// untrainedFloor is the error floor of templates that no galaxy has calibrated.
const untrainedFloor = 0.05

// fromCurves builds a model with no training set.
func (t *trainer) fromCurves(ctx context.Context) error {
	if t.Survey == "" && len(t.Filters) == 0 {
		return setting.Errorf("there is nothing to build a model from: give a training set, or %s or %s for a template-only model", settingSurvey, settingFilters)
	}
	if err := t.settleBands(ctx); err != nil {
		return err
	}
	if err := t.chooseRedshifts(); err != nil {
		return err
	}
	m := t.model
	m.Input, m.Photometry = stored.FromLayout(t.layout), learnPhotometry(cmp.Or(t.target, t.rows), t.curves)
	grid, err := t.newGrid()
	if err != nil {
		return err
	}
	if t.Paper {
		m.Kind, m.Templates = stored.KindChi2, t.storeTemplates(fitter.Setup{Grid: grid}, 0)
	} else {
		m.Kind, m.Templates = stored.KindTemplates, t.storeTemplates(fitter.Setup{Grid: grid, Prior: fitter.NewPublishedPrior(grid)}, untrainedFloor)
	}
	m.Provenance.TypeSource = "the templates at the fitted redshift"
	m.Types = slices.DeleteFunc(m.Types, func(kind string) bool {
		return !slices.ContainsFunc(grid.Templates, func(x fitter.Template) bool { return x.Type == kind })
	})
	return nil
}

// settleBands takes the bands from the curves, and how to read them from the target if there is one.
func (t *trainer) settleBands(ctx context.Context) (err error) {
	var bands []string
	if t.Survey == "" {
		bands = fitter.ByPivot(t.Filters)
	}
	if t.Target == nil {
		layout, err := schema.LayoutOfBands(t.Survey, bands, t.Input)
		if err != nil {
			return err
		}
		return t.setLayout(layout)
	}
	if t.Paper {
		return setting.Errorf("%s is for the default recipe: drop it, or %s", settingTarget, settingRecipe.To("paper"))
	}
	if len(t.Input.Bands) == 0 {
		t.Input.Bands = bands // the catalogue may have further bands, with no curves
	}
	t.target, err = t.readTarget(ctx, t.Target, t.checkBands)
	return err
}
