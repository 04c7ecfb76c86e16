package columnar_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/catalog/internal/columnar"
	"github.com/photoz/photoz/catalog/internal/formattest"
	ipcfile "github.com/photoz/photoz/catalog/internal/ipc"
	"github.com/photoz/photoz/catalog/internal/parquet"
	"github.com/photoz/photoz/internal/arrowtest"
	"github.com/photoz/photoz/internal/plain"
	"github.com/photoz/photoz/internal/table"
)

var formats = []formattest.Format{
	{Name: "parquet", Create: parquet.NewWriter, Open: parquet.Open},
	{Name: "file", Create: ipcfile.NewFileWriter, Open: ipcfile.Open},
	{Name: "stream", Create: ipcfile.NewStreamWriter, Open: ipcfile.Open},
}

func TestEveryLayoutKeepsItsValues(t *testing.T) {
	view, f32 := arrow.BinaryTypes.StringView, arrow.PrimitiveTypes.Float32
	dictionary := func(of arrow.DataType) arrow.DataType {
		return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: of}
	}
	for _, c := range []struct {
		of            arrow.DataType
		first, second string
	}{
		{view, `["a", null, "longer than twelve bytes"]`, `[""]`},
		{arrow.BinaryTypes.BinaryView, `["AAE=", null]`, `["/w=="]`},
		{arrow.BinaryTypes.LargeString, `["a", null, ""]`, `["b"]`},
		{dictionary(arrow.BinaryTypes.String), `["a", null, "b", "a"]`, `["c", "a"]`},
		{dictionary(f32), `[1.5, null, 1.5, 2]`, `[null]`},
		{arrow.FixedSizeListOf(2, f32), `[[1, 2], null, [null, 4]]`, `[null]`},
		{arrow.FixedSizeListOf(1, view), `[["a"], null, ["b"]]`, `[[null]]`},
		{arrow.ListViewOf(f32), `[[1], null, [], [2, 3]]`, `[[]]`},
		{arrow.LargeListOf(view), `[["a"], null, [], [null, "b"]]`, `[null]`},
		{arrow.ListOf(dictionary(arrow.BinaryTypes.String)), `[["a"], ["b", null]]`, `[["c"]]`},
		{arrow.MapOf(view, f32), `[[{"key": "a", "value": 1}], null, [{"key": "b", "value": null}]]`, `[[]]`},
		{arrow.StructOf(arrow.Field{Name: "s", Type: view, Nullable: true}), `[{"s": "a"}, null, {"s": null}]`, `[{"s": "b"}]`},
		{arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, f32), `[1, 1, null, 2]`, `[3]`},
		{&arrow.Decimal128Type{Precision: 20, Scale: 2}, `["123456789012345678.91", null]`, `["-0.01"]`},
		{arrow.ListOf(arrow.FixedWidthTypes.Duration_us), `[[5, null], null]`, `[[-1]]`},
		{arrow.PrimitiveTypes.Uint32, `[4294967295, null]`, `[0]`},
		{arrow.Null, `[null, null]`, `[null]`},
	} {
		t.Run(c.of.String(), func(t *testing.T) {
			first, second := arrowtest.Column(t, c.of, c.first), arrowtest.Column(t, c.of, c.second)
			batches := []arrow.RecordBatch{first, first.NewSlice(0, 0), second, first.NewSlice(1, first.NumRows())}
			for _, f := range formats {
				f.Check(t, f.Write(t, batches...), arrowtest.Rows(t, batches...))
			}
			formats[2].Check(t, arrowtest.Stream(t, batches[:3], ipc.WithZstd()), arrowtest.Rows(t, batches[:3]...))
		})
	}
}

func TestMetadataAndChosenColumns(t *testing.T) {
	for _, f := range formats {
		data := f.Write(t, arrowtest.Mixed(t))
		f.Check(t, data, "[1,[1,2]]\n[2,null]\n[3,[null]]\n", "pdf", "id")
		batches, err := f.Read(data, nil, "mag")
		if err != nil {
			t.Fatal(err)
		}
		schema := batches[0].Schema()
		if got := fmt.Sprint(table.OwnMetadata(schema.Metadata()), schema.Field(0).Metadata.ToMap()); got != `map[photoz.flags:{"a":1}] map[unit:mag]` {
			t.Errorf("%s: metadata is %s", f.Name, got)
		}
		if _, err := f.Read(data, nil, "absent"); err == nil {
			t.Errorf("%s: read a column that is not there", f.Name)
		}
	}
}

func TestNoRows(t *testing.T) {
	for _, f := range formats {
		f.Check(t, f.Write(t, arrowtest.Mixed(t).NewSlice(0, 0)), "")
	}
}

func TestLargeBatchesAreReadInPieces(t *testing.T) {
	for _, f := range formats {
		batches, err := f.Read(f.Write(t, arrowtest.Catalogue(2*columnar.BatchRows+1, 0)), nil)
		if err != nil || len(batches) != 3 {
			t.Errorf("%s: %d batches, %v", f.Name, len(batches), err)
		}
	}
}

func TestALongStringInAnIPCDictionary(t *testing.T) {
	const rows = 5000
	text := strings.Repeat("0123456789", 10_000)
	kind := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}
	column := array.NewDictionaryArray(kind, arrowtest.Column(t, kind.IndexType, "[0"+strings.Repeat(",0", rows-1)+"]").Column(0),
		arrowtest.Column(t, kind.ValueType, `["`+text+`"]`).Column(0))
	batch := array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "x", Type: kind}}, nil), []arrow.Array{column}, rows)
	r, err := ipcfile.Open(bytes.NewReader(arrowtest.Stream(t, []arrow.RecordBatch{batch})), memory.DefaultAllocator)
	if err != nil {
		t.Fatal(err)
	}
	read := 0
	for batch, err := range r.Batches(nil) {
		if err != nil {
			t.Fatal(err)
		}
		texts := batch.Column(0).(*array.String)
		if read += texts.Len(); texts.Value(texts.Len()-1) != text || len(texts.ValueBytes()) > columnar.WorstBatchBytes {
			t.Fatalf("a wrong value, or a batch of %d bytes", len(texts.ValueBytes()))
		}
	}
	if read != rows {
		t.Errorf("%d rows were read", read)
	}
}

func TestHugeIPCBatchIsNotReadWhole(t *testing.T) {
	mixed, err := plain.Batch(arrowtest.Mixed(t), plain.Schema(arrowtest.Mixed(t).Schema()), memory.DefaultAllocator)
	if err != nil {
		t.Fatal(err)
	}
	vectors := arrowtest.Column(t, arrow.FixedSizeListOf(2, arrow.BinaryTypes.LargeString), `[["a", null], null, ["", "bc"]]`)
	fields, columns := append(mixed.Schema().Fields(), vectors.Schema().Field(0)), append(slices.Clone(mixed.Columns()), vectors.Column(0))
	for i := range columns {
		for range 17 {
			if columns[i], err = array.Concatenate([]arrow.Array{columns[i], columns[i]}, memory.DefaultAllocator); err != nil {
				t.Fatal(err)
			}
		}
	}
	// Noise keeps the batch large when it is compressed.
	const length = 3 << 17
	kind := &arrow.FixedSizeBinaryType{ByteWidth: 48}
	noise := array.NewData(kind, length, []*memory.Buffer{nil, memory.NewBufferBytes(formattest.RandomBytes(kind.ByteWidth * length))}, nil, 0, 0)
	fields, columns = append(fields, arrow.Field{Name: "noise", Type: kind}), append(columns, array.MakeFromData(noise))
	huge := array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, length)
	packedFile := func(w io.Writer, s *arrow.Schema) (columnar.Writer, error) {
		return ipc.NewFileWriter(w, ipc.WithSchema(s), ipc.WithLZ4(), ipc.WithMinSpaceSavings(0.1))
	}
	packedStream := func(w io.Writer, s *arrow.Schema) (columnar.Writer, error) {
		return ipc.NewWriter(w, ipc.WithSchema(s), ipc.WithZstd()), nil
	}
	for _, f := range []formattest.Format{formats[1], formats[2], {Name: "LZ4 file", Create: packedFile, Open: ipcfile.Open}, {Name: "zstd stream", Create: packedStream, Open: ipcfile.Open}} {
		data, mem := f.Write(t, huge, huge.NewSlice(0, 3), huge), memory.NewCheckedAllocator(memory.DefaultAllocator)
		r, err := f.Open(bytes.NewReader(data), mem)
		if err != nil {
			t.Fatal(err)
		}
		rows := int64(0)
		for batch, err := range r.Batches(nil) {
			if err != nil {
				t.Fatal(err)
			}
			start := rows
			if rows >= length+3 {
				start -= length + 3
			} else if rows >= length {
				start -= length
			}
			if !array.RecordEqual(batch, huge.NewSlice(start, start+batch.NumRows())) || mem.CurrentAlloc() > 4<<20 {
				t.Fatalf("%s: at row %d, wrong values or %d of %d bytes in memory", f.Name, rows, mem.CurrentAlloc(), len(data))
			}
			rows += batch.NumRows()
			batch.Release()
		}
		if err := r.Close(); err != nil || rows != 2*huge.NumRows()+3 {
			t.Errorf("%s: %d rows, %v", f.Name, rows, err)
		}
		mem.AssertSize(t, 0)
	}
}

func TestEveryCutIsAnError(t *testing.T) {
	for _, f := range formats {
		data := f.Write(t, arrowtest.Mixed(t), arrowtest.Mixed(t))
		for n := range data {
			if _, err := f.Read(data[:n], nil); err == nil {
				t.Fatalf("%s: read the first %d of %d bytes", f.Name, n, len(data))
			}
		}
	}
}

func TestDamageAnywhereIsSurvived(t *testing.T) {
	for _, f := range formats {
		batch := arrowtest.Mixed(t)
		refused := arrowtest.Damage(t, f.Write(t, batch), 300<<20, func(data []byte) error {
			_, err := f.Read(data, nil)
			return err
		})
		if refused == 0 {
			t.Errorf("%s: no damage was noticed", f.Name)
		}
	}
}

type fullDisk struct{}

var errFull = errors.New("no space left")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestWriteErrors(t *testing.T) {
	numbers, words := arrowtest.Column(t, arrow.PrimitiveTypes.Int32, "[1]"), arrowtest.Column(t, arrow.BinaryTypes.String, `["a"]`)
	for _, f := range formats {
		w, err := f.Create(fullDisk{}, numbers.Schema())
		if err != nil {
			t.Fatal(err)
		}
		if err := w.Write(words); err == nil || !strings.Contains(err.Error(), `"x" (utf8)`) {
			t.Errorf("%s: another type gave %v", f.Name, err)
		}
		if err := errors.Join(w.Write(numbers), w.Close()); !errors.Is(err, errFull) {
			t.Errorf("%s: a full disk gave %v", f.Name, err)
		}
	}
}

func FuzzOpen(f *testing.F) {
	for _, format := range formats {
		f.Add(format.Write(f, arrowtest.Mixed(f)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, format := range formats[:2] {
			r, err := format.Open(bytes.NewReader(data), memory.DefaultAllocator)
			if err != nil {
				continue
			}
			for batch, err := range r.Batches(nil) {
				if err == nil && batch.NumRows() == 0 {
					t.Error("an empty batch")
				}
				break // a few bytes can rightly stand for endless nulls
			}
		}
	})
}
