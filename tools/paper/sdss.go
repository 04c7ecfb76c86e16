package main

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"gonum.org/v1/plot"

	"github.com/photoz/photoz/internal/simulate"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
)

type sdssResult struct {
	Train        int
	All, Distant score   // Distant is from z = 0.25 to 0.35
	Stars        score   // of the rows whose class is a star
	StarsRight   float64 // the share of rows on the right side of p_star = 0.5
	panel        *plot.Plot
}

func (s *study) sdss(ctx context.Context) error {
	var errs []error
	file := func(name string) sample {
		catalogue, err := read(filepath.Join(s.data, name))
		errs = append(errs, err)
		return catalogue
	}
	train, test := file("sdss/train.parquet"), file("sdss/test.parquet")
	starsTrain, starsTest := file("sdss_stars/train.parquet"), file("sdss_stars/test.parquet")
	fluxes := file("as_published/sdss_modelflux.fits")
	mixed, err := simulated(simulate.Options{Survey: "sdss", Rows: 17_000, Seed: 1, Stars: 0.1})
	if err := errors.Join(append(errs, err)...); err != nil {
		return err
	}
	fluxes = withAperture(fluxes)
	half := fluxes.len() / 2
	shape := []string{simulate.ColumnPointSource, simulate.ColumnR50, simulate.ColumnR90}

	s.SDSS = map[string]sdssResult{}
	for _, e := range []struct {
		name, title string
		train, test sample
		extras      []string
	}{
		{"galaxies", "real galaxies", train, test, nil},
		{"few", "", train.rows(0, 500), test, nil},
		{"stars", "real, with stars", starsTrain, starsTest, nil},
		{"fluxes", "", fluxes.rows(0, half), fluxes.rows(half, fluxes.len()), nil},
		{"aperture", "", fluxes.rows(0, half), fluxes.rows(half, fluxes.len()), []string{apertureColumn}},
		{"mock5", "simulated, 5 inputs", mixed.rows(0, mockRows), mixed.rows(mockRows, mixed.len()), nil},
		{"mock8", "simulated, 8 inputs", mixed.rows(0, mockRows), mixed.rows(mockRows, mixed.len()), shape},
	} {
		var input schema.Options
		if e.train.Schema().HasField("MODELFLUX") {
			input.Columns = "MODELFLUX"
		}
		m, err := e.train.train(ctx, model.TrainOptions{Survey: "sdss", Extras: e.extras, Input: input})
		if err != nil {
			return err
		}
		out, err := e.test.enriched(m, model.Options{Input: input})
		if err != nil {
			return err
		}
		labels, err := schema.ReadLabels(e.test.RecordBatch, m.Layout(), input)
		if err != nil {
			return err
		}
		z := out.numbers(schema.ColumnZANN)
		r := sdssResult{
			Train: e.train.len(), All: scoreOf(z, labels.Z), Distant: scoreWithin(z, labels.Z, 0.25, 0.35),
			panel: against(e.title, labels.Z, z, 0.5),
		}
		if m.Card().Stars {
			r.scoreStars(out, labels)
		}
		s.SDSS[e.name] = r
	}
	return s.save("sdss",
		[]*plot.Plot{s.SDSS["galaxies"].panel, s.SDSS["stars"].panel}, []*plot.Plot{s.SDSS["mock5"].panel, s.SDSS["mock8"].panel})
}

func (r *sdssResult) scoreStars(out sample, labels schema.Labels) {
	z := out.numbers(schema.ColumnZANN)
	for i, p := range out.numbers(schema.ColumnPStar) {
		star := labels.Class[i] == schema.ClassStar
		if star && p > 0.5 || !star && p <= 0.5 {
			r.StarsRight += 1 / float64(len(z))
		}
		if !star {
			z[i] = math.NaN()
		}
	}
	r.Stars = scoreOf(z, labels.Z)
}

const apertureColumn = "petro_less_model"

// withAperture adds the Petrosian less the model magnitude in r, which depends on a galaxy's profile.
func withAperture(s sample) sample {
	inR := func(name string, row int) float64 {
		list := s.column(name).(array.ListLike)
		start, _ := list.ValueOffsets(row)
		return float64(list.ListValues().(*array.Float32).Value(int(start) + 2))
	}
	b := array.NewFloat32Builder(memory.DefaultAllocator)
	for row := range s.len() {
		b.Append(float32(2.5 * math.Log10(inR("MODELFLUX", row)/inR("PETROFLUX", row))))
	}
	metadata := s.Schema().Metadata()
	fields := append(s.Schema().Fields(), arrow.Field{Name: apertureColumn, Type: arrow.PrimitiveTypes.Float32})
	return sample{array.NewRecordBatch(arrow.NewSchema(fields, &metadata), append(slices.Clone(s.Columns()), b.NewArray()), s.NumRows())}
}
