package catalog

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"
)

type format int

const (
	formatUnknown format = iota
	formatParquet
	formatIPC
	formatIPCStream
	formatFITS
	formatCSV // on input, any text
	formatTSV
	formatECSV
	formatGzip
)

var extensions = map[string]format{
	".parquet": formatParquet, ".pq": formatParquet, ".parq": formatParquet,
	".arrow": formatIPC, ".feather": formatIPC, ".ipc": formatIPC, ".arrows": formatIPCStream,
	".fits": formatFITS, ".fit": formatFITS, ".fts": formatFITS,
	".csv": formatCSV, ".tsv": formatTSV, ".ecsv": formatECSV,
}

// extension returns a name's extension in lower case, before any .gz.
func extension(path string) (ext string, gzipped bool) {
	name, gzipped := strings.CutSuffix(strings.ToLower(path), ".gz")
	return filepath.Ext(name), gzipped
}

// headBytes is how much of a file shows its format.
const headBytes = 4096

var signatures = []struct {
	magic  string
	format format
}{
	{"PAR1", formatParquet},
	{"ARROW1\x00", formatIPC},
	{"\xff\xff\xff\xff", formatIPCStream},
	{"SIMPLE  =", formatFITS},
	{"\x1f\x8b", formatGzip},
}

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

// detect tells a format by the first bytes, or says what to do with one that is not read.
func detect(head []byte) (format, error) {
	for _, signature := range signatures {
		if bytes.HasPrefix(head, []byte(signature.magic)) {
			return signature.format, nil
		}
	}
	for _, refusal := range refusals {
		if bytes.HasPrefix(head, []byte(refusal.magic)) {
			return formatUnknown, errors.New(refusal.message)
		}
	}
	start := bytes.ToLower(bytes.TrimLeft(head, "\uFEFF \t\r\n"))
	switch markup := bytes.HasPrefix(start, []byte("<")); {
	case len(head) == 0:
		return formatUnknown, errors.New("the input is empty")
	case markup && bytes.Contains(start, []byte("<html")):
		return formatUnknown, errors.New("this is a web page, not a catalogue: did the download fail?")
	case markup && (bytes.Contains(start, []byte("votable")) || bytes.HasPrefix(start, []byte("<?xml"))):
		return formatUnknown, errors.New("VOTable is not read: " + withAstropy("'IN.vot', table_id=0"))
	case bytes.Contains(head, []byte{0, 0, 0}): // UTF-16 has at most two in a row
		return formatUnknown, errors.New("this is not Parquet, Arrow IPC, FITS or text")
	}
	return formatCSV, nil
}
