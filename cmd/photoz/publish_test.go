package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/photoz/photoz/internal/broker"
	"github.com/photoz/photoz/schema"
)

// withKafka moves the test into a folder with these files, and gives its commands a broker.
func withKafka(t *testing.T, files map[string]string) *broker.Broker {
	t.Helper()
	inFolderWith(t, files)
	embedded, err := broker.Start("127.0.0.1:0", "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(embedded.Close)
	t.Setenv("PHOTOZ_BROKERS", embedded.Address())
	return embedded
}

const (
	serveAll  = "serve --model sdss --in in --out out --drain"
	exportAll = "export --topic out -o release --drain"
)

// exportedColumn gives, for each data set of the export, the values of a column in file order.
func exportedColumn(t *testing.T, column string) (sets [][]string) {
	t.Helper()
	dirs, _ := filepath.Glob("release*")
	for _, dir := range dirs {
		mustRun(t, "convert "+dir+" -o column.csv --keep "+column)
		sets = append(sets, strings.Fields(readPage(t, "column.csv"))[1:])
	}
	return sets
}

func wantIDs(t *testing.T, want string) {
	t.Helper()
	if got := fmt.Sprint(exportedColumn(t, "id")); got != want {
		t.Errorf("the data sets have the ids %s, want %s", got, want)
	}
}

func wantRefusal(t *testing.T, line string, words ...string) {
	t.Helper()
	status, _, stderr := invoke(t.Context(), strings.Fields(line)...)
	if status != exitFailure || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(stderr, word) }) {
		t.Fatalf("%s: status %d, %s; want a refusal with %q", line, status, stderr, words)
	}
}

func runAll(t *testing.T, lines ...string) {
	t.Helper()
	for _, line := range lines {
		mustRun(t, line)
	}
}

func TestPublishedFilesMakeOneDataSet(t *testing.T) {
	withKafka(t, map[string]string{
		"1.csv": "id,u,g,r,i,z\n1,20,18,17,17,16\n",
		"2.csv": "u,g,r,i,z,id\n,17.9,17.0,16.6,16.3,002\n",
	})
	runAll(t, "publish . --topic in --partitions 1", serveAll, exportAll)
	wantIDs(t, "[[1 002]]")
}

func TestTilesThatArePublishedApartMakeOneDataSet(t *testing.T) {
	withKafka(t, map[string]string{
		"1.csv": "id,u,g,r,i,z,note\n1,20,18,17,17,16,\n",
		"2.csv": "id,u,g,r,i,z,note\n2,19.5,17.9,17.1,16.6,16.3,faint\n",
		"3.csv": "note,z,i,r,g,u,id\nnear,16.3,16.6,17.1,17.9,19.5,3\n",
		"4.csv": "id,u,g,r,i,z,note\n4,,17.9,17.1,16.6,16.3,\n",
		"5.csv": "id,u,g,r,i,z,note\n5.0,19.5,17.9,17.1,16.6,16.3,far\n",
		"6.csv": "id,u,g,r,i,z,note\n6,20,18,17,17,16,near\n",
	})
	mustRun(t, "publish 1.csv --topic in")
	for tile := 2; tile <= 6; tile++ {
		runAll(t, fmt.Sprintf("publish %d.csv --topic in", tile), serveAll, exportAll)
	}
	wantIDs(t, "[[1 2 3 4 5 6]]")
}

func TestNothingIsSentFromAFileThatFailsPartWay(t *testing.T) {
	withKafka(t, map[string]string{"wide.csv": "id,u,g,r,i,z,note\n1,20,18,17,17,16,a\n2,20,18,17,17,16," + strings.Repeat("a", 5000) + "\n"})
	mustRun(t, "simulate --survey sdss --rows 20000 -o whole.arrows")
	whole := readPage(t, "whole.arrows")
	if err := os.WriteFile("cut.arrows", []byte(whole[:len(whole)-1000]), 0o600); err != nil {
		t.Fatal(err)
	}
	wantRefusal(t, "publish cut.arrows --topic in", "nothing of cut.arrows was sent")
	wantRefusal(t, "publish wide.csv --topic in --message-rows 1 --max-message-bytes 4000", "nothing of wide.csv was sent")
	runAll(t, "publish whole.arrows --topic in", "export --topic in -o release --drain")
	if sets := exportedColumn(t, "id"); len(sets) != 1 || len(sets[0]) != 20000 {
		t.Errorf("%d data sets, the first with %d rows", len(sets), len(sets[0]))
	}
}

func TestCorrectedSettingsGiveADataSetOfTheirOwn(t *testing.T) {
	const file = "id,u,g,r,i,z\n1,19.5,17.9,17.1,16.6,16.3\n"
	for _, c := range []struct{ publish, serve, want string }{
		{"", "--zero-point g=0.05", "[[1] [1]]"},
		{"--names id,u,r,g,i,z", "", "[[1] [1]]"},
		// These change nothing, so the rows are replays.
		{"--names id,u,g,r,i,z --delimiter comma --decimal point", "--workers 1 --skip-unit-check", "[[1]]"},
	} {
		withKafka(t, map[string]string{"a.csv": file})
		runAll(t, "publish a.csv --topic in", serveAll, exportAll)
		for range 2 {
			runAll(t, "publish a.csv --topic in "+c.publish, serveAll+" "+c.serve, exportAll)
			wantIDs(t, c.want)
		}
	}
}

func TestServeRefusesAUnitThatEstimateRefuses(t *testing.T) {
	// Galaxies of about magnitude 17, in µJy.
	file := "id,flux_u,flux_err_u,flux_g,flux_err_g,flux_r,flux_err_r,flux_i,flux_err_i,flux_z,flux_err_z\n"
	for id := range 20 {
		file += fmt.Sprintf("%d,%d,3,250,2,570,3,830,4,1100,12\n", id, 50+id)
	}
	withKafka(t, map[string]string{"a.csv": file})
	mustRun(t, "publish a.csv --topic in --message-rows 1")
	for _, line := range []string{"estimate a.csv --model sdss -o z.csv", serveAll, serveAll} {
		wantRefusal(t, line+" --unit nJy", "is read as nJy", "--unit")
	}
	runAll(t, serveAll+" --unit uJy", exportAll)
	if sets := exportedColumn(t, "id"); len(sets) != 1 || len(sets[0]) != 20 {
		t.Errorf("the data sets have the ids %s", sets)
	}
}

func TestFluxesSentAsMagnitudesAreFlagged(t *testing.T) {
	// Nanomaggies of galaxies with r = 17, 19 and 20. Only the last could all be magnitudes.
	withKafka(t, map[string]string{
		"fluxes.csv": "mag_u,mag_g,mag_r,mag_i,mag_z\n14.5,69.2,158,229,302\n2.3,11,25.1,36.3,47.9\n5.2,7.6,10,12,13.2\n",
	})
	runAll(t, "publish . --topic in", serveAll+" --skip-unit-check", exportAll)
	got := exportedColumn(t, "photoz_flags")[0]
	const concerns = schema.FlagInvalidValue | schema.FlagOutsideDomain
	unflagged := func(cell string) bool {
		flags, _ := strconv.ParseUint(cell, 10, 32)
		return schema.Flags(flags)&concerns == 0
	}
	if len(got) != 3 || slices.ContainsFunc(got, unflagged) {
		t.Errorf("the flags are %q", got)
	}
}
