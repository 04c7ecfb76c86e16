package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/schema"
)

const (
	leastTrainingRows = 50
	mostTrainingRows  = 50_000_000
)

// ingest reads the training set. Its first batch settles the layout.
func (t *trainer) ingest(ctx context.Context, batches iter.Seq2[arrow.RecordBatch, error]) error {
	var (
		current *arrow.Schema
		reading *schema.Reading
	)
	take := func(batch arrow.RecordBatch) (err error) {
		defer batch.Release()
		if t.rows == nil {
			if err := t.lay(batch.Schema()); err != nil {
				return err
			}
		}
		if batch.Schema() != current {
			if reading, err = schema.Resolve(batch.Schema(), t.Layout, t.Input); err != nil {
				return err
			}
			if err := reading.Check(batch); err != nil {
				return err
			}
			current = batch.Schema()
		}
		return cmp.Or(t.take(batch, reading), ctx.Err())
	}
	for batch, err := range batches {
		if err == nil {
			err = take(batch)
		}
		if err != nil {
			return err
		}
	}
	if t.rows == nil {
		return errors.New("the training set has no batches")
	}
	var distinct int
	if t.Provenance.Digest, distinct = t.rows.split(t.Seed); distinct < leastTrainingRows {
		return fmt.Errorf("too few rows to train on: %d different ones are usable and at least %d are needed%s",
			distinct, leastTrainingRows, t.Provenance.leftOut("; left out: "))
	}
	t.Provenance.Rows = t.rows.len()
	return cmp.Or(t.settleInputs(), t.settleLabels())
}

// settleInputs leaves out the bands that too few rows have to learn from.
func (t *trainer) settleInputs() error {
	const leastValues = 10
	rows := t.rows
	for e, name := range t.Layout.Extras {
		if n := rows.count(2*rows.bands + e); n < leastValues {
			return fmt.Errorf("--extra: column %q has a value in only %d of the training rows: leave it out", name, n)
		}
	}
	for b, band := range slices.Backward(slices.Clone(t.Layout.Bands)) {
		if rows.count(rows.bands+b) >= leastValues || rows.bands == leastBands {
			continue
		}
		rows.dropBand(b)
		t.Layout.Training.MissingBands = append(slices.Clone(t.Layout.Training.MissingBands), band)
		t.Provenance.BandsLeftOut = slices.Insert(t.Provenance.BandsLeftOut, 0, band)
		t.Layout.Bands, t.contents.ZeroPoints = slices.Delete(slices.Clone(t.Layout.Bands), b, b+1), slices.Delete(t.contents.ZeroPoints, b, b+1)
		if t.curves != nil {
			t.curves = slices.Delete(t.curves, b, b+1)
		}
	}
	return nil
}

// take adds a batch's usable rows to the sample.
func (t *trainer) take(batch arrow.RecordBatch, reading *schema.Reading) error {
	labels, err := schema.ReadLabels(batch, t.Layout, t.Input)
	if err != nil {
		return err
	}
	rows, tile := t.rows, schema.NewTile(t.Layout)
	for start := 0; start < int(batch.NumRows()); start += kernel.Lanes {
		reading.Normalise(batch, start, tile)
		shiftZeroPoints(tile, t.contents.ZeroPoints)
		for lane := range tile.N {
			z, weight := labels.Z[start+lane], labelAt(labels.Weight, start+lane, 1)
			if reason := t.unusable(tile, lane, z, weight); reason != "" {
				t.Provenance.LeftOut[reason]++
				continue
			}
			star := int8(unlabelled)
			if class := labelAt(labels.Class, start+lane, schema.ClassUnknown); class == schema.ClassStar {
				star = 1
			} else if class != schema.ClassUnknown {
				star = 0
			}
			kind := int8(unlabelled)
			if star != 1 {
				if kind, err = t.typeIndex(labelAt(labels.Type, start+lane, "")); err != nil {
					return err
				}
			}
			rows.append(tile, lane)
			rows.z, rows.weight = append(rows.z, float32(z)), append(rows.weight, float32(weight))
			rows.kind, rows.star = append(rows.kind, kind), append(rows.star, star)
		}
	}
	if rows.len() > mostTrainingRows {
		return fmt.Errorf("the training set is past the limit of %d rows: train on a random part of it", mostTrainingRows)
	}
	return nil
}

func labelAt[T any](column []T, row int, absent T) T {
	if column == nil {
		return absent
	}
	return column[row]
}

// unusable gives the reason to leave a row out, if there is one.
func (t *trainer) unusable(tile *schema.Tile, lane int, z, weight float64) string {
	observed, complete := 0, true
	for b := range tile.Err {
		if tile.Err[b][lane] < infinity {
			observed++
		}
	}
	for e := range tile.Extras {
		complete = complete && tile.Extras[e][lane] < infinity
	}
	switch {
	case math.IsNaN(z):
		return "redshift is null or a sentinel"
	case t.ZMax > 0 && z > t.ZMax:
		return "redshift is above --z-max"
	case !(float32(weight) > 0 && float32(weight) < infinity):
		return "weight is not positive"
	case observed < min(enoughBands, len(tile.Err)):
		return "too few bands"
	case t.Recipe == RecipePaper && (observed < len(tile.Err) || !complete):
		return "an input is missing, and the paper's networks need them all"
	}
	return ""
}

// lay settles the bands and their curves. s is nil without a training set.
func (t *trainer) lay(s *arrow.Schema) (err error) {
	if s == nil {
		t.Layout, err = t.layoutOfCurves()
	} else {
		t.Layout, err = schema.NewLayout(s, t.Survey, t.Extras, t.Input)
	}
	if err != nil {
		return err
	}
	if len(t.Layout.Bands) < leastBands {
		return fmt.Errorf("a model needs at least %d bands, and there is only %q", leastBands, t.Layout.Bands)
	}
	t.rows, t.Types = &sample{bands: len(t.Layout.Bands), extras: len(t.Layout.Extras)}, fitter.Types()
	if t.contents.ZeroPoints, err = withZeroPoints(nil, t.TrainOptions.ZeroPoints, t.Layout); err != nil {
		return err
	}
	return t.findCurves()
}
