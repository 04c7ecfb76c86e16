package parquet

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"pgregory.net/rapid"

	"github.com/photoz/photoz/catalog/internal/columnar"
	"github.com/photoz/photoz/catalog/internal/formattest"
	"github.com/photoz/photoz/internal/arrowtest"
	"github.com/photoz/photoz/internal/table"
)

var parquetFormat = formattest.Format{Name: "parquet", Create: NewWriter, Open: Open}

func appendRandom(t *rapid.T, b array.Builder, nullable bool) {
	if nullable && rapid.IntRange(0, 3).Draw(t, "null") == 0 {
		b.AppendNull()
		return
	}
	switch b := b.(type) {
	case *array.Int64Builder:
		b.Append(rapid.Int64().Draw(t, "int"))
	case *array.Int16Builder:
		b.Append(rapid.Int16().Draw(t, "short"))
	case *array.Float32Builder:
		b.Append(rapid.Float32().Draw(t, "float"))
	case *array.StringBuilder:
		b.Append(rapid.StringN(0, 3, -1).Draw(t, "text"))
	case *array.ListBuilder:
		b.Append(true)
		for range rapid.IntRange(0, 3).Draw(t, "length") {
			appendRandom(t, b.ValueBuilder(), b.Type().(*arrow.ListType).ElemField().Nullable)
		}
	}
}

func TestParquetRoundTrip(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	f32 := arrow.PrimitiveTypes.Float32
	types := rapid.SampledFrom([]arrow.DataType{
		arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Int16, f32, arrow.BinaryTypes.String,
		arrow.ListOf(f32), arrow.ListOfNonNullable(f32), arrow.ListOf(arrow.BinaryTypes.String),
	})
	rapid.Check(t, func(r *rapid.T) {
		fields := make([]arrow.Field, rapid.IntRange(1, 5).Draw(r, "columns"))
		for i := range fields {
			fields[i] = arrow.Field{Name: fmt.Sprint("c", i), Type: types.Draw(r, "type"), Nullable: rapid.Bool().Draw(r, "nullable")}
		}
		b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
		for range rapid.IntRange(0, 100).Draw(r, "rows") {
			for i, f := range fields {
				appendRandom(r, b.Field(i), f.Nullable)
			}
		}
		batch := b.NewRecordBatch()
		var out bytes.Buffer
		w, err := NewWriter(&out, batch.Schema())
		if err != nil {
			r.Fatal(err)
		}
		w.(*writer).groupLimit = rapid.Int64Range(1, 2000).Draw(r, "group")
		for start := int64(0); start < batch.NumRows(); {
			end := rapid.Int64Range(start+1, batch.NumRows()).Draw(r, "end")
			if err := w.Write(batch.NewSlice(start, end)); err != nil {
				r.Fatal(err)
			}
			start = end
		}
		if err := w.Close(); err != nil {
			r.Fatal(err)
		}
		got, err := parquetFormat.Read(out.Bytes(), nil)
		if err != nil || arrowtest.Rows(t, got...) != arrowtest.Rows(t, batch) {
			r.Fatalf("read %v, %v", got, err)
		}
	})
}

func TestManyPagesAndAFullDictionary(t *testing.T) {
	var texts []string
	for i := range 40_000 {
		texts = append(texts, fmt.Sprintf(`"%019d"`, i/3), "null")
	}
	batch := arrowtest.Column(t, arrow.BinaryTypes.String, "["+strings.Join(texts, ",")+"]")
	parquetFormat.Check(t, parquetFormat.Write(t, batch), arrowtest.Rows(t, batch))
	batch = arrowtest.Catalogue(2000, 50)
	parquetFormat.Check(t, parquetFormat.Write(t, batch, batch), arrowtest.Rows(t, batch, batch))
}

func TestLongListsWithFlatTails(t *testing.T) {
	b := array.NewListBuilder(memory.DefaultAllocator, arrow.PrimitiveTypes.Float32)
	for row := range 1500 {
		if b.Append(row%411 != 7); row%411 != 7 {
			values := make([]float32, 300)
			for k := range 40 {
				values[row%250+k] = float32(row*k) / 7
			}
			b.ValueBuilder().(*array.Float32Builder).AppendValues(values, nil)
		}
	}
	lists := b.NewArray()
	batch := array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "x", Type: lists.DataType(), Nullable: true}}, nil), []arrow.Array{lists}, 1500)
	data := parquetFormat.Write(t, batch)
	if parquetFormat.Check(t, data, arrowtest.Rows(t, batch)); len(data) > 1500*300 {
		t.Errorf("the file has %d bytes", len(data))
	}
}

func TestIndicesOfEveryWidth(t *testing.T) {
	for _, words := range []int{1, 2, 3, 5, 9, 17, 33, 65, 129, 256} {
		var texts []string
		for i := range 3*words + 11 {
			texts = append(texts, fmt.Sprintf(`"w%d"`, i*i%(2*words)%words), fmt.Sprintf(`"w%d"`, i%words))
		}
		batch := arrowtest.Column(t, arrow.BinaryTypes.String, "["+strings.Join(texts, ",")+"]")
		parquetFormat.Check(t, parquetFormat.Write(t, batch), arrowtest.Rows(t, batch))
	}
}

func TestLabelsThatLookAlike(t *testing.T) {
	labels := `"", "a", "a\u0000", "12345678", "123456789", "12345678-one-12345678", "12345678-two-12345678"`
	batch := arrowtest.Column(t, arrow.BinaryTypes.String, "["+labels+","+labels+","+labels+"]")
	parquetFormat.Check(t, parquetFormat.Write(t, batch), arrowtest.Rows(t, batch))
}

func TestOneRowBatchesShareARowGroup(t *testing.T) {
	batch := arrowtest.Catalogue(100, 19)
	var rows []arrow.RecordBatch
	for i := range batch.NumRows() {
		rows = append(rows, batch.NewSlice(i, i+1))
	}
	if !bytes.Equal(parquetFormat.Write(t, rows...), parquetFormat.Write(t, batch)) {
		t.Error("the file depends on how its rows were batched")
	}
}

func TestStatistics(t *testing.T) {
	bytesOf := func(v ...float64) []byte { return arrow.GetBytes(v) }
	for values, want := range map[string][]byte{
		`[2, null, -1, 7, 3]`:  bytesOf(-1, 7),
		`[0, null]`:            bytesOf(math.Copysign(0, -1), 0),
		`[1, "NaN", 5, null]`:  nil,
		`["NaN", null]`:        nil,
		`[null]`:               nil,
		`["-Inf", null, 1e30]`: bytesOf(math.Inf(-1), 1e30),
	} {
		r, err := file.NewParquetReader(bytes.NewReader(parquetFormat.Write(t, arrowtest.Column(t, arrow.PrimitiveTypes.Float64, values))))
		if err != nil {
			t.Fatal(err)
		}
		s := r.MetaData().RowGroups[0].Columns[0].MetaData.Statistics
		if !bytes.Equal(append(s.MinValue, s.MaxValue...), want) || s.GetNullCount() != 1 {
			t.Errorf("%s: got %v", values, s)
		}
	}
}

// Long columns of float32 are searched by a kernel, and their ends by a loop.
func TestStatisticsOfManyFloats(t *testing.T) {
	for _, odd := range []float32{-7, 1e9, float32(math.Inf(1)), float32(math.NaN())} {
		for _, at := range []int{0, 300, 699} {
			values := make([]float32, 700)
			for i := range values {
				values[i] = float32(1 + i*37%101)
			}
			values[at] = odd
			want := arrow.GetBytes([]float32{slices.Min(values), slices.Max(values)})
			if math.IsNaN(float64(odd)) {
				want = nil
			}
			var e numbers[float32]
			e.observe(values)
			if least, greatest := e.bounds(); !bytes.Equal(append(least, greatest...), want) {
				t.Errorf("with %g at %d, the bounds are %v and %v", odd, at, least, greatest)
			}
		}
	}
}

// libraryFile writes with pqarrow's defaults: dictionary pages, and here Snappy.
func libraryFile(t testing.TB, batch arrow.RecordBatch, groupRows int64) []byte {
	var out bytes.Buffer
	whole := array.NewTableFromRecords(batch.Schema(), []arrow.RecordBatch{batch})
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy))
	if err := pqarrow.WriteTable(whole, &out, groupRows, properties, pqarrow.DefaultWriterProps()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestWideParquetIsReadInLittleMemory(t *testing.T) {
	const width, groupRows, rows = 300, 15_000, 16_000
	fields, columns := make([]arrow.Field, width), make([]arrow.Array, width)
	for i, values := 0, arrow.GetData[int64](formattest.RandomBytes(8*width*rows)); i < width; i++ {
		columns[i] = table.Numbers(arrow.PrimitiveTypes.Int64, values[i*rows:][:rows], table.Nulls{})
		fields[i] = arrow.Field{Name: fmt.Sprint("c", i), Type: columns[i].DataType()}
	}
	wide := array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, rows)
	data := libraryFile(t, wide, groupRows)
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the library's pools
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before, done := heap(), int64(0)
	r, err := Open(bytes.NewReader(data), arrowtest.Allocator(t))
	if err != nil {
		t.Fatal(err)
	}
	for batch, err := range r.Batches(nil) {
		if err != nil {
			t.Fatal(err)
		}
		if grown := heap() - before; grown > len(data)/2 || !array.RecordEqual(batch, wide.NewSlice(done, done+batch.NumRows())) {
			t.Fatalf("at row %d, wrong values or %d bytes in memory for a file of %d", done, grown, len(data))
		}
		done += batch.NumRows()
		batch.Release()
	}
	if done != rows {
		t.Errorf("%d rows were read", done)
	}
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	if _, err := parquetFormat.Read(data, nil); err == nil || !strings.Contains(err.Error(), "set TMPDIR") {
		t.Errorf("without a temporary folder: %v", err)
	}
}

func TestDamagedDictionaryPages(t *testing.T) {
	for _, batch := range []arrow.RecordBatch{
		arrowtest.Column(t, arrow.BinaryTypes.String, `["a", "b", null, "a"]`),
		arrowtest.Column(t, arrow.ListOf(arrow.PrimitiveTypes.Float64), `[[1, 2], null, [1]]`),
	} {
		refused := arrowtest.Damage(t, libraryFile(t, batch, batch.NumRows()), 300<<20, func(data []byte) error {
			_, err := parquetFormat.Read(data, nil)
			return err
		})
		if refused == 0 {
			t.Error("no damage was noticed")
		}
	}
}

func perRow(b *testing.B, rows int64) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(int64(b.N)*rows), "ns/row")
}

func BenchmarkWriteParquet(b *testing.B) {
	for _, list := range []int{19, 300} {
		batch := arrowtest.Catalogue(columnar.BatchRows, list)
		b.Run(fmt.Sprint("list=", list), func(b *testing.B) {
			w, err := NewWriter(io.Discard, batch.Schema())
			for err == nil && b.Loop() {
				err = w.Write(batch)
			}
			if err != nil {
				b.Fatal(err)
			}
			perRow(b, columnar.BatchRows)
		})
	}
}

func BenchmarkReadParquet(b *testing.B) {
	batch := arrowtest.Catalogue(500_000, 0)
	for name, data := range map[string][]byte{"ours": parquetFormat.Write(b, batch), "library": libraryFile(b, batch, batch.NumRows())} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r, err := Open(bytes.NewReader(data), memory.DefaultAllocator)
				if err != nil {
					b.Fatal(err)
				}
				for batch, err := range r.Batches(nil) {
					if err != nil {
						b.Fatal(err)
					}
					batch.Release()
				}
			}
			perRow(b, batch.NumRows())
		})
	}
}
