package job

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/analysis/nz"
	"github.com/photoz/photoz/internal/densityratio"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
)

// A describer gives the same description of a catalogue's rows and of the spectra.
type describer struct {
	enricher *model.Enricher
	levels   []float64 // of the quantiles
	// enriched is set for rows that have their answers already.
	enriched *nz.Reader
	// Rows are compared byPhotometry, or by their p(z) if the catalogue has kept none.
	byPhotometry bool
}

func newDescriber(m *model.Model, input schema.Options, zeroPoints map[string]float64) (d describer, err error) {
	if d.levels, err = m.QuantileLevels(); err == nil {
		d.enricher, err = m.NewEnricher(model.Options{Input: input, ZeroPoints: zeroPoints, Keep: []string{}})
	}
	return d, err
}

// eachRow visits a batch. The photometry is nil for enriched rows that have none.
func (d describer) eachRow(batch arrow.RecordBatch, visit func(i int, p *model.Photometry, a *model.Answer)) error {
	if d.enriched == nil {
		return d.enricher.EachAnswer(batch, visit)
	}
	answerAt, err := d.enriched.Answers(batch)
	if err != nil {
		return err
	}
	if d.byPhotometry {
		return d.enricher.EachPhotometry(batch, func(i int, p *model.Photometry) { visit(i, p, answerAt(i)) })
	}
	for i := range int(batch.NumRows()) {
		visit(i, nil, answerAt(i))
	}
	return nil
}

// appendFeatures adds what a row is compared by.
func (d describer) appendFeatures(features []float32, p *model.Photometry, a *model.Answer) []float32 {
	if d.byPhotometry {
		return densityratio.AppendPhotometry(features, p.Flux, p.Err)
	}
	return append(features, float32(a.ZPhot), float32(a.ZMean-a.ZPhot), float32(nz.Variance(d.levels, a)))
}
