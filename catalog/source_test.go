package catalog

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/schema"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// folder makes a temporary folder of files the working one.
func folder(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

// show returns "name:type[values] ...", or the error.
func show(paths []string, options Options, columns ...string) string {
	source, err := Open(paths, options)
	if err != nil {
		return err.Error()
	}
	defer source.Close()
	schema, all, err := load(source, columns...)
	if err != nil {
		return err.Error()
	}
	var parts []string
	for i, field := range schema.Fields() {
		parts = append(parts, field.Name+":"+field.Type.Name()+spelled(all[i]))
	}
	return strings.Join(parts, " ")
}

func compress(content string) string {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	must(writer.Write([]byte(content)))
	must(0, writer.Close())
	return out.String()
}

func batchOf(rowsJSON string, fields ...arrow.Field) arrow.RecordBatch {
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(rowsJSON))
	return must(batch, err)
}

func oneCellECSV(column, meta, row string) string {
	return "# %ECSV 1.0\n# ---\n# datatype: [{name: a, " + column + "}]\n# meta: {" + meta + "}\na\n" + row + "\n"
}

func TestSeveralFiles(t *testing.T) {
	for _, c := range []struct {
		first, second, want string
		columns             []string
	}{
		{first: "a,b\n1,x\n", second: "b,a\ny,2.5\n", want: `a:float64[1 2.5] b:utf8["x" "y"]`},
		{first: "a\n12\n", second: "a\n007\n", want: `a:utf8["12" "007"]`},
		{first: "a,b\n", second: "a,b\n1237671764786807001,x\n", want: `a:int64[1237671764786807001] b:utf8["x"]`},
		{first: "a,b\n1,True\n", second: "a,b\n2,\n", want: "a:int64[1 2] b:bool[true <nil>]"},
		{first: "a,b\n", second: "b,a\n", want: "a:float64[] b:float64[]"},
		{first: "a\n[1]\n", second: oneCellECSV("datatype: string, subtype: 'int8[1]'", "", "[2]"), want: "a:list[[1] [2]]"},
		{first: "a,b\n1,2\n", second: "c,a\n3,4\n", columns: []string{"a"}, want: "a:int64[1 4]"},
		{first: "a,b\n1,2\n", second: "a\n3\n", want: `2.csv: there is no column "b", which 1.csv has`},
		{first: "a\n1\n", second: "a,b\n3,4\n", want: `2.csv: column "b" is not in 1.csv`},
		{first: "a\n1\n", second: "a\nTrue\n", want: `2.csv: column "a" has type bool`},
		{first: "a\n1237671764786807001\n", second: "a\n1.5\n", want: `1.csv: column "a" does not fit float64`},
		{first: "a\n-1\n", second: "a\n18446744073709551615\n", want: `1.csv: column "a" does not fit uint64`},
		{first: oneCellECSV("datatype: int8, unit: nJy", "", "1"), second: oneCellECSV("datatype: int8, unit: uJy", "", "1"), want: `is in "uJy", but in "nJy"`},
		{
			first: oneCellECSV("datatype: int8", "photoz.mag_system: ab", "1"), second: oneCellECSV("datatype: int8", "photoz.mag_system: vega", "1"),
			want: "photoz.mag_system differs",
		},
	} {
		folder(t, map[string]string{"1.csv": c.first, "2.csv": c.second})
		if got := show([]string{"1.csv", "2.csv"}, Options{}, c.columns...); !strings.Contains(got, c.want) {
			t.Errorf("%q + %q:\n got %s\nwant %s", c.first, c.second, got, c.want)
		}
	}
}

func TestFilesKeepTheirOwnColumnsAndDigests(t *testing.T) {
	folder(t, map[string]string{"1.csv": "a\n1\n", "2.csv.gz": compress("b\n2\n3\n")})
	source := must(Open([]string{"."}, Options{}))
	second := source.Files()[1]
	schema, all, err := load(second)
	if err != nil || schema.Field(0).Name != "b" || spelled(all[0]) != "[2 3]" || source.Rows() != 3 || second.Name() != "2.csv.gz" {
		t.Error(schema, all, err)
	}
	if must(second.Digest()) != sha256.Sum256([]byte("b\n2\n3\n")) {
		t.Error("the digest is not that of the content")
	}
}

func TestEveryFormatFromStandardInput(t *testing.T) {
	folder(t, nil)
	t.Setenv("TMPDIR", ".")
	batch := batchOf(`[{"v": [1.5]}, {"v": [2, 3]}]`, arrow.Field{Name: "v", Type: arrow.ListOf(arrow.PrimitiveTypes.Float64)})
	for _, name := range []string{"t.parquet", "t.feather", "t.arrows", "t.fits", "t.csv", "t.ecsv"} {
		must(0, save(name, batch))
		content := string(must(os.ReadFile(name)))
		must(0, os.Remove(name))
		for _, content := range []string{content, compress(content)} {
			if got := show([]string{"-"}, Options{Stdin: strings.NewReader(content)}); got != "v:list[[1.5] [2 3]]" {
				t.Errorf("%s: %s", name, got)
			}
		}
	}
	if left := must(os.ReadDir(".")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestRefusals(t *testing.T) {
	long := compress("a\n" + strings.Repeat("1\n", 200_000))
	for content, want := range map[string]string{
		"":                                "the input is empty",
		"\x89HDF\r\n\x1a\n":               "HDF5 is not read: convert it with python",
		"<?xml version='1.0'?>\n<VOTABLE": "VOTable is not read: convert it with python",
		"<!DOCTYPE html><html>":           "this is a web page",
		"\x7fELF\x00\x00\x00\x00":         "this is not Parquet",
		long[:len(long)-5]:                "the gzip data is damaged or cut short",
		compress(long):                    "the file is compressed twice",
	} {
		folder(t, map[string]string{"in": content})
		if got := show([]string{"in"}, Options{}); !strings.HasPrefix(got, "in: "+want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if _, err := Open([]string{"absent.csv"}, Options{}); !errors.Is(err, os.ErrNotExist) || !strings.HasPrefix(err.Error(), "absent.csv: ") {
		t.Error(err)
	}
}

func TestExplainNamesTheCell(t *testing.T) {
	folder(t, map[string]string{"in.csv": "name,mag_g\nx,19.5\ny,19..5\n"})
	source, cause := must(Open([]string{"in.csv"}, Options{})), errors.New(`column "mag_g" is a number of things`)
	if err := source.Explain(cause); err.Error() != "in.csv: "+cause.Error() {
		t.Errorf("an error of another kind became %v", err)
	}
	err := source.Explain(&schema.NotNumericError{Column: "mag_g", Err: cause})
	if !strings.Contains(err.Error(), `mag_g is text because line 3 holds "19..5"`) {
		t.Error(err)
	}
}

func TestOutputIsAtomic(t *testing.T) {
	batch := batchOf(`[{"a": 1}]`, arrow.Field{Name: "a", Type: arrow.PrimitiveTypes.Int64})
	other := batchOf(`[{"a": "x"}]`, arrow.Field{Name: "a", Type: arrow.BinaryTypes.String})
	for _, name := range []string{"o.parquet", "o.arrow", "o.fits", "o.csv.gz", "o.xlsx"} {
		folder(t, map[string]string{name: "old"})
		if err := save(name, batch, other); err == nil || !strings.HasPrefix(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
		if string(must(os.ReadFile(name))) != "old" || len(must(os.ReadDir("."))) != 1 {
			t.Errorf("%s: a failed write left a trace", name)
		}
	}
}

func TestOtherTypesBecomeText(t *testing.T) {
	folder(t, nil)
	batch := batchOf(`[{"d": "2020-02-29", "n": "12345678901234567890.25", "c": "x", "h": 1.5, "f": [1, 2], "s": {"k": 1}}, {}]`,
		arrow.Field{Name: "d", Type: arrow.FixedWidthTypes.Date32, Nullable: true},
		arrow.Field{Name: "n", Type: &arrow.Decimal128Type{Precision: 30, Scale: 2}, Nullable: true},
		arrow.Field{Name: "c", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}, Nullable: true},
		arrow.Field{Name: "h", Type: arrow.FixedWidthTypes.Float16, Nullable: true},
		arrow.Field{Name: "f", Type: arrow.FixedSizeListOf(2, arrow.PrimitiveTypes.Float32), Nullable: true},
		arrow.Field{Name: "s", Type: arrow.StructOf(arrow.Field{Name: "k", Type: arrow.PrimitiveTypes.Int8}), Nullable: true},
	)
	const want = `d:utf8["2020-02-29" <nil>] n:utf8["12345678901234567890.25" <nil>] c:utf8["x" <nil>] h:float32[1.5 <nil>] ` +
		`f:list[[1 2] <nil>] s:utf8["{\"k\":1}" <nil>]`
	for _, name := range []string{"t.fits", "t.ecsv"} {
		must(0, save(name, batch))
		if got := show([]string{name}, Options{}); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}
