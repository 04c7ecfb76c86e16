package model

import (
	"context"
	"fmt"
	"slices"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/kernel"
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

// library gives the SEDs that the user named, or else the recipe's.
func (t *trainer) library() (library, error) {
	named := t.TrainOptions.Templates
	switch {
	case named == "" && t.SEDs != nil:
		return library{"the user's SEDs", t.SEDs}, nil
	case named == "" && t.Recipe == RecipePaper:
		named = "cww"
	case named == "" && t.rows.len() == 0:
		named = "cwwsb"
	case named == "":
		return t.chooseLibrary()
	}
	seds, err := fitter.BuiltinSEDs(named)
	if t.SEDs != nil {
		named += " and the user's SEDs"
	}
	return library{named, slices.Concat(seds, t.SEDs)}, err
}

// chooseLibrary keeps the COSMOS SEDs that between them explain the galaxies best.
// Calibration bends those few to do nearly as well as all 31.
func (t *trainer) chooseLibrary() (library, error) {
	count := max(2*t.rows.bands-2, 10)
	if t.Compact {
		count = count * 3 / 4
	}
	all, err := fitter.BuiltinSEDs("cosmos")
	if err != nil || count >= len(all) {
		return library{"cosmos", all}, err
	}
	grid, err := fitter.NewGrid(t.curves, all, fitter.GridOptions{Redshifts: t.Redshifts, NoIGM: t.NoIGM})
	if err != nil {
		return library{}, err
	}
	galaxies := t.rows.galaxies(&t.Sky, t.calibrators())
	calibration, err := fitter.Calibrate(grid, galaxies)
	if err != nil {
		return library{}, err
	}
	chosen := library{name: "cosmos, chosen on the training rows"}
	for _, k := range calibration.Choose(galaxies, count) {
		chosen.seds = append(chosen.seds, all[k])
	}
	return chosen, nil
}

// withFloor applies the user's error floor, or else usual if the setup has none.
func (t *trainer) withFloor(setup fitter.Setup, usual float64) *templates {
	if t.ErrorFloor != nil {
		setup.Floor, usual = nil, *t.ErrorFloor
	}
	if setup.Floor == nil && usual > 0 {
		setup.Floor = slices.Repeat([]float32{float32(usual / magsPerLn)}, setup.Grid.Bands)
	}
	return &templates{Setup: setup, PoorFit: leastPoorFit, Residual: make([]float32, setup.Grid.Bands)}
}

func (t *trainer) trainFitter(ctx context.Context) error {
	l, err := t.library()
	if err != nil {
		return err
	}
	grid, err := fitter.NewGrid(t.curves, l.seds, fitter.GridOptions{Redshifts: t.Redshifts, Interpolate: t.Interpolate, Av: t.Av, NoIGM: t.NoIGM})
	t.Provenance.Library = l.name
	for _, curve := range t.curves {
		t.Provenance.Filters = append(t.Provenance.Filters, fmt.Sprintf("%s, %.0f Å", curve.Name, curve.Pivot()))
	}
	switch {
	case err != nil:
	case t.Recipe == RecipePaper:
		t.contents.Templates = t.withFloor(fitter.Setup{Grid: grid}, 0)
	case t.rows.len() == 0:
		t.contents.Templates = t.withFloor(fitter.Setup{Grid: grid, Prior: fitter.NewPublishedPrior(grid)}, untrainedFloor)
	default:
		err = t.calibrateTemplates(ctx, grid)
	}
	return err
}

// calibrationRows bounds the galaxies that calibrate the templates.
const calibrationRows = 20_000

func (t *trainer) calibrators() []int { return t.rows.withoutStars(t.rows.some(calibrationRows)) }

// calibrateTemplates calibrates once on every row, and once without each fold.
func (t *trainer) calibrateTemplates(ctx context.Context, grid *fitter.Grid) error {
	return t.parallel(ctx, folds+1, func(_ context.Context, fold int) error {
		calibration, err := fitter.Calibrate(grid, t.rows.galaxies(&t.Sky, t.rows.outOfFold(t.calibrators(), fold)))
		switch {
		case err != nil:
		case fold < folds:
			t.foldTemplates[fold] = t.withFloor(calibration.Setup, 0)
		default:
			t.contents.Templates, t.Provenance.CalibratedZeroPoints = t.withFloor(calibration.Setup, 0), calibration.ZeroPoints
		}
		return err
	})
}

// learnResiduals notes how the training galaxies fit, as the baseline for flags and drift.
func (t *trainer) learnResiduals() error {
	var reduced values
	residuals := make([]values, t.rows.bands)
	var residual, valid vec
	err := t.rehearse(t.contents, t.calibrators(), func(e *engine, ids []int) {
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
