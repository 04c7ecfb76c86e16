package model

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/internal/metrics"
	"github.com/photoz/photoz/schema"
)

// templates is the fitter's part of a model.
type templates struct {
	fitter.Setup
	// PoorFit is the χ² per degree of freedom from which a row is flagged.
	PoorFit float32
	// Residual is each band's mean magnitude less the best template's, in training.
	Residual []float32
}

// names gives the values of the template column.
func (t *templates) names() (names []string) {
	for _, template := range t.Grid.Templates {
		if names = append(names, template.Name); template.Av > 0 {
			names[len(names)-1] += fmt.Sprintf(" Av=%.3g", template.Av)
		}
	}
	return names
}

const (
	leastPoorFit = 5
	// untrainedFloor is the error floor of templates that no galaxy has calibrated.
	untrainedFloor = 0.05
)

// A library is a named choice of SEDs.
type library struct {
	name string
	seds []fitter.SED
}

// libraries lists the candidates, the smallest first.
func (t *trainer) libraries() ([]library, error) {
	named := t.TrainOptions.Templates
	switch {
	case named == "" && t.SEDs != nil:
		return []library{{"the user's SEDs", t.SEDs}}, nil
	case named == "" && t.Recipe == RecipePaper:
		named = "cww"
	case named == "" && t.rows.len() == 0:
		named = "cwwsb"
	}
	if named != "" {
		seds, err := fitter.BuiltinSEDs(named)
		if t.SEDs != nil {
			named += " and the user's SEDs"
		}
		return []library{{named, slices.Concat(seds, t.SEDs)}}, err
	}
	small, err := fitter.BuiltinSEDs("cwwsb")
	if err != nil {
		return nil, err
	}
	all, err := fitter.BuiltinSEDs("cosmos")
	every := func(step int) (seds []fitter.SED) {
		for i := 0; i < len(all); i += step {
			seds = append(seds, all[i])
		}
		return seds
	}
	candidates := []library{{"cwwsb", small}, {"every third of cosmos", every(3)}, {"every second of cosmos", every(2)}, {"cosmos", all}}
	if t.Compact {
		candidates = candidates[:2]
	}
	return candidates, err
}

func (t *trainer) newGrid(l library) (*fitter.Grid, error) {
	return fitter.NewGrid(t.curves, l.seds, fitter.GridOptions{Redshifts: t.Redshifts, Interpolate: t.Interpolate, Av: t.Av, NoIGM: t.NoIGM})
}

// withFloor applies the user's error floor, or else usual if the setup has none.
func (t *trainer) withFloor(setup fitter.Setup, usual float64) *templates {
	if t.ErrorFloor != nil {
		setup.Floor, usual = nil, *t.ErrorFloor
	}
	if setup.Floor == nil && usual > 0 {
		setup.Floor = slices.Repeat([]float32{float32(usual * math.Ln10 / 2.5)}, setup.Grid.Bands)
	}
	return &templates{Setup: setup, PoorFit: leastPoorFit, Residual: make([]float32, setup.Grid.Bands)}
}

// plainTemplates sets up the fitter without learning from any galaxy.
func (t *trainer) plainTemplates(l library) error {
	grid, err := t.newGrid(l)
	if err != nil {
		return err
	}
	t.Provenance.Library = l.name
	if t.Recipe == RecipePaper {
		t.contents.Templates = t.withFloor(fitter.Setup{Grid: grid}, 0)
	} else {
		t.contents.Templates = t.withFloor(fitter.Setup{Grid: grid, Prior: fitter.NewPublishedPrior(grid)}, untrainedFloor)
	}
	return nil
}

// calibrationRows bounds the galaxies that calibrate the templates.
const calibrationRows = 20_000

// A trial is a library calibrated once without each fold, and its scatter on those folds.
type trial struct {
	grid    *fitter.Grid
	byFold  [folds]*templates
	scatter float64
}

// worthwhile is the share of the scatter that a larger library must remove.
const worthwhile = 0.03

// calibrateTemplates keeps the smallest library that does nearly as well as the best.
func (t *trainer) calibrateTemplates(ctx context.Context, candidates []library) error {
	ids := t.rows.withoutStars(t.rows.some(calibrationRows))
	var (
		trials   []*trial
		scatters []float64
		refused  error
	)
	for _, l := range candidates {
		grid, err := t.newGrid(l)
		if err != nil { // a band past the end of these SEDs may be within the next
			trials, scatters, refused = append(trials, nil), append(scatters, math.Inf(1)), err
			continue
		}
		trial, err := t.try(ctx, grid, ids)
		if err != nil {
			return err
		}
		trials, scatters = append(trials, trial), append(scatters, trial.scatter)
	}
	best := max(slices.IndexFunc(scatters, func(s float64) bool { return s <= slices.Min(scatters)*(1+worthwhile) }), 0)
	if trials[best] == nil {
		return refused
	}
	calibration, err := fitter.Calibrate(trials[best].grid, t.rows.galaxies(&t.Sky, ids))
	t.foldTemplates, t.Provenance.Library, t.Provenance.CalibratedZeroPoints = trials[best].byFold, candidates[best].name, calibration.ZeroPoints
	if err == nil {
		t.contents.Templates = t.withFloor(calibration.Setup, 0)
	}
	return err
}

func (t *trainer) try(ctx context.Context, grid *fitter.Grid, ids []int) (*trial, error) {
	result := &trial{grid: grid}
	var estimates, truths [folds][]float64
	err := t.parallel(ctx, folds, func(_ context.Context, fold int) error {
		calibration, err := fitter.Calibrate(grid, t.rows.galaxies(&t.Sky, t.rows.outOfFold(ids, fold)))
		if err != nil {
			return err
		}
		alone := t.contents
		alone.Templates = t.withFloor(calibration.Setup, 0)
		alone.Types, alone.Stars, result.byFold[fold] = nil, false, alone.Templates
		return t.rehearse(alone, t.rows.inFold(ids, fold), func(e *engine, ids []int) {
			for i, id := range ids {
				estimates[fold], truths[fold] = append(estimates[fold], float64(e.zTemplate[i])), append(truths[fold], float64(t.rows.z[id]))
			}
		})
	})
	result.scatter = metrics.Point(slices.Concat(estimates[:]...), slices.Concat(truths[:]...)).NMAD
	return result, err
}

// learnResiduals notes how the training galaxies fit, as the baseline for flags and drift.
func (t *trainer) learnResiduals() error {
	var reduced values
	residuals := make([]values, t.rows.bands)
	var residual, valid vec
	err := t.rehearse(t.contents, t.rows.withoutStars(t.rows.some(calibrationRows)), func(e *engine, ids []int) {
		kernel.Div(&residual, &e.fit.Chi2, e.freedom)
		reduced.add(residual[:len(ids)], e.freedom)
		for b := range residuals {
			e.residual(&residual, &valid, b)
			residuals[b].add(residual[:len(ids)], &valid)
		}
	})
	t.contents.Templates.PoorFit = max(reduced.quantile(0.99), leastPoorFit)
	for b := range residuals {
		t.contents.Templates.Residual[b] = residuals[b].mean()
	}
	return err
}

// rehearse runs a model that is still being trained on some of the sample.
func (t *trainer) rehearse(c contents, ids []int, visit func(e *engine, ids []int)) error {
	m, err := assemble(c)
	if err != nil {
		return err
	}
	e := m.newEngine()
	t.rows.eachTile(ids, func(tile *schema.Tile, ids []int) {
		e.answer(tile)
		visit(e, ids)
	})
	return nil
}
