package text

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// The biased exponents, from about 1e-4 to 8e6, at which twelve decimals are enough and one is needed.
const leastExponent, mostExponent = 114, 149

// A decimalScale is the power of ten that makes the gap between neighbouring floats from 1 to 10.
// pad is the further one that gives twelve decimals.
type decimalScale struct{ scale, pad uint64 }

var decimalScales = func() (scales [mostExponent - leastExponent + 1]decimalScale) {
	for i := range scales {
		s := decimalScale{1, 1e12}
		for s.scale < 1<<(150-leastExponent-i) {
			s = decimalScale{s.scale * 10, s.pad / 10}
		}
		scales[i] = s
	}
	return scales
}()

// fourDigits has the text of each number below 10,000, with its first digit lowest.
var fourDigits = func() (texts [10_000]uint32) {
	for n := range uint32(len(texts)) {
		texts[n] = n/1000 | n/100%10<<8 | n/10%10<<16 | n%10<<24 | 0x30303030
	}
	return texts
}()

// float32Room is the space that putFloat32 may write to.
const float32Room = 32

// putFloat32 writes what strconv's shortest 'f' form does, with ".0" after a whole number, and gives its length.
// It is several times as fast: numbers are nearly all the cost of a text catalogue. It gives 0 for a rare or awkward value.
func putFloat32(text *[float32Room]byte, value float32) int {
	raw := math.Float32bits(value)
	exponent := raw>>23&0xff - leastExponent
	if exponent > mostExponent-leastExponent || raw<<9 == 0 { // below a power of two the gap is half as wide
		return 0
	}
	// The value is mantissa/2^point. Of the decimals that read back as it, at most one ends in 0. That is the shortest.
	s, mantissa, point := &decimalScales[exponent], uint64(raw&(1<<23-1)|1<<23), (150-leastExponent-exponent)&63
	whole, one := mantissa>>point, uint64(1)<<point
	scaled := mantissa & (one - 1) * s.scale
	below := scaled >> point
	number := (scaled + one>>1 - 1 + below&1) >> point // ties go to the even one
	tens := uint64(uint32(below+5) / 10 * 10)
	// A branch here could not be predicted. The mask is set where tens is within half a gap.
	miss := int64(2 * (tens<<point - scaled))
	number ^= (number ^ tens) & uint64((miss-int64(s.scale))&(-miss-int64(s.scale))>>63)

	text[0] = '-'
	n := int(raw >> 31)
	if whole < uint64(len(fourDigits)) {
		digits := fourDigits[whole]
		blank := bits.TrailingZeros32(digits^0x30303030|1<<24) & 24
		binary.LittleEndian.PutUint32(text[n:], digits>>blank)
		n += 4 - blank>>3
	} else {
		n = len(strconv.AppendUint(text[:n], whole, 10))
	}
	number *= s.pad
	first, second := number/1e8, number/1e4
	high, low := uint64(fourDigits[first])|uint64(fourDigits[second-first*1e4])<<32, fourDigits[number-second*1e4]
	decimals := (*[13]byte)(text[n&15:])
	decimals[0] = '.'
	binary.LittleEndian.PutUint64(decimals[1:], high)
	binary.LittleEndian.PutUint32(decimals[9:], low)
	length, longer := bits.Len64(high^0x3030303030303030|1), bits.Len32(low^0x30303030)
	if longer != 0 {
		length = 64 + longer
	}
	return n + 1 + (length+7)>>3
}
