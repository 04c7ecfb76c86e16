// Package simulate makes mock photometric catalogues with known redshifts and types.
//
// It draws galaxies from evolving luminosity functions, gives them SEDs and sizes, and observes
// them with a survey's noise. docs/simulator.md states the model.
package simulate

import (
	"cmp"
	"fmt"
	"iter"
	"math/rand/v2"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/schema"
)

const (
	batchRows                           = 1 << 14
	leastNoiseScale, greatestNoiseScale = 0.001, 100.0
)

// Options says what to simulate.
type Options struct {
	Survey string // a preset
	Rows   int
	Seed   uint64
	// CWWOnly replaces each galaxy's SED by the CWW template of its type.
	CWWOnly bool
	// Stars and Quasars are their shares of the objects, together from 0 to 1.
	Stars, Quasars float64
	// NoiseScale multiplies the noise and the quoted errors, and keeps the objects. 0 stands for 1.
	NoiseScale float64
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
	options        Options
	schema         *arrow.Schema
	telescope      *telescope
	library        *library
	cone           *lightCone
	stars, quasars *fitter.Grid
}

// An object is a galaxy, a quasar or a star as it truly is.
type object struct {
	class    schema.Class
	z        float64
	sedType  string    // "" unless it is a galaxy
	flux     []float64 // µJy
	r50, r90 float64   // arcseconds
}

// New prepares a catalogue.
func New(o Options) (*Catalogue, error) {
	o.NoiseScale = cmp.Or(o.NoiseScale, 1)
	switch {
	case o.Rows < 1:
		return nil, fmt.Errorf("--rows is %d: it must be at least 1", o.Rows)
	case !(o.Stars >= 0 && o.Stars <= 1):
		return nil, fmt.Errorf("--stars is %g: it is a share of the rows, from 0 to 1", o.Stars)
	case !(o.Quasars >= 0 && o.Quasars <= 1):
		return nil, fmt.Errorf("--quasars is %g: it is a share of the rows, from 0 to 1", o.Quasars)
	case float32(o.Stars+o.Quasars) > 1:
		return nil, fmt.Errorf("--stars is %g and --quasars is %g: they are shares of the rows, and can add up to 1 at most", o.Stars, o.Quasars)
	case !(o.NoiseScale >= leastNoiseScale && o.NoiseScale <= greatestNoiseScale):
		return nil, fmt.Errorf("--noise-scale is %g: it must be from %g to %g", o.NoiseScale, leastNoiseScale, greatestNoiseScale)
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
	if c.telescope, err = newTelescope(survey, o.Noiseless, o.NoiseScale); err != nil {
		return nil, err
	}
	if c.library, err = newLibrary(filters, o.CWWOnly); err != nil {
		return nil, err
	}
	if c.stars, err = newStars(filters); err != nil {
		return nil, err
	}
	if o.Quasars > 0 {
		if c.quasars, err = newQuasars(filters); err != nil {
			return nil, err
		}
	}
	c.cone = newLightCone(c.library, c.telescope)
	c.schema = newSchema(survey.BandNames(), c.telescope.system, o.Stars+o.Quasars > 0)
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
			var selected deviates
			if id%c.options.Copies == 0 {
				selected = c.draw(truth, noise, o)
			}
			row := id % batchRows
			for b, flux := range o.flux {
				drawn := selected
				if b != t.cutBand || c.options.Copies > 1 {
					drawn = t.drawNoise(noise)
				}
				rows.mag[b][row], rows.magErr[b][row] = t.magnitude(b, t.withNoise(b, flux, drawn, t.noiseScale))
			}
			r50, r90, point := t.radii(noise, o)
			rows.set(row, id, o, r50, r90, point)
			if (row == batchRows-1 || id == c.options.Rows-1) && !yield(rows.batch(c.options.Allocator, c.schema, row+1), nil) {
				return
			}
		}
	}
}

// draw fills o with the next object that passes the survey's cut, and returns the noise with which it did.
func (c *Catalogue) draw(truth, noise *rand.Rand, o *object) deviates {
	t := c.telescope
	switch u := truth.Float64(); {
	case u < c.options.Stars:
		o.class = schema.ClassStar
	case u < c.options.Stars+c.options.Quasars:
		o.class = schema.ClassQuasar
	default:
		o.class = schema.ClassGalaxy
	}
	for {
		switch {
		case o.class == schema.ClassStar:
			c.drawStar(truth, o)
		case o.class == schema.ClassQuasar:
			c.drawQuasar(truth, o)
		case !c.drawGalaxy(truth, o):
			continue
		}
		var drawn deviates
		if c.options.Copies == 1 {
			drawn = t.drawNoise(noise)
		}
		// The cut sees the survey's own depth, so that every depth has the same objects.
		if flux := t.withNoise(t.cutBand, o.flux[t.cutBand], drawn, 1); flux > t.cutFlux && flux < saturated {
			return drawn
		}
	}
}
