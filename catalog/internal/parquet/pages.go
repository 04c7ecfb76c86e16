package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/klauspost/compress/zstd"

	"github.com/photoz/photoz/catalog/internal/columnar"
	"github.com/photoz/photoz/internal/ipcguard"
)

// maxDecoderBytes bounds what the DELTA decoders of a row group allocate, outside any budget.
const maxDecoderBytes = 256 << 20

var (
	errChecksum = errors.New("a page fails its checksum, so the file is damaged: copy or download it again")
	errPage     = errors.New("a page is damaged")
)

// pageChecker goes over the pages of a row group before the library does, which verifies
// no checksum and allocates what a page states. Most pages cost it one small read.
type pageChecker struct {
	source           *io.SectionReader
	footer           *metadata.FileMetaData
	stored, unpacked []byte
	storedAt         int64 // where in the file stored starts
}

// demand is the memory that reading a page or a column chunk takes.
type demand struct {
	value   int64 // the most for one value, where that can be far above the mean
	decoder int64
}

// checkGroup checks some columns of a row group, and returns the most rows that a batch of them should have.
func (c *pageChecker) checkGroup(index int, leaves []int) (rows int64, err error) {
	defer ipcguard.Recover(&err)
	group := c.footer.RowGroups[index]
	var size, worstRow, decoders int64
	for _, leaf := range leaves {
		need, err := c.checkChunk(index, leaf)
		if decoders += need.decoder; err == nil && decoders > maxDecoderBytes {
			err = ipcguard.ErrTooLarge
		}
		if err != nil {
			return 0, fmt.Errorf("column %q, row group %d: %w", c.footer.Schema.ColumnRoot(leaf).Name(), index+1, err)
		}
		chunk := group.Columns[leaf].MetaData
		size += max(chunk.TotalUncompressedSize, 4*chunk.NumValues)
		worstRow += need.value * min(columnar.WorstBatchBytes, max(1, chunk.NumValues/group.NumRows))
	}
	return max(1, min(columnar.RowsWithin(group.NumRows, max(0, size)), columnar.WorstBatchBytes/max(1, worstRow))), nil
}

// checkChunk visits the pages that the library will.
func (c *pageChecker) checkChunk(group, leaf int) (need demand, err error) {
	chunk, column := c.footer.RowGroups[group].Columns[leaf].MetaData, c.footer.Schema.Column(leaf)
	offset := chunk.DataPageOffset
	if first := chunk.GetDictionaryPageOffset(); first > 0 {
		offset = min(offset, first)
	}
	end := offset + chunk.TotalCompressedSize
	if c.footer.WriterVersion().LessThan(metadata.Parquet816FixedVersion) {
		const uncountedHeader = 100 // old writers left the dictionary's header out of the size
		end += uncountedHeader
	}
	for seen := int64(0); seen < chunk.NumValues && offset < end; {
		h, err := c.header(offset)
		if err != nil {
			return need, err
		}
		page, err := c.checkPage(h, offset+h.length, compress.Compression(chunk.Codec), column)
		if err != nil {
			return need, err
		}
		if h.kind != dictionaryPage && chunk.TotalUncompressedSize > columnar.WorstBatchBytes && h.values > 0 {
			page.value += int64(h.unpacked / h.values) // long values may all be in a few pages
		}
		need = demand{max(need.value, page.value), max(need.decoder, page.decoder)}
		offset += h.length + int64(h.packed)
		if h.kind == dataPage {
			seen += int64(h.values)
		}
		seen += int64(h.rows)
	}
	return need, nil
}

// checkPage checks the page whose body is at offset.
func (c *pageChecker) checkPage(h pageHeader, offset int64, codec compress.Compression, column *schema.Column) (demand, error) {
	if !h.compressed {
		codec = compress.Codecs.Uncompressed
	}
	switch {
	case int64(h.packed) > c.source.Size()-offset, codec == compress.Codecs.Uncompressed && h.packed != h.unpacked:
		return demand{}, errPageHeader
	case max(h.packed, h.unpacked) > maxPage:
		return demand{}, ipcguard.ErrTooLarge
	}
	words := h.kind == dictionaryPage && column.PhysicalType() == parquet.Types.ByteArray
	delta := h.kind != dictionaryPage && isDelta(parquet.Encoding(h.encoding))
	levels, size := h.plainLevels(), int64(h.packed)
	if !h.hasCRC && !words && !delta {
		if codec != compress.Codecs.Snappy && codec != compress.Codecs.Zstd {
			return demand{}, nil
		}
		size = min(size, levels+zstd.HeaderMaxSize)
	}
	body, err := c.read(offset, size)
	switch {
	case err != nil:
		return demand{}, err
	case h.hasCRC && crc32.ChecksumIEEE(body) != uint32(h.crc):
		return demand{}, errChecksum
	case statedSize(codec, body[levels:]) > uint64(h.unpacked):
		return demand{}, errPage
	case !words && !delta:
		return demand{}, nil
	}
	values, err := c.unpack(codec, body[levels:], int(int64(h.unpacked)-levels))
	if err != nil {
		return demand{}, err
	}
	if words {
		return demand{value: longestWord(values)}, nil
	}
	if h.kind == dataPage {
		values = skipLevels(values, h.values, h.repetition, column.MaxRepetitionLevel())
		values = skipLevels(values, h.values, h.definition, column.MaxDefinitionLevel())
	}
	return deltaDemand(values, parquet.Encoding(h.encoding), column.MaxRepetitionLevel() > 0)
}

// read returns bytes that are valid until the next call.
func (c *pageChecker) read(offset, size int64) ([]byte, error) {
	if skip := offset - c.storedAt; offset >= c.storedAt && skip <= int64(len(c.stored))-size {
		return c.stored[skip:][:size], nil
	}
	c.stored = slices.Grow(c.stored[:0], int(size))[:size]
	n, err := c.source.ReadAt(c.stored, offset)
	c.stored, c.storedAt = c.stored[:n], offset
	return c.stored, err
}

func (c *pageChecker) unpack(kind compress.Compression, packed []byte, size int) ([]byte, error) {
	codec, err := compress.GetCodec(kind)
	if err != nil || size == 0 {
		return nil, err
	}
	c.unpacked = slices.Grow(c.unpacked[:0], size)[:size]
	return compress.Decode(codec, c.unpacked, packed)
}

// statedSize returns the size that compressed data claims for itself, which its decoder allocates, or 0.
func statedSize(codec compress.Compression, start []byte) uint64 {
	var frame zstd.Header
	switch {
	case codec == compress.Codecs.Snappy:
		size, _ := binary.Uvarint(start)
		return size
	case codec == compress.Codecs.Zstd && frame.Decode(start) == nil:
		return frame.FrameContentSize
	}
	return 0
}

// longestWord returns the length of the longest string of a dictionary page. Every row may hold it.
func longestWord(page []byte) (longest int64) {
	for len(page) >= 4 {
		length := min(int64(binary.LittleEndian.Uint32(page)), int64(len(page)-4))
		longest, page = max(longest, length), page[4+length:]
	}
	return longest
}

// skipLevels returns what follows one kind of levels in a page of version 1, or nothing if they run past its end.
func skipLevels(page []byte, values, encoding int32, maxLevel int16) []byte {
	var size int64
	switch {
	case maxLevel == 0:
	case parquet.Encoding(encoding) == parquet.Encodings.BitPacked:
		size = (int64(values)*int64(bits.Len16(uint16(maxLevel))) + 7) / 8
	case len(page) >= 4:
		size = 4 + int64(binary.LittleEndian.Uint32(page))
	default:
		return nil
	}
	return page[min(size, int64(len(page))):]
}
