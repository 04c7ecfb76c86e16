package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/s2"
)

// A packer appends the elements of a Snappy block, without the length that starts one. They can follow any others.
type packer func(dst, data []byte) []byte

// choosePacker tries the start of a column, and gives nil if that hardly shrinks. Measured floats
// do not, and trying all of them would cost more than the rest of the writing.
func choosePacker(scratch *[]byte, values []byte) packer {
	sample := values[:min(len(values), 16<<10)]
	*scratch = packAny((*scratch)[:0], sample)
	least := len(*scratch)
	if least >= len(sample)*2/3 {
		return nil
	}
	if *scratch = packRepeats((*scratch)[:0], sample); len(*scratch) < least+least/4 {
		return packRepeats
	}
	return packAny
}

func packAny(dst, data []byte) []byte {
	dst = slices.Grow(dst, s2.MaxEncodedLen(len(data)))
	block := s2.EncodeSnappy(dst[len(dst):cap(dst)], data)
	_, skip := binary.Uvarint(block)
	return append(dst, block[skip:]...)
}

// packRepeats finds only the repeats of a value of four bytes, such as the flat tails of a p(z). That is several times as fast.
func packRepeats(dst, data []byte) []byte {
	const width, leastRun, mostCopied = 4, 16, 64
	done := 0
	for at := 0; at+leastRun <= len(data); at += leastRun {
		next := (*[leastRun]byte)(data[at:])
		repeated := uint64(binary.LittleEndian.Uint32(next[:])) * (1<<32 + 1)
		if (word(next[:])^repeated)|(word(next[8:])^repeated) != 0 {
			continue
		}
		dst, done = appendLiteral(dst, data[done:at+width]), at+width
		rest := data[at+leastRun:]
		for len(rest) >= 32 && (word(rest)^repeated)|(word(rest[8:])^repeated)|(word(rest[16:])^repeated)|(word(rest[24:])^repeated) == 0 {
			rest = rest[32:]
		}
		for len(rest) >= 8 && word(rest) == repeated {
			rest = rest[8:]
		}
		for end := len(data) - len(rest); done < end; {
			n := min(end-done, mostCopied)
			dst, done = append(dst, byte(n-1)<<2|2, width, 0), done+n // a copy with an offset of two bytes
		}
		at = done - leastRun
	}
	return appendLiteral(dst, data[done:])
}

func word(data []byte) uint64 { return binary.LittleEndian.Uint64(data) }

func appendLiteral(dst, data []byte) []byte {
	switch n := len(data) - 1; {
	case n < 0:
	case n < 60:
		dst = append(dst, byte(n)<<2)
	case n < 1<<16:
		dst = append(dst, 61<<2, byte(n), byte(n>>8))
	default:
		dst = binary.LittleEndian.AppendUint32(append(dst, 63<<2), uint32(n))
	}
	return append(dst, data...)
}
