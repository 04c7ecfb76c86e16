package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/photoz/photoz/internal/inspect"
)

func TestInspect(t *testing.T) {
	inFolderWith(t, map[string]string{
		"sky.csv":   "u,g,r,i,z,redshift\n19.5,18,17.2,16.9,16.6,0.1\n-9999,19,18.2,17.9,17.6,0.2\n",
		"typed.csv": "u,g,r,i,z\n" + strings.Repeat("19.5,18 mag,17.2,16.9,16.6\n", 12),
		"other.csv": "ra,dec\n10.5,-3\n",
	})
	mustRun(t, "train --survey sdss -o m.model")
	file, err := os.ReadFile("m.model")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("cut.model", file[:len(file)/2], 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args           string
		status         int
		stdout, stderr string
	}{
		{"m.model", 0, "sdss", ""},
		{"m.model --json", 0, `"bands"`, ""},
		{"m.model --hdu 1", exitFailure, "", "--hdu is for a catalogue"},
		{"sky.csv --hdu 1", exitFailure, "", "--hdu is for FITS files"},
		{"sky.csv", 0, "Read with the preset sdss", ""},
		{"sky.csv --model m.model", 0, "-9999 in 1", ""},
		{"other.csv", 0, "10.5", ""},
		{"other.csv --model m.model", exitFailure, "10.5", "other.csv: the photometry was not found"},
		{"typed.csv --model m.model", exitFailure, `line 2 holds "18 mag"`, `line 2 holds "18 mag"`},
		{"sky.csv --survey sdds", exitFailure, "", `did you mean "sdss"`},
		{"sky.csv --unit njj", exitFailure, "", "--unit"},
		{"cut.model", exitFailure, "", "damaged"},
		{"sdds", exitFailure, "", `did you mean "sdss"`},
		{"absent.csv", exitFailure, "", "absent.csv"},
		{"", exitUsage, "", "one model or catalogue"},
	} {
		status, stdout, stderr := invoke(t.Context(), strings.Fields("inspect "+c.args)...)
		if status != c.status || !strings.Contains(stdout, c.stdout) || !strings.Contains(stderr, c.stderr) {
			t.Errorf("%s: got status %d, %q and %q", c.args, status, stdout, stderr)
		}
	}

	_, stdout, _ := invoke(t.Context(), "inspect", "sky.csv", "--json")
	var report inspect.Report
	if err := json.Unmarshal([]byte(stdout), &report); err != nil {
		t.Fatal(err)
	}
	if u := report.Reading.Bands[0]; report.Rows != 2 || u.Max != 19.5 || u.Sentinels["-9999"] != 1 || report.Redshift.Name != "redshift" {
		t.Errorf("got %s", stdout)
	}
}
