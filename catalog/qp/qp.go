// Package qp writes the redshift distributions of an enriched catalogue as an ensemble for qp,
// the library that RAIL reads them with. The ensemble X.pq is the files Xmeta.pq, Xdata.pq and Xancil.pq.
package qp

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/schema"
)

// Columns that are added to the ancillary table.
const (
	HasPDF   = "has_pdf" // false where the distribution is a flat stand-in
	railMode = "zmode"   // where RAIL looks for a point estimate
)

// Files returns the names of the data, ancillary and meta files of the ensemble at path.
func Files(path string) ([]string, error) {
	stem, ok := strings.CutSuffix(path, ".pq")
	if !ok {
		return nil, fmt.Errorf("%s: the name of a qp ensemble must end in .pq", path)
	}
	return []string{stem + "data.pq", stem + "ancil.pq", stem + "meta.pq"}, nil
}

// Writer is an ensemble being written. End it with Commit or Discard.
type Writer struct {
	rows, standIns int64

	form        layout
	axis        []float64
	standIn     []float32
	source      int
	ancillary   []int
	data, ancil *arrow.Schema
	outputs     []*catalog.Output // in the order of Files
}

// Create starts an ensemble from batches of the given schema. Every column of single values goes to the ancillary table.
func Create(path string, enriched *arrow.Schema, form Form) (*Writer, error) {
	files, err := Files(path)
	if err != nil {
		return nil, err
	}
	w := &Writer{}
	if w.form, err = form.layout(); err != nil {
		return nil, err
	}
	if w.source, w.axis, err = w.form.find(enriched); err != nil {
		return nil, err
	}
	var grid []float64
	if text, ok := enriched.Metadata().GetValue(schema.MetaZGrid); ok {
		_ = json.Unmarshal([]byte(text), &grid) // without it, the stand-in has a default range
	}
	w.standIn = w.form.flat(w.axis, grid)
	w.data = arrow.NewSchema([]arrow.Field{{Name: w.form.values, Type: arrow.ListOf(arrow.PrimitiveTypes.Float32)}}, nil)
	w.planAncillary(enriched)

	meta, err := w.form.meta(w.axis)
	if err != nil {
		return nil, err
	}
	defer meta.Release()
	for i, s := range []*arrow.Schema{w.data, w.ancil, meta.Schema()} {
		out, err := catalog.Create(files[i], s)
		if err != nil {
			w.Discard()
			return nil, err
		}
		w.outputs = append(w.outputs, out)
	}
	if err := w.outputs[2].Write(meta); err != nil {
		w.Discard()
		return nil, err
	}
	return w, nil
}

func (w *Writer) planAncillary(enriched *arrow.Schema) {
	var fields []arrow.Field
	for i, f := range enriched.Fields() {
		if arrow.IsNested(f.Type.ID()) || f.Name == HasPDF {
			continue
		}
		w.ancillary, fields = append(w.ancillary, i), append(fields, f)
		if f.Name == schema.ColumnZMode && !enriched.HasField(railMode) {
			f.Name = railMode
			w.ancillary, fields = append(w.ancillary, i), append(fields, f)
		}
	}
	metadata := enriched.Metadata().ToMap()
	delete(metadata, "pandas") // it would turn columns into an index, which qp drops
	kept := arrow.MetadataFrom(metadata)
	w.ancil = arrow.NewSchema(append(fields, arrow.Field{Name: HasPDF, Type: arrow.FixedWidthTypes.Boolean}), &kept)
}

// Write adds the rows of batch, which it borrows.
func (w *Writer) Write(batch arrow.RecordBatch) error {
	data := array.NewRecordBuilder(memory.DefaultAllocator, w.data)
	defer data.Release()
	has := array.NewBooleanBuilder(memory.DefaultAllocator)
	defer has.Release()
	lists := data.Field(0).(*array.ListBuilder)
	values := lists.ValueBuilder().(*array.Float32Builder)
	values.Reserve(int(batch.NumRows()) * len(w.axis))

	source, row := batch.Column(w.source).(array.ListLike), make([]float32, 0, len(w.axis))
	for i := range source.Len() {
		row = appendRow(row[:0], source, i)
		if len(row) != 0 && len(row) != len(w.axis) {
			return fmt.Errorf("row %d has %d values in %s, where the metadata %s has %d", w.rows+1, len(row), w.form.column, w.form.axisKey, len(w.axis))
		}
		usable := len(row) > 0 && w.form.repair(row)
		if w.rows++; !usable {
			row = append(row[:0], w.standIn...)
			w.standIns++
		}
		has.Append(usable)
		lists.Append(true)
		values.AppendValues(row, nil)
	}

	distributions, flags := data.NewRecordBatch(), has.NewArray()
	defer distributions.Release()
	defer flags.Release()
	var columns []arrow.Array
	for _, i := range w.ancillary {
		columns = append(columns, batch.Column(i))
	}
	ancillary := array.NewRecordBatch(w.ancil, append(columns, flags), batch.NumRows())
	defer ancillary.Release()
	return errors.Join(w.outputs[0].Write(distributions), w.outputs[1].Write(ancillary))
}

// StandIns counts the rows so far that have no distribution, and hold a flat one.
func (w *Writer) StandIns() int64 { return w.standIns }

// Commit puts the files under their names, the meta file last, since qp reads nothing without it.
func (w *Writer) Commit() error {
	defer w.Discard()
	if w.rows == 0 {
		return errors.New("there are no rows, and qp cannot read an empty ensemble")
	}
	for _, out := range w.outputs {
		if err := out.Commit(); err != nil {
			return err
		}
	}
	return nil
}

// Discard removes what was written. After Commit it does nothing, so it can be deferred.
func (w *Writer) Discard() {
	for _, out := range w.outputs {
		out.Discard()
	}
}
