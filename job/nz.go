package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/catalog/qp"
	"github.com/photoz/photoz/internal/analysis/nz"
	"github.com/photoz/photoz/internal/densityratio"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

// NZOptions set up [NZ]. Spectra and Bins are required.
type NZOptions struct {
	// Spectra are files of galaxies with photometry and a known redshift, usually the model's training set.
	Spectra []string
	// Bins are edges in z_phot. A row is in the bin with low < z_phot ≤ high.
	Bins []float64
	// CoveredOnly leaves out the rows that have no spectra like them. The catalogue is then read twice.
	CoveredOnly bool
	// Draws is the number of samples of each n(z); 0 means [DefaultDraws]. Seed fixes them.
	Draws int
	Seed  uint64

	// Files, Input and ZeroPoints say how to read the catalogue, and the spectra too unless they are the model's
	// training set or cannot be read so. Input's WeightColumn is for the catalogue, and ZColumn and ClassColumn for the spectra.
	Files      catalog.Options
	Input      schema.Options
	ZeroPoints map[string]float64

	// Table, Samples, QP and RowBins are files to write, where they are not "". docs/nz.md describes them.
	Table, Samples, QP, RowBins string
	// Outputs are further files that the caller will write. NZ refuses one that is an input.
	Outputs []string

	Workers  int      // batches in work at once; 0 means one for each core
	Progress Progress // may be nil
}

// The usual and the greatest [NZOptions.Draws].
const (
	DefaultDraws = 200
	MaxDraws     = 10_000
)

const (
	settingBins        setting.Name = "Bins"
	settingCoveredOnly setting.Name = "CoveredOnly"
	settingDraws       setting.Name = "Draws"
	settingSpectra     setting.Name = "Spectra"
)

// ErrNoOverlap is wrapped by the error for spectra that cover hardly any of a catalogue.
var ErrNoOverlap = densityratio.ErrNoOverlap

// NZ gives the redshift distribution of each tomographic bin of a catalogue, and its mean with an error.
//
// The inputs hold photometry, or rows that this model has enriched. Their known redshifts are never read,
// stars are left out, and memory does not grow with their number. A bin with no rows has no mean, and a note.
func NZ(ctx context.Context, m *model.Model, inputs []string, options NZOptions) (*NZResult, error) {
	outputs, err := options.validate()
	if err != nil {
		return nil, err
	}
	source, err := open(inputs, options.Files)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	if err := source.CheckNotInput(outputs...); err != nil {
		return nil, err
	}
	pass, err := newBinning(ctx, m, source, options)
	if err != nil {
		return nil, err
	}
	known, err := readSpectra(ctx, m, pass.byPhotometry, options, outputs)
	if err != nil {
		return nil, err
	}
	if options.CoveredOnly {
		_, ratio, err := pass.compare(ctx, known, "")
		if err != nil {
			return nil, err
		}
		pass.covered = ratio
	}
	sums, _, err := pass.compare(ctx, known, options.RowBins)
	if err != nil {
		return nil, err
	}
	result := newNZResult(m, pass, sums, known)
	return result, result.write(options)
}

// validate lists the files that will be written.
func (o NZOptions) validate() (outputs []string, err error) {
	switch err := nz.Edges(o.Bins).Validate(); {
	case err != nil:
		return nil, setting.Errorf("%s: %w", settingBins, err)
	case len(o.Spectra) == 0:
		return nil, setting.Errorf("give %s: galaxies of known redshift, such as the model's training set", settingSpectra)
	case o.Draws != 0 && (o.Draws < 2 || o.Draws > MaxDraws):
		return nil, setting.Errorf("%s is %d: it must be from 2 to %d", settingDraws, o.Draws, MaxDraws)
	}
	if o.QP != "" {
		outputs, err = qp.Files(o.QP)
	}
	for _, table := range []string{o.Table, o.Samples, o.RowBins} {
		if table != "" {
			outputs, err = append(outputs, table), cmp.Or(err, catalog.CheckOutput(table))
		}
	}
	outputs = append(outputs, o.Outputs...)
	for i, path := range outputs {
		if slices.Contains(outputs[:i], path) {
			return nil, fmt.Errorf("two outputs are both %s: give each its own file", path)
		}
	}
	return outputs, cmp.Or(err, checkWorkers(o.Workers))
}
