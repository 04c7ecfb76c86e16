package fits

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/photoz/photoz/internal/table"
	"github.com/photoz/photoz/setting"
)

// maxHDUs bounds the walk through a file.
const maxHDUs = 10_000

// hdu is a header and the place of its data.
type hdu struct {
	header
	index       int
	start, size int64
	headerSum   checksum
}

func (u hdu) String() string {
	if u.header["EXTNAME"] == "" {
		return strconv.Itoa(u.index)
	}
	return fmt.Sprintf("%d (%q)", u.index, u.header["EXTNAME"])
}

func (u hdu) isTable() bool {
	return u.header["XTENSION"] == "BINTABLE" && u.header["ZIMAGE"] != "T" && u.header["ZTABLE"] != "T"
}

// skip passes over n bytes, all of which must be there.
func skip(file io.Reader, n int64) error {
	if seeker, ok := file.(io.Seeker); ok && n > 1 {
		if _, err := seeker.Seek(n-1, io.SeekCurrent); err != nil {
			return errTruncated
		}
		n = 1
	}
	_, err := io.CopyN(io.Discard, file, n)
	return truncation(err)
}

// walk calls visit for each HDU whose data is complete, until it returns false.
func walk(file io.Reader, visit func(hdu) bool) error {
	var position int64
	for index := range maxHDUs {
		source := file
		if index > 0 {
			// The last block may lack its padding, and anything may follow it.
			pad := padding(position)
			next := make([]byte, pad+8)
			_, err := io.ReadFull(file, next)
			if err != nil && !errors.Is(truncation(err), errTruncated) {
				return err
			}
			if string(next[pad:]) != "XTENSION" {
				_, err := io.CopyN(io.Discard, file, blockBytes) // lets gzip reach its checksum
				if errors.Is(err, io.EOF) {
					return nil
				}
				return truncation(err)
			}
			position, source = position+pad, io.MultiReader(bytes.NewReader(next[pad:]), file)
		}
		var sum checksum
		h, length, err := readHeader(io.TeeReader(source, &sum))
		if err != nil {
			return fmt.Errorf("HDU %d: %w", index, err)
		}
		size, err := h.dataBytes()
		if err == nil {
			err = skip(file, size)
		}
		if err != nil {
			return fmt.Errorf("HDU %d: %w", index, err)
		}
		if !visit(hdu{h, index, position + length, size, sum}) {
			return nil
		}
		position += length + size
	}
	return fmt.Errorf("the file has more than the limit of %d HDUs", maxHDUs)
}

// findTable returns the binary table with the number or name in choice, or else the only one.
func findTable(file io.Reader, choice string) (hdu, error) {
	var found *hdu
	var tables []string
	advice := ""
	err := walk(file, func(u hdu) bool {
		if u.header["XTENSION"] == "TABLE" {
			advice = `: convert its ASCII table with python -c "import photoz; photoz.write('IN.fits', 'OUT.parquet')", which needs photoz's Python package`
		} else if u.header["ZTABLE"] == "T" {
			advice = ": expand its compressed table with funpack"
		}
		if !u.isTable() {
			return true
		}
		tables = append(tables, u.String())
		if choice == "" || choice == strconv.Itoa(u.index) || strings.EqualFold(choice, u.header["EXTNAME"]) {
			if found == nil {
				found = &u
			} else if choice != "" {
				choice = "" // two tables share the name
			}
		}
		return true
	})
	if len(tables) > 20 {
		tables = append(tables[:20], "...")
	}
	switch list := strings.Join(tables, ", "); {
	case err != nil:
		return hdu{}, err
	case len(tables) == 0:
		return hdu{}, errors.New("the FITS file has no binary table" + advice)
	case found == nil:
		return hdu{}, setting.Errorf("%s is not a binary table of this file, which has them in HDU %s", table.SettingHDU.To(choice), list)
	case choice == "" && len(tables) > 1:
		return hdu{}, setting.Errorf("the file has tables in HDU %s: choose one with %s", list, table.SettingHDU)
	}
	return *found, nil
}
