package fitter

import (
	"archive/zip"
	"bytes"
	_ "embed"
	"encoding/binary"
	"fmt"
	"path"
	"sync"
)

// curvesZip is written by gen/curves.py, which describes its layout.
//
//go:embed curves.zip
var curvesZip []byte

var curveArchive = sync.OnceValue(func() *zip.Reader {
	return embedded(zip.NewReader(bytes.NewReader(curvesZip), int64(len(curvesZip))))
})

// embedded unwraps a result that can fail only if the binary itself is damaged.
func embedded[T any](v T, err error) T {
	if err != nil {
		panic(fmt.Errorf("fitter: built-in curves: %w", err))
	}
	return v
}

func curvesUnder(folder string) (files []*zip.File) {
	for _, f := range curveArchive().File {
		if path.Dir(f.Name) == folder {
			files = append(files, f)
		}
	}
	return files
}

func readCurve(f *zip.File) (name string, wave, value []float64) {
	raw := make([]float32, f.UncompressedSize64/4)
	embedded(raw, binary.Read(embedded(f.Open()), binary.LittleEndian, raw))
	all := make([]float64, len(raw))
	for i, v := range raw {
		all[i] = float64(v)
	}
	return path.Base(f.Name), all[:len(all)/2], all[len(all)/2:]
}

// BuiltinFilterNames lists the names that [BuiltinFilter] accepts.
func BuiltinFilterNames() (names []string) {
	for _, f := range curvesUnder("filters") {
		names = append(names, path.Base(f.Name))
	}
	return names
}

// BuiltinFilter returns a filter by its name, such as "sdss2010-u" or "jwst-nircam-F444W",
// or else an [*UnknownFilterError].
func BuiltinFilter(name string) (Filter, error) {
	for _, f := range curvesUnder("filters") {
		if path.Base(f.Name) == name {
			return NewFilter(readCurve(f))
		}
	}
	return Filter{}, &UnknownFilterError{name, NearestFilterNames(name)}
}

// BuiltinSEDs returns a set of SEDs, from early types to late: "cww" is E, Sbc, Scd and Im of
// Coleman, Wu & Weedman (1980), "cwwsb" adds four starbursts, and "cosmos" is the 31 of Ilbert et al. (2009).
// "quasars" is a composite quasar with a blue, a usual and a red continuum.
func BuiltinSEDs(set string) ([]SED, error) {
	var files []*zip.File
	switch set {
	case "cww":
		files = curvesUnder("seds/cwwsb")[:4]
	case "cwwsb", "cosmos", "quasars":
		files = curvesUnder("seds/" + set)
	default:
		return nil, fmt.Errorf("no built-in set of SEDs is named %q: choose cww, cwwsb or cosmos", set)
	}
	seds := make([]SED, len(files))
	for i, f := range files {
		seds[i] = embedded(NewSED(readCurve(f)))
		seds[i].Quasar = set == "quasars"
	}
	return seds, nil
}
