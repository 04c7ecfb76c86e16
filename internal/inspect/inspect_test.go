package inspect

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/internal/shareddata"
	"github.com/photoz/photoz/schema"
)

func describe(t *testing.T, path string, request Request) *Report {
	t.Helper()
	source, err := catalog.Open([]string{path}, catalog.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	report, err := Catalogue(t.Context(), source, request)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := json.Marshal(report); err != nil {
		t.Fatal(err)
	}
	return report
}

func csv(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCountsEveryState(t *testing.T) {
	report := describe(t, csv(t, "mag_r,mag_err_r,redshift\n20.5,0.1,0.3\n22,0,-99\n99,26,1.5\n-99,-99,\n,,0.1\n35.7,0.0007,0.2\ninf,1,0.2\n"), Request{})
	b := report.Reading.Bands[0]
	if report.Rows != 7 || b.Values != 2 || b.Min != 20.5 || b.Max != 22 || b.ErrorsAssumed != 1 || b.NotDetected != 2 || b.NotObserved != 2 || b.Junk != 1 {
		t.Errorf("got %+v", b)
	}
	for _, want := range []string{"without a preset", "-99 in 1, 99 in 1, inf in 1, null in 1", "redshift, from 0.1 to 1.5, usable in 5 rows"} {
		if !strings.Contains(report.String(), want) {
			t.Errorf("%q is not in\n%s", want, report)
		}
	}
}

func TestListsColumnsWhenNothingFits(t *testing.T) {
	report := describe(t, csv(t, "ra,\"de\x1b[2Jc\"\n10.5,-3\n"), Request{})
	if text := report.String(); report.Reading != nil || len(report.Problems) != 1 || !strings.Contains(text, "10.5") || strings.Contains(text, "\x1b") {
		t.Errorf("got %q", text)
	}
}

func TestNoRows(t *testing.T) {
	report := describe(t, csv(t, "u,g,r,i,z\n"), Request{})
	if report.Rows != 0 || report.Reading == nil || report.Reading.Survey != "sdss" {
		t.Errorf("got %s", report)
	}
}

func TestFindsThePreset(t *testing.T) {
	for file, want := range map[string]string{
		"sdss/train.parquet":                  "sdss",
		"dc2/train.parquet":                   "lsst",
		"zcosmos/train.parquet":               "",
		"as_published/skyserver_resaved.csv":  "sdss",
		"as_published/skyserver_modelmag.csv": "sdss",
		"as_published/rubin_object_njy.pq":    "lsst",
	} {
		if report := describe(t, shareddata.Path(t, file), Request{}); report.Reading == nil || report.Reading.Survey != want || len(report.Problems) > 0 {
			t.Errorf("want preset %q, got %s", want, report)
		}
	}
}

func TestNamesTheFlagThatDecides(t *testing.T) {
	for file, want := range map[string]string{
		"as_published/sdss_modelflux.fits":        "--columns MODELFLUX",
		"as_published/sdss_2003_nanomaggies.fits": "--unit",
		"vvds/vvds_deep.csv":                      "--columns 'ds_cfh12k.MAG_AUTO_{band}'",
		"as_published/legacy_tractor.fits":        "--missing-band u,i,Y",
	} {
		report := describe(t, shareddata.Path(t, file), Request{})
		if report.Reading != nil || !slices.ContainsFunc(report.Problems, func(p Problem) bool { return strings.Contains(p.Message, want) }) {
			t.Errorf("want %q, got %s", want, report)
		}
	}
	wrongUnit := Request{Survey: "sdss", Input: schema.Options{Unit: "maggies"}}
	if report := describe(t, shareddata.Path(t, "as_published/sdss_2003_nanomaggies.fits"), wrongUnit); report.Reading != nil || len(report.Problems) != 1 {
		t.Errorf("got %s", report)
	}
}
