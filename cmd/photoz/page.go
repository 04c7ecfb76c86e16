package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/photoz/photoz/internal/atomicfile"
)

// createReport starts the page that --report names.
func createReport(path string) (*atomicfile.File, error) {
	// This also keeps "--report a.parquet b.parquet" from overwriting a catalogue.
	if extension := strings.ToLower(filepath.Ext(path)); extension != ".html" && extension != ".htm" {
		return nil, fmt.Errorf("--report: found %q, expected the name of the page to write, ending in .html", path)
	}
	return atomicfile.Create(path)
}

// reportTitle names the files. A page gets passed around, so it names no folder of this machine.
func reportTitle(paths []string) string {
	title := filepath.Base(paths[0])
	if len(paths) > 1 {
		title += fmt.Sprintf(" and %d more", len(paths)-1)
	}
	return title
}
