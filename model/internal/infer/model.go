// Package infer answers a tile of 64 rows with a stored model.
//
// Every number that shapes an answer comes from the model. A row's result
// depends on that row alone.
package infer

import (
	"errors"
	"fmt"
	"slices"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/schema"
)

type vec = kernel.Vec

// A Model is a stored model that is checked and ready. It is safe to share, and must not be changed.
type Model struct {
	*stored.Model
	Layout schema.Layout

	grid         fitter.Redshifts
	fitter       *fitter.Fitter     // nil without filter curves
	classifier   *fitter.Classifier // nil unless the templates give the types, and have a Mismatch
	newEstimator func(*Engine) estimator
}

// New checks every size that inference relies on. It keeps s.
func New(s *stored.Model) (m *Model, err error) {
	m = &Model{Model: s, Layout: s.Input.Layout(), grid: s.Grid()}
	if err := m.validate(); err != nil {
		return nil, err
	}
	if err := m.validateProperties(); err != nil {
		return nil, err
	}
	if s.Templates != nil {
		if m.fitter, err = fitter.New(s.Setup()); err != nil {
			return nil, err
		}
	}
	switch {
	case s.Kind == stored.KindDensity && s.Density != nil && s.Paper == nil && s.Domain != nil:
		m.newEstimator, err = prepareDensity(m)
	case s.Kind == stored.KindPaper && s.Paper != nil && s.Density == nil:
		m.newEstimator, err = preparePaper(m)
	case (s.Kind == stored.KindTemplates || s.Kind == stored.KindChi2) && s.Templates != nil && s.Paper == nil && s.Density == nil && s.Classes == nil:
		m.newEstimator = prepareTemplates(m)
	default:
		err = fmt.Errorf("its estimators are not those of the kind %q", s.Kind)
	}
	return m, err
}

func (m *Model) validate() error {
	if err := m.Layout.Validate(); err != nil {
		return err
	}
	if r := m.grid; r.N < 3 || !(r.Step > 0) {
		return errors.New("it has no redshift grid")
	} else if _, err := fitter.NewRedshifts(r.At(r.N-2), r.Step); err != nil && r.N > 3 {
		return err
	}
	bands, extras, p, d := len(m.Layout.Bands), len(m.Layout.Extras), m.Photometry, m.Domain
	switch {
	case len(m.ZeroPoints) != bands || len(p.Bands) != bands || !isPermutation(p.Order, bands) || !isPermutation(p.Reference, bands),
		!(p.Bend > 0) || slices.ContainsFunc(p.Bands, func(b stored.Band) bool { return !(b.Depth > 0 && b.Knee > 0) }),
		d != nil && (len(d.Magnitudes) != bands || len(d.Colours) >= bands || len(d.Extras) != extras || len(d.Tilt) != bands),
		d != nil && d.Mixture != nil && !validMixture(d.Mixture, bands),
		m.Templates != nil && len(m.Templates.Residual) != bands:
		return fmt.Errorf("its normalisation is not for %d bands", bands)
	case !validDrawing(m.Model):
		return errors.New("its wavelengths are not those of its bands and templates")
	case m.Flags.EdgePercent < 0 || m.Flags.EdgePercent > 100:
		return errors.New("the edge of its grid is no percentage")
	case !validClasses(m.Classes):
		return fmt.Errorf("it has the classes %q", m.Classes)
	}
	return validateLevels(m.Summary.Levels)
}

func isPermutation(order []int, n int) bool {
	for i, x := range slices.Sorted(slices.Values(order)) {
		if x != i {
			return false
		}
	}
	return len(order) == n
}

// Members is the committee that gives z_ann, which a template-only model lacks.
func (m *Model) Members() []stored.Network {
	switch m.Kind {
	case stored.KindDensity:
		return m.Density.Members
	case stored.KindPaper:
		return m.Paper.Redshift
	}
	return nil
}
