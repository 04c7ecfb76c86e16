package catalog

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/photoz/photoz/internal/table"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// values returns a column as nil, bool, string, float64, []any, or an integer's digits.
func values(column arrow.Array) []any {
	type integer struct{ digits string }
	all := make([]any, column.Len())
	for i := range all {
		if column.IsNull(i) {
			continue
		}
		switch column := column.(type) {
		case *array.Float32:
			all[i] = column.Value(i)
		case *array.Float64:
			all[i] = column.Value(i)
		case *array.String, *array.Boolean:
			all[i] = column.GetOneForMarshal(i)
		case array.ListLike:
			from, to := column.ValueOffsets(i)
			all[i] = values(column.ListValues())[from:to]
		default:
			all[i] = integer{column.ValueStr(i)}
		}
	}
	return all
}

// spelled gives a float32 and the float64 that its shortest digits denote the same form.
func spelled(value any) string {
	switch value := value.(type) {
	case []any:
		parts := make([]string, len(value))
		for i, element := range value {
			parts[i] = spelled(element)
		}
		return "[" + strings.Join(parts, " ") + "]"
	case string:
		return fmt.Sprintf("%q", value)
	}
	return strings.Trim(fmt.Sprint(value), "{}")
}

func drawValue(t *rapid.T, builder array.Builder, length *rapid.Generator[int], nullable bool) {
	if nullable && rapid.IntRange(0, 4).Draw(t, "null") == 0 {
		builder.AppendNull()
		return
	}
	switch b := builder.(type) {
	case *array.BooleanBuilder:
		b.Append(rapid.Bool().Draw(t, "bool"))
	case *array.Int8Builder:
		b.Append(rapid.Int8().Draw(t, "int8"))
	case *array.Uint8Builder:
		b.Append(rapid.Uint8().Draw(t, "uint8"))
	case *array.Int16Builder:
		b.Append(rapid.Int16().Draw(t, "int16"))
	case *array.Uint16Builder:
		b.Append(rapid.Uint16().Draw(t, "uint16"))
	case *array.Int32Builder:
		b.Append(rapid.Int32().Draw(t, "int32"))
	case *array.Uint32Builder:
		b.Append(rapid.Uint32().Draw(t, "uint32"))
	case *array.Int64Builder:
		b.Append(rapid.Int64Max(math.MaxInt64-1).Draw(t, "int64"))
	case *array.Uint64Builder:
		b.Append(rapid.Uint64().Draw(t, "uint64"))
	case *array.Float32Builder:
		b.Append(rapid.Float32Range(float32(math.Inf(-1)), float32(math.Inf(1))).Draw(t, "float32"))
	case *array.Float64Builder:
		b.Append(rapid.Float64Range(math.Inf(-1), math.Inf(1)).Draw(t, "float64"))
	case *array.StringBuilder:
		b.Append(rapid.StringMatching(`00[0-9]{1,25}|[ #"]?[x-zé][ -~\n\r\tµ]{0,30}[!-~]`).Draw(t, "string"))
	case *array.ListBuilder:
		b.Append(true)
		for i := range length.Draw(t, "length") {
			drawValue(t, b.ValueBuilder(), nil, i > 0)
		}
	}
}

func drawBatch(t *rapid.T, mem memory.Allocator) arrow.RecordBatch {
	p := arrow.PrimitiveTypes
	kinds := []arrow.DataType{
		p.Float32, p.Float64, arrow.BinaryTypes.String, arrow.ListOf(p.Float32), arrow.ListOf(p.Int16), arrow.FixedWidthTypes.Boolean,
		p.Int64, p.Uint64, p.Int8, p.Uint8, p.Int16, p.Uint16, p.Int32, p.Uint32,
	}
	label := rapid.StringMatching(`([a-z][ -~]{0,200}[a-z])?`)
	fields := make([]arrow.Field, rapid.IntRange(1, 6).Draw(t, "columns"))
	for i := range fields {
		name := fmt.Sprint(rapid.SampledFrom([]string{"c", "a b", "it's", `q"`, "x,y"}).Draw(t, "name"), i)
		fields[i] = table.Field(name, rapid.SampledFrom(kinds).Draw(t, "type"), label.Draw(t, "unit"), label.Draw(t, "description"))
	}
	metadata := arrow.MetadataFrom(map[string]string{"photoz.note": rapid.StringMatching(`[ -~\nµ😀]{0,400}`).Draw(t, "metadata")})
	builder := array.NewRecordBuilder(mem, arrow.NewSchema(fields, &metadata))
	defer builder.Release()
	length := rapid.IntRange(1, 4)
	if rapid.Bool().Draw(t, "vectors") {
		length = rapid.Just(length.Draw(t, "length"))
	}
	nullable := rapid.Bool().Draw(t, "nullable")
	for range rapid.IntRange(0, 20).Draw(t, "rows") {
		for _, column := range builder.Fields() {
			drawValue(t, column, length, nullable)
		}
	}
	return builder.NewRecordBatch()
}

func save(path string, batches ...arrow.RecordBatch) error {
	out, err := Create(path, batches[0].Schema())
	if err != nil {
		return err
	}
	defer out.Discard()
	for _, batch := range batches {
		if err := out.Write(batch); err != nil {
			return err
		}
	}
	return out.Commit()
}

// load returns the schema and each column's values.
func load(source *Source, columns ...string) (schema *arrow.Schema, all [][]any, err error) {
	for batch, err := range source.Batches(func(*arrow.Schema) ([]string, error) { return columns, nil }) {
		if err != nil {
			return nil, nil, err
		}
		if schema == nil {
			schema, all = batch.Schema(), make([][]any, batch.NumCols())
		}
		if err := array.ValidateRecordFull(batch); err != nil || batch.Schema() != schema {
			return nil, nil, fmt.Errorf("invalid batch, or another schema: %w", err)
		}
		for i, column := range batch.Columns() {
			all[i] = append(all[i], values(column)...)
		}
		batch.Release()
	}
	return schema, all, nil
}

func TestRoundTrip(t *testing.T) {
	for _, ext := range []string{"parquet", "arrow", "arrows", "fits", "fits.gz", "ecsv", "csv", "tsv.gz"} {
		t.Run(ext, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "table."+ext)
			rapid.Check(t, func(t *rapid.T) { roundTrip(t, path, ext) })
		})
	}
}

func roundTrip(t *rapid.T, path, ext string) {
	mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
	defer mem.AssertSize(t, 0)
	batch := drawBatch(t, mem)
	defer batch.Release()
	cut := rapid.Int64Range(0, batch.NumRows()).Draw(t, "cut")
	first, second := batch.NewSlice(0, cut), batch.NewSlice(cut, batch.NumRows())
	defer first.Release()
	defer second.Release()
	if err := save(path, first, second); err != nil {
		t.Fatal(err)
	}
	source, err := Open([]string{path}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	schema, got, err := load(source)
	if err != nil || len(got) != int(batch.NumCols()) {
		t.Fatal(schema, err)
	}
	isFITS, isBare := strings.HasPrefix(ext, "fits"), ext == "csv" || ext == "tsv.gz"
	for i, want := range batch.Schema().Fields() {
		have, expected := schema.Field(i), values(batch.Column(i))
		for row, value := range got[i] {
			// FITS has one way to write an array of no elements and a null one.
			if list, ok := value.([]any); ok && isFITS && len(list) == 0 {
				got[i][row] = nil
			}
		}
		if have.Name != want.Name || spelled(got[i]) != spelled(expected) {
			t.Fatalf("got %s %s, want %s %s", have.Name, spelled(got[i]), want.Name, spelled(expected))
		}
		if isBare {
			continue
		}
		widened := isFITS && (batch.Column(i).NullN() > 0 && arrow.IsInteger(want.Type.ID()) || arrow.TypeEqual(want.Type, arrow.ListOf(arrow.PrimitiveTypes.Int16)))
		if !widened && have.Type.Fingerprint() != want.Type.Fingerprint() {
			t.Fatalf("%s came back as %s", want.Type, have.Type)
		}
		if slices.ContainsFunc([]string{"unit", "description"}, func(key string) bool {
			return table.Value(have.Metadata, key) != table.Value(want.Metadata, key)
		}) {
			t.Fatalf("got %v, want %v", have.Metadata, want.Metadata)
		}
	}
	if have, want := table.Value(schema.Metadata(), "photoz.note"), table.Value(batch.Schema().Metadata(), "photoz.note"); !isBare && have != want {
		t.Fatalf("got metadata %q, want %q", have, want)
	}
}
