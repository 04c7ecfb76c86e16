package text

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
	"strconv"
	"strings"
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
	floating                        // whatever the decimal mark: 1.5e3, inf, nan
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

// isShortDecimal is a quick test, without a loop, that passes most cells of the kind pointDecimal
// and no others. It looks at 16 bytes, and ignores those past the cell.
func isShortDecimal(cell []byte) bool {
	if len(cell) > 0 && cell[0] == '-' {
		cell = cell[1:]
	}
	if len(cell) < 2 || len(cell) > 16 || cap(cell) < 16 {
		return false
	}
	low, high := binary.LittleEndian.Uint64(cell[:8]), binary.LittleEndian.Uint64(cell[8:16])
	inLow, inHigh := ^uint64(0)>>(64-8*min(len(cell), 8)), ^uint64(0)>>(128-8*max(len(cell), 8))
	point := matches(low, '.') & inLow
	return bits.OnesCount64(point) == 1 && nonDigits(low)&inLow == point && nonDigits(high)&inHigh == 0
}

// nonDigits sets the high bit of each byte of word that is not a digit.
func nonDigits(word uint64) uint64 {
	x := word ^ lowBits*'0'
	return (x&^highBits + lowBits*(0x80-10) | x) & highBits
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
		// An id that was given a ".0" must keep its digits.
		if whole := digits - decimals; whole > exactDigits && whole <= 20 {
			if id := withoutZeroFraction(cell); len(id) < len(cell) && classify(id)&integer == 0 {
				return classify(id)
			}
		}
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

func withoutZeroFraction(cell []byte) []byte {
	if whole, fraction, _ := bytes.Cut(cell, []byte{'.'}); len(bytes.TrimLeft(fraction, "0")) == 0 {
		return whole
	}
	return cell
}

func classifyOther(cell []byte) kind {
	if trimmed := bytes.TrimSpace(cell); len(trimmed) < len(cell) {
		return classify(trimmed)
	}
	if isScientific(cell) {
		return floating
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
	mark, ok := floating, isScientific(number)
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

// isScientific recognises a plain decimal with an exponent, within the range of a float64.
func isScientific(cell []byte) bool {
	e := len(cell) - 1
	for e >= 0 && cell[e]-'0' <= 9 {
		e--
	}
	exponentDigits := len(cell) - 1 - e
	if e >= 0 && (cell[e] == '-' || cell[e] == '+') {
		e--
	}
	if e < 0 || exponentDigits == 0 || cell[e]|0x20 != 'e' {
		return false
	}
	_, digits, _, ok := plainDecimal(cell[:e])
	if ok && (exponentDigits > 2 || digits > 200) {
		_, err := strconv.ParseFloat(view(cell), 64)
		ok = err == nil
	}
	return ok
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
