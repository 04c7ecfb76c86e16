package main

import (
	"strings"
	"testing"

	"github.com/photoz/photoz/internal/shareddata"
)

func TestEAZYFilesUnedited(t *testing.T) {
	files := map[string]string{}
	for _, name := range []string{"cosmos.cat", "cosmos.translate", "FILTER.RES"} {
		files[name] = readPage(t, shareddata.Path(t, "other_tools/eazy/"+name))
	}
	// The same catalogue with EAZY's own names for its columns.
	header, rows, _ := strings.Cut(files["cosmos.cat"], "\n")
	for line := range strings.Lines(files["cosmos.translate"]) {
		if words := strings.Fields(line); len(words) == 2 && words[0] != "f_Ksall" {
			header = strings.Replace(header, " "+words[0]+" ", " "+words[1]+" ", 1)
		}
	}
	files["numbered.cat"] = header + "\n" + rows
	inFolderWith(t, files)

	mustRun(t, "train --filter-file FILTER.RES --translate cosmos.translate --templates cosmos --z-step 0.02 -o m")
	if _, card, _ := invoke(t.Context(), "inspect", "m"); !strings.Contains(card, "IRAC_80") || strings.Contains(card, "Ksall") || strings.Contains(card, "NB118") {
		t.Errorf("the card is\n%s", card)
	}
	mustRun(t, "estimate cosmos.cat --model m --flux-zero-point 25 --keep id -o a.csv")
	mustRun(t, "estimate numbered.cat --model m --flux-zero-point 25 --keep id -o b.csv")
	if readPage(t, "a.csv") != readPage(t, "b.csv") {
		t.Error("the columns F255 and E255 give other answers than their translation")
	}
	mustRun(t, "estimate cosmos.cat --model m --flux-zero-point 25 --keep id -o a.ecsv")
	if !strings.Contains(readPage(t, "a.ecsv"), `"flux_zero_point":25`) {
		t.Error("the zero point is not recorded")
	}
	mustRun(t, "train --target numbered.cat --filter-file FILTER.RES --flux-zero-point 25 --bands F88,F78,F91,F255 --templates cww --z-step 0.02 -o n")
	if status, _, stderr := invoke(t.Context(), strings.Fields("estimate numbered.cat --model n -o c.csv")...); status == 0 || !strings.Contains(stderr, "--flux-zero-point 25 if") {
		t.Errorf("with no zero point: %d, %s", status, stderr)
	}
}

func TestFiltersAreListed(t *testing.T) {
	_, stdout, _ := invoke(t.Context(), "filters", "irac")
	if lines := strings.Split(strings.TrimSpace(stdout), "\n"); len(lines) != 5 || !strings.HasPrefix(strings.Join(strings.Fields(lines[1]), " "), "irac-ch1 355") {
		t.Errorf("the list is\n%s", stdout)
	}
	t.Chdir(t.TempDir())
	if _, _, stderr := invoke(t.Context(), "train", "--filter", "a=wfc3_f160w", "-o", "m"); !strings.Contains(stderr, "did you mean hst-wfc3-F160W?") {
		t.Error(stderr)
	}
}
