package text

import (
	"bytes"
	"strconv"
	"strings"
	"unsafe"

	"github.com/photoz/photoz/internal/novalue"
)

// view returns b as a string that must not outlive it.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// plainDecimal reads [-]digits[.digits], the form of nearly every cell. The
// mantissa wraps beyond 19 digits; decimals is -1 without a point.
func plainDecimal(cell []byte) (mantissa uint64, digits, decimals int, ok bool) {
	if len(cell) > 0 && cell[0] == '-' {
		cell = cell[1:]
	}
	digits, decimals = len(cell), -1
	for i, b := range cell {
		switch {
		case b-'0' <= 9:
			mantissa = mantissa*10 + uint64(b-'0')
		case b == '.' && decimals < 0:
			digits--
			decimals = len(cell) - 1 - i
		default:
			return 0, 0, 0, false
		}
	}
	return mantissa, digits, decimals, digits > 0
}

// exactDigits is how many decimal digits a float64 always holds exactly.
const exactDigits = 15

var powersOfTen = [exactDigits + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// parseFloat returns the float nearest to cell.
func parseFloat(cell []byte, bitSize int) (float64, bool) {
	// One division of two exact numbers is correctly rounded, and several times quicker than strconv.
	if len(cell) <= exactDigits+2 && bitSize == 64 {
		if mantissa, digits, decimals, ok := plainDecimal(cell); ok && digits <= exactDigits {
			value := float64(int64(mantissa)) / powersOfTen[max(decimals, 0)]
			if cell[0] == '-' {
				value = -value
			}
			return value, true
		}
	}
	if len(cell) == 0 {
		return 0, false
	}
	value, err := strconv.ParseFloat(view(cell), bitSize)
	return value, err == nil
}

// respell appends cell to scratch as strconv wants a number: with an ASCII minus, a
// decimal point, and E for Fortran's D.
func respell(scratch, cell []byte) []byte {
	if rest, found := bytes.CutPrefix(cell, []byte("−")); found {
		scratch, cell = append(scratch, '-'), rest
	}
	for i, b := range cell {
		switch {
		case b == ',':
			b = '.'
		case b|0x20 == 'd' && i+1 < len(cell) && (cell[i+1] == '+' || cell[i+1] == '-') && bytes.IndexByte(cell, '.') >= 0:
			b = 'E'
		}
		scratch = append(scratch, b)
	}
	return scratch
}

// isMissing reports whether a trimmed cell says "no value", in a column that is not text.
func isMissing(cell []byte) bool { return novalue.Is(view(cell)) }

func parseBoolean(cell []byte) (value, ok bool) {
	value = strings.EqualFold(view(cell), "true")
	return value, value || strings.EqualFold(view(cell), "false")
}
