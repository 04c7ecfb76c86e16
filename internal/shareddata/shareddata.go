// Package shareddata finds the public catalogues that tests read in place,
// from the folder shared/data beside the checkout.
package shareddata

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns the absolute path of a catalogue, such as "sdss/train.parquet".
// If it is absent the test is skipped, or fails when the variable CI is set.
func Path(tb testing.TB, name string) string {
	tb.Helper()
	path := filepath.Join(filepath.Dir(moduleRoot(tb)), "shared", "data", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		if os.Getenv("CI") != "" {
			tb.Fatalf("CI needs the public catalogues: %v", err)
		}
		tb.Skipf("this test reads a public catalogue that is not here: %v", err)
	}
	return path
}

// start is taken before any test can change the working directory.
var start, errStart = os.Getwd()

func moduleRoot(tb testing.TB) string {
	tb.Helper()
	if errStart != nil {
		tb.Fatal(errStart)
	}
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	tb.Fatalf("no go.mod in %s or above it", start)
	return ""
}
