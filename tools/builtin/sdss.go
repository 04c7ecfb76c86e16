package main

import (
	"fmt"
	"iter"
	"math"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/schema"
)

// A part is one catalogue of the SDSS training set, with the weight of each of its rows.
type part struct {
	path   string
	input  schema.Options
	weight float32
}

var sdssParts = []part{
	{"sdss/train.parquet", schema.Options{}, 1},
	{"as_published/sdss_modelflux.fits", schema.Options{Columns: "MODELFLUX"}, 1},
	// These reach fainter and further, but their photometry is older.
	{"as_published/sdss_2003_nanomaggies.fits", schema.Options{Unit: "nanomaggies"}, 0.25},
}

// sdssRows reads the parts, each in its own way, as one catalogue of dereddened fluxes.
func sdssRows(folder string) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		for _, p := range sdssParts {
			if !yield(p.read(folder)) {
				return
			}
		}
	}
}

func (p part) read(folder string) (arrow.RecordBatch, error) {
	survey, err := schema.Preset("sdss")
	if err != nil {
		return nil, err
	}
	source, err := catalog.Open([]string{filepath.Join(folder, p.path)}, catalog.Options{})
	if err != nil {
		return nil, err
	}
	defer source.Close()
	layout := survey.Layout()
	reading, err := schema.Resolve(source.Schema(), layout, p.input)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.path, err)
	}

	out, tile := array.NewRecordBuilder(memory.DefaultAllocator, fluxSchema(layout.Bands)), schema.NewTile(layout)
	defer out.Release()
	for batch, err := range source.Batches(nil) {
		if err != nil {
			return nil, err
		}
		labels, err := schema.ReadLabels(batch, layout, p.input)
		if err != nil {
			return nil, err
		}
		for row, z := range labels.Z {
			lane := row % kernel.Lanes
			if lane == 0 {
				reading.Normalise(batch, row, tile)
			}
			values := []float32{float32(z), p.weight}
			for b := range tile.Flux {
				flux, sigma := tile.Flux[b][lane], tile.Err[b][lane]
				if math.IsInf(float64(sigma), 1) {
					flux = float32(math.NaN())
				}
				values = append(values, flux, sigma)
			}
			for k, value := range values {
				out.Field(k).(*array.Float32Builder).Append(value)
			}
		}
		batch.Release()
	}
	return out.NewRecordBatch(), nil
}

func fluxSchema(bands []string) *arrow.Schema {
	float, unit := arrow.PrimitiveTypes.Float32, arrow.NewMetadata([]string{"unit"}, []string{"uJy"})
	fields := []arrow.Field{{Name: "z_spec", Type: float}, {Name: "weight", Type: float}}
	for _, band := range bands {
		fields = append(fields, arrow.Field{Name: "flux_" + band, Type: float, Metadata: unit}, arrow.Field{Name: "flux_err_" + band, Type: float, Metadata: unit})
	}
	return arrow.NewSchema(fields, nil)
}
