// Package kernel holds the inner loops, in AVX-512, AVX2 and portable Go.
//
// Rows lie across the lanes of a [Vec], and no kernel but [Outer] mixes lanes,
// so a row's result has the same bits whatever its neighbours are. The widest
// path that the processor has is used, unless PHOTOZ_KERNEL names another.
// The portable Go defines what each kernel does, and is the oracle in tests.
package kernel

//go:generate go -C gen run . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg kernel

import (
	"fmt"
	"os"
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

const (
	portable = iota
	avx2
	avx512
)

var (
	names         = []string{"portable", "avx2", "avx512"}
	path, errPath = choose(os.Getenv(Variable))
)

// available lists the paths that this processor can run, the fastest last.
func available() []string {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return names[:avx2]
	case !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512DQ || !cpu.X86.HasAVX512VL:
		return names[:avx512]
	}
	return names
}

func choose(forced string) (int, error) {
	usable := available()
	if i := slices.Index(usable, strings.ToLower(forced)); i >= 0 {
		return i, nil
	}
	if forced == "" {
		return len(usable) - 1, nil
	}
	return len(usable) - 1, fmt.Errorf("%s is %q, but this processor can run only %s", Variable, forced, strings.Join(usable, ", "))
}

// Path names the kernels in use: "avx512", "avx2" or "portable".
func Path() string { return names[path] }

// Err reports a PHOTOZ_KERNEL that could not be honoured.
func Err() error { return errPath }

// Floats views vecs as one slice.
func Floats(vecs []Vec) []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(vecs))), len(vecs)*Lanes)
}
