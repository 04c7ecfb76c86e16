package text

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// The biased exponents, from about 1e-4 to 8e6, for which a float32 times its scale is exact in float64.
const leastExponent, mostExponent = 114, 149

// A decimalScale is the power of ten that makes the gap between neighbouring floats from 1 to 10.
type decimalScale struct {
	scale, halfGap float64
	places         int
}

var decimalScales = func() (scales [mostExponent - leastExponent + 1]decimalScale) {
	for i := range scales {
		s := decimalScale{scale: 1, halfGap: math.Ldexp(1, i+leastExponent-151)}
		for s.halfGap < 0.5 {
			s = decimalScale{s.scale * 10, s.halfGap * 10, s.places + 1}
		}
		scales[i] = s
	}
	return scales
}()

// appendFloat32 writes what strconv's shortest 'f' form does, with ".0" after a whole number, in a third
// of the time: numbers are nearly all the cost of a text catalogue. It declines a rare or awkward value.
func appendFloat32(out []byte, value float32) (_ []byte, ok bool) {
	raw := math.Float32bits(value)
	exponent := raw>>23&0xff - leastExponent
	if exponent > mostExponent-leastExponent || raw<<9 == 0 { // below a power of two the gap is half as wide
		return out, false
	}
	// Of the whole numbers that read back as the scaled value, at most one ends in 0. That is the shortest.
	s := &decimalScales[exponent]
	scaled := math.Abs(float64(value)) * s.scale
	nearest := math.RoundToEven(scaled)
	tens := math.RoundToEven(scaled*0.1) * 10
	miss := math.Abs(tens - scaled)
	if miss == s.halfGap {
		return out, false
	}
	number := uint32(nearest)
	if shorter := uint32(tens); miss < s.halfGap {
		number = shorter
	}

	// Sixteen digits, and room to copy past them.
	const zeros = 0x3030303030303030
	var digits [32]byte
	high, low := uint64(number/1e8)<<56, eightDigits(number%1e8)
	binary.LittleEndian.PutUint64(digits[:], high|zeros)
	binary.LittleEndian.PutUint64(digits[8:], low|zeros)
	first, point, end := 8+bits.TrailingZeros64(low)/8, 16-s.places, 16-bits.LeadingZeros64(low)/8
	if high != 0 {
		first = 7
	}
	first, end = min(first, point-1), max(end, point+1)

	start := len(out)
	out = append(out, "-_______________________________"...)
	text := out[start+int(raw>>31):]
	*(*[8]byte)(text) = [8]byte(digits[first:])
	text[point-first] = '.'
	*(*[16]byte)(text[point-first+1:]) = [16]byte(digits[point:])
	return out[:start+int(raw>>31)+end-first+1], true
}

// eightDigits gives a byte for each digit of n, the first one lowest. It divides by multiplying, on all parts at once.
func eightDigits(n uint32) uint64 {
	fours := uint64(n/1e4) | uint64(n%1e4)<<32
	hundreds := fours * 10486 >> 20 & 0x7f0000007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f000f000f000f
	return tens | (twos-10*tens)<<8
}
