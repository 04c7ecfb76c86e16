package train

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

const (
	// untrainedFloor is the error floor, in magnitudes, of templates that no galaxy has calibrated.
	untrainedFloor = 0.05
	// Half this step in ln(1+z) takes twice the time, and is no more accurate.
	learntStep = 0.008
	// A band gives the prior its magnitude only if its error is below this.
	detectedError = 0.4
	// selfCalibrationRows gives zero points to a few thousandths of a magnitude.
	selfCalibrationRows = 2000
)

// fromCurves builds a model with no training set.
func (t *trainer) fromCurves(ctx context.Context) error {
	if t.Survey == "" && len(t.Filters) == 0 {
		return setting.Errorf("there is nothing to build a model from: give a training set, or %s or %s for a template-only model", settingSurvey, settingFilters)
	}
	if err := t.settleBands(ctx); err != nil {
		return err
	}
	m, build := t.model, t.namedSetup
	if t.choosesSEDs() {
		build = t.farSetup
	}
	m.Input = stored.FromLayout(t.layout)
	setup, err := build()
	if err != nil {
		return err
	}
	if t.target != nil {
		if setup, err = t.calibrateOnTarget(ctx, setup); err != nil {
			return err
		}
	}
	if m.Kind, m.Templates = stored.KindTemplates, t.storeTemplates(setup); t.Paper {
		m.Kind = stored.KindChi2
	}
	if setup.Mismatch != nil {
		m.Templates.Blur = blur(len(t.curves), m.Redshifts.Step)
	}
	m.Provenance.TypeSource = "the templates at the fitted redshift"
	m.Types = slices.DeleteFunc(m.Types, func(kind string) bool {
		return !slices.ContainsFunc(setup.Grid.Templates, func(x fitter.Template) bool { return x.Type == kind })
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
	t.target, err = t.readTarget(ctx, t.Input, t.checkBands)
	return err
}

// namedSetup has the SEDs that the user or the paper chose.
func (t *trainer) namedSetup() (fitter.Setup, error) {
	if err := t.chooseRedshifts(); err != nil {
		return fitter.Setup{}, err
	}
	t.model.Photometry = learnPhotometry(cmp.Or(t.target, t.rows), t.curves, iBand)
	grid, err := t.newGrid()
	if err != nil || t.Paper {
		return fitter.Setup{Grid: grid}, err
	}
	return fitter.Setup{Grid: grid, Prior: fitter.NewPublishedPrior(grid), Floor: t.evenFloor(untrainedFloor)}, nil
}

// farSetup has the learnt library, as far as the bands can see. Its prior takes the I band's magnitude, or the middle band's
// if that is redder, since an infrared survey is full of galaxies that I does not show.
func (t *trainer) farSetup() (fitter.Setup, error) {
	var pivots []float64
	for _, curve := range t.curves {
		pivots = append(pivots, curve.Pivot())
	}
	slices.Sort(pivots)
	if err := t.setRedshifts(visibleRedshift(pivots[len(pivots)-1]), learntStep); err != nil {
		return fitter.Setup{}, err
	}
	m := t.model
	m.Photometry = learnPhotometry(cmp.Or(t.target, t.rows), t.curves, max(pivots[(len(pivots)-1)/2], iBand))
	m.Photometry.HopelessError = detectedError
	return t.learntSetup()
}

// blur is a Gaussian with wide wings, by grid point. The more bands there are, the more
// the fit averages away errors that they share, and the more its p(z) must be widened.
func blur(bands int, step float64) (weights []float32) {
	const (
		perBand, widest      = 0.0004, 0.01 // the core's σ, in ln(1+z)
		wingWidth, wingShare = 4, 0.25      // over the core's
	)
	sigma := min(perBand*float64(bands), widest) / step
	bell := func(d float64) float64 {
		return math.Exp(-d*d/2) + wingShare/wingWidth*math.Exp(-d*d/(2*wingWidth*wingWidth))
	}
	for d := 1.0; d <= 3*wingWidth*sigma; d++ {
		weights = append(weights, float32(bell(d/sigma)/bell(0)))
	}
	return weights
}

// calibrateOnTarget fits zero points and error floors to the target's photometry.
func (t *trainer) calibrateOnTarget(ctx context.Context, setup fitter.Setup) (fitter.Setup, error) {
	galaxies := t.target.galaxies(&t.model.Photometry, t.target.some(selfCalibrationRows))
	calibration, err := fitter.SelfCalibrate(ctx, setup, galaxies)
	t.model.Provenance.CalibratedZeroPoints = calibration.ZeroPoints
	return calibration.Setup, err
}
