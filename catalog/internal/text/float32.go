package text

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// The biased exponents, from about 1e-4 to 8e6, at which twelve decimals are enough and one is needed.
const leastExponent, mostExponent = 114, 149

// A decimalScale is the power of ten that makes the gap between neighbouring floats from 1 to 10.
// pad is the further one that gives twelve decimals.
type decimalScale struct {
	scale, pad uint64
	halfGap    int64 // in units of the last decimal, with 36 bits after the point
}

var decimalScales = func() (scales [mostExponent - leastExponent + 1]decimalScale) {
	for i := range scales {
		s := decimalScale{scale: 1, pad: 1e12}
		for s.scale < 1<<(150-leastExponent-i) {
			s.scale, s.pad = s.scale*10, s.pad/10
		}
		s.halfGap = int64(s.scale<<i) / 2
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

// appendFloat32s writes each value as [appendFloat] does, and a separator after it. It is several
// times as fast, and numbers are nearly all the cost of a text catalogue.
func appendFloat32s(out []byte, values []float32, separator byte, inList bool) []byte {
	// Finding the digits and writing them are two loops, so that each is short enough for its passes to overlap.
	var decimals [32]decimal
	for values := range slices.Chunk(values, len(decimals)) {
		findDecimals(decimals[:len(values)], values)
		for done := 0; done < len(values); {
			out = slices.Grow(out, len(decimals)*decimalRoom)
			written, length := putDecimals(out[len(out):cap(out)], decimals[done:len(values)], separator)
			if out, done = out[:len(out)+length], done+written; done < len(values) {
				out, done = append(appendFloat(out, float64(values[done]), 32, inList), separator), done+1
			}
		}
	}
	return out
}

// A decimal is ±(whole + fraction/10¹²). One whose whole part has more than four digits stands for any that is rare or awkward.
type decimal struct {
	fraction        uint64
	whole, negative uint32
}

// findDecimals gives the shortest that read back as the values.
func findDecimals(decimals []decimal, values []float32) {
	for i := range decimals {
		raw := math.Float32bits(values[:len(decimals)][i])
		exponent := raw>>23&0xff - leastExponent
		if exponent > mostExponent-leastExponent || raw<<9 == 0 { // below a power of two the gap is half as wide
			decimals[i].whole = math.MaxUint32
			continue
		}
		// The value is mantissa/2^point. Of the decimals within half a gap of it, at most one ends in 0. That is the shortest.
		s, mantissa, point := &decimalScales[exponent], uint64(raw&(1<<23-1)|1<<23), (150-leastExponent-exponent)&63
		// In units of the last decimal, with 36 bits after the point:
		scaled := mantissa << (exponent & 63) & (1<<36 - 1) * s.scale
		nearest := (scaled + 1<<35 - 1 + scaled>>36&1) >> 36 // ties go to the even one
		tens := (scaled>>36 + 5) * 0xcccccccd >> 35 * 10
		// A branch could not be predicted, so this is a mask.
		miss := int64(tens<<36 - scaled)
		within := uint64((miss - s.halfGap) & (-miss - s.halfGap) >> 63)
		decimals[i] = decimal{(nearest ^ (nearest^tens)&within) * s.pad, uint32(mantissa >> point), raw >> 31}
	}
}

// decimalRoom is the space that one decimal may write to.
const decimalRoom = 32

// putDecimals stops at the first awkward one. It gives how many it wrote, and their length.
func putDecimals(out []byte, decimals []decimal, separator byte) (written, length int) {
	const zeros = 0x30303030
	for i := range decimals {
		d := &decimals[i]
		if d.whole >= uint32(len(fourDigits)) {
			return i, length
		}
		text, whole := (*[decimalRoom]byte)(out[length:length+decimalRoom]), fourDigits[d.whole]
		blank := bits.TrailingZeros32(whole^zeros|1<<24) & 24
		text[0] = '-'
		binary.LittleEndian.PutUint32(text[d.negative&1:], whole>>blank)
		point := (int(d.negative) + 4 - blank>>3) & 7

		first, second := d.fraction/1e8, d.fraction/1e4
		high, low := uint64(fourDigits[first])|uint64(fourDigits[second-first*1e4])<<32, fourDigits[d.fraction-second*1e4]
		text[point] = '.'
		binary.LittleEndian.PutUint64(text[point+1:], high)
		binary.LittleEndian.PutUint32(text[point+9:], low)
		used, more := bits.Len64(high^(zeros<<32|zeros)|1), bits.Len32(low^zeros)
		if more != 0 {
			used = 64 + more
		}
		end := (point + 1 + (used+7)>>3) % decimalRoom
		text[end] = separator
		length += end + 1
	}
	return len(decimals), length
}
