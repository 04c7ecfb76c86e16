// Package qp writes redshift distributions as an ensemble for qp, the library that RAIL reads them with.
// [Create] takes those of an enriched catalogue, and [WriteDensities] a few that are in memory.
// The ensemble X.pq is the files Xmeta.pq, Xdata.pq and Xancil.pq.
package qp

import (
	"cmp"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/schema"
)

// Columns that are added to the ancillary table.
const (
	HasPDF   = "has_pdf" // false where a row has no distribution, and holds the mean of the others
	railMode = "zmode"   // where RAIL looks for a point estimate
)

// usualZMax is the least end of the grid for a catalogue that does not state its own.
const usualZMax = 3

// Writer is an ensemble being written. End it with Commit or Discard.
type Writer struct {
	form     layout
	axis     []float64
	source   int
	zMax     float64 // the stated end of the grid, or the greatest quantile if that is beyond it
	ensemble *ensemble
}

// Create starts an ensemble from batches of the given schema. Every column of single values goes to the ancillary table.
func Create(path string, enriched *arrow.Schema, form Form) (*Writer, error) {
	w := &Writer{zMax: cmp.Or(statedZMax(enriched.Metadata()), usualZMax)}
	var err error
	if w.form, err = form.layout(); err != nil {
		return nil, err
	}
	if w.source, w.axis, err = w.form.find(enriched); err != nil {
		return nil, err
	}
	if w.ensemble, err = newEnsemble(path, enriched, len(w.axis)); err != nil {
		return nil, err
	}
	return w, nil
}

// Write adds the rows of batch, which it borrows.
func (w *Writer) Write(batch arrow.RecordBatch) error {
	source, row := batch.Column(w.source).(array.ListLike), make([]float32, 0, len(w.axis))
	return w.ensemble.add(batch, func(i int) ([]float32, error) {
		row = appendRow(row[:0], source, i)
		if len(row) != 0 && len(row) != len(w.axis) {
			return nil, fmt.Errorf("row %d has %d values in %s, where the metadata %s has %d", w.ensemble.rows+1, len(row), w.form.column, w.form.axisKey, len(w.axis))
		}
		if len(row) == 0 || !w.form.usable(row) {
			return nil, nil
		}
		if w.form.column == schema.ColumnZQuantiles {
			w.zMax = max(w.zMax, float64(row[len(row)-1]))
		}
		return row, nil
	})
}

// StandIns counts the rows so far that have no distribution, and will hold the mean of the others.
func (w *Writer) StandIns() int64 { return w.ensemble.standIns }

// Commit writes the distributions, and puts the files under their names.
func (w *Writer) Commit() error {
	z := evenGrid(w.zMax)
	return w.ensemble.commit(interpolated, z, len(z), func(dst, row []float32) {
		resample(dst, z, w.form.cumulative(w.axis, row))
	})
}

// Discard removes what was written. After Commit it does nothing, so it can be deferred.
func (w *Writer) Discard() { w.ensemble.discard() }
