package parquet

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/parquet"

	"github.com/photoz/photoz/internal/ipcguard"
)

// The DELTA encodings are made of runs of integers. A run has a header, and then blocks,
// each with its least delta, the bit width of each of its miniblocks, and those miniblocks.

// maxListPrefixes bounds the shared prefixes in a page of lists, where one row may hold them all.
const maxListPrefixes = 1 << 30

func isDelta(e parquet.Encoding) bool {
	return e == parquet.Encodings.DeltaBinaryPacked || e == parquet.Encodings.DeltaLengthByteArray || e == parquet.Encodings.DeltaByteArray
}

// deltaDemand returns the memory that the library will take to decode the values of a page.
func deltaDemand(page []byte, encoding parquet.Encoding, lists bool) (need demand, err error) {
	if len(page) == 0 { // all null
		return need, nil
	}
	run, err := openDeltaRun(page)
	if err != nil {
		return need, err
	}
	need.decoder = run.blockBytes()
	if encoding == parquet.Encodings.DeltaBinaryPacked {
		return need, nil
	}
	// The lengths of a page's strings are decoded all at once.
	if need.decoder += 4 * run.count; need.decoder > maxDecoderBytes {
		return need, ipcguard.ErrTooLarge
	}
	if encoding == parquet.Encodings.DeltaLengthByteArray {
		return need, nil
	}
	// This run was the lengths of the prefixes that strings share with the one before. Their suffixes follow.
	var total int64
	rest, err := run.each(func(prefix int32) {
		need.value, total = max(need.value, int64(prefix)), total+max(0, int64(prefix))
	})
	if err != nil {
		return need, err
	}
	if lists && total > maxListPrefixes {
		return need, ipcguard.ErrTooLarge
	}
	suffixes, err := deltaDemand(rest, parquet.Encodings.DeltaLengthByteArray, lists)
	need.decoder += suffixes.decoder
	return need, err
}

type deltaRun struct {
	miniblocks, perMiniblock, count int64
	first                           int32
	blocks                          []byte
}

func openDeltaRun(data []byte) (deltaRun, error) {
	var header [3]int64 // values in a block, miniblocks in a block, values in all
	for i := range header {
		v, n := binary.Uvarint(data)
		if n <= 0 {
			return deltaRun{}, errPage
		}
		if v > 1<<32 {
			return deltaRun{}, ipcguard.ErrTooLarge
		}
		header[i], data = int64(v), data[n:]
	}
	first, n := binary.Varint(data)
	if n <= 0 || header[1] == 0 || header[0] == 0 || header[0]%(32*header[1]) != 0 {
		return deltaRun{}, errPage
	}
	return deltaRun{miniblocks: header[1], perMiniblock: header[0] / header[1], count: header[2], first: int32(first), blocks: data[n:]}, nil
}

// blockBytes is the size of one unpacked miniblock and the widths of a block.
func (r deltaRun) blockBytes() int64 { return 8*r.perMiniblock + r.miniblocks }

// each decodes a run of 32-bit integers, and returns what follows it.
func (r deltaRun) each(use func(int32)) (rest []byte, err error) {
	data, value, left := r.blocks, r.first, r.count-1
	if r.count > 0 {
		use(value)
	}
	for left > 0 {
		least, n := binary.Varint(data)
		if n <= 0 || int64(len(data)-n) < r.miniblocks {
			return nil, errPage
		}
		widths := data[n:][:r.miniblocks]
		data = data[n+len(widths):]
		for i := 0; i < len(widths) && left > 0; i++ {
			width := int64(widths[i])
			size := width * r.perMiniblock / 8
			if width > 32 || size > int64(len(data)) {
				return nil, errPage
			}
			for k := range min(left, r.perMiniblock) {
				var word [8]byte
				copy(word[:], data[k*width/8:])
				value += int32(least) + int32(binary.LittleEndian.Uint64(word[:])>>(k*width%8)&(1<<width-1))
				use(value)
			}
			data, left = data[size:], left-r.perMiniblock
		}
	}
	return data, nil
}
