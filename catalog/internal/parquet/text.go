package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// texts encodes strings, by a dictionary for as long as they are few.
type texts[O int32 | int64] struct{ unbounded }

func (texts[O]) add(c *chunk, column arrow.Array, start, end int) {
	offsets := arrow.GetOffsets[O](column.Data(), 1)
	var data []byte
	if buffer := column.Data().Buffers()[2]; buffer != nil {
		data = buffer.Bytes()
	}
	for s := range stretches(column, start, end) {
		p := c.page(!c.words.full)
		if s.valid && p.indexed {
			done := appendIndices(p, &c.words, offsets[s.start:s.end+1], data)
			c.mark(p, stretch{s.start, s.start + done, true})
			if s.start += done; s.start == s.end {
				continue
			}
			p = c.page(false)
		}
		c.mark(p, s)
		for i := s.start; s.valid && i < s.end; i++ {
			p.values = appendText(p.values, data[offsets[i]:offsets[i+1]])
		}
	}
}

func appendText(dst, text []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(text))), text...)
}

// dictionary holds the first 256 distinct strings of a chunk. The rows after those are stored in full.
type dictionary struct {
	index   map[string]byte
	texts   []string
	encoded []byte
	full    bool
	// recent is a cache before index, because a map lookup for each label would double the cost of writing.
	recent *[1 << recentBits]sighting
}

const recentBits = 9

// sighting knows a string by its length and its first and last 8 bytes, which is exact up to 16 bytes.
type sighting struct {
	head, tail uint64
	length     uint32 // plus 1, so that an unused one matches nothing
	index      byte
}

// find returns the index of text, which it adds if it is new and there is room.
func (d *dictionary) find(text []byte) (index byte, ok bool) {
	if index, ok := d.index[string(text)]; ok {
		return index, true
	}
	if d.full = len(d.texts) > math.MaxUint8; d.full {
		return 0, false
	}
	index = byte(len(d.texts))
	d.texts, d.encoded = append(d.texts, string(text)), appendText(d.encoded, text)
	d.index[d.texts[index]] = index
	return index, true
}

// appendIndices returns how many strings it added before the dictionary was full.
func appendIndices[O int32 | int64](p *page, d *dictionary, offsets []O, data []byte) int {
	if d.index == nil {
		d.index, d.recent = map[string]byte{}, new([1 << recentBits]sighting)
	}
	n, before := len(offsets)-1, len(p.values)
	p.values = slices.Grow(p.values, n)[:before+n]
	indices := p.values[before:]
	if first := data[offsets[0]:offsets[1]]; allAlike(offsets, data) {
		if index, ok := d.find(first); ok {
			for i := range indices {
				indices[i] = index
			}
			return n
		}
	}
	for i := range indices {
		start, end := int(offsets[i]), int(offsets[i+1])
		var seen sighting
		var slot *sighting
		if start+8 <= len(data) {
			mask := uint64(1)<<(8*uint(min(end-start, 8))) - 1
			seen.head = binary.LittleEndian.Uint64(data[start:]) & mask
			seen.tail = binary.LittleEndian.Uint64(data[max(start, end-8):]) & mask
			seen.length = uint32(end - start + 1)
			slot = &d.recent[((seen.head*0x9E3779B97F4A7C15+seen.tail)*0xD6E8FEB86659FD93)>>(64-recentBits)]
			if slot.head == seen.head && slot.tail == seen.tail && slot.length == seen.length &&
				(end-start <= 16 || d.texts[slot.index] == string(data[start:end])) {
				indices[i] = slot.index
				continue
			}
		}
		index, ok := d.find(data[start:end])
		if !ok {
			p.values = p.values[:before+i]
			return i
		}
		if indices[i], seen.index = index, index; slot != nil {
			*slot = seen
		}
	}
	return n
}

func allAlike[O int32 | int64](offsets []O, data []byte) bool {
	n, length := len(offsets)-1, offsets[1]-offsets[0]
	for i, end := range offsets[1:] {
		if end-offsets[i] != length {
			return false
		}
	}
	return bytes.Equal(data[offsets[0]:offsets[n-1]], data[offsets[1]:offsets[n]])
}

// appendIndexRuns encodes the indices into a dictionary of so many words as a data page holds them:
// their width in bits, and one run of Parquet's RLE hybrid. It may pad indices.
func appendIndexRuns(dst, indices []byte, words int) []byte {
	width := max(bits.Len(uint(words-1)), 1)
	if dst = append(dst, byte(width)); words == 1 {
		return append(binary.AppendUvarint(dst, uint64(len(indices))<<1), 0)
	}
	indices = append(indices, make([]byte, -len(indices)&7)...)
	dst = binary.AppendUvarint(dst, uint64(len(indices)/8)<<1|1)
	for group := range slices.Chunk(indices, 8) { // close the gaps between pairs, fours and eights
		x := binary.LittleEndian.Uint64(group)
		x = x&0x00ff00ff00ff00ff | x&0xff00ff00ff00ff00>>(8-width)
		x = x&0x0000ffff0000ffff | x&0xffff0000ffff0000>>(16-2*width)
		x = x&0x00000000ffffffff | x&0xffffffff00000000>>(32-4*width)
		dst = binary.LittleEndian.AppendUint64(dst, x)[:len(dst)+width]
	}
	return dst
}
