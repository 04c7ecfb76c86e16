package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	tileHeader   = "id,size,mag_u,mag_g,mag_r,mag_i,mag_z\n"
	tileRow      = ",19.5,18.2,17.4,17.0,16.8\n"
	intoFolder   = "estimate in --model sdss -o out/"
	folderIsDone = "out/ is complete, with 3."
)

func putFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func inFolderWithTiles(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	putFile(t, "in/tract=1/a.csv", tileHeader+"1,5"+tileRow+"2,5"+tileRow)
	putFile(t, "in/tract=1/b.csv", tileHeader)
	putFile(t, "in/tract=2/a.csv", tileHeader+"3,5"+tileRow)
}

// expectRun checks a command's status, and some of what it says on either stream.
func expectRun(t *testing.T, line string, status int, says ...string) {
	t.Helper()
	got, stdout, stderr := invoke(t.Context(), strings.Fields(line)...)
	for _, want := range append(says, "") {
		if got != status || !strings.Contains(stdout+stderr, want) {
			t.Fatalf("%s: status %d, want %d and %q in:\n%s%s", line, got, status, want, stdout, stderr)
		}
	}
}

// expectRows checks how the CSV that convert makes of its arguments starts.
func expectRows(t *testing.T, arguments, want string) {
	t.Helper()
	mustRun(t, "convert "+arguments+" -o rows.csv")
	if got, err := os.ReadFile("rows.csv"); !strings.HasPrefix(string(got), want) {
		t.Fatalf("%s has %q, want %q (%v)", arguments, got, want, err)
	}
}

func TestAFolderIsBroughtUpToDate(t *testing.T) {
	inFolderWithTiles(t)
	marked := func(want bool) {
		t.Helper()
		if _, err := os.Stat("out/_SUCCESS"); (err == nil) != want {
			t.Fatalf("the marker: %v, want it there: %t", err, want)
		}
	}
	expectRun(t, intoFolder+" --shard 1/2", 0, "1 written", "waits for 2 of 3")
	marked(false)
	expectRun(t, intoFolder+" --shard 0/2", 0, "3 rows", "2 written", folderIsDone)
	expectRun(t, intoFolder+" --shard 7/8 --workers 1", 0, "0 written", folderIsDone)
	expectRows(t, "out --keep id,tract", "id,tract\n1,1\n2,1\n3,2\n")
	marked(true)

	putFile(t, "in/tract=2/a.csv", tileHeader+"4,5"+tileRow) // of the same size
	expectRun(t, intoFolder+" --shard 1/2", 0, "0 written", "waits for 1 of 3")
	marked(false)
	expectRun(t, intoFolder, 0, "1 written, 2 already", folderIsDone)
	expectRows(t, "out --keep id", "id\n1\n2\n4\n")

	if err := os.Truncate("out/tract=1/a.parquet", 500); err != nil {
		t.Fatal(err)
	}
	expectRun(t, intoFolder, 0, "2 rows", "1 written, 2 already")

	// A column that becomes floats does so in every output.
	putFile(t, "in/tract=2/a.csv", tileHeader+"4,5.5"+tileRow)
	expectRun(t, intoFolder, 0, "3 written")

	if err := os.Rename("in", "moved"); err != nil {
		t.Fatal(err)
	}
	expectRun(t, "estimate moved --model sdss -o out", 0, "0 written, 3 already")
	marked(true)
}

func TestAFolderWithOtherResultsIsRefused(t *testing.T) {
	inFolderWithTiles(t)
	expectRun(t, intoFolder+" --shard 0/2", 0)
	before, _ := os.ReadFile("out/tract=1/a.parquet")
	putFile(t, "other/tract=1/a.csv", tileHeader+"8,5"+tileRow)
	putFile(t, "other/tract=2/a.csv", tileHeader+"9,5"+tileRow)
	mustRun(t, "convert in/tract=1/a.csv -o a.parquet")
	expectRun(t, "estimate in --model ubvrih --band-column U=mag_u,B=mag_g,V=mag_r,R=mag_i,I=mag_z --missing-band H --mag-system ab -o out/", exitFailure, "another model")
	for line, want := range map[string]string{
		intoFolder + " --shard 1/2 --zero-point g=0.05": "zero_points was the default",
		intoFolder + " --pdf":                           "pdf was the default and is now true",
		intoFolder + " --keep id":                       "keep was",
		"estimate other --model sdss -o out/":           "made from another input",
		"estimate in/tract=2 --model sdss -o out/":      "no input file has this output",
		"estimate in/tract=2 --model sdss -o ./":        "overlaps",
		"estimate in --model sdss -o in/out/":           "overlaps",
		"estimate in --model sdss -o a.parquet/":        "it is a file",
		"estimate - --model sdss -o out/":               "standard input",
		"estimate in --model sdss -o z.csv --shard 0/2": "end --output with /",
	} {
		expectRun(t, line, exitFailure, want)
	}
	for _, shard := range []string{"2/2", "0/0", "-1/2", "1", "a/b"} {
		expectRun(t, intoFolder+" --shard="+shard, exitUsage, "from 0 to N-1")
	}
	if after, _ := os.ReadFile("out/tract=1/a.parquet"); len(before) == 0 || string(after) != string(before) {
		t.Error("a run that was refused changed an output")
	}
	if err := os.Rename("a.parquet", "out/tract=1/b.parquet"); err != nil {
		t.Fatal(err)
	}
	expectRun(t, intoFolder, exitFailure, "b.parquet: it is not an output")
}

func TestAMisreadingDoesNotBarTheCorrectedRun(t *testing.T) {
	inFolderWithTiles(t)
	putFile(t, "in/tract=2/a.csv", tileHeader+strings.Repeat("3,5"+tileRow, 100))
	expectRun(t, intoFolder+" --band-column u=size", exitFailure, "tract=2")
	expectRun(t, intoFolder, 0, "3 written", folderIsDone)
}

func TestFilesThatDoNotFitTogetherKeepTheirColumns(t *testing.T) {
	inFolderWithTiles(t)
	putFile(t, "in/tract=1/b.csv", "note,"+tileHeader+"odd,7,5"+tileRow)
	expectRun(t, intoFolder, 0, folderIsDone)
	expectRows(t, "out/tract=1/b.parquet --keep note,id", "note,id\nodd,7\n")
	expectRun(t, "estimate in --model sdss --keep id -o narrow/", 0)
	expectRows(t, "narrow", "id,z_phot,")
}
