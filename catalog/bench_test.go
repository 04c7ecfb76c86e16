package catalog

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/internal/table"
)

const benchmarkBatches = 16

// photometry is an id and eleven float32 columns, like magnitudes and errors.
func photometry() []arrow.RecordBatch {
	const rows = 8192
	random := rand.New(rand.NewPCG(1, 2))
	ids := make([]int64, rows)
	for i := range ids {
		ids[i] = 1237671764786807001 + random.Int64N(1e12)
	}
	fields := []arrow.Field{table.Field("id", arrow.PrimitiveTypes.Int64, "", "")}
	columns := []arrow.Array{table.Numbers(fields[0].Type, ids, table.Nulls{})}
	for c := range 11 {
		values := make([]float32, rows)
		for i := range values {
			if values[i] = 16 + 8*random.Float32(); c >= 5 {
				values[i] = float32(math.Pow(10, -2.5*random.Float64()))
			}
		}
		fields = append(fields, table.Field(fmt.Sprint("c", c), arrow.PrimitiveTypes.Float32, "", ""))
		columns = append(columns, table.Numbers(arrow.PrimitiveTypes.Float32, values, table.Nulls{}))
	}
	return slices.Repeat([]arrow.RecordBatch{array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, rows)}, benchmarkBatches)
}

func benchmarkFormats(b *testing.B, run func(path string, batches []arrow.RecordBatch)) {
	batches := photometry()
	for _, ext := range []string{"parquet", "arrow", "fits", "csv"} {
		b.Run(ext, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "table."+ext)
			must(0, save(path, batches...))
			for b.Loop() {
				run(path, batches)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(int64(b.N)*benchmarkBatches*batches[0].NumRows()), "ns/row")
		})
	}
}

func BenchmarkRead(b *testing.B) {
	benchmarkFormats(b, func(path string, _ []arrow.RecordBatch) {
		source := must(Open([]string{path}, Options{}))
		for batch, err := range source.Batches(nil) {
			must(batch, err).Release()
		}
		must(0, source.Close())
	})
}

func BenchmarkWrite(b *testing.B) {
	benchmarkFormats(b, func(path string, batches []arrow.RecordBatch) { must(0, save(path, batches...)) })
}
