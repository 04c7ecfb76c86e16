package text

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func ecsvOf(unit string, names ...string) string {
	content := "# %ECSV 1.0\n# ---\n# datatype:\n"
	for _, name := range names {
		content += fmt.Sprintf("# - {name: %s, unit: %s, datatype: float64}\n", name, unit)
	}
	return content + strings.Join(names, " ") + "\n"
}

func sextractorOf(unit string, names ...string) (content string) {
	for i, name := range names {
		content += fmt.Sprintf("#  %d %s  A column [%s]\n", i+1, name, unit)
	}
	return content
}

// dialects make a table of one row from the names of its three columns.
var dialects = map[string]func(names ...string) string{
	"comma":    func(n ...string) string { return strings.Join(n, ",") + "\n1.5,2.5,3.5\n" },
	"tab":      func(n ...string) string { return strings.Join(n, "\t") + "\r\n1.5\t2.5\t3.5\r\n" },
	"space":    func(n ...string) string { return " " + strings.Join(n, "  ") + "\n 1.5 2.5 3.5\n" },
	"quoted":   func(n ...string) string { return `"` + strings.Join(n, `";"`) + "\"\n1,5;2,5;3,5\n" },
	"marked":   func(n ...string) string { return "\uFEFF" + strings.Join(n, ",") + "\n1.5,2.5,3.5\n" },
	"Markdown": func(n ...string) string { return "|" + strings.Join(n, "|") + "|\n|---|---|---|\n|1.5|2.5|3.5|\n" },
	"titled": func(n ...string) string {
		return "Galaxies,,\n" + strings.Join(n, ",") + "\nmag,mag,mag\n1.5,2.5,3.5\n"
	},
	"commented":       func(n ...string) string { return "# a short remark\n# " + strings.Join(n, " ") + "\n1.5 2.5 3.5\n" },
	"commented comma": func(n ...string) string { return "#" + strings.Join(n, ",") + "\n1.5,2.5,3.5\n" },
	"SExtractor":      func(n ...string) string { return sextractorOf("mag", n...) + "1.5 2.5 3.5\n" },
	"ECSV":            func(n ...string) string { return ecsvOf("mag", n...) + "1.5 2.5 3.5\n" },
}

func TestSecondHeaderIsNeverData(t *testing.T) {
	for dialect, table := range dialects {
		first := table("MAG_G", "MAG_R", "MAG_I")
		const want = "MAG_G:float64[1.5 1.5] MAG_R:float64[2.5 2.5] MAG_I:float64[3.5 3.5]"
		if got, err := describe(first+first, Options{}); got != want {
			t.Errorf("%s, repeated: got %s, %v", dialect, got, err)
		}
		for _, names := range []string{"MAG_G MAG_I MAG_R", "MAG_I MAG_G MAG_R", "MAG_G MAG_R MAG_Z", "FLUX_U FLUX_Y FLUX_Z", "mag_g mag_i mag_r"} {
			if got, err := describe(first+table(strings.Fields(names)...), Options{}); !errors.Is(err, errOtherHeader) {
				t.Errorf("%s, then %s: got %s, %v", dialect, names, got, err)
			}
		}
	}
}

func TestOtherHeadersGiveTheirLine(t *testing.T) {
	for content, line := range map[string]int{
		"name,kind\nx,star\nkind,name\nstar,y\n":                                        3,
		"2mass,g,r\n1,2,3\n2mass,r,g\n1,3,2\n":                                          3,
		"id,a,b,435,606\n1,2,3,4,5\n1,2,3,4,5\nid,a,b,606,435\n1,2,3,5,4\n":             4,
		",g,r\n0,2,3\n,r,g\n0,3,2\n":                                                    3,
		"name,z\nx,1\nname,redshift\ny,2\n":                                             3,
		"g,r\n1,2\ng,r,i\n1,2,3\n1,2\n":                                                 3,
		"g,r\nnJy,nJy\n1,2\ng,r\nuJy,uJy\n1,2\n":                                        5,
		ecsvOf("nJy", "g", "r") + "1 2\n" + ecsvOf("uJy", "g", "r") + "1 2\n":           8,
		sextractorOf("nJy", "G", "R") + "1 2\n" + sextractorOf("uJy", "G", "R") + "1 2": 4,
	} {
		if got, err := describe(content, Options{}); !errors.Is(err, errOtherHeader) || !strings.HasPrefix(err.Error(), fmt.Sprintf("line %d:", line)) {
			t.Errorf("%q: got %s, %v", content, got, err)
		}
	}
	if got, err := describe("1 2\nu z\n3 4\n", Options{Names: []string{"g", "r"}}); !errors.Is(err, errOtherHeader) {
		t.Errorf("with names given: got %s, %v", got, err)
	}
}

func TestWhatIsNoOtherHeader(t *testing.T) {
	for content, want := range map[string]string{
		"g,r\n1,2\n\"g\", \"r\",\n3,4\n":                                      "g:int64[1 3] r:int64[2 4]",
		"2mass,r\n1,2\n2mass,r\n3,4\n":                                        "2mass:int64[1 3] r:int64[2 4]",
		"# g r\n1 2\n# second night\n3 4\n# r g\n":                            "g:int64[1 3] r:int64[2 4]",
		"id,g,r\na,1,2\nb,bad,bad\nc,<20,<21\n":                               `id:utf8["a" "b" "c"] g:utf8["1" "bad" "<20"] r:utf8["2" "bad" "<21"]`,
		"band,g,r\ng,1,2\nr,3,4\n":                                            `band:utf8["g" "r"] g:int64[1 3] r:int64[2 4]`,
		sextractorOf("mag", "G", "R") + sextractorOf("mag", "R", "G") + "1 2": "R:int64[1] G:int64[2]",
	} {
		if got, err := describe(content, Options{}); got != want {
			t.Errorf("%q: got %s, %v", content, got, err)
		}
	}
}

func TestECSVCutShort(t *testing.T) {
	for length := len(ecsvSignature); length < len(ecsv); length++ {
		// Nothing shows a cut between two rows.
		betweenRows := ecsv[length-1] == '\n' && length > strings.Index(ecsv, "id flux")
		if got, err := describe(ecsv[:length], Options{}); (err == nil) != betweenRows {
			t.Errorf("%q: got %s, %v", ecsv[:length], got, err)
		}
	}
}

func TestNamesWithLineBreaks(t *testing.T) {
	for _, name := range []string{"a\nb", "a\n\nb", "a\n#b", "a\rb", "a\r\nb"} {
		want := "id:int64[1] " + name + ":float64[2.5]"
		names := "id,\"" + name + "\"\n1,2.5\n"
		declaration := fmt.Sprintf("# %%ECSV 1.0\n# ---\n# delimiter: ','\n# datatype: [{name: id, datatype: int64}, {name: %q, datatype: float64}]\n", name)
		for _, content := range []string{names, declaration + names} {
			if got, err := describe(content, Options{}); got != want {
				t.Errorf("%q: got %q, %v", content, got, err)
			}
		}
	}
}
