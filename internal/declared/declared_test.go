package declared

import (
	"fmt"
	"iter"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/internal/table"
)

const maskedHeader = `datatype:
- {name: g, unit: uJy, datatype: float64, description: Flux}
- {name: g.mask, datatype: bool}
- {name: v, datatype: string, subtype: 'int64[2]'}
- {name: v.mask, datatype: string, subtype: 'bool[2]'}
- {name: r, unit: uJy, datatype: float64}
meta: !!omap
- {tile: 7}
- __serialized_columns__:
    g:
      __class__: astropy.units.quantity.Quantity
      unit: &id001 !astropy.units.Unit {unit: uJy}
      value: !astropy.table.SerializedColumn
        __class__: astropy.utils.masked.core.MaskedNDArray
        data: !astropy.table.SerializedColumn {name: g}
        mask: !astropy.table.SerializedColumn {name: g.mask}
    r:
      __class__: astropy.units.quantity.Quantity
      unit: *id001
      value: !astropy.table.SerializedColumn {name: r}
    v:
      __class__: astropy.table.column.MaskedColumn
      data: !astropy.table.SerializedColumn {name: v}
      mask: !astropy.table.SerializedColumn {name: v.mask}
`

func rangeOf(name string, start, stop, step int) string {
	return fmt.Sprintf(`{"index_columns": [{"kind": "range", "name": %s, "start": %d, "stop": %d, "step": %d}], "columns": []}`, name, start, stop, step)
}

// inMemory is a table of three rows, which it yields as slices of two and one.
type inMemory struct {
	arrow.RecordBatch
	rows int64
}

func newTable(t *testing.T, metadata map[string]string) inMemory {
	t.Helper()
	mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
	boolean, number := arrow.FixedWidthTypes.Boolean, arrow.PrimitiveTypes.Float64
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "g", Type: number}, {Name: "g.mask", Type: boolean},
		{Name: "v", Type: arrow.FixedSizeListOf(2, number)}, {Name: "v.mask", Type: arrow.ListOf(boolean)}, {Name: "r", Type: number},
	}, new(arrow.MetadataFrom(metadata)))
	batch, _, err := array.RecordFromJSON(mem, schema, strings.NewReader(`[
		{"g": 1, "g.mask": true, "v": [1, 2], "v.mask": [false, true], "r": 4},
		{"g": 2, "g.mask": false, "v": [3, 4], "v.mask": [false, false], "r": 5},
		{"g": 3, "g.mask": true, "v": [5, 6], "v.mask": [true, false], "r": 6}]`))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		batch.Release()
		mem.AssertSize(t, 0)
	})
	return inMemory{batch, 3}
}

func (m inMemory) Rows() int64 { return m.rows }

func (m inMemory) Batches(names []string) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		schema, positions, _ := table.Select(m.Schema(), names)
		var columns []arrow.Array
		for _, i := range positions {
			columns = append(columns, m.Column(i))
		}
		chosen := array.NewRecordBatch(schema, columns, 3)
		defer chosen.Release()
		_ = yield(chosen.NewSlice(0, 2), nil) && yield(chosen.NewSlice(2, 3), nil)
	}
}

func open(t *testing.T, stored Stored) *Table {
	t.Helper()
	opened, err := Open(stored)
	if err != nil {
		t.Fatal(err)
	}
	return opened
}

func content(t *testing.T, from *Table, names ...string) (text string) {
	t.Helper()
	for batch, err := range from.Batches(names) {
		if err != nil {
			t.Fatal(err)
		}
		for i, column := range batch.Columns() {
			text += batch.ColumnName(i) + column.String()
		}
		batch.Release()
	}
	return strings.ReplaceAll(text, "(null)", "-")
}

func TestMasksAndUnits(t *testing.T) {
	masked := open(t, newTable(t, map[string]string{AstropyKey: maskedHeader}))
	if got := content(t, masked); got != "g[- 2]v[[1 -] [3 4]]r[4 5]g[-]v[[- 6]]r[6]" {
		t.Errorf("got %s", got)
	}
	if got := content(t, masked, "r", "g"); got != "g[- 2]r[4 5]g[-]r[6]" {
		t.Errorf("of two columns, got %s", got)
	}
	if g := masked.Schema().Field(0); !g.Nullable || fmt.Sprint(g.Metadata.ToMap()) != "map[description:Flux unit:uJy]" {
		t.Errorf("g is %v", g)
	}
	if again, err := New(masked.Schema(), 3); err != nil || again.Schema() != masked.Schema() {
		t.Errorf("a second plan changes the schema: %v", err)
	}
	if _, err := Open(newTable(t, map[string]string{AstropyKey: maskedHeader + "{"})); err == nil {
		t.Error("masks were ignored under a damaged header")
	}
}

func TestRangeIndex(t *testing.T) {
	for metadata, want := range map[string]string{
		rangeOf(`"id"`, 501, 504, 1): "id[501 502]id[503]",
		rangeOf(`"id"`, 0, 3, 1):     "id[0 1]id[2]",
		rangeOf(`"id"`, 9, 2, -3):    "id[9 6]id[3]",
		rangeOf("null", 10, 15, 2):   "__index_level_0__[10 12]__index_level_0__[14]",
		rangeOf("null", 0, 3, 1):     "",
		rangeOf(`"id"`, 501, 600, 1): "",
		rangeOf(`"id"`, 1, 4, 0):     "",
		rangeOf(`"r"`, 4, 7, 1):      "",
	} {
		for _, rows := range []int64{3, UnknownRows} {
			stored, got := newTable(t, map[string]string{pandasKey: metadata}), ""
			stored.rows = rows
			if indexed := open(t, stored); indexed.Schema().NumFields() > 5 {
				got = content(t, indexed, indexed.Schema().Field(5).Name)
			}
			if got != want {
				t.Errorf("%s: got %s", metadata, got)
			}
		}
	}
}

func TestSlicesOfAFrameFitTogether(t *testing.T) {
	second := map[string]string{pandasKey: rangeOf("null", 3, 6, 1)}
	for first, want := range map[string]bool{rangeOf("null", 0, 3, 1): true, "": false} {
		tables := []*Table{open(t, newTable(t, map[string]string{pandasKey: first})), open(t, newTable(t, second))}
		if err := Align(tables); err != nil || tables[0].Schema().HasField(unnamedIndex) != want || tables[1].Schema().HasField(unnamedIndex) != want {
			t.Errorf("after %q: %v, %v, %v", first, tables[0].Schema(), tables[1].Schema(), err)
		}
	}
}

func TestDescribe(t *testing.T) {
	read := open(t, newTable(t, map[string]string{
		AstropyKey: maskedHeader, pandasKey: rangeOf(`"id"`, 1, 4, 1), lengthPrefix + "name": "3", sparkKey: "{}", "survey": "x",
		voVersionKey: "1.0", voContentKey: `<VOTABLE><RESOURCE><TABLE><FIELD name="g"/></TABLE></RESOURCE></VOTABLE>`,
	})).Schema()
	out := arrow.NewSchema([]arrow.Field{read.Field(2), {Name: "z", Type: arrow.PrimitiveTypes.Float32}}, new(read.Metadata()))
	const want = `map[pandas:{"columns":[],"index_columns":[]} survey:x table_meta_yaml:datatype:
		- {name: "r", unit: "uJy", datatype: "float64"} - {name: "z", datatype: "float32"}
		meta: tile: 7 __serialized_columns__: r: __class__: astropy.units.quantity.Quantity
		unit: &id001 !astropy.units.Unit {unit: uJy} value: !astropy.table.SerializedColumn {name: r} ]`
	got := fmt.Sprint(Describe(out).Metadata().ToMap())
	if fmt.Sprint(strings.Fields(got)) != fmt.Sprint(strings.Fields(want)) {
		t.Errorf("got %s", got)
	}
}

// Whatever the metadata, a plan gives batches of its schema, and what is written of it can be read.
func FuzzMetadata(f *testing.F) {
	f.Add(maskedHeader, rangeOf(`"id"`, 1, 4, 1))
	f.Add("meta: &a {__serialized_columns__: {x: *a}}", "[]")
	f.Fuzz(func(t *testing.T, astropy, pandas string) {
		opened, err := Open(newTable(t, map[string]string{AstropyKey: astropy, pandasKey: pandas}))
		if err != nil {
			return
		}
		content(t, opened)
		if _, err := parseAstropy(table.Value(Describe(opened.Schema()).Metadata(), AstropyKey)); err != nil {
			t.Fatal(err)
		}
	})
}
