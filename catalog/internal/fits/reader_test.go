package fits

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
)

// unit lays out an HDU by hand, from "KEY=value" cards and hexadecimal data.
func unit(data string, keywords ...string) []byte {
	var out []byte
	for _, card := range keywords {
		key, value, _ := strings.Cut(card, "=")
		separator := "= "
		if key == "CONTINUE" {
			separator = "  "
		}
		out = fmt.Appendf(out, "%-8s%s%-70s", key, separator, value)
	}
	out = append(out, "END"...)
	out = append(out, bytes.Repeat([]byte{' '}, int(padding(int64(len(out)))))...)
	content, err := hex.DecodeString(strings.ReplaceAll(data, " ", ""))
	if err != nil {
		panic(err)
	}
	return append(append(out, content...), make([]byte, padding(int64(len(content))))...)
}

var primary = unit("", "SIMPLE=T", "BITPIX=8", "NAXIS=0")

// twoRows is a table of one column, x. Of repeated keywords the first counts.
func twoRows(width int, data string, keywords ...string) []byte {
	heap := len(strings.ReplaceAll(data, " ", ""))/2 - 2*width
	return unit(data, append(append([]string{"XTENSION='BINTABLE'"}, keywords...), "BITPIX=8", "NAXIS=2",
		fmt.Sprint("NAXIS1=", width), "NAXIS2=2", fmt.Sprint("PCOUNT=", heap), "GCOUNT=1", "TFIELDS=1", "TTYPE1='x  '")...)
}

func file(units ...[]byte) []byte { return bytes.Join(append([][]byte{primary}, units...), nil) }

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

func openBytes(content []byte, choice string) (*Reader, error) {
	return Open(func() (io.ReadCloser, error) { return memoryFile{bytes.NewReader(content)}, nil }, choice)
}

func describe(content []byte, choice string) (string, error) {
	reader, err := openBytes(content, choice)
	if err != nil {
		return "", err
	}
	var text string
	for batch, err := range reader.Batches(nil) {
		if err != nil {
			return "", err
		}
		if err := array.ValidateRecordFull(batch); err != nil {
			panic(err)
		}
		for _, column := range batch.Columns() {
			text += column.DataType().Name() + column.String()
		}
		batch.Release()
	}
	return text, nil
}

var columnCases = map[string][]byte{
	"bool[true (null)]":               twoRows(1, "54 00", "TFORM1='L'"),
	"list[[true false] [false true]]": twoRows(1, "80 40", "TFORM1='2X'"),
	"uint8[255 (null)]":               twoRows(1, "ff 07", "TFORM1='B'", "TNULL1=7"),
	"int8[-128 127]":                  twoRows(1, "00 ff", "TFORM1='1B'", "TZERO1=-128"),
	"int16[-2 (null)]":                twoRows(2, "fffe 8000", "TFORM1='I'", "TNULL1=-32768 / none"),
	"uint16[0 65535]":                 twoRows(2, "8000 7fff", "TFORM1='I'", "TZERO1=32768", "TSCAL1=1.0"),
	"uint32[2147483649 (null)]":       twoRows(4, "00000001 00000000", "TFORM1='J'", "TZERO1=2147483648", "TNULL1=0"),
	"uint64[1 18446744073709551615]":  twoRows(8, "8000000000000001 7fffffffffffffff", "TFORM1='K'", "TZERO1=9223372036854775808"),
	"float64[21.5 (null)]":            twoRows(2, "0003 0009", "TFORM1='I'", "TSCAL1=5.0D-1", "TZERO1=20", "TNULL1=9"),
	"float32[1.5 (null)]":             twoRows(4, "3fc00000 ffffffff", "TFORM1='E'"),
	"list[[1.5 (null)] (null)]":       twoRows(8, "3fc00000 7fc00000 7fc00000 7fc00000", "TFORM1='2E'"),
	"list[[1.5 -2] [0 0]]":            twoRows(8, "3fc00000 c0000000 0000000000000000", "TFORM1='C'"),
	`utf8[" a" (null)]`:               twoRows(3, "206120 006262", "TFORM1='3A'"),
	`list[["ab" "c"] ["d" (null)]]`:   twoRows(4, "6162 6320 6400 2020", "TFORM1='4A'", "TDIM1='(2, 2)'"),
	"list[[2 3] [1]]":                 twoRows(8, "00000002 00000002 00000001 00000000 0001 0002 0003", "TFORM1='PI(2)'"),
	`utf8["hi" (null)]`:               twoRows(8, "00000002 00000000 00000000 00000000 ff 6869", "TFORM1='1PA'", "THEAP=17"),
	"float64[]":                       twoRows(8, "", "TFORM1='D'", "NAXIS2=0", "PCOUNT=0"),
}

func TestColumnTypes(t *testing.T) {
	for want, extension := range columnCases {
		if got, err := describe(file(extension), ""); got != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestUnitsAndLongStrings(t *testing.T) {
	reader, err := openBytes(file(twoRows(1, "0102", "TFORM1='B'", "TUNIT1='erg/s ' / flux", "TCOMM1='it''s a &'", "CONTINUE='long one'")), "")
	if err != nil {
		t.Fatal(err)
	}
	field := reader.Schema().Field(0)
	if got := field.Metadata.ToMap(); field.Name != "x" || got["unit"] != "erg/s" || got["description"] != "it's a long one" {
		t.Errorf("got %v", field)
	}
}

func TestChoiceOfHDU(t *testing.T) {
	image := unit("0000 0000 0000", "XTENSION='IMAGE'", "BITPIX=16", "NAXIS=1", "NAXIS1=3")
	content := file(image, twoRows(1, "0102", "TFORM1='B'"), twoRows(1, "0304", "TFORM1='B'", "EXTNAME='OBJECTS'"))
	for choice, want := range map[string]string{
		"2": "uint8[1 2]", "3": "uint8[3 4]", "objects": "uint8[3 4]",
		"": `tables in HDU 2, 3 ("OBJECTS"): choose one with HDU`, "1": `HDU="1" is not a binary table`,
	} {
		if got, err := describe(content, choice); !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("HDU %q: got %s, %v; want %s", choice, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	good := file(twoRows(1, "0102", "TFORM1='B'"))
	for want, content := range map[string][]byte{
		"no binary table":         primary,
		"ASCII table":             file(unit("", "XTENSION='TABLE'", "NAXIS=0")),
		"HDU 1: the file ends":    good[:2*blockBytes+1],
		"HDU 0: the file ends":    good[:100],
		"cut short":               file(twoRows(1, "0102", "TFORM1='B'", "NAXIS2=1000000000000")),
		"bytes of data":           file(twoRows(1, "0102", "TFORM1='B'", "NAXIS1=4000000000", "NAXIS2=4000000000")),
		"above the limit of 999":  file(twoRows(1, "0102", "TFIELDS=1000")),
		"NAXIS1 is 2000000000":    file(twoRows(1, "", "NAXIS1=2000000000", "NAXIS2=0", "PCOUNT=0")),
		"take 4 bytes a row":      file(twoRows(1, "0102", "TFORM1='J'")),
		`TFORM1 is "Z"`:           file(twoRows(1, "0102", "TFORM1='Z'")),
		"row 2 of column":         file(twoRows(8, "00000000 00000000 7fffffff 00000000 00", "TFORM1='PB'")),
		"has version 2":           file(twoRows(1, "0102", "TFORM1='B'", `PHOTOZ='{"photoz_metadata_version":2}'`)),
		"no END within the limit": bytes.Repeat([]byte{' '}, 9<<20),
	} {
		if _, err := describe(content, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if got, err := describe(good[:2*blockBytes+2], ""); got != "uint8[1 2]" {
		t.Errorf("without the last padding: got %s, %v", got, err)
	}
}

func TestHeapNeedsSeeking(t *testing.T) {
	content := file(columnCases["list[[2 3] [1]]"])
	_, err := Open(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }, "")
	if !errors.Is(err, ErrNeedsSeeking) {
		t.Errorf("got %v", err)
	}
}

// The fuzzer writes keywords and data, since it would rarely keep whole blocks aligned.
func FuzzRead(f *testing.F) {
	for _, form := range []string{"8L", "64X", "4I\nTZERO1=32768\nTNULL1=0", "C\nTSCAL1=2", "8A\nTDIM1='(4,2)'", "PJ\nTHEAP=16", "PA", "PX", "PM"} {
		f.Add("TFORM1="+form, []byte("\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00abcdefghijklmnop"))
	}
	f.Add("TFIELDS=2\nNAXIS1=16\nNAXIS2=1\nPCOUNT=0\nTFORM1=0A\nTFORM2=QD", make([]byte, 16))
	f.Fuzz(func(t *testing.T, keywords string, data []byte) {
		content := file(twoRows(8, hex.EncodeToString(data), strings.Split(keywords, "\n")...))
		if _, err := describe(content, ""); err != nil && err.Error() == "" {
			t.Error("a refusal gives no reason")
		}
	})
}
