package main

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/photoz/photoz/internal/broker"
	"github.com/photoz/photoz/schema"
)

// throughKafka publishes, serves and exports files, and returns the values of one column of the data set.
func throughKafka(t *testing.T, files map[string]string, column string) []string {
	t.Helper()
	inFolderWith(t, files)
	embedded, err := broker.Start("127.0.0.1:0", "")
	if err != nil {
		t.Fatal(err)
	}
	defer embedded.Close()
	t.Setenv("PHOTOZ_BROKERS", embedded.Address())
	mustRun(t, "publish . --topic in --partitions 1")
	mustRun(t, "serve --model sdss --in in --out out --drain")
	mustRun(t, "export --topic out -o release --drain")
	mustRun(t, "convert release -o column.csv --keep "+column)
	text, err := os.ReadFile("column.csv")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Fields(string(text))[1:]
}

func TestPublishedFilesMakeOneDataSet(t *testing.T) {
	got := throughKafka(t, map[string]string{
		"1.csv": "id,u,g,r,i,z\n1,20,18,17,17,16\n",
		"2.csv": "u,g,r,i,z,id\n,17.9,17.0,16.6,16.3,002\n",
	}, "id")
	if !slices.Equal(got, []string{"1", "002"}) {
		t.Errorf("the data set has the ids %q", got)
	}
}

func TestFluxesSentAsMagnitudesAreFlagged(t *testing.T) {
	// Nanomaggies of galaxies with r = 17, 19 and 20. Only the last could all be magnitudes.
	got := throughKafka(t, map[string]string{
		"fluxes.csv": "mag_u,mag_g,mag_r,mag_i,mag_z\n14.5,69.2,158,229,302\n2.3,11,25.1,36.3,47.9\n5.2,7.6,10,12,13.2\n",
	}, "photoz_flags")
	const concerns = schema.FlagInvalidValue | schema.FlagOutsideDomain
	unflagged := func(cell string) bool {
		flags, _ := strconv.ParseUint(cell, 10, 32)
		return schema.Flags(flags)&concerns == 0
	}
	if len(got) != 3 || slices.ContainsFunc(got, unflagged) {
		t.Errorf("the flags are %q", got)
	}
}
