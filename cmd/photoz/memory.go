package main

import (
	"os"
	"runtime/debug"
)

// collectEarly keeps the heap near its live size until restore is called, unless GOGC is set.
// That costs almost nothing, because the heap is a few large buffers without pointers.
func collectEarly() (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	before := debug.SetGCPercent(40)
	return func() { debug.SetGCPercent(before) }
}
