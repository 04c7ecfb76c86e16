// Package model trains, stores and applies a photometric-redshift model.
//
// [Train] or [Load] gives a frozen [Model]. Its [Enricher] turns an Arrow batch of
// photometry into the same rows with their redshifts, types and flags. A row's
// result depends on that row and the model alone.
package model

import (
	"errors"
	"fmt"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/schema"
)

type vec = kernel.Vec

// A Model is all that inference needs. It is immutable and safe to share.
type Model struct {
	contents
	id     string
	file   []byte
	fitter *fitter.Fitter // nil without filter curves
}

// contents is what a model file stores. The names of its fields, and of those
// below it in any package, are the file format.
type contents struct {
	Layout     schema.Layout
	Provenance Provenance
	Redshifts  fitter.Redshifts
	// ZeroPoints are the user's, in magnitudes to add to each band.
	ZeroPoints []float32
	Sky        sky
	Domain     *domain  // nil without a training set
	Types      []string // that sed_type can be
	Stars      bool     // whether the networks give p_star

	Templates *templates
	// At most one kind of network is present.
	Paper   *paperNetworks
	Density *densityNetworks
}

// ID is a hash of the model's content.
func (m *Model) ID() string { return m.id }

// Layout is what the model takes from a row. It must not be changed.
func (m *Model) Layout() schema.Layout { return m.contents.Layout }

// hasPosterior reports whether the model gives a final p(z).
func (c *contents) hasPosterior() bool { return c.Provenance.Recipe != RecipePaper }

// validate checks every size that inference relies on.
func (c *contents) validate() error {
	if err := c.Layout.Validate(); err != nil {
		return err
	}
	bands := len(c.Layout.Bands)
	if r := c.Redshifts; r.N < 3 || !(r.Step > 0) {
		return errors.New("it has no redshift grid")
	} else if _, err := fitter.NewRedshifts(r.At(r.N-2), r.Step); err != nil && r.N > 3 {
		return err
	}
	if len(c.ZeroPoints) != bands || !c.Sky.fits(bands) || c.Domain != nil && !c.Domain.fits(bands, len(c.Layout.Extras)) {
		return fmt.Errorf("its normalisation is not for %d bands", bands)
	}
	if t := c.Templates; t != nil && (t.Grid == nil || t.Grid.Bands != bands || t.Grid.Redshifts != c.Redshifts || len(t.Residual) != bands) {
		return errors.New("its templates are for other bands or redshifts")
	}
	switch {
	case c.Paper != nil && c.Density == nil && !c.hasPosterior():
		return c.Paper.validate(c)
	case c.Density != nil && c.Paper == nil && c.hasPosterior() && c.Domain != nil:
		return c.Density.validate(c)
	case c.Paper == nil && c.Density == nil && c.Templates != nil && !c.Stars:
		return nil
	}
	return errors.New("its estimators do not fit its recipe")
}

// assemble readies contents for inference.
func assemble(c contents) (*Model, error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	m := &Model{contents: c}
	if c.Templates == nil {
		return m, nil
	}
	var err error
	m.fitter, err = fitter.New(c.Templates.Setup)
	return m, err
}
