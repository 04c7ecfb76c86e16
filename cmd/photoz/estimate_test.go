package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// inFolderWithModel moves to an empty folder, and returns a small SDSS model that is kept elsewhere.
func inFolderWithModel(t *testing.T) string {
	t.Helper()
	t.Chdir(t.TempDir())
	mustRun(t, "simulate --survey sdss --rows 500 -o mock.parquet")
	mustRun(t, "train mock.parquet --survey sdss --recipe paper --iterations 30 -o small.model")
	path, err := filepath.Abs("small.model")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	return path
}

// estimateIn writes the given files, and then runs estimate.
func estimateIn(ctx context.Context, t *testing.T, model string, files map[string]string, args ...string) (status int, stderr string) {
	t.Helper()
	for name, content := range files {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	status, _, stderr = invoke(ctx, append([]string{"estimate", "--model", model}, args...)...)
	return status, stderr
}

// galaxyRows is a CSV of n ordinary galaxies, with their magnitudes multiplied by scale.
func galaxyRows(n int, scale float64) string {
	var text strings.Builder
	text.WriteString("id,mag_u,mag_g,mag_r,mag_i,mag_z\n")
	for i := range n {
		fmt.Fprint(&text, i)
		for band, mag := range []float64{19.6, 17.9, 17.0, 16.6, 16.3} {
			fmt.Fprintf(&text, ",%.4f", scale*(mag+float64(i*(band+3)%101)/500))
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func folderContent(t *testing.T) map[string]string {
	t.Helper()
	names, err := filepath.Glob("*")
	if err != nil {
		t.Fatal(err)
	}
	content := map[string]string{}
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		content[name] = string(data)
	}
	return content
}

func TestEstimateIsTheSameOnAnyWorkers(t *testing.T) {
	model := inFolderWithModel(t)
	for _, rows := range []int{0, 1, 78, 20_000} {
		input := map[string]string{"in.csv": galaxyRows(rows, 1)}
		for _, workers := range []string{"1", "8"} {
			status, stderr := estimateIn(t.Context(), t, model, input, "in.csv", "--workers", workers, "--keep", "id", "-o", workers+".csv")
			summary := fmt.Sprintf(`^%d rows? in [\d.]+ s \(\d+ rows/s\); flags: (none|errors_assumed %[1]d.*)\n$`, rows)
			if status != 0 || !regexp.MustCompile(summary).MatchString(stderr) {
				t.Fatalf("%d rows on %s workers: status %d, %s", rows, workers, status, stderr)
			}
		}
		content := folderContent(t)
		lines := strings.Split(strings.TrimSpace(content["1.csv"]), "\n")
		if content["1.csv"] != content["8.csv"] || len(lines) != rows+1 || !strings.HasPrefix(lines[0], "id,z_phot,") {
			t.Fatalf("%d rows: the outputs differ, or have %d lines under %q", rows, len(lines), lines[0])
		}
		for i, line := range lines[1:] {
			if !strings.HasPrefix(line, fmt.Sprintf("%d,", i)) {
				t.Fatalf("row %d is %s", i, line)
			}
		}
	}
}

func TestFailedEstimateChangesNothing(t *testing.T) {
	model := inFolderWithModel(t)
	files := map[string]string{
		"good.csv":    galaxyRows(50, 1),
		"fluxes.csv":  galaxyRows(50, 100),
		"no_u.csv":    strings.Replace(galaxyRows(50, 1), "mag_u", "other", 1),
		"out.parquet": "an earlier result",
	}
	// The first batch of this file is sound, and a later one is not.
	if err := os.WriteFile("long.csv", []byte(galaxyRows(20_000, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	mustRun(t, "convert long.csv -o long.arrows")
	files["cut.arrows"] = folderContent(t)["long.arrows"][:800_000]

	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	for _, c := range []struct {
		ctx        context.Context
		args, want string
	}{
		{t.Context(), "good.csv fluxes.csv -o out.parquet", "fluxes.csv: "},
		{t.Context(), "no_u.csv -o out.parquet", "--missing-band"},
		{t.Context(), "cut.arrows -o out.parquet", "cut short"},
		{t.Context(), "absent.csv -o out.parquet", "absent.csv"},
		{t.Context(), "good.csv -o ./good.csv", "also an input"},
		{t.Context(), "good.csv -o out.xlsx", "extension"},
		{t.Context(), "good.csv -o out.parquet --workers -1", "--workers"},
		{interrupted, "good.csv -o out.parquet", "interrupted"},
	} {
		status, stderr := estimateIn(c.ctx, t, model, files, strings.Fields(c.args)...)
		if status == 0 || !strings.Contains(stderr, c.want) {
			t.Errorf("%s: status %d, %s", c.args, status, stderr)
		}
		content := folderContent(t)
		if len(content) != len(files)+2 || content["good.csv"] != files["good.csv"] || content["out.parquet"] != files["out.parquet"] {
			t.Errorf("%s: the folder has changed", c.args)
		}
	}
}
