package job_test

import (
	"path/filepath"
	"testing"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/internal/simulate"
	"github.com/photoz/photoz/job"
	"github.com/photoz/photoz/model"
)

func writeMock(b *testing.B, rows int, seed uint64) []string {
	path := filepath.Join(b.TempDir(), "mock.parquet")
	mock, err := simulate.New(simulate.Options{Survey: "sdss", Rows: rows, Seed: seed})
	if err != nil {
		b.Fatal(err)
	}
	out, err := catalog.Create(path, mock.Schema())
	if err != nil {
		b.Fatal(err)
	}
	for batch, err := range mock.Batches() {
		if err != nil || out.Write(batch) != nil {
			b.Fatal("writing the mock: ", err)
		}
		batch.Release()
	}
	if err := out.Commit(); err != nil {
		b.Fatal(err)
	}
	return []string{path}
}

// BenchmarkJobs shows that an n(z) takes no longer than the redshifts alone.
func BenchmarkJobs(b *testing.B) {
	galaxies, spectra := writeMock(b, 1_000_000, 1), writeMock(b, 3000, 2)
	m, err := model.Load("sdss")
	if err != nil {
		b.Fatal(err)
	}
	b.Run("estimate", func(b *testing.B) {
		for b.Loop() {
			enricher, err := m.NewEnricher(model.Options{})
			if err == nil {
				_, err = job.Estimate(b.Context(), enricher, galaxies, filepath.Join(b.TempDir(), "out.parquet"), job.EstimateOptions{})
			}
			if err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("nz", func(b *testing.B) {
		for b.Loop() {
			if _, err := job.NZ(b.Context(), m, galaxies, job.NZOptions{Spectra: spectra, Bins: []float64{0, 0.05, 0.1, 0.15, 0.2, 0.3, 1}}); err != nil {
				b.Fatal(err)
			}
		}
	})
}
