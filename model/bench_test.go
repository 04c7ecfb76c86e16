package model_test

import (
	"fmt"
	"testing"

	"github.com/photoz/photoz/model"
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
