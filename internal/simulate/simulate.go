// Package simulate makes mock photometric catalogues with known redshifts and types.
//
// It draws galaxies from evolving luminosity functions, gives them SEDs and sizes, and observes
// them with a survey's noise. docs/simulator.md states the model.
package simulate

import (
	"fmt"
	"iter"
	"math/rand/v2"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/schema"
)

const batchRows = 1 << 14

// Options says what to simulate.
type Options struct {
	Survey string // a preset
	Rows   int
	Seed   uint64
	// CWWOnly replaces each galaxy's SED by the CWW template of its type.
	CWWOnly bool
	// Stars is the share of the objects that are stars, from 0 to 1.
	Stars float64
	// Noiseless writes the true photometry, beside the errors that the survey would quote.
	Noiseless bool
	// Copies above 1 writes each object that many times in a row, each with new noise. The
	// objects are those of the noiseless catalogue with the same seed; Rows counts the copies.
	Copies int
	// Allocator defaults to Go's.
	Allocator memory.Allocator
}

// A Catalogue makes its rows as they are read. The same options give the same rows on one
// machine, and a longer catalogue starts with the rows of a shorter one.
type Catalogue struct {
	options   Options
	schema    *arrow.Schema
	telescope *telescope
	library   *library
	cone      *lightCone
	stars     *fitter.Grid
}

// An object is a galaxy or a star as it truly is.
type object struct {
	star     bool
	z        float64
	sedType  string    // "" for a star
	flux     []float64 // µJy
	r50, r90 float64   // arcseconds
}

// New prepares a catalogue.
func New(o Options) (*Catalogue, error) {
	switch {
	case o.Rows < 1:
		return nil, fmt.Errorf("--rows is %d: it must be at least 1", o.Rows)
	case !(o.Stars >= 0 && o.Stars <= 1):
		return nil, fmt.Errorf("--stars is %g: it is a share of the rows, from 0 to 1", o.Stars)
	case o.Copies < 0:
		return nil, fmt.Errorf("--copies is %d: it cannot be negative", o.Copies)
	}
	o.Copies = max(o.Copies, 1)
	if o.Allocator == nil {
		o.Allocator = memory.DefaultAllocator
	}
	survey, err := schema.Preset(o.Survey)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, b := range survey.Bands {
		names = append(names, b.Filter)
	}
	filters, err := builtinFilters(names...)
	if err != nil {
		return nil, err
	}
	c := &Catalogue{options: o}
	if c.telescope, err = newTelescope(survey, o.Noiseless); err != nil {
		return nil, err
	}
	if c.library, err = newLibrary(filters, o.CWWOnly); err != nil {
		return nil, err
	}
	if c.stars, err = newStars(filters); err != nil {
		return nil, err
	}
	c.cone = newLightCone(c.library, c.telescope)
	c.schema = newSchema(survey.BandNames(), c.telescope.system, o.Stars > 0)
	return c, nil
}

// Schema returns the columns, with the magnitude system in the metadata.
func (c *Catalogue) Schema() *arrow.Schema { return c.schema }

// Batches yields the catalogue from its first row, and never an error. The receiver releases each batch.
func (c *Catalogue) Batches() iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		// Noise has a stream of its own, so that it does not change which objects exist.
		truth, noise := rand.New(rand.NewPCG(c.options.Seed, 1)), rand.New(rand.NewPCG(c.options.Seed, 2))
		t := c.telescope
		o := &object{flux: make([]float64, len(t.bands))}
		rows := newColumns(len(t.bands), min(batchRows, c.options.Rows))
		for id := range c.options.Rows {
			var selected float64
			if id%c.options.Copies == 0 {
				selected = c.draw(truth, noise, o)
			}
			row := id % batchRows
			for b, flux := range o.flux {
				if b == t.cutBand && c.options.Copies == 1 {
					flux = selected
				} else {
					flux = t.measure(noise, b, flux)
				}
				rows.mag[b][row], rows.magErr[b][row] = t.magnitude(b, flux)
			}
			r50, r90, point := t.radii(noise, o)
			rows.set(row, id, o, r50, r90, point)
			if (row == batchRows-1 || id == c.options.Rows-1) && !yield(rows.batch(c.options.Allocator, c.schema, row+1), nil) {
				return
			}
		}
	}
}

// draw fills o with the next object that passes the survey's cut, and returns the flux that did.
func (c *Catalogue) draw(truth, noise *rand.Rand, o *object) float64 {
	t := c.telescope
	o.star = truth.Float64() < c.options.Stars
	for {
		if o.star {
			c.drawStar(truth, o)
		} else if !c.drawGalaxy(truth, o) {
			continue
		}
		flux := o.flux[t.cutBand]
		if c.options.Copies == 1 {
			flux = t.measure(noise, t.cutBand, flux)
		}
		if flux > t.cutFlux && flux < saturated {
			return flux
		}
	}
}
