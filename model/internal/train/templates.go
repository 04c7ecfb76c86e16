package train

import (
	"context"
	"fmt"
	"slices"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/model/internal/stored"
)

// A library is a named choice of SEDs.
type library struct {
	name string
	seds []fitter.SED
}

// library gives the SEDs that the user named, or else the recipe's.
func (t *trainer) library() (library, error) {
	named := t.Library
	switch {
	case named == "" && t.SEDs != nil:
		return library{"the user's SEDs", t.SEDs}, nil
	case named == "" && t.Paper:
		named = "cww"
	case named == "" && len(t.rows.without(quasar, t.calibrators())) < leastOfClass:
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
	grid, err := fitter.NewGrid(t.curves, all, fitter.GridOptions{Redshifts: t.model.Grid(), NoIGM: t.NoIGM})
	if err != nil {
		return library{}, err
	}
	galaxies := t.rows.galaxies(&t.model.Photometry, t.rows.without(quasar, t.calibrators()))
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

// evenFloor gives each band the same error floor, from one in magnitudes.
func (t *trainer) evenFloor(magnitudes float64) []float32 {
	if magnitudes == 0 {
		return nil
	}
	return slices.Repeat([]float32{float32(magnitudes / infer.MagsPerLn)}, len(t.curves))
}

// storeTemplates puts the user's error floor, if there is one, in place of the setup's.
func (t *trainer) storeTemplates(setup fitter.Setup) *stored.Templates {
	if t.ErrorFloor != nil {
		setup.Floor = t.evenFloor(*t.ErrorFloor)
	}
	templates := stored.FromSetup(setup)
	templates.Tolerance, templates.PoorFit = fitTolerance, leastPoorFit
	if setup.Mismatch != nil {
		templates.Tolerance, templates.PoorFit = learntTolerance, leastHeavyTailedFit
	}
	return templates
}

// newGrid puts the library through the filters, and notes both on the card.
func (t *trainer) newGrid() (*fitter.Grid, error) {
	l, err := t.library()
	if err != nil {
		return nil, err
	}
	t.noteTemplates(l.name)
	return fitter.NewGrid(t.curves, l.seds, fitter.GridOptions{Redshifts: t.model.Grid(), Interpolate: t.Interpolate, Av: t.Av, NoIGM: t.NoIGM})
}

func (t *trainer) noteTemplates(library string) {
	p := &t.model.Provenance
	p.Library = library
	for _, curve := range t.curves {
		p.Filters = append(p.Filters, fmt.Sprintf("%s, %.0f Å", curve.Name, curve.Pivot()))
	}
}

func (t *trainer) trainFitter(ctx context.Context) error {
	if t.trainsOnLearntLibrary() {
		setup, err := t.learntSetup()
		if err != nil {
			return err
		}
		ids := t.rows.without(star|quasar, t.rows.some(selfCalibrationRows))
		return t.calibrateTemplates(ctx, ids, func(galaxies []fitter.Galaxy) (fitter.Calibration, error) {
			return fitter.SelfCalibrate(ctx, setup, galaxies)
		})
	}
	grid, err := t.newGrid()
	if err != nil {
		return err
	}
	if t.Paper {
		t.model.Templates = t.storeTemplates(fitter.Setup{Grid: grid})
		return nil
	}
	if t.hasQuasars() {
		if err := t.addQuasars(grid); err != nil {
			return err
		}
	}
	return t.calibrateTemplates(ctx, t.calibrators(), func(galaxies []fitter.Galaxy) (fitter.Calibration, error) {
		return fitter.Calibrate(grid, galaxies)
	})
}

// leastOfClass is the number of rows that templates of a class are chosen or calibrated on.
const leastOfClass = 10

func (t *trainer) hasQuasars() bool { return len(t.rows.only(quasar, t.calibrators())) >= leastOfClass }

func (t *trainer) addQuasars(grid *fitter.Grid) error {
	seds, err := fitter.BuiltinSEDs("quasars")
	if err != nil {
		return err
	}
	quasars, err := fitter.NewGrid(t.curves, seds, fitter.GridOptions{Redshifts: grid.Redshifts, NoIGM: t.NoIGM})
	if err != nil {
		return err
	}
	grid.Append(quasars)
	t.model.Provenance.Library += ", and quasars"
	return nil
}

// calibrationRows bounds the galaxies that calibrate the templates.
const calibrationRows = 20_000

func (t *trainer) calibrators() []int { return t.rows.without(star, t.rows.some(calibrationRows)) }

// calibrateTemplates calibrates once on every row, and once without each fold.
func (t *trainer) calibrateTemplates(ctx context.Context, ids []int, calibrate func([]fitter.Galaxy) (fitter.Calibration, error)) error {
	return t.parallel(ctx, folds+1, func(_ context.Context, fold int) error {
		calibration, err := calibrate(t.rows.galaxies(&t.model.Photometry, t.rows.outOfFold(ids, fold)))
		if err != nil {
			return err
		}
		templates := t.storeTemplates(calibration.Setup)
		if t.thinFit(templates); fold < folds {
			t.foldTemplates[fold] = templates
		} else {
			t.model.Templates, t.model.Provenance.CalibratedZeroPoints = templates, calibration.ZeroPoints
		}
		return nil
	})
}

// learnResiduals notes how the training rows fit, as the baseline for flags and drift.
func (t *trainer) learnResiduals() error {
	const wellFitted = 0.99
	var galaxies, quasars weightedValues
	residuals := make([]weightedValues, t.rows.bands)
	var residual, valid vec
	err := t.answer(t.model, t.calibrators(), func(e *infer.Engine, ids []int) {
		e.ReducedChi2(&residual)
		for i, id := range ids {
			switch t.rows.class[id] {
			case galaxy:
				galaxies.add(residual[i], t.rows.weight[id])
			case quasar:
				quasars.add(residual[i], t.rows.weight[id])
			}
		}
		for b := range residuals {
			e.Residual(&residual, &valid, b)
			for i, id := range ids {
				if valid[i] > 0 {
					residuals[b].add(residual[i], t.rows.weight[id])
				}
			}
		}
	})
	templates := t.model.Templates
	least := templates.PoorFit
	if templates.PoorFit = max(galaxies.quantile(wellFitted), least); quasars.x != nil {
		templates.PoorQuasarFit = max(quasars.quantile(wellFitted), least)
	}
	for b := range residuals {
		templates.Residual[b] = residuals[b].mean()
	}
	return err
}
