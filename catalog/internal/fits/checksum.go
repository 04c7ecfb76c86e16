package fits

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// checksum is the ones' complement sum of 32-bit words (FITS 4.0, section 4.4.2.7) of the bytes written to it.
type checksum struct {
	wide   uint64 // the same sum of 64-bit words, which folds to it
	length int64
}

func (c *checksum) Write(data []byte) (int, error) {
	var sum, carry uint64
	rest := data
	for ; len(rest) >= 8; rest = rest[8:] {
		sum, carry = bits.Add64(sum, binary.BigEndian.Uint64(rest), carry)
	}
	var last [8]byte
	copy(last[:], rest)
	sum = addAround(addAround(sum, carry), binary.BigEndian.Uint64(last[:]))
	// Data that starts inside a word has the same sum, rotated.
	c.wide = addAround(c.wide, bits.RotateLeft64(sum, -8*int(c.length%8)))
	c.length += int64(len(data))
	return len(data), nil
}

// addAround adds the carry back in at the bottom.
func addAround(a, b uint64) uint64 {
	sum, carry := bits.Add64(a, b, 0)
	return sum + carry
}

func (c *checksum) value() uint32 {
	sum, carry := bits.Add32(uint32(c.wide>>32), uint32(c.wide), 0)
	return sum + carry
}

// verifier checks an HDU's data against the sum that its header gives.
type verifier struct {
	checksum
	keyword string
	want    uint32
	end     int64 // the length when all has been summed
}

// newVerifier returns nil if the header has no sum, or only the zeros that keep a place for one.
//
// CHECKSUM covers the header too, and many tools edit a header without renewing it. So it decides only where there is no DATASUM.
func newVerifier(unit hdu) *verifier {
	size, hasChecksum := unit.size+padding(unit.size), strings.Trim(unit.header["CHECKSUM"], "0 ") != ""
	sum, err := strconv.ParseUint(strings.TrimSpace(unit.header["DATASUM"]), 10, 32)
	switch hasDataSum := err == nil && sum != 0; {
	case hasDataSum && hasChecksum && isInherited(unit, sum):
		return nil
	case hasDataSum:
		return &verifier{keyword: "DATASUM", want: uint32(sum), end: size}
	case hasChecksum:
		return &verifier{checksum: unit.headerSum, keyword: "CHECKSUM", want: math.MaxUint32, end: unit.headerSum.length + size}
	}
	return nil
}

// isInherited reports whether the sums are those of another table. astropy's Table copies both from the file that it
// read to any that it writes, without their comments. CHECKSUM then shows that they were not made for this header.
func isInherited(unit hdu, dataSum uint64) bool {
	whole := checksum{wide: addAround(unit.headerSum.wide, dataSum)}
	return whole.value() != math.MaxUint32 && unit.header[commentedSum] == ""
}

// add sums some rows. After the last it reads the heap and the padding, which may be absent, and compares.
// A nil verifier does nothing.
func (v *verifier) add(rows []byte, last bool, rest io.Reader) error {
	if v == nil {
		return nil
	}
	if _, _ = v.Write(rows); !last {
		return nil
	}
	if _, err := io.CopyN(v, rest, v.end-v.length); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if v.value() != v.want {
		return fmt.Errorf("the table does not match its %s, so it was damaged or edited: copy the file again, "+
			"or if it was edited on purpose, renew the sums with astropy's fitscheck --write --force", v.keyword)
	}
	return nil
}
