package text

import (
	"bytes"
	"errors"
	"strconv"
	"strings"
	"unsafe"
)

// kind says what a cell looks like. A column's kinds are the union of its cells'.
type kind uint16

const (
	missing        kind = 1 << iota // empty, or a word for "no value"
	integer                         // one that a float64 holds exactly
	negative                        // with integer or longInteger
	longInteger                     // needs int64
	unsignedLong                    // needs uint64
	digitString                     // zero-padded, or too long for 64 bits
	floating                        // without a decimal mark: 1e5, inf, nan
	pointDecimal                    // 1.5
	commaDecimal                    // 1,5
	commaAmbiguous                  // 1,500
	boolean
	numberList // [1.5,2]
	words

	integers = integer | negative | longInteger | unsignedLong
	commas   = commaDecimal | commaAmbiguous
	numbers  = integers | digitString | floating | pointDecimal | commas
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

var missingWords = []string{"null", "na", "n/a", "#n/a", "none", "<na>", `\n`, "-", "--", "---", "—", "–", "...", "-nan"}

// isMissing reports whether a trimmed cell says "no value", in a column that is not text.
func isMissing(cell []byte) bool {
	if len(cell) > 4 {
		return false
	}
	for _, word := range missingWords {
		if strings.EqualFold(view(cell), word) {
			return true
		}
	}
	return len(cell) == 0
}

func parseBoolean(cell []byte) (value, ok bool) {
	value = strings.EqualFold(view(cell), "true")
	return value, value || strings.EqualFold(view(cell), "false")
}

// classify returns the kind of a cell.
func classify(cell []byte) kind {
	mantissa, digits, decimals, ok := plainDecimal(cell)
	switch {
	case !ok:
		return classifyOther(cell)
	case digits > 300:
		return words
	case decimals >= 0:
		return pointDecimal
	case digits > 1 && cell[len(cell)-digits] == '0':
		return digitString
	}
	var sign kind
	if cell[0] == '-' {
		sign = negative
	}
	switch {
	case digits <= 19 && mantissa <= 1<<53:
		return integer | sign
	case digits <= 19 && (mantissa < 1<<63 || mantissa == 1<<63 && sign != 0):
		return longInteger | sign
	case sign == 0 && (digits == 19 || digits == 20 && view(cell) <= "18446744073709551615"):
		return unsignedLong
	}
	return digitString
}

func classifyOther(cell []byte) kind {
	if trimmed := bytes.TrimSpace(cell); len(trimmed) < len(cell) {
		return classify(trimmed)
	}
	if mark, ok := scientific(cell); ok {
		return mark
	}
	if isMissing(cell) {
		return missing
	}
	if _, ok := parseBoolean(cell); ok {
		return boolean
	}
	if cell[0] == '[' {
		return classifyList(cell)
	}
	if strings.EqualFold(view(cell), "nan") {
		return floating
	}
	var scratch [64]byte
	if len(cell) > len(scratch) {
		return words
	}
	number := respell(scratch[:0], cell)
	if len(number) > 1 && number[0] == '+' && number[1] != '-' {
		number = number[1:]
	}
	if name := view(bytes.TrimPrefix(number, []byte{'-'})); strings.EqualFold(name, "inf") || strings.EqualFold(name, "infinity") {
		return floating
	}
	mark, ok := scientific(number)
	if _, _, decimals, plain := plainDecimal(number); plain && decimals < 0 {
		return classify(bytes.Clone(number))
	} else if plain {
		mark, ok = pointDecimal, true
	}
	whole, fraction, hasComma := bytes.Cut(bytes.TrimLeft(cell, "+-−"), []byte{','})
	switch {
	case !ok:
		return words
	case !hasComma:
		return mark
	case len(fraction) == 3 && len(whole) >= 1 && len(whole) <= 3 && whole[0] != '0':
		return commaAmbiguous
	}
	return commaDecimal
}

// scientific recognises a plain decimal with an exponent, within the range of a float64.
func scientific(cell []byte) (kind, bool) {
	e := len(cell) - 1
	for e >= 0 && cell[e]-'0' <= 9 {
		e--
	}
	exponentDigits := len(cell) - 1 - e
	if e >= 0 && (cell[e] == '-' || cell[e] == '+') {
		e--
	}
	if e < 0 || exponentDigits == 0 || cell[e]|0x20 != 'e' {
		return 0, false
	}
	_, digits, decimals, ok := plainDecimal(cell[:e])
	if ok && (exponentDigits > 2 || digits > 200) {
		_, err := strconv.ParseFloat(view(cell), 64)
		ok = err == nil
	}
	if decimals < 0 {
		return floating, ok
	}
	return pointDecimal, ok
}

var errNotList = errors.New("not a list")

// eachElement calls use with the trimmed elements of a list such as [1.5, 2].
func eachElement(cell []byte, use func([]byte) error) error {
	if len(cell) < 2 || cell[0] != '[' || cell[len(cell)-1] != ']' {
		return errNotList
	}
	for rest := bytes.TrimSpace(cell[1 : len(cell)-1]); len(rest) > 0; {
		var element []byte
		element, rest, _ = bytes.Cut(rest, []byte{','})
		if err := use(bytes.TrimSpace(element)); err != nil {
			return err
		}
	}
	return nil
}

func classifyList(cell []byte) kind {
	err := eachElement(cell, func(element []byte) error {
		if len(element) == 0 || element[0] == '[' {
			return errNotList
		}
		if view(element) != "null" && classify(element)&^(integer|negative|floating|pointDecimal) != 0 {
			return errNotList
		}
		return nil
	})
	if err != nil {
		return words
	}
	return numberList
}
