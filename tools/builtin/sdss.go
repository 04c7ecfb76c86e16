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

// A part is one catalogue of the SDSS training set.
type part struct {
	path  string
	input schema.Options
	// shifts are magnitudes to add to ugriz, which put the part on the scale of today's dereddened model magnitudes.
	shifts [5]float64
	weight float32
	// classOf labels a row of a part that has no classes.
	classOf func(z, uMinusG float64) schema.Class
}

// Releases before DR13 took A_r as 2.751·E(B−V), and the preset takes it as 2.285.
const earlyExtinctionR = 2.751

// rescaled undoes the early releases' larger correction for extinction, at the samples' median E(B−V) of 0.026.
var rescaled = [5]float64{0.024, 0.013, 0.012, 0.010, 0.006}

// classWeights give stars about the say that they have among SDSS's spectra.
var classWeights = map[schema.Class]float32{schema.ClassStar: 3, schema.ClassQuasar: 1.5, schema.ClassGalaxy: 1, schema.ClassUnknown: 1}

// sdssParts leaves out the BOSS sample, whose colours are 0.05 to 0.2 mag redder than these at the same redshifts.
func sdssParts(survey schema.Survey) []part {
	perExtinctionR := map[string]float64{}
	for _, band := range survey.Bands {
		perExtinctionR[band.Name] = band.Extinction / earlyExtinctionR
	}
	galaxies := func(float64, float64) schema.Class { return schema.ClassGalaxy }
	return []part{
		{path: "sdss/train.parquet", shifts: rescaled, weight: 2, classOf: galaxies},
		{path: "sdss_classes/train.parquet", weight: 1},
		{
			path: "as_published/sdss_modelflux.fits", weight: 1, classOf: galaxies,
			input: schema.Options{Columns: "MODELFLUX", EBV: "EXTINCTION[2]", EBVCoefficients: perExtinctionR},
		},
		// These reach fainter and further, but their photometry is older. The shifts match their
		// red galaxies' colours to those of the other parts at the same redshifts.
		{
			path: "as_published/sdss_2003_nanomaggies.fits", input: schema.Options{Unit: "nanomaggies"},
			shifts: [5]float64{0.18, 0.04, 0.012, 0, -0.012}, weight: 0.25,
			classOf: func(_, uMinusG float64) schema.Class {
				if uMinusG > 0.6 {
					return schema.ClassGalaxy
				}
				return schema.ClassUnknown // as blue as a quasar, and perhaps one
			},
		},
	}
}

// sdssRows reads the parts, each in its own way, as one catalogue of dereddened fluxes.
func sdssRows(folder string) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		survey, err := schema.Preset("sdss")
		if err != nil {
			yield(nil, err)
			return
		}
		for _, p := range sdssParts(survey) {
			if !yield(p.read(folder, survey.Layout())) {
				return
			}
		}
	}
}

func (p part) read(folder string, layout schema.Layout) (arrow.RecordBatch, error) {
	source, err := catalog.Open([]string{filepath.Join(folder, p.path)}, catalog.Options{})
	if err != nil {
		return nil, err
	}
	defer source.Close()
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
			var class schema.Class
			if p.classOf == nil {
				class = labels.Class[row]
			} else {
				class = p.classOf(z, 2.5*math.Log10(float64(tile.Flux[1][lane]/max(tile.Flux[0][lane], 1e-9))))
			}
			values := []float32{float32(z), p.weight * classWeights[class]}
			for b := range tile.Flux {
				factor := float32(math.Pow(10, -0.4*p.shifts[b]))
				flux, sigma := factor*tile.Flux[b][lane], factor*tile.Err[b][lane]
				if math.IsInf(float64(sigma), 1) {
					flux = float32(math.NaN())
				}
				values = append(values, flux, sigma)
			}
			for k, value := range values {
				out.Field(k).(*array.Float32Builder).Append(value)
			}
			out.Field(len(values)).(*array.StringBuilder).Append(class.String())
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
	return arrow.NewSchema(append(fields, arrow.Field{Name: schema.ColumnClass, Type: arrow.BinaryTypes.String}), nil)
}
