package model

import (
	"fmt"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"gonum.org/v1/gonum/floats"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/model/internal/infer"
	"github.com/photoz/photoz/schema"
)

// Explain says how one row of a batch came by its answer, which is the one that [Enricher.Enrich] gives it.
// It borrows the batch. It is for a few rows, being far slower.
func (e *Enricher) Explain(batch arrow.RecordBatch, row int) (Explanation, error) {
	if row < 0 || row >= int(batch.NumRows()) {
		return Explanation{}, fmt.Errorf("there is no row %d in a batch of %d", row, batch.NumRows())
	}
	one := batch.NewSlice(int64(row), int64(row+1))
	defer one.Release()
	values, err := e.valuesOf(one)
	if err != nil {
		return Explanation{}, err
	}
	reading, err := e.Reading(one.Schema())
	if err != nil {
		return Explanation{}, err
	}
	w := e.getWorker()
	defer e.putWorker(w)
	reading.Normalise(one, 0, w.tile)
	infer.ShiftZeroPoints(w.tile, e.zeroPoints)
	w.engine.Answer(w.tile)
	densities, fit := w.engine.Explain()

	x := Explanation{
		Values: values, Flags: []FlagMeaning{}, Bands: e.model.placedBands(),
		Z: e.model.ready.Grid().Values(), Networks: densities.Networks, Fitter: densities.Fitter, Final: densities.Final,
	}
	flags, _ := values[schema.ColumnFlags].(float64)
	for rest := uint32(flags); rest != 0; rest &= rest - 1 {
		flag := schema.Flags(1) << bits.TrailingZeros32(rest)
		x.Flags = append(x.Flags, FlagMeaning{flag.String(), flag.Meaning()})
	}
	for b := range x.Bands {
		x.Bands[b].measure(w.tile.Flux[b][0], w.engine.View.Err[b][0], w.tile.Err[b][0] == 0)
		if fit != nil {
			x.Bands[b].compare(fit.Flux[b], fit.Err[b])
		}
	}
	if fit != nil {
		x.Fit = e.model.spectrum(fit)
	}
	return x, nil
}

func (e *Enricher) valuesOf(one arrow.RecordBatch) (map[string]any, error) {
	enriched, _, err := e.Enrich(one)
	if err != nil {
		return nil, err
	}
	defer enriched.Release()
	values := map[string]any{}
	for k, column := range enriched.Columns()[int(enriched.NumCols())-len(e.added):] {
		if _, isList := column.(array.ListLike); isList || column.IsNull(0) {
			continue
		}
		// By way of its shortest text, so that a float32 gains no digits.
		name, text := e.added[k].Name, column.ValueStr(0)
		values[name] = text
		if id := column.DataType().ID(); arrow.IsFloating(id) || arrow.IsInteger(id) {
			if values[name], err = strconv.ParseFloat(text, 64); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}

func (b *BandFit) measure(flux, err float32, assumed bool) {
	if b.State = BandNotObserved; math.IsInf(float64(err), 1) {
		return
	}
	b.State, b.Flux, b.Error, b.ErrorAssumed = BandMeasured, new(float64(flux)), new(float64(err)), assumed
	if flux == 0 {
		b.State = BandNotDetected
	}
}

func (b *BandFit) compare(flux, err float64) {
	if b.Model = &flux; b.Flux != nil {
		b.Residual = new((*b.Flux - flux) / err)
	}
}

var pivotOnCard = regexp.MustCompile(`, (\d+) Å$`)

// placedBands gives the bands' names and wavelengths. Format 1 has the pivots, or the curves' names,
// only as lines of its card. Either every band is placed or none is.
func (m *Model) placedBands() []BandFit {
	bands := make([]BandFit, len(m.ready.Layout.Bands))
	for b, name := range m.ready.Layout.Bands {
		bands[b].Name = name
		if d := m.ready.Drawing; d != nil {
			bands[b].Pivot, bands[b].Blue, bands[b].Red = float64(d.Bands[b].Pivot), float64(d.Bands[b].Blue), float64(d.Bands[b].Red)
		} else if lines := m.ready.Provenance.Filters; len(lines) == len(bands) {
			if pivot := pivotOnCard.FindStringSubmatch(lines[b]); pivot != nil {
				bands[b].Pivot, _ = strconv.ParseFloat(pivot[1], 64)
			} else if curve, err := fitter.BuiltinFilter(lines[b]); err == nil {
				bands[b].Pivot = curve.Pivot()
			}
		}
	}
	if slices.ContainsFunc(bands, func(b BandFit) bool { return b.Pivot == 0 }) {
		for b := range bands {
			bands[b].Pivot = 0
		}
	}
	return bands
}

// spectrum redshifts the best template's sketch. Its scale is the median, over the bands that
// are not dark, of the fitted flux over the sketch's own.
func (m *Model) spectrum(fit *infer.Fit) *TemplateFit {
	const dark = 0.01
	s, drawing, sketch := &TemplateFit{Z: fit.Z}, m.ready.Drawing, m.ready.Templates.List[fit.Template].Sketch
	if drawing == nil || len(sketch) == 0 {
		return s
	}
	waves, flux := make([]float64, len(sketch)), make([]float64, len(sketch))
	for i, rest := range drawing.Wavelengths {
		if waves[i], flux[i] = float64(rest)*(1+fit.Z), float64(sketch[i]); !drawing.NoIGM {
			flux[i] *= fitter.Transmission(float64(rest), fit.Z)
		}
	}
	var scales []float64
	for b, band := range drawing.Bands {
		if own := meanBetween(waves, flux, float64(band.Blue), float64(band.Red)); own > 0 && fit.Flux[b] > dark*slices.Max(fit.Flux) {
			scales = append(scales, fit.Flux[b]/own)
		}
	}
	if slices.Sort(scales); scales != nil {
		floats.Scale(scales[len(scales)/2], flux)
		s.Wavelength, s.Flux = waves, flux
	}
	return s
}

// meanBetween averages a curve in ln λ, taking at each step the next point to the red.
func meanBetween(waves, values []float64, blue, red float64) (mean float64) {
	const steps = 64
	for _, wave := range floats.LogSpan(make([]float64, steps), blue, red) {
		i, _ := slices.BinarySearch(waves, wave)
		mean += values[min(i, len(values)-1)] / steps
	}
	return mean
}

// Input is what the enricher takes from a row, and how it reads it.
func (e *Enricher) Input() (schema.Layout, schema.Options) { return e.model.Layout(), e.options.Input }
