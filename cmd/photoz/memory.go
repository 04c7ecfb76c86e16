package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const earlyPercent = 40

// collectEarly keeps the heap near its live size until restore is called, unless GOGC is set.
// That costs almost nothing, because the heap is a few large buffers without pointers.
func collectEarly() (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	before := debug.SetGCPercent(earlyPercent)
	return func() { debug.SetGCPercent(before) }
}

// collectAboveFloor is collectEarly, but lets a small heap grow to about that of a job with one large output.
// A job with many small outputs holds little, and would collect after each.
func collectAboveFloor() (restore func()) {
	const floorBytes = 56 << 20
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	var (
		mu      sync.Mutex
		stopped bool
		adjust  func(struct{})
	)
	before := debug.SetGCPercent(earlyPercent)
	// A cleanup on an object that nothing holds runs after the next collection.
	adjust = func(struct{}) {
		mu.Lock()
		defer mu.Unlock()
		if stopped {
			return
		}
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		debug.SetGCPercent(max(earlyPercent, int(100*floorBytes/max(live[0].Value.Uint64(), floorBytes/8))-100))
		runtime.AddCleanup(new([32]byte), adjust, struct{}{})
	}
	runtime.AddCleanup(new([32]byte), adjust, struct{}{})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		stopped = true
		debug.SetGCPercent(before)
	}
}
