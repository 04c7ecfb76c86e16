package job

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/analysis/nz"
	"github.com/photoz/photoz/internal/densityratio"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
)

// newAnswerer makes an enricher whose output has only the model's columns.
func newAnswerer(m *model.Model, input schema.Options, zeroPoints map[string]float64) (*model.Enricher, error) {
	if m.Card().Recipe == model.RecipePaper {
		return nil, errors.New("a model of the paper's recipe has no p(z) to stack: train one with the default recipe")
	}
	return m.NewEnricher(model.Options{Input: input, ZeroPoints: zeroPoints, Keep: []string{}})
}

// A describer gives the same description of a catalogue's rows and of the spectra.
type describer struct {
	enricher *model.Enricher
	// enriched rows have their answers already.
	enriched bool
	// Rows are compared byPhotometry, or by their p(z) if the catalogue has kept none.
	byPhotometry bool
}

type describedRow struct {
	nz.Answer
	reader     *nz.Reader
	photometry model.Photometry // unless the rows are enriched and have none
	features   []float32
}

// describe visits each row of a batch. The row is overwritten for the next.
func (d describer) describe(batch arrow.RecordBatch, visit func(i int, row *describedRow)) (err error) {
	answered, row := batch, &describedRow{}
	if !d.enriched {
		if answered, _, err = d.enricher.Enrich(batch); err != nil {
			return err
		}
		defer answered.Release()
	}
	if row.reader, err = nz.NewReader(answered.Schema()); err != nil {
		return err
	}
	answerAt, err := row.reader.Answers(answered)
	if err != nil {
		return err
	}
	finish := func(i int) {
		if row.Answer = answerAt(i); d.byPhotometry {
			row.features = densityratio.AppendPhotometry(row.features[:0], row.photometry.Flux, row.photometry.Err)
		} else {
			row.features = append(row.features[:0], float32(row.ZPhot), float32(row.ZMean-row.ZPhot), float32(row.Variance))
		}
		visit(i, row)
	}
	if d.enriched && !d.byPhotometry {
		for i := range int(batch.NumRows()) {
			finish(i)
		}
		return nil
	}
	rows, err := d.enricher.Photometry(batch)
	if err != nil {
		return err
	}
	for i, photometry := range rows {
		row.photometry = photometry
		finish(i)
	}
	return nil
}
