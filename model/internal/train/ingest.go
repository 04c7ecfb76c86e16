package train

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

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

const (
	leastTrainingRows = 50
	mostTrainingRows  = 50_000_000
)

// eachBatch calls settle for each new schema and then visit for each batch, which it releases.
func (t *trainer) eachBatch(ctx context.Context, batches iter.Seq2[arrow.RecordBatch, error], input schema.Options,
	settle func(*arrow.Schema) error, visit func(arrow.RecordBatch, *schema.Reading) error,
) error {
	var (
		current *arrow.Schema
		reading *schema.Reading
	)
	take := func(batch arrow.RecordBatch) (err error) {
		defer batch.Release()
		if batch.Schema() != current {
			if err := settle(batch.Schema()); err != nil {
				return err
			}
			if reading, err = schema.Resolve(batch.Schema(), t.layout, input); err != nil {
				return err
			}
			if err := reading.Check(batch); err != nil {
				return err
			}
			current = batch.Schema()
		}
		return cmp.Or(visit(batch, reading), ctx.Err())
	}
	for batch, err := range batches {
		if err == nil {
			err = take(batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ingest reads the training set. Its first batch settles the layout.
func (t *trainer) ingest(ctx context.Context, batches iter.Seq2[arrow.RecordBatch, error]) error {
	if err := t.eachBatch(ctx, batches, t.Input, t.checkBands, t.take); err != nil {
		return err
	}
	if t.rows == nil {
		return errors.New("the training set has no batches")
	}
	var distinct int
	if t.model.Provenance.Digest, distinct = t.rows.split(t.Seed, t.model.Types); distinct < leastTrainingRows {
		return fmt.Errorf("too few rows to train on: %d different ones are usable and at least %d are needed%s",
			distinct, leastTrainingRows, t.leftOut())
	}
	t.model.Provenance.Rows = t.rows.len()
	if err := t.settleInputs(); err != nil {
		return err
	}
	if err := t.settleWeights(ctx); err != nil {
		return err
	}
	return t.settleClasses()
}

// settleInputs leaves out the bands that too few rows have to learn from.
func (t *trainer) settleInputs() error {
	const leastValues = 10
	rows := t.rows
	for e, name := range t.layout.Extras {
		if n := rows.count(2*rows.bands + e); n < leastValues {
			return setting.Errorf("%s: column %q has a value in only %d of the training rows: leave it out", settingExtras, name, n)
		}
	}
	for b, band := range slices.Backward(slices.Clone(t.layout.Bands)) {
		if rows.count(rows.bands+b) >= leastValues || rows.bands == leastBands {
			continue
		}
		rows.dropBand(b)
		t.layout.Training.MissingBands = append(slices.Clone(t.layout.Training.MissingBands), band)
		t.model.Provenance.BandsLeftOut = slices.Insert(t.model.Provenance.BandsLeftOut, 0, band)
		t.layout.Bands, t.model.ZeroPoints = slices.Delete(slices.Clone(t.layout.Bands), b, b+1), slices.Delete(t.model.ZeroPoints, b, b+1)
		if t.curves != nil {
			t.curves = slices.Delete(t.curves, b, b+1)
			t.model.Drawing = stored.NewDrawing(t.curves, t.NoIGM)
		}
	}
	return nil
}

// take adds a batch's usable rows to the sample.
func (t *trainer) take(batch arrow.RecordBatch, reading *schema.Reading) error {
	labels, err := schema.ReadLabels(batch, t.layout, t.Input)
	if err != nil {
		return err
	}
	rows, tile := t.rows, schema.NewTile(t.layout)
	for start := 0; start < int(batch.NumRows()); start += kernel.Lanes {
		reading.Normalise(batch, start, tile)
		infer.ShiftZeroPoints(tile, t.model.ZeroPoints)
		for lane := range tile.N {
			z, weight := labels.Z[start+lane], labelAt(labels.Weight, start+lane, 1)
			if reason := t.unusable(tile, lane, z, weight); reason != "" {
				t.model.Provenance.LeftOut[reason]++
				continue
			}
			class, kind := classOfLabel[labelAt(labels.Class, start+lane, schema.ClassUnknown)], int8(unlabelled)
			if class&(star|quasar) == 0 {
				if kind, err = t.typeIndex(labelAt(labels.Type, start+lane, "")); err != nil {
					return err
				}
			}
			rows.append(tile, lane)
			rows.z, rows.weight = append(rows.z, float32(z)), append(rows.weight, float32(weight))
			rows.kind, rows.class = append(rows.kind, kind), append(rows.class, class)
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

func observedBands(tile *schema.Tile, lane int) (n int) {
	for b := range tile.Err {
		if tile.Err[b][lane] < infinity {
			n++
		}
	}
	return n
}

// unusable gives the reason to leave a row out, if there is one.
func (t *trainer) unusable(tile *schema.Tile, lane int, z, weight float64) string {
	observed, complete := observedBands(tile, lane), true
	for e := range tile.Extras {
		complete = complete && tile.Extras[e][lane] < infinity
	}
	switch {
	case math.IsNaN(z):
		return "redshift is null or a sentinel"
	case t.ZMax > 0 && z > t.ZMax:
		return "redshift is above the grid's highest"
	case !(float32(weight) > 0 && float32(weight) < infinity):
		return "weight is not positive"
	case observed < min(t.model.Flags.EnoughBands, len(tile.Err)):
		return "too few bands"
	case t.Paper && (observed < len(tile.Err) || !complete):
		return "an input is missing, and the paper's networks need them all"
	}
	return ""
}

// setLayout settles the bands and their curves.
func (t *trainer) setLayout(layout schema.Layout) (err error) {
	if len(layout.Bands) < leastBands {
		return fmt.Errorf("a model needs at least %d bands, and there is only %q", leastBands, layout.Bands)
	}
	t.layout, t.rows, t.model.Types = layout, &sample{bands: len(layout.Bands), extras: len(layout.Extras)}, fitter.Types()
	if t.model.ZeroPoints, err = infer.ZeroPoints(nil, t.ZeroPoints, layout); err != nil {
		return err
	}
	return t.findCurves()
}

// checkBands settles the layout on the first schema, and refuses a later one that has further bands.
func (t *trainer) checkBands(s *arrow.Schema) error {
	layout, err := schema.NewLayout(s, t.Survey, t.Extras, t.Input)
	if t.rows == nil {
		if err != nil {
			return err
		}
		return t.setLayout(layout)
	}
	for _, band := range layout.Bands { // none after an error, which reading the rows will word better
		if _, err := t.layout.Band(band); err != nil {
			return setting.Errorf("band %s is not in the first training file: leave it out with %s, or join the files into one first, so that the others have it as not observed",
				band, settingBands.To(strings.Join(t.layout.Bands, ",")))
		}
	}
	return nil
}

// leftOut lists the reasons for which rows were not used.
func (t *trainer) leftOut() (text string) {
	counts := t.model.Provenance.LeftOut
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		text += fmt.Sprintf("; %d left out (%s)", counts[reason], reason)
	}
	return text
}
