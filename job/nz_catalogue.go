package job

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/internal/analysis/nz"
	"github.com/photoz/photoz/internal/densityratio"
	"github.com/photoz/photoz/internal/pipeline"
	"github.com/photoz/photoz/internal/sampler"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

// comparedRows of a catalogue are compared with the spectra.
const comparedRows = 20_000

// noBin is the bin of a row that is in none.
const noBin = -1

// A binning is a pass over the catalogue of an n(z).
type binning struct {
	NZOptions
	describer
	modelID  string
	source   *catalog.Source
	columns  []string
	weighted string              // the column of weights, or ""
	id       string              // the column of ids for RowBins, or ""
	covered  *densityratio.Ratio // if set, the rows that it does not cover are left out
	spare    sync.Pool           // of *[]nz.Bin, emptied, whose stacks are too large to make for each batch
}

func newBinning(ctx context.Context, m *model.Model, source *catalog.Source, o NZOptions) (*binning, error) {
	b, s := &binning{NZOptions: o, modelID: m.ID(), source: source}, source.Schema()
	b.spare.New = func() any { return new(make([]nz.Bin, len(o.Bins)-1)) }
	weights, err := schema.ResolveWeights(s, o.Input.WeightColumn)
	if err != nil {
		return nil, source.Explain(err)
	}
	if b.weighted = weights.Weight; o.RowBins != "" {
		b.id, _ = schema.FindID(s, "", m.Layout(), o.Input) // without ids, the order identifies the rows
	}
	b.columns = []string{weights.Weight, weights.Class, b.id}
	if b.describer, err = newDescriber(m, o.Input, o.ZeroPoints); err != nil {
		return nil, err
	}
	var notEnriched error
	if b.enriched, notEnriched = nz.NewReader(s); notEnriched == nil {
		b.levels = b.enriched.Levels
		b.columns = slices.Concat(b.columns, nz.AnswerColumns(), []string{schema.ColumnModel})
	}
	reading, err := b.enricher.Reading(s)
	switch b.byPhotometry = err == nil; {
	case b.byPhotometry:
		b.columns, err = append(b.columns, reading.Columns()...), checkUnits(ctx, source, b.enricher)
	case b.enriched != nil:
		err = nil
	case s.HasField(schema.ColumnZPhot):
		err = source.Explain(fmt.Errorf("the rows have a z_phot, but %w, and their photometry cannot be read either: %w", notEnriched, err))
	default:
		err = source.Explain(err)
	}
	b.columns = slices.DeleteFunc(b.columns, func(name string) bool { return name == "" || !s.HasField(name) })
	return b, err
}

// binSums are over a batch, or over the catalogue.
type binSums struct {
	NZCounts
	bins    []nz.Bin
	rowBins arrow.RecordBatch // for a batch, if they are wanted
}

func (s *binSums) Release() {
	if s != nil && s.rowBins != nil {
		s.rowBins.Release()
	}
}

// compare bins the catalogue, and weights the spectra to resemble it. It writes each row's bin to the file rowBins, unless that is "".
func (b *binning) compare(ctx context.Context, known *spectra, rowBins string) (*binSums, *densityratio.Ratio, error) {
	total, draw := &binSums{bins: make([]nz.Bin, len(b.Bins)-1)}, sampler.New(comparedRows, 0)
	out := newLateOutput(catalogueAt(rowBins), b.source.Rows(), b.Progress)
	err := pipeline.Ordered(ctx, b.Workers, b.source.Batches(func(*arrow.Schema) ([]string, error) { return b.columns, nil }),
		func(batch arrow.RecordBatch) (*binSums, error) {
			defer batch.Release()
			sums, err := b.sum(batch, draw, rowBins != "")
			return sums, b.source.Explain(err)
		},
		func(sums *binSums) error {
			total.add(sums.NZCounts)
			for i := range total.bins {
				total.bins[i].Take(&sums.bins[i].Tally)
			}
			b.spare.Put(&sums.bins)
			if sums.rowBins != nil {
				return out.write(sums.rowBins)
			}
			out.progress(total.Rows, out.total)
			return nil
		})
	var ratio *densityratio.Ratio
	if err == nil {
		ratio, err = b.weigh(known, total, draw)
	}
	if rowBins != "" {
		err = out.finish(ctx, err)
	}
	return total, ratio, err
}

// sum puts a batch's rows in their bins, and offers each galaxy's features and bin to the sampler.
func (b *binning) sum(batch arrow.RecordBatch, draw *sampler.Sampler, listBins bool) (*binSums, error) {
	reading, err := schema.ResolveWeights(batch.Schema(), b.Input.WeightColumn)
	if err != nil {
		return nil, err
	}
	if err := b.checkModel(batch); err != nil {
		return nil, err
	}
	weights, stars := reading.Read(batch)
	sums, bins := &binSums{NZCounts: NZCounts{Rows: batch.NumRows()}, bins: *b.spare.Get().(*[]nz.Bin)}, slices.Repeat([]int{noBin}, int(batch.NumRows()))
	var features []float32
	err = b.eachRow(batch, func(i int, p *model.Photometry, row *model.Answer) {
		features = b.appendFeatures(features[:0], p, row)
		weight := 1.0
		if weights != nil {
			weight = weights[i]
		}
		switch bin, inside := nz.Edges(b.Bins).Bin(row.ZPhot); {
		case row.Flags&schema.FlagLikelyStar != 0 || stars != nil && stars[i]:
			sums.Stars++
		case math.IsNaN(row.ZPhot):
			sums.NoRedshift++
		case !(weight > 0):
			sums.NoWeight++
		case inside && b.covered != nil && !b.covered.Covers(features):
			sums.Uncovered++
		case inside && !sums.bins[bin].Add(b.levels, row, weight):
			sums.NoRedshift++
		default:
			if bins[i] = bin; !inside {
				bins[i], weight = noBin, 1
				sums.OutsideBins++
			}
			features = append(features, float32(bins[i]))
			draw.Offer(features, weight)
		}
	})
	if err == nil && listBins {
		sums.rowBins = rowBinsOf(batch, b.id, bins)
	}
	return sums, err
}

// checkModel refuses enriched rows of another model, whose bins would not be those of the spectra.
func (b *binning) checkModel(batch arrow.RecordBatch) error {
	for _, c := range batch.Schema().FieldIndices(schema.ColumnModel) {
		for i := range int(batch.NumRows()) {
			if id := batch.Column(c).ValueStr(i); id != b.modelID && batch.Column(c).IsValid(i) && strings.TrimSpace(id) != b.modelID {
				return fmt.Errorf("the rows were enriched by model %.40q, not by %s: give that model, or the rows as they were before", id, b.modelID)
			}
		}
	}
	return nil
}

// weigh gives each bin its spectra, and its uncovered share.
func (b *binning) weigh(known *spectra, total *binSums, draw *sampler.Sampler) (*densityratio.Ratio, error) {
	rows, weights := draw.Sample()
	if len(weights) == 0 {
		return nil, b.source.Explain(fmt.Errorf("there are no galaxies to bin: %s", total.Describe()))
	}
	target, bins := densityratio.Sample{Width: known.Width, Weights: weights}, []int(nil)
	for row := range slices.Chunk(rows, known.Width+1) {
		target.Features, bins = append(target.Features, row[:known.Width]...), append(bins, int(row[known.Width]))
	}
	// Only the weights within a bin matter. Steps between bins would give a few spectra near the edges most of the weight.
	for i, bin := range bins {
		if bin != noBin {
			weights[i] *= float64(total.bins[bin].Rows) / total.bins[bin].Weight
		}
	}
	ratio, err := densityratio.Fit(known.Sample, target)
	if err != nil {
		return nil, setting.Errorf("%w: check the units and magnitude system of both, or give %s of galaxies like those in %s", err, settingSpectra, b.source.Name())
	}
	if !slices.ContainsFunc(total.bins, func(bin nz.Bin) bool { return bin.Rows > 0 }) {
		return nil, setting.Errorf("every bin is empty: no galaxy has a z_phot from %g to %g; give other %s", b.Bins[0], b.Bins[len(b.Bins)-1], settingBins)
	}
	for i, weight := range ratio.Weights {
		if bin, inside := nz.Edges(b.Bins).Bin(known.zPhot[i]); inside {
			s := &total.bins[bin].Spectra
			s.Z, s.ZMean, s.Weights = append(s.Z, known.z[i]), append(s.ZMean, known.zMean[i]), append(s.Weights, weight)
		}
	}
	sampled := make([]float64, len(total.bins))
	for i, bin := range bins {
		if bin != noBin {
			if sampled[bin] += weights[i]; b.covered == nil && !ratio.Covers(target.Row(i)) {
				total.bins[bin].Uncovered += weights[i]
			}
		}
	}
	for i, weight := range sampled {
		total.bins[i].Uncovered /= max(weight, math.SmallestNonzeroFloat64)
	}
	return ratio, nil
}
