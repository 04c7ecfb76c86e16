package train

import (
	"slices"

	"github.com/photoz/photoz/fitter"
)

const (
	// The learnt library has an error of its own, so its floor is for the zero points alone.
	learntFloor = 0.035
	// Its heavy tails do what the flattening of p(z) does for other templates.
	learntTolerance = 1e9
	// Those tails put about one good row in a hundred above this χ² per degree of freedom.
	leastHeavyTailedFit = 10
	// With fewer training rows than this, the learnt library's redshifts beat those of a few templates
	// that are bent to the rows. With more they tie, and the few are several times as fast.
	fewRows = 600
)

// choosesSEDs reports whether the user left the choice of SEDs to the default recipe.
func (t *trainer) choosesSEDs() bool {
	return !t.Paper && t.Library == "" && t.SEDs == nil && t.Av == nil && t.Interpolate == 0
}

// trainsOnLearntLibrary reports whether a model with networks has the whole learnt library. That has no quasars.
func (t *trainer) trainsOnLearntLibrary() bool {
	if t.curves == nil || !t.choosesSEDs() {
		return false
	}
	usual, _ := fitter.BuiltinSEDs("cosmos") // a built-in name
	uncovered := slices.ContainsFunc(t.curves, func(f fitter.Filter) bool { return !usual[0].Covers(f) })
	return uncovered || !t.Compact && t.rows.len() < fewRows && !t.hasQuasars()
}

// learntSetup puts the learnt library through the filters, and notes both on the card.
func (t *trainer) learntSetup() (fitter.Setup, error) {
	t.noteTemplates("the learnt library")
	m := t.model
	setup, err := fitter.NewLearntSetup(t.curves, fitter.LearntOptions{Redshifts: m.Grid(), Reference: m.Photometry.Reference[0], NoIGM: t.NoIGM})
	setup.Floor = t.evenFloor(learntFloor)
	return setup, err
}
