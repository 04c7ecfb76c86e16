package catalog

import (
	"bytes"
)

// headBytes is how much of a file shows its format.
const headBytes = 4096

const (
	gzipMagic = "\x1f\x8b"
	utf8Mark  = "\uFEFF"
)

const unknownFormat = "this is not Parquet, Arrow IPC, FITS or text"

const hdf5Magic = "\x89HDF\r\n\x1a\n"

func withAstropy(in string) string {
	return `convert it with python -c "from astropy.table import Table; Table.read(` + in + `).write('OUT.fits')"`
}

var refusals = []struct{ magic, message string }{
	{hdf5Magic, "HDF5 is not read: " + withAstropy("'IN.hdf5'") + ", or for RAIL's files with python -c \"import tables_io; tables_io.write(tables_io.read('IN.hdf5'), 'OUT.pq')\""},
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
		return nil, errorOf(ErrFormat, "VOTable is not read: %s", withAstropy("'IN.vot', table_id=0"))
	case bytes.Contains(head, []byte{0, 0, 0}): // UTF-16 has at most two in a row
		return nil, errorOf(ErrFormat, unknownFormat)
	}
	return codecOf(string(CSV)), nil
}
