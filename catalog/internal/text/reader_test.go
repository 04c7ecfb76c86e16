package text

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/text/encoding/unicode"

	"github.com/photoz/photoz/internal/table"
)

func openString(content string, options Options) (*Reader, error) {
	return Open(func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }, options)
}

// describe reads a table into the form "name:type[values] ...".
func describe(content string, options Options, columns ...string) (string, error) {
	reader, err := openString(content, options)
	if err != nil {
		return "", err
	}
	var parts []string
	var rows int64
	for batch, err := range reader.Batches(columns) {
		if err == nil {
			err = array.ValidateRecordFull(batch)
		}
		if err != nil {
			return "", err
		}
		for i, column := range batch.Columns() {
			parts = append(parts, fmt.Sprintf("%s:%s%s", batch.ColumnName(i), column.DataType().Name(), column))
		}
		rows += batch.NumRows()
		batch.Release()
	}
	if rows != reader.Rows() {
		panic(fmt.Sprintf("read %d rows of %d", rows, reader.Rows()))
	}
	return strings.Join(parts, " "), nil
}

const clean = "id,g,r\n1,19.5,-0.25\n2,,18\n3,20.125,17.5\n"

var savedForms = map[string]string{
	"clean":               clean,
	"no last newline":     strings.TrimSpace(clean),
	"BOM":                 "\uFEFF" + clean,
	"CRLF":                strings.ReplaceAll(clean, "\n", "\r\n"),
	"CR":                  strings.ReplaceAll(clean, "\n", "\r"),
	"tabs":                strings.ReplaceAll(clean, ",", "\t"),
	"pipes":               strings.ReplaceAll(clean, ",", " | "),
	"padded":              strings.ReplaceAll(clean, ",", " ,  "),
	"semicolons":          strings.ReplaceAll(clean, ",", ";"),
	"decimal commas":      strings.NewReplacer(",", ";", ".", ",").Replace(clean),
	"quoted commas":       "id,g,r\n1,\"19,5\",\"-0,25\"\n2,,18\n3,\"20,125\",\"17,5\"\n",
	"separator line":      "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
	"all quoted":          `"id","g","r"` + "\n" + `"1","19.5","-0.25"` + "\n" + `"2","","18"` + "\n" + `"3","20.125","17.5"`,
	"trailing delimiters": strings.ReplaceAll(clean, "\n", ",\n"),
	"those in rows only":  "id,g,r\n1,19.5,-0.25,\n2,,18,\n3,20.125,17.5,\n",
	"those in header":     strings.Replace(clean, "\n", ",\n", 1),
	"blank lines":         "\n" + strings.ReplaceAll(clean, "\n", "\n  \n"),
	"empty rows":          ",,\n" + strings.ReplaceAll(clean, "\n", "\n,,\n"),
	"title":               "Galaxies of run 7\nmade in 2024, by hand\n\n" + clean,
	"padded title":        "Galaxies,,\nExported,2024,\n,,\n" + clean,
	"SkyServer":           "#Table1,,\n" + clean,
	"commented header":    "# made by hand\n#" + clean,
	"comments":            "# a, b, c\nid,g,r\n1,19.5,-0.25\n# a remark\n2,,18\n3,20.125,17.5\n#end\n",
	"concatenated":        "#Table1,,\nid,g,r\n1,19.5,-0.25\n#Table1,,\nid,g,r\n2,,18\n3,20.125,17.5\n",
	"units":               "id\tg\tr\n \tmag\tmag\n---\t---\t---\n1\t19.5\t-0.25\n2\t \t18\n3\t20.125\t17.5\n",
	"one unit":            strings.Replace(clean, "\n", "\n-,mag,\n", 1),
	"bracketed units":     strings.Replace(clean, "\n", "\n,[ct/s],[ct/s]\n", 1),
	"rule, then units":    strings.Replace(clean, "\n", "\n===,===,===\n,mag,mag\n", 1),
	"ruled":               "--------\n" + strings.ReplaceAll(clean, "\n", "\n--------\n"),
	"Markdown":            "| id | g | r |\n|---|:---:|---|\n| 1 | 19.5 | -0.25 |\n| 2 | | 18 |\n| 3 | 20.125 | 17.5 |\n",
	"aligned":             "  id   g \t r\n   1 19.5 -0.25\n   2 NULL  18\n   3 20.125 17.5  \n",
	"aligned, commented":  "# id g r\n# ---- --- ---\n1 19.5 -0.25\n2 -- 18\n3 20.125 17.5\n",
	"aligned, titled":     "My three galaxies\nid g r\n1 19.5 -0.25\n2 \"\" 18\n3 20.125 17.5\n",
	"other spellings":     "id,g,r\n+1,1.95E+01,−.25\n2,N/A,+18.\n3,2.0125D+01,175e-1\n",
}

func TestSavedFormsReadAlike(t *testing.T) {
	const want = "id:int64[1 2 3] g:float64[19.5 (null) 20.125] r:float64[-0.25 18 17.5]"
	check := func(name, content string) {
		if got, err := describe(content, Options{}); got != want {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
	for name, content := range savedForms {
		check(name, content)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	check("UTF-16", utf16)
}

func TestTables(t *testing.T) {
	names := Options{Names: []string{"a", "b"}}
	for _, c := range []struct {
		content, want string
		options       Options
	}{
		{content: "a\n1237671764786807001\n-9223372036854775808\n", want: "a:int64[1237671764786807001 -9223372036854775808]"},
		{content: "a\n1\n18446744073709551615\n", want: "a:uint64[1 18446744073709551615]"},
		{content: "a\n1\n18446744073709551616\n", want: `a:utf8["1" "18446744073709551616"]`},
		{content: "a\n-1\n9223372036854775808\n", want: `a:utf8["-1" "9223372036854775808"]`},
		{content: "a\n1237671764786807001.0\n", want: "a:int64[1237671764786807001]"},
		{content: "a;b\n0,5;2.5E-05\n", want: "a:float64[0.5] b:float64[2.5e-05]"},
		{content: "a;b;c\n0,5;0,5;1.250\n", want: `a:float64[0.5] b:float64[0.5] c:utf8["1.250"]`},
		{content: "\"a b\"\t\"x,y\"\n", want: "a b:float64[] x,y:float64[]"},
		{content: "a\n\"x\r\r\ry\"\n", want: `a:utf8["x\r\r\ry"]`},
		{content: "a\n12\n007\n", want: `a:utf8["12" "007"]`},
		{content: "a\n1.5\n9007199254740993\n", want: `a:utf8["1.5" "9007199254740993"]`},
		{content: "a\n12e3456\n0x10\n1_0\n", want: `a:utf8["12e3456" "0x10" "1_0"]`},
		{content: "a\n-inf\nNaN\n1\n", want: "a:float64[-Inf NaN 1]"},
		{content: "a,b\nTrue,NA\nfalse,x\n,\"y \"\n", want: `a:bool[true false (null)] b:utf8["NA" "x" "y "]`},
		{content: "a,b\n1,\"[1.5, null]\"\n2,\n3,[]\n", want: "a:int64[1 2 3] b:list[[1.5 (null)] (null) []]"},
		{content: "a,b\n1,\"x\r\n\n#\"\"y\"\n2,5'3\"\n", want: `a:int64[1 2] b:utf8["x\r\n\n#\"y" "5'3\""]`},
		{content: "a,b\n#1,2\n#2,3\nx,4\n", want: `a:utf8["#1" "#2" "x"] b:int64[2 3 4]`},
		{content: "a\tb c\nGaia DR3 66\t1.5\n", want: `a:utf8["Gaia DR3 66"] b c:float64[1.5]`},
		{content: "a,b,c\n1,,\n2,3,4\n", want: "a:int64[1 2] b:int64[(null) 3] c:int64[(null) 4]"},
		{content: "a,b,c\nx,NA,\nsum,1,2\ny,3,4\n", want: `a:utf8["x" "sum" "y"] b:int64[(null) 1 3] c:int64[(null) 2 4]`},
		{content: ",a\n0,1.5\n", want: "col0:int64[0] a:float64[1.5]"},
		{content: "a,b\n1.5,2.5\n,\n3.5,4.5\n,\n", want: "a:float64[1.5 (null) 3.5] b:float64[2.5 (null) 4.5]"},
		{content: "a,b\n", want: "a:float64[] b:float64[]"},
		{content: "# a b\n", want: "a:float64[] b:float64[]"},
		{content: "a;b\n1;19,500\n", want: `a:int64[1] b:utf8["19,500"]`},
		{content: "a;b\n1;19,500\n", want: "a:int64[1] b:float64[19.5]", options: Options{Decimal: "comma"}},
		{content: "1 2.5\n3 4.5\n", want: "a:int64[1 3] b:float64[2.5 4.5]", options: names},
		{content: "x,x\n1,2.5\n", want: "a:int64[1] b:float64[2.5]", options: names},
		{content: "one,2.5\ntwo,3\n", want: `a:utf8["one" "two"] b:float64[2.5 3]`, options: names},
		{content: "#  1 ID  Number\n#  2 MAG  Apertures [mag]\n1 2.5 3.5\n", want: "ID:int64[1] MAG:float64[2.5] MAG_1:float64[3.5]"},
	} {
		if got, err := describe(c.content, c.options); got != c.want {
			t.Errorf("%q:\n got %s, %v\nwant %s", c.content, got, err, c.want)
		}
	}
}

const ecsv = `# %ECSV 1.0
# ---
# datatype:
# - {name: id, datatype: string}
# - {name: flux, unit: nJy, datatype: float32, description: 'Flux, total'}
# - {name: n, datatype: int8}
# - {name: v, datatype: string, subtype: 'int16[2]'}
# meta: !!omap
# - {photoz.mag_system: vega}
# - {other: 1}
id flux n v
12 0.1 -128 [1,2]
"a b" "" 5 [3,null]
`

func TestECSV(t *testing.T) {
	const want = `id:utf8["12" "a b"] flux:float32[0.1 (null)] n:int8[-128 5] v:list[[1 2] [3 (null)]]`
	if got, err := describe(ecsv, Options{}); got != want {
		t.Fatalf("got %s, %v", got, err)
	}
	reader, _ := openString(ecsv, Options{})
	flux, metadata := reader.Schema().Field(1), reader.Schema().Metadata()
	if table.Value(flux.Metadata, "unit") != "nJy" || table.Value(flux.Metadata, "description") != "Flux, total" ||
		metadata.Len() != 1 || table.Value(metadata, "photoz.mag_system") != "vega" {
		t.Errorf("metadata was lost: %v", reader.Schema())
	}
}

func TestRefusals(t *testing.T) {
	for content, want := range map[string]string{
		"":                                 "empty",
		"1 2\n3 4\n":                       "with Names",
		"a,b\n1,2,3\n4,5,6\n":              "line 1 has 2 names, but the rows have 3",
		"a,b,c\n1,2,3\n4,5,6\n7,8":         "line 4: found 2 comma-separated values for 3 columns",
		"a,b,c\n1,2\n4,5,6\n7,8,9\n":       "line 2: found 2",
		"a,b\n1,2\n3,4\n5,6,7\n":           "line 4: found 3",
		"a,b,c\n,g,g\n1,2,3\n":             "line 2: there are words",
		clean + "Total,39.625,35.25\n,,\n": `line 5: the last row starts with "Total"`,
		"a,a\n1,2\n":                       `both named "a"`,
		"a,b\n1,2\n3,\"x\n4,y\n":           "line 3: a quote",
		"a,b\n1,x\n2,caf\xe9\n":            `line 3: "caf\xe9" in column "b" is not UTF-8`,
		ecsv + "x 1 128 [1,2]\n":           `line 14: "128" in column "n" is not an integer that fits int8`,
		ecsv + "x 1 1 [1,x]\n":             `line 14: "[1,x]" in column "v" has an element`,
		strings.Repeat("a,", 30_000):       "limit of 20000 columns",
		strings.Repeat("a", 5<<20):         "line 1: the line is longer than the limit",
		strings.Repeat("#\n", 500_000):     "comments above the data exceed",
	} {
		if _, err := describe(content, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", content, err, want)
		}
	}
}

func TestLastRowDecidesType(t *testing.T) {
	reader, err := openString("a,b,c\n"+strings.Repeat("1,2,3\n", 30_000)+"1.5,bad,4\n", Options{})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []arrow.Type{arrow.FLOAT64, arrow.STRING, arrow.INT64} {
		if got := reader.Schema().Field(i).Type.ID(); got != want {
			t.Errorf("column %d is %s, want %s", i, got, want)
		}
	}
	if why := reader.WhyText(1); why == nil || !strings.Contains(why.Error(), `line 30002 holds "bad"`) {
		t.Errorf("WhyText = %q", why)
	}
	sum := 0.0
	for batch, err := range reader.Batches([]string{"a"}) {
		if err != nil || batch.NumCols() != 1 || batch.NumRows() > 8192 {
			t.Fatal(batch, err)
		}
		for _, value := range batch.Column(0).(*array.Float64).Values() {
			sum += value
		}
	}
	if sum != 30_001.5 {
		t.Errorf("sum = %v", sum)
	}
}

func TestUnchosenColumnsAreNotParsed(t *testing.T) {
	if got, err := describe(ecsv+"x 1 junk junk\n", Options{}, "flux"); got != "flux:float32[0.1 (null) 1]" {
		t.Errorf("got %s, %v", got, err)
	}
}

// Whatever the first pass accepts, the second must be able to parse.
func FuzzRead(f *testing.F) {
	for _, content := range savedForms {
		f.Add(content)
	}
	f.Add(ecsv)
	f.Add("#  1 ID  Number\n#  2 MAG  Apertures [mag]\n1 2.5 3.5\n")
	f.Add("a,b\nTrue,\"[1.5, null,NaN]\"\n")
	f.Fuzz(func(t *testing.T, content string) {
		reader, err := openString(content, Options{})
		if err != nil {
			return
		}
		if _, err := describe(content, Options{}); err != nil && !reader.layout.typed && !strings.Contains(err.Error(), "UTF-8") {
			t.Fatal(err)
		}
	})
}
