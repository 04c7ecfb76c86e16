package schema

import (
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/setting"
)

var nan, inf = math.NaN(), math.Inf(1)

// column is a test's column: float64 values, or JSON of another type.
type column struct {
	name     string
	values   []float64
	dataType arrow.DataType
	json     string
	unit     string
}

func floats(name string, values ...float64) column { return column{name: name, values: values} }

func typed(name string, t arrow.DataType, json string) column {
	return column{name: name, dataType: t, json: json}
}

// named makes one-row columns from names separated by commas.
func named(names string) []column {
	var columns []column
	for name := range strings.SplitSeq(names, ",") {
		columns = append(columns, floats(name, 20))
	}
	return columns
}

// each expands a pattern for every one-letter band.
func each(pattern, bands string) string {
	var names []string
	for _, band := range bands {
		names = append(names, strings.ReplaceAll(pattern, "#", string(band)))
	}
	return strings.Join(names, ",")
}

// newBatch builds a batch that is released, and checked for leaks, after the test.
func newBatch(tb testing.TB, metadata map[string]string, columns ...column) arrow.RecordBatch {
	tb.Helper()
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	fields, arrays := make([]arrow.Field, len(columns)), make([]arrow.Array, len(columns))
	for i, c := range columns {
		if c.dataType == nil {
			b := array.NewFloat64Builder(mem)
			b.AppendValues(c.values, nil)
			arrays[i] = b.NewArray()
			b.Release()
		} else {
			var err error
			if arrays[i], _, err = array.FromJSON(mem, c.dataType, strings.NewReader(c.json)); err != nil {
				tb.Fatal(err)
			}
		}
		defer arrays[i].Release()
		fields[i] = arrow.Field{Name: c.name, Type: arrays[i].DataType(), Nullable: true}
		if c.unit != "" {
			fields[i].Metadata = arrow.MetadataFrom(map[string]string{FieldUnit: c.unit})
		}
	}
	meta := arrow.MetadataFrom(metadata)
	batch := array.NewRecordBatch(arrow.NewSchema(fields, &meta), arrays, int64(arrays[0].Len()))
	tb.Cleanup(func() {
		batch.Release()
		mem.AssertSize(tb, 0)
	})
	return batch
}

func schemaOf(tb testing.TB, names string) *arrow.Schema {
	tb.Helper()
	return newBatch(tb, nil, named(names)...).Schema()
}

type row struct {
	flux, err, extras []float32
	flags             Flags
}

func normalise(tb testing.TB, batch arrow.RecordBatch, l Layout, o Options) []row {
	tb.Helper()
	r, err := Resolve(batch.Schema(), l, o)
	if err != nil {
		tb.Fatal(err)
	}
	var rows []row
	tile := NewTile(l)
	for start := 0; start < int(batch.NumRows()); start += 64 {
		r.Normalise(batch, start, tile)
		for lane := range tile.N {
			one := row{flags: tile.Flags[lane]}
			for b := range l.Bands {
				one.flux, one.err = append(one.flux, tile.Flux[b][lane]), append(one.err, tile.Err[b][lane])
			}
			for i := range l.Extras {
				one.extras = append(one.extras, tile.Extras[i][lane])
			}
			rows = append(rows, one)
		}
	}
	return rows
}

func near(got float32, want float64) bool {
	return float64(got) == want || math.Abs(float64(got)-want) <= 2e-5*math.Abs(want) && !math.IsInf(want, 0)
}

// microjanskys is the definition of AB: magnitude 0 is 3630.78 Jy.
func microjanskys(ab float64) float64 { return 3630.780548e6 * math.Pow(10, -ab/2.5) }

func wantError(tb testing.TB, err error, parts ...string) {
	tb.Helper()
	if err == nil {
		tb.Fatalf("no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(worded(err), part) {
			tb.Errorf("error %q lacks %q", err, part)
		}
	}
}

// worded writes the settings in a message as Name<value>.
func worded(err error) string {
	return setting.Explain(err, func(c setting.Choice) string { return string(c.Name) + "<" + c.Value + ">" })
}

var oneBand = Layout{Bands: []string{"r"}}
