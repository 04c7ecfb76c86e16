// Package kernel holds the inner loops, in AVX-512, AVX2, NEON and portable Go.
//
// Rows lie across the lanes of a [Vec], and no kernel but [Outer] mixes lanes,
// so a row's result has the same bits whatever its neighbours are. The widest
// path that the processor has is used, unless PHOTOZ_KERNEL names another.
// The portable Go defines what each kernel does, and is the oracle in tests.
package kernel

//go:generate go -C gen run .

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Lanes is the number of rows that the kernels handle at once.
const Lanes = 64

// A Vec holds one quantity for each of Lanes rows.
type Vec = [Lanes]float32

// Variable is the environment variable that forces a path.
const Variable = "PHOTOZ_KERNEL"

// The paths, by their places in names.
const (
	portable = iota
	avx2
	avx512
	neon
)

var (
	names         = []string{"portable", "avx2", "avx512", "neon"}
	path, errPath = choose(os.Getenv(Variable))
)

// available lists the paths that this processor can run, the fastest last.
func available() []string {
	switch {
	case runtime.GOARCH == "arm64": // Go itself needs NEON there
		return []string{names[portable], names[neon]}
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return names[:portable+1]
	case !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512DQ || !cpu.X86.HasAVX512VL:
		return names[:avx2+1]
	}
	return names[:avx512+1]
}

func choose(forced string) (int, error) {
	usable := available()
	if name := strings.ToLower(forced); slices.Contains(usable, name) {
		return slices.Index(names, name), nil
	}
	fastest := slices.Index(names, usable[len(usable)-1])
	if forced == "" {
		return fastest, nil
	}
	return fastest, fmt.Errorf("%s is %q, but this processor can run only %s", Variable, forced, strings.Join(usable, ", "))
}

// Path names the kernels in use: "avx512", "avx2", "neon" or "portable".
func Path() string { return names[path] }

// Err reports a PHOTOZ_KERNEL that could not be honoured.
func Err() error { return errPath }

// Floats views vecs as one slice.
func Floats(vecs []Vec) []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(vecs))), len(vecs)*Lanes)
}

// Vecs views as many of the floats as fill whole Vecs.
func Vecs(floats []float32) []Vec {
	if len(floats) < Lanes {
		return nil
	}
	return unsafe.Slice((*Vec)(unsafe.Pointer(unsafe.SliceData(floats))), len(floats)/Lanes)
}
