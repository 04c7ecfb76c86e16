package parquet

import "encoding/binary"

// runs holds repetition or definition levels in the run-length form of Parquet's RLE hybrid.
type runs struct {
	encoded []byte
	level   byte
	length  int
}

func (r *runs) add(level byte, n int) {
	if n == 0 {
		return
	}
	if level != r.level {
		r.finish()
		r.level = level
	}
	r.length += n
}

// addLists adds the repetition levels of lists that have n elements each.
func (r *runs) addLists(lists, n int) {
	if n == 1 {
		r.add(0, lists)
		return
	}
	r.finish()
	start := len(r.encoded)
	r.add(0, 1)
	r.add(1, n-1)
	r.finish()
	for end := start + lists*(len(r.encoded)-start); len(r.encoded) < end; {
		r.encoded = append(r.encoded, r.encoded[start:min(len(r.encoded), start+end-len(r.encoded))]...)
	}
}

func (r *runs) finish() {
	if r.length > 0 {
		r.encoded = append(binary.AppendUvarint(r.encoded, uint64(r.length)<<1), r.level)
		r.length = 0
	}
}

// drain appends the levels as a version 1 data page holds them, if the column has any, and forgets them.
func (r *runs) drain(dst []byte, maxLevel int16) []byte {
	r.finish()
	if maxLevel > 0 {
		dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(r.encoded))), r.encoded...)
	}
	r.encoded = r.encoded[:0]
	return dst
}
