package main

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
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
	// shifts are magnitudes to add to ugriz, which put the part on the scale of the first two parts:
	// model magnitudes, dereddened as the releases before DR13 did it.
	shifts [5]float64
	weight float32
	// dimming, if set, takes only the rows of those classes, each made fainter by up to so many magnitudes.
	dimming map[schema.Class]float64
	// classOf labels a row of a part that has no classes.
	classOf func(uMinusG float64) schema.Class
}

// classWeights give stars about the say that they have among SDSS's spectra.
var classWeights = map[schema.Class]float32{schema.ClassStar: 4, schema.ClassQuasar: 1.5, schema.ClassGalaxy: 1, schema.ClassUnknown: 1}

// laterRelease is the difference between the offsets from the templates of a recent sample and of the first part.
var laterRelease = [5]float64{0.022, 0.018, 0, 0.008, -0.002}

// skyNoise is that of a point source in ugriz, in µJy: a fifth of the flux at the survey's 5σ limits.
var skyNoise = [5]float64{1.05, 0.42, 0.6, 0.96, 3.8}

// dim multiplies a point source's flux by gain. The part of its variance that is not the sky's falls in proportion.
// An error of 0 was not given, and stays so.
func dim(flux, sigma, gain, sky float64, random *rand.Rand) (float64, float64) {
	if sigma == 0 {
		return gain*flux + sky*math.Sqrt(1-gain*gain)*random.NormFloat64(), 0
	}
	sky = min(sky, sigma)
	variance := sky*sky + (sigma*sigma-sky*sky)*gain
	return gain*flux + math.Sqrt(variance-gain*gain*sigma*sigma)*random.NormFloat64(), math.Sqrt(variance)
}

func galaxies(float64) schema.Class { return schema.ClassGalaxy }

// sdssParts leaves out the BOSS sample, whose colours are 0.04 to 0.2 mag redder than these at the same redshifts.
var sdssParts = []part{
	{path: "sdss/train.parquet", weight: 2, classOf: galaxies},
	{path: "as_published/sdss_modelflux.fits", input: schema.Options{Columns: "MODELFLUX"}, weight: 1, classOf: galaxies},
	{path: "sdss_classes/train.parquet", shifts: laterRelease, weight: 0.5},
	// The stars and quasars with spectra are bright. Their colours hardly depend on their brightness, so fainter copies stand in for the others.
	{path: "sdss_classes/train.parquet", shifts: laterRelease, weight: 0.15, dimming: map[schema.Class]float64{schema.ClassStar: 4, schema.ClassQuasar: 2}},
	{path: "sdss_stars/train.parquet", shifts: laterRelease, weight: 0.25, dimming: map[schema.Class]float64{schema.ClassStar: 5}},
	// These reach fainter and further, but their photometry is older. The shifts match their
	// red galaxies' colours to those of the other parts at the same redshifts.
	{
		path: "as_published/sdss_2003_nanomaggies.fits", input: schema.Options{Unit: "nanomaggies"},
		shifts: [5]float64{0.17, 0.03, 0, -0.01, -0.02}, weight: 0.2,
		classOf: func(uMinusG float64) schema.Class {
			if uMinusG > 0.6 {
				return schema.ClassGalaxy
			}
			return schema.ClassUnknown // as blue as a quasar, and perhaps one
		},
	},
}

// sdssRows reads the parts, each in its own way, as one catalogue of dereddened fluxes.
func sdssRows(folder string) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		survey, err := schema.Preset("sdss")
		if err != nil {
			yield(nil, err)
			return
		}
		for _, p := range sdssParts {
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
	random := rand.New(rand.NewPCG(1, 1))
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
				class = p.classOf(2.5 * math.Log10(float64(tile.Flux[1][lane]/max(tile.Flux[0][lane], 1e-9))))
			}
			most, dimmed := p.dimming[class]
			if p.dimming != nil && !dimmed {
				continue
			}
			gain := math.Pow(10, -0.4*most*random.Float64())
			values := []float32{float32(z), p.weight * classWeights[class]}
			for b := range tile.Flux {
				factor := float32(math.Pow(10, -0.4*p.shifts[b]))
				flux, sigma := factor*tile.Flux[b][lane], factor*tile.Err[b][lane]
				if math.IsInf(float64(sigma), 1) {
					flux = float32(math.NaN())
				} else if dimmed {
					f, s := dim(float64(flux), float64(sigma), gain, skyNoise[b], random)
					flux, sigma = float32(f), float32(s)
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
