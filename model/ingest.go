package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"gonum.org/v1/gonum/floats"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/schema"
)

const (
	leastTrainingRows = 50
	mostTrainingRows  = 50_000_000
	maxTypes          = 32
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
	if n := t.rows.len(); n < leastTrainingRows {
		return fmt.Errorf("too few rows to train on: %d are usable and at least %d are needed%s", n, leastTrainingRows, t.Provenance.leftOut("; left out: "))
	}
	t.settleLabels()
	t.Provenance.Rows, t.Provenance.Digest = t.rows.len(), t.rows.split(t.Seed)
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
			if class := labelAt(labels.Class, start+lane, ""); schema.IsStar(class) {
				star = 1
			} else if class != "" {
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

// typeIndex numbers the labels as they come. The usual ones may be in any letter case.
func (t *trainer) typeIndex(label string) (int8, error) {
	if label = strings.TrimSpace(label); label == "" {
		return unlabelled, nil
	}
	index := slices.IndexFunc(t.Types, func(known string) bool { return strings.EqualFold(known, label) })
	if index < 0 {
		if index = len(t.Types); index == maxTypes {
			return 0, fmt.Errorf("the column of spectral types has more than %d different values, such as %q: give it a few classes, or drop it", maxTypes, label)
		}
		t.Types = append(t.Types, label)
	}
	return int8(index), nil
}

// settleLabels gives the weights a mean of 1, and decides whether stars can be learnt.
func (t *trainer) settleLabels() {
	rows, total := t.rows, 0.0
	for _, w := range rows.weight {
		total += float64(w)
	}
	for id, w := range rows.weight {
		rows.weight[id] = float32(float64(w) * float64(rows.len()) / total)
	}
	t.Stars = slices.Contains(rows.star, 1) && slices.Contains(rows.star, 0)
}

// matchTemplates finds each galaxy's best template at its known redshift.
func (t *trainer) matchTemplates() {
	rows, matcher := t.rows, t.contents.Templates.NewMatcher()
	rows.template = slices.Repeat([]int32{unlabelled}, rows.len())
	for ids := range slices.Chunk(rows.withoutStars(indices(rows.len())), statisticRows) {
		for i, galaxy := range rows.galaxies(&t.Sky, ids) {
			rows.template[ids[i]] = int32(floats.MaxIdx(matcher.Match(galaxy)))
		}
	}
}

// settleTypes labels the rows by their best template, unless the catalogue had
// labels, and keeps the types that occur.
func (t *trainer) settleTypes() {
	rows := t.rows
	if slices.Max(rows.kind) != unlabelled {
		t.Provenance.TypeSource = "the catalogue's labels"
	} else if t.contents.Templates != nil {
		t.Provenance.TypeSource = "model-labelled: the best template at the known redshift"
		for id, best := range rows.template {
			if best != unlabelled {
				rows.kind[id] = int8(slices.Index(t.Types, t.contents.Templates.Grid.Templates[best].Type))
			}
		}
	}
	occurring := map[int8]bool{}
	for _, kind := range rows.kind {
		occurring[kind] = true
	}
	delete(occurring, unlabelled)
	kinds, all := slices.Sorted(maps.Keys(occurring)), t.Types
	t.Types = nil
	for _, kind := range kinds {
		t.Types = append(t.Types, all[kind])
	}
	for id, kind := range rows.kind {
		rows.kind[id] = int8(slices.Index(kinds, kind))
	}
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
