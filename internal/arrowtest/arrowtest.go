// Package arrowtest makes and compares Arrow batches in tests.
package arrowtest

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Allocator returns an allocator that fails the test if anything is unreleased at its end.
// It spoils what is released, as one that recycles memory would.
func Allocator(t *testing.T) memory.Allocator {
	mem := memory.NewCheckedAllocator(spoiling{memory.DefaultAllocator})
	t.Cleanup(func() { mem.AssertSize(t, 0) })
	return mem
}

type spoiling struct{ memory.Allocator }

func (spoiling) Free(b []byte) { memory.Set(b, 0xa5) }

// Column makes a batch of one nullable column named "x" from a JSON list.
func Column(t testing.TB, of arrow.DataType, values string) arrow.RecordBatch {
	t.Helper()
	a, _, err := array.FromJSON(memory.DefaultAllocator, of, strings.NewReader(values))
	if err != nil {
		t.Fatal(err)
	}
	return array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "x", Type: of, Nullable: true}}, nil), []arrow.Array{a}, int64(a.Len()))
}

// Rows returns the rows of the batches as lines of JSON, which do not show how the values are laid out.
func Rows(t testing.TB, batches ...arrow.RecordBatch) string {
	t.Helper()
	var out bytes.Buffer
	for _, batch := range batches {
		for i := range int(batch.NumRows()) {
			var row []any
			for _, column := range batch.Columns() {
				row = append(row, column.GetOneForMarshal(i))
			}
			if err := json.NewEncoder(&out).Encode(row); err != nil {
				t.Fatal(err)
			}
		}
	}
	return out.String()
}

// Release releases each batch.
func Release(batches []arrow.RecordBatch) {
	for _, batch := range batches {
		batch.Release()
	}
}

// Stream returns the batches as the library writes an IPC stream.
func Stream(t testing.TB, batches []arrow.RecordBatch, options ...ipc.Option) []byte {
	t.Helper()
	var out bytes.Buffer
	w := ipc.NewWriter(&out, options...)
	for _, batch := range batches {
		if err := w.Write(batch); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// Mixed returns three rows of many types, with nulls and metadata.
func Mixed(t testing.TB) arrow.RecordBatch {
	t.Helper()
	metadata := arrow.NewMetadata([]string{"photoz.flags"}, []string{`{"a":1}`})
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64},
		{Name: "mag", Type: arrow.PrimitiveTypes.Float32, Nullable: true, Metadata: arrow.NewMetadata([]string{"unit"}, []string{"mag"})},
		{Name: "ok", Type: arrow.FixedWidthTypes.Boolean, Nullable: true},
		{Name: "name", Type: arrow.BinaryTypes.StringView, Nullable: true},
		{Name: "kind", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}, Nullable: true},
		{Name: "pair", Type: arrow.StructOf(arrow.Field{Name: "a", Type: arrow.PrimitiveTypes.Int16, Nullable: true},
			arrow.Field{Name: "t", Type: arrow.FixedWidthTypes.Timestamp_us, Nullable: true}), Nullable: true},
		{Name: "pdf", Type: arrow.ListOf(arrow.PrimitiveTypes.Float32), Nullable: true},
	}, &metadata)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[
		{"id": 1, "mag": 17.5, "ok": true, "name": "longer than an inline view", "kind": "E", "pair": {"a": 1, "t": 5}, "pdf": [1, 2]},
		{"id": 2},
		{"id": 3, "mag": -1, "ok": false, "name": "", "kind": "Im", "pair": {"a": null, "t": 7}, "pdf": [null]}]`))
	if err != nil {
		t.Fatal(err)
	}
	return batch
}

// Catalogue returns rows shaped like an enriched SDSS catalogue: 12 input columns and, if list is not 0,
// 17 numbers, 3 labels and a list of that many floats.
func Catalogue(rows, list int) arrow.RecordBatch {
	fields := []arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64, Nullable: true}}
	add := func(n int, of arrow.DataType) {
		for range n {
			fields = append(fields, arrow.Field{Name: "c" + string(rune('A'+len(fields))), Type: of, Nullable: true})
		}
	}
	add(11, arrow.PrimitiveTypes.Float64)
	if list > 0 {
		add(15, arrow.PrimitiveTypes.Float32)
		add(2, arrow.PrimitiveTypes.Int32)
		add(3, arrow.BinaryTypes.String)
		add(1, arrow.ListOf(arrow.PrimitiveTypes.Float32))
	}
	random := rand.New(rand.NewPCG(1, 2))
	labels := []string{"El_B2004a", "Sbc_B2004a", "Scd_B2004a", "Im_B2004a", "SB3_B2004a"}
	b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	for i := range rows {
		for _, field := range b.Fields() {
			switch field := field.(type) {
			case *array.Int64Builder:
				field.Append(int64(i))
			case *array.Int32Builder:
				field.Append(random.Int32N(20) / 19)
			case *array.Float64Builder:
				field.Append(random.Float64())
			case *array.Float32Builder:
				field.Append(random.Float32())
			case *array.StringBuilder:
				field.Append(labels[random.IntN(len(labels))])
			case *array.ListBuilder:
				field.Append(true)
				for range list {
					field.ValueBuilder().(*array.Float32Builder).Append(random.Float32())
				}
			}
		}
	}
	return b.NewRecordBatch()
}

// Damage calls read with data changed at each offset in turn, by one byte and by a large length.
// It fails the test if a call allocates more than limit bytes, and returns how many calls gave an error.
func Damage(t testing.TB, data []byte, limit uint64, read func([]byte) error) (refused int) {
	t.Helper()
	var before, after runtime.MemStats
	for offset := range data {
		if testing.Short() && offset%7 != 0 {
			continue
		}
		runtime.ReadMemStats(&before)
		for _, patch := range [][]byte{{data[offset] ^ 0x7F}, {0xFE, 0xFF, 0xFF, 0x7F}, {0xFE, 0xFF, 0xFF, 0xFF, 0x0F}} {
			damaged := bytes.Clone(data)
			copy(damaged[offset:], patch)
			if read(damaged) != nil {
				refused++
			}
		}
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > limit {
			t.Errorf("damage at byte %d made the reader allocate %d bytes", offset, after.TotalAlloc-before.TotalAlloc)
		}
	}
	return refused
}
