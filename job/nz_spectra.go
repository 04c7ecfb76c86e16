package job

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/internal/densityratio"
	"github.com/photoz/photoz/internal/pipeline"
	"github.com/photoz/photoz/internal/sampler"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

const (
	// A random mostSpectra are used of a larger set. They fix a mean to under 0.0005(1+z).
	leastSpectra, mostSpectra = 20, 500_000
	// stellarRedshift is one below which an object is a star, whatever its label.
	stellarRedshift = 0.002
)

// spectra are the galaxies of known redshift, in random order.
type spectra struct {
	densityratio.Sample
	z, zPhot, zMean []float64
	// Of the usable rows, heldOut were in the model's training set, and have answers from a model that left them out.
	usable, heldOut int64
}

// readSpectra reads them as the model's training set if they are that, and otherwise with the catalogue's settings if they allow it.
func readSpectra(ctx context.Context, m *model.Model, byPhotometry bool, o NZOptions, outputs []string) (*spectra, error) {
	source, err := catalog.Open(o.Spectra, o.Files)
	if err != nil && len(o.Files.Given()) > 0 {
		source, err = catalog.Open(o.Spectra, catalog.Options{Stdin: o.Files.Stdin})
	}
	if err != nil {
		return nil, setting.Errorf("%s: %w", settingSpectra, err)
	}
	defer source.Close()
	if err := source.CheckNotInput(outputs...); err != nil {
		return nil, err
	}
	read := func(input schema.Options, zeroPoints map[string]float64) (*spectra, error) {
		d, err := newDescriber(m, input, zeroPoints)
		if err != nil {
			return nil, err
		}
		d.byPhotometry = byPhotometry
		r := spectraReader{describer: d, model: m, input: input, draw: sampler.New(mostSpectra, 0)}
		return r.read(ctx, source, o.Workers)
	}
	given := o.Input
	given.WeightColumn = ""
	plain := schema.Options{ZColumn: given.ZColumn, ClassColumn: given.ClassColumn, SkipUnitCheck: given.SkipUnitCheck}
	known, err := read(plain, nil)
	// A band that the catalogue lacks must be hidden from the spectra too, or they would check other answers.
	trained := err == nil && known.heldOut > 0 && 2*known.heldOut > min(known.usable, model.MostHeldOut) && len(given.MissingBands) == 0
	if !trained && (len(o.ZeroPoints) > 0 || !reflect.DeepEqual(given, plain)) {
		if other, otherErr := read(given, o.ZeroPoints); otherErr == nil || err != nil {
			known, err = other, otherErr
		}
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		err = setting.Errorf("%s: %w", settingSpectra, err)
	}
	return known, err
}

type spectraReader struct {
	describer
	model           *model.Model
	input           schema.Options
	draw            *sampler.Sampler // of z, z_phot, z_mean and the features
	usable, heldOut atomic.Int64
}

func (r *spectraReader) read(ctx context.Context, source *catalog.Source, workers int) (*spectra, error) {
	if err := checkUnits(ctx, source, r.enricher); err != nil {
		return nil, err
	}
	for _, file := range source.Files() {
		err := pipeline.Ordered(ctx, workers, file.Batches(nil),
			func(batch arrow.RecordBatch) (struct{}, error) { return struct{}{}, file.Explain(r.offer(batch)) },
			func(struct{}) error { return nil })
		if err != nil {
			return nil, err
		}
	}
	rows, weights := r.draw.Sample()
	if len(weights) < leastSpectra {
		return nil, source.Explain(fmt.Errorf("%d galaxies have both photometry and a redshift, and at least %d are needed", len(weights), leastSpectra))
	}
	s := &spectra{Sample: densityratio.Sample{Weights: weights}, usable: r.usable.Load(), heldOut: r.heldOut.Load()}
	for row := range slices.Chunk(rows, len(rows)/len(weights)) {
		s.z, s.zPhot, s.zMean = append(s.z, float64(row[0])), append(s.zPhot, float64(row[1])), append(s.zMean, float64(row[2]))
		s.Width, s.Features = len(row[3:]), append(s.Features, row[3:]...)
	}
	return s, nil
}

// offer releases the batch.
func (r *spectraReader) offer(batch arrow.RecordBatch) error {
	defer batch.Release()
	labels, err := schema.ReadLabels(batch, r.model.Layout(), r.input)
	if err != nil {
		return err
	}
	var values []float32
	return r.eachRow(batch, func(i int, p *model.Photometry, row *model.Answer) {
		z, weight := labels.Z[i], 1.0
		if labels.Weight != nil {
			weight = labels.Weight[i]
		}
		if !(z > stellarRedshift && weight > 0) || row.Flags&schema.FlagLikelyStar != 0 || math.IsNaN(row.ZPhot) || labels.Class != nil && labels.Class[i] == schema.ClassStar {
			return
		}
		zPhot, zMean, found := r.model.HeldOut(*p, z)
		if found && len(r.input.MissingBands) == 0 {
			r.heldOut.Add(1)
		} else {
			zPhot, zMean = row.ZPhot, row.ZMean
		}
		r.usable.Add(1)
		values = r.appendFeatures(append(values[:0], float32(z), float32(zPhot), float32(zMean)), p, row)
		r.draw.Offer(values, weight)
	})
}
