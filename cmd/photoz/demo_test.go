package main

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestDemoCanBeRunAgain(t *testing.T) {
	inFolderWith(t, nil)
	for _, rows := range []string{"3000", "2000"} {
		status, stdout, stderr := invoke(t.Context(), "demo", "--rows", rows)
		found := regexp.MustCompile(`on ` + rows + ` simulated.*\n +z_phot +σ_NMAD (\S+)`).FindStringSubmatch(stdout)
		if status != 0 || found == nil || !strings.Contains(stdout, "rows/s") {
			t.Fatalf("status %d\n%s%s", status, stdout, stderr)
		}
		// Guessing the median redshift for every galaxy gives about 0.25.
		if scatter, err := strconv.ParseFloat(found[1], 64); err != nil || !(scatter < 0.1) {
			t.Errorf("σ_NMAD is %s", found[1])
		}
	}
	if _, err := os.Stat("photoz-demo/report.html"); err != nil {
		t.Error(err)
	}
}

func TestDemoLeavesOtherFilesAlone(t *testing.T) {
	inFolderWith(t, map[string]string{"release": "mine"})
	status, _, stderr := invoke(t.Context(), "demo", "-o", ".")
	if kept, _ := os.ReadFile("release"); status != exitFailure || !strings.Contains(stderr, "in the way") || string(kept) != "mine" {
		t.Errorf("status %d, %s", status, stderr)
	}
}
