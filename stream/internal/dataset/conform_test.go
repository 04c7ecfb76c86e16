package dataset

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/stream/internal/identity"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var types = map[string]arrow.DataType{
	"i32": arrow.PrimitiveTypes.Int32, "i64": arrow.PrimitiveTypes.Int64, "f32": arrow.PrimitiveTypes.Float32, "f64": arrow.PrimitiveTypes.Float64,
	"text": arrow.BinaryTypes.String, "null": arrow.Null,
}

// row makes a batch of one row from columns written NAME:TYPE:VALUE, or NAME:TYPE:VALUE:UNIT.
func row(text string) arrow.RecordBatch {
	var fields []arrow.Field
	var columns []arrow.Array
	for _, column := range strings.Fields(text) {
		words := strings.Split(column, ":")
		field := arrow.Field{Name: words[0], Type: types[words[1]], Nullable: true}
		if len(words) > 3 {
			field.Metadata = arrow.MetadataFrom(map[string]string{"unit": words[3]})
		}
		values, _, err := array.FromJSON(memory.DefaultAllocator, field.Type, strings.NewReader("["+words[2]+"]"))
		fields, columns = append(fields, field), append(columns, must(values, err))
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, 1)
}

func TestALongerListOfFlagsFitsWhileItsNewFlagsAreNotRaised(t *testing.T) {
	listing := func(flags, value string) arrow.RecordBatch {
		batch, metadata := row("photoz_flags:i32:"+value), arrow.MetadataFrom(map[string]string{"photoz.flags": flags})
		return array.NewRecordBatch(arrow.NewSchema(batch.Schema().Fields(), &metadata), batch.Columns(), 1)
	}
	old := listing(`{"a":1}`, "0").Schema()
	if conform(listing(`{"a":1,"b":2}`, "1"), old) == nil || conform(listing(`{"a":1,"b":2}`, "3"), old) != nil || conform(listing(`{"b":1}`, "1"), old) != nil {
		t.Error("only the first batch should fit")
	}
}

// contents gives the rows of each data set, and checks that its files share one schema.
func contents(t *testing.T, dir, format string) string {
	var sets []string
	for _, set := range must(filepath.Glob(dir + "*")) {
		var rows []string
		var first *arrow.Schema
		for _, path := range must(filepath.Glob(filepath.Join(set, "*."+format))) {
			for batch, err := range readFile(path) {
				if first == nil {
					first = must(batch, err).Schema()
				}
				if !batch.Schema().Equal(first) {
					t.Errorf("%s has the schema %v after %v", path, batch.Schema(), first)
				}
				for i := range int(batch.NumRows()) {
					var values []string
					for _, column := range batch.Columns() {
						values = append(values, string(must(json.Marshal(column.GetOneForMarshal(i)))))
					}
					rows = append(rows, strings.Join(values, ","))
				}
			}
		}
		sets = append(sets, strings.Join(rows, " "))
	}
	return strings.Join(sets, " | ")
}

func TestASiblingIsForARealChange(t *testing.T) {
	const restart = "restart"
	for name, c := range map[string]struct {
		tiles []string
		want  string
	}{
		"column order":          {[]string{"a:i64:1 b:f64:0.5", restart, "b:f64:1.5 a:i64:2"}, "1,0.5 2,1.5"},
		"all null":              {[]string{`a:text:"x":mag b:i64:1`, restart, "a:f64:null b:null:null"}, `"x",1 null,null`},
		"3.0 for 3":             {[]string{"a:i64:2", restart, "a:f64:3.0"}, "2 3"},
		"integers among floats": {[]string{"a:f32:0.5", restart, "a:i64:3", "a:f64:0.25"}, "0.5 3 0.25"},
		"narrow types first":    {[]string{"a:i32:1 b:f64:null", "a:i64:5000000000 b:null:null", `a:f64:0.5 b:text:"x"`, restart, `a:i32:7 b:text:"y"`}, `1,null 5000000000,null 0.5,"x" 7,"y"`},

		"a fraction after a commit": {[]string{"a:i64:1", restart, "a:f64:0.5", "a:f64:2.0"}, "1 | 0.5 2"},
		"a float that would round":  {[]string{"a:f32:0.5", restart, "a:f64:0.1"}, "0.5 | 0.1"},
		"an id that would round":    {[]string{"a:f64:0.5", "a:i64:9007199254740993"}, "0.5 | 9007199254740993"},
		"such an id first":          {[]string{"a:i64:9007199254740993", "a:f64:0.5", "a:i64:1"}, "9007199254740993 1 | 0.5"},
		"another unit":              {[]string{"a:f64:1:nJy", "a:f64:2:uJy"}, "1 | 2"},
		"text for numbers":          {[]string{"a:i64:1", `a:text:"002"`}, `1 | "002"`},
		"another column":            {[]string{"a:i64:1", "b:i64:2", "a:i64:3 b:i64:4"}, "1 | 2 | 3,4"},
	} {
		for _, format := range []string{"parquet", "arrow"} {
			options := Options{Dir: filepath.Join(t.TempDir(), "release"), Format: format, Log: slog.New(slog.DiscardHandler), Committed: func(string, int64) {}}
			f := must(Open(options))
			for i, tile := range append(slices.Clone(c.tiles), restart) {
				if tile == restart {
					must(0, f.Commit())
					f.Close()
					f = must(Open(options))
				} else {
					must(f.Add(row(tile), identity.Origin{Source: fmt.Sprint(i), Runs: []identity.Run{{Count: 1}}}))
				}
			}
			f.Close()
			if got := contents(t, options.Dir, format); got != c.want {
				t.Errorf("%s in %s: got %s, want %s", name, format, got, c.want)
			}
		}
	}
}
