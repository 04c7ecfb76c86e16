package catalog

import (
	"bytes"
	"regexp"
)

// headBytes is how much of a file shows its format.
const headBytes = 4096

const (
	gzipMagic = "\x1f\x8b"
	utf8Mark  = "\uFEFF"
)

const unknownFormat = "this is not Parquet, Arrow IPC, FITS or text"

const hdf5Magic = "\x89HDF\r\n\x1a\n"

// withPython refuses a format that only the Python package reads.
func withPython(format, extension string) string {
	return format + ` is not read: convert it with python -c "import photoz; photoz.write('IN.` + extension + `', 'OUT.parquet')", which needs photoz's Python package`
}

// An IPAC table has keywords, or else a row of types under its names. A CDS table describes its columns byte by byte.
var (
	ipacStart = regexp.MustCompile(`^(\\.*\n\s*)+(\||\\.*$|$)|^\|.*\n(\|[ -]*(char|date|int|long|double|float|real)[ -]*)+\|`)
	cdsHeader = regexp.MustCompile(`(?m)^byte-by-byte description of file`)
)

var refusals = []struct{ magic, message string }{
	{hdf5Magic, withPython("HDF5", "hdf5")},
	{"FEA1", `Feather version 1 is not read: convert it with python -c "import pyarrow.feather as f; f.write_feather(f.read_table('IN.feather'), 'OUT.feather')"`},
	{"PK\x03\x04", "this is a zip archive or a spreadsheet: unpack it, or save the sheet as CSV"},
	{"\xd0\xcf\x11\xe0", "this is a spreadsheet: save the sheet as CSV"},
	{"BZh91AY", "bzip2 is not read: unpack the file with bunzip2"},
	{"\xfd7zXZ\x00", "xz is not read: unpack the file with unxz"},
	{"\x28\xb5\x2f\xfd", "zstd is not read: unpack the file with unzstd"},
	{"version https://git-lfs", "this is a Git LFS pointer, not the catalogue: run git lfs pull"},
}

// detect tells a format by the first bytes, or says what to do with one that is not read. It gives CSV for any plain text.
func detect(head []byte) (*codec, error) {
	for _, c := range codecs {
		if c.magic != "" && (bytes.HasPrefix(head, []byte(c.magic)) || c.text && bytes.HasPrefix(head, []byte(utf8Mark+c.magic))) {
			return c, nil
		}
	}
	for _, refusal := range refusals {
		if bytes.HasPrefix(head, []byte(refusal.magic)) {
			return nil, errorOf(ErrFormat, "%s", refusal.message)
		}
	}
	start := bytes.ToLower(bytes.TrimLeft(head, utf8Mark+" \t\r\n"))
	switch markup := bytes.HasPrefix(start, []byte("<")); {
	case len(head) == 0:
		return nil, errorOf(ErrFormat, "the input is empty")
	case markup && bytes.Contains(start, []byte("<html")):
		return nil, errorOf(ErrFormat, "this is a web page, not a catalogue: did the download fail?")
	case markup && (bytes.Contains(start, []byte("votable")) || bytes.HasPrefix(start, []byte("<?xml"))):
		return nil, errorOf(ErrFormat, "%s", withPython("VOTable", "vot"))
	case ipacStart.Match(start):
		return nil, errorOf(ErrFormat, "%s", withPython("an IPAC table", "tbl"))
	case cdsHeader.Match(start):
		return nil, errorOf(ErrFormat, "%s", withPython("a CDS table", "txt"))
	case bytes.Contains(head, []byte{0, 0, 0}): // UTF-16 has at most two in a row
		return nil, errorOf(ErrFormat, unknownFormat)
	}
	return codecOf(string(CSV)), nil
}
