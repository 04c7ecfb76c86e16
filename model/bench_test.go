package model_test

import (
	"fmt"
	"testing"

	"github.com/photoz/photoz/fitter"
	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/model/internal/infer"
	format "github.com/photoz/photoz/model/internal/stored"
	"github.com/photoz/photoz/nn"
	"github.com/photoz/photoz/schema"
)

func BenchmarkEnrich(b *testing.B) {
	for _, name := range model.BuiltinNames() {
		for _, c := range []struct {
			rows int
			pdf  bool
		}{{100, false}, {8192, false}, {8192, true}} {
			b.Run(fmt.Sprintf("%s/rows=%d/pdf=%t", name, c.rows, c.pdf), func(b *testing.B) {
				enricher, batch := must(must(model.Load(name)).NewEnricher(model.Options{PDF: c.pdf})), mock(name, c.rows, 7)
				for b.Loop() {
					out, _, err := enricher.Enrich(batch.RecordBatch)
					must(out, err).Release()
				}
				b.ReportMetric(float64(b.N*c.rows)/b.Elapsed().Seconds(), "rows/s")
			})
		}
	}
}

// A survey is real rows, and a model of the default recipe for them. Brief training gives the same shapes.
type survey struct {
	*format.Model
	views []*infer.View
}

func newSurvey(b *testing.B, name string) survey {
	b.Helper()
	file, o := name+"/train.parquet", model.TrainOptions{Survey: name}
	if filters := map[string]func(testing.TB) map[string]fitter.Filter{"dc2": dc2Filters, "zcosmos": zcosmosFilters, "jwst": jwstFilters, "zfourge": zfourgeFilters}[name]; filters != nil {
		o = model.TrainOptions{Filters: filters(b)}
	}
	if o.Epochs = 1; name == "zfourge" {
		file, o.Input.ZColumn = "zfourge/all.parquet", "ref_z"
	}
	rows := public(b, file)
	m := must(rows.train(o))
	s, reading := survey{Model: contentOf(m)}, must(must(m.NewEnricher(model.Options{Keep: []string{}})).Reading(rows.Schema()))
	for start := 0; start < 30*kernel.Lanes; start += kernel.Lanes {
		tile, view := schema.NewTile(s.Input.Layout()), infer.NewView(&s.Photometry)
		reading.Normalise(rows.RecordBatch, start, tile)
		view.Load(tile)
		s.views = append(s.views, view)
	}
	return s
}

func (s survey) time(b *testing.B, step func(*infer.View)) {
	b.Helper()
	for b.Loop() {
		for _, view := range s.views {
			step(view)
		}
	}
	b.ReportMetric(float64(b.N*len(s.views)*kernel.Lanes)/b.Elapsed().Seconds(), "rows/s")
}

// BenchmarkFit times the best template and a normalised p(z) on the whole grid.
func BenchmarkFit(b *testing.B) {
	for _, name := range []string{"sdss", "dc2", "zcosmos", "jwst", "zfourge"} {
		b.Run(name, func(b *testing.B) {
			s := newSurvey(b, name)
			f, n := must(fitter.New(s.Setup())), s.Redshifts.N
			r, p, cdf := f.NewResult(), make([]kernel.Vec, n), make([]kernel.Vec, n)
			var one, total, none kernel.Vec
			kernel.Fill(&one, 1)
			s.time(b, func(v *infer.View) {
				f.FitPDF(r, v.Flux, v.Err, v.Magnitude)
				r.Density(p, cdf, &total, &one)
				kernel.Div(&total, &one, &total)
				kernel.Mix(p, p, p, &total, &none)
			})
			b.ReportMetric(float64(f.Grid.Bands), "bands")
			b.ReportMetric(float64(len(f.Grid.Templates)), "templates")
			b.ReportMetric(float64(n), "redshifts")
		})
	}
}

// BenchmarkNetworks times the default recipe's step from inputs to Gaussians and classes.
func BenchmarkNetworks(b *testing.B) {
	s := newSurvey(b, "dc2")
	d := &nn.Density{Heads: s.DensityHeads(), Members: must(format.Committee(s.Density.Members))}
	mixture, scratch, inputs := d.NewMixture(), new(nn.Scratch), map[*infer.View][]kernel.Vec{}
	for _, v := range s.views {
		inputs[v] = make([]kernel.Vec, d.Members[0].Widths.Inputs())
		infer.NewFeatures(s.Density).Fill(inputs[v], v)
	}
	s.time(b, func(v *infer.View) { d.Predict(mixture, inputs[v], scratch) })
}
