package text

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func write(t *testing.T, schema *arrow.Schema, rowsJSON string) string {
	t.Helper()
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rowsJSON))
	if err != nil {
		t.Fatal(err)
	}
	defer batch.Release()
	var out strings.Builder
	writer, err := NewWriter(&out, schema, CSV)
	if err != nil {
		t.Fatal(err)
	}
	if err := writer.Write(batch); err != nil {
		t.Fatal(err)
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestWrite(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "x", Type: arrow.PrimitiveTypes.Float32, Nullable: true},
		{Name: "q", Type: arrow.ListOf(arrow.PrimitiveTypes.Float32), Nullable: true},
		{Name: "a,b", Type: arrow.BinaryTypes.String, Nullable: true},
	}, nil)
	got := write(t, schema, `[{"x": 0.1, "q": [1, null, 2.5], "a,b": "say \"hi\""}, {"x": -3e-30, "q": []}, {}]`)
	const want = `x,q,"a,b"
0.1,"[1.0,null,2.5]","say ""hi"""
-3e-30,"[]",
,,""
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestTextDoesNotBecomeFormula(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "=name", Type: arrow.BinaryTypes.String}}, nil)
	for text, guarded := range map[string]bool{
		"=1+1": true, "@SUM(A1)": true, "+A1": true, "-2+3": true, `\t=1`: true, "-cmd|x": true, "-d1": true,
		"-5": false, "-007": false, "+1.5e-3": false, "-04:49:15.6": false, "+12d30m": false, "--": false, "a;=1": false,
	} {
		records, err := csv.NewReader(strings.NewReader(write(t, schema, `[{"=name": "`+text+`"}]`))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		want := strings.ReplaceAll(text, `\t`, "\t")
		if guarded {
			want = "'" + want
		}
		if records[0][0] != "'=name" || records[1][0] != want {
			t.Errorf("%q was written as %q", text, records)
		}
	}
}
