package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/photoz/photoz/job"
)

// withIDs is a CSV of ordinary galaxies under these ids.
func withIDs(column string, ids ...string) string {
	text := column + ",mag_u,mag_g,mag_r,mag_i,mag_z\n"
	for i, id := range ids {
		text += fmt.Sprintf("%s,19.6,17.9,17.0%d,16.6,16.3\n", id, i)
	}
	return text
}

func TestExplainFindsItsObjects(t *testing.T) {
	inFolderWith(t, map[string]string{
		"long.csv":  withIDs("objID", "1237648720693755918", "1237648720693755919", "7"),
		"text.csv":  withIDs("name", "007", "NGC 1", "7", "NGC 1"),
		"float.csv": withIDs("id", "1.0", "2000000.0", "1.237648720693756e18"),
	})
	mustRun(t, "estimate long.csv --model sdss -o results.parquet")
	for _, c := range []struct {
		args []string
		want string // the ids and rows, or a part of the error
	}{
		{[]string{"long.csv", "--ids", "007,1237648720693755919,7"}, "7@2 1237648720693755919@1 "},
		{[]string{"results.parquet", "--ids", "1237648720693755918"}, "1237648720693755918@0 "},
		{[]string{"long.csv", "results.parquet", "--ids", "7"}, "7@2 7@5 "},
		{[]string{"text.csv", "--id-column", "NAME", "--ids", "NGC 1, 007"}, "NGC 1@1 NGC 1@3 007@0 "},
		{[]string{"text.csv", "--row", "3,0"}, "@3 @0 "},
		{[]string{"float.csv", "--ids", "2000000,1"}, "2000000@1 1@0 "},
		{[]string{"float.csv", "--ids", "1237648720693755918"}, "rounds long ids"},
		{[]string{"long.csv", "--ids", "7,1237648720693755920"}, `["1237648720693755920"] in column "objID"`},
		{[]string{"text.csv", "--ids", "7"}, "--id-column, or choose by --row"},
		{[]string{"text.csv", "--row", "4"}, "rows count from 0, and 4 were read"},
		{[]string{"text.csv"}, "either --ids or --row"},
	} {
		_ = os.Remove("page.html")
		status, stdout, got := invoke(t.Context(), append([]string{"explain", "--model", "sdss", "--json", "-o", "page.html"}, c.args...)...)
		var found struct{ Objects []job.Object }
		if status == 0 {
			if err := json.Unmarshal([]byte(stdout), &found); err != nil {
				t.Fatal(err)
			}
			got = ""
			for _, o := range found.Objects {
				got += fmt.Sprintf("%s@%d ", o.ID, o.Row)
			}
		}
		if _, err := os.Stat("page.html"); (err == nil) != (status == 0) || status == 0 && got != c.want || !strings.Contains(got, c.want) {
			t.Errorf("%q gives status %d and %q, want %q; the page: %v", c.args, status, got, c.want, err)
		}
	}
}

func TestExplainPageKeepsNamesAsText(t *testing.T) {
	const band, id = "<i>&", "<script>alert(1)</script>"
	rename := func(csv string) string { return strings.ReplaceAll(csv, "mag_u", "mag_"+band) }
	rows := strings.ReplaceAll(rename(galaxyRows(80, 1)), "\n", ",0.1\n")
	inFolderWith(t, map[string]string{
		"train.csv": strings.Replace(rows, ",0.1\n", ",z_spec\n", 1),
		"<b>.csv":   rename(withIDs("id", id)) + "empty,,,,,\nfaint,99,99,99,99,99\n",
	})
	mustRun(t, "train train.csv --epochs 1 --members 1 -o networks.model")
	mustRun(t, "train --recipe paper --filter "+band+"=sdss2010-u --filter g=sdss2010-g --filter r=sdss2010-r -o chi2.model")
	for _, model := range []string{"networks.model", "chi2.model"} {
		mustRun(t, "explain <b>.csv --model "+model+" --ids "+id+",empty,faint -o page.html")
		page := readPage(t, "page.html")
		for _, raw := range []string{"<script", "<i>", "<b>", "NaN", "Inf", "%!"} {
			if strings.Contains(page, raw) {
				t.Errorf("%s: the page holds %s", model, raw)
			}
		}
		for _, shown := range []string{"&lt;script&gt;alert", "&lt;i&gt;&amp;", "Too few bands", "<svg"} {
			if !strings.Contains(page, shown) {
				t.Errorf("%s: the page lacks %s", model, shown)
			}
		}
	}
}
