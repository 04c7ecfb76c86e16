package parquet

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/thrift/lib/go/thrift"
	"github.com/klauspost/compress/s2"
)

const pageBytes = 256 << 10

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

// page is a data page in the making. Its buffers serve again in the next row group.
type page struct {
	repetition, definition runs
	slots                  int // values and nulls
	values                 []byte
	indexed                bool // values holds one-byte indices into the chunk's dictionary
}

// chunk is one column of the row group in the making.
type chunk struct {
	encoder encoder
	pages   []page
	nulls   int64
	words   dictionary
}

// encoder adds the rows of one kind of column to a chunk.
type encoder interface {
	add(c *chunk, column arrow.Array, start, end int)
	// bounds returns the least and greatest value since the last call, encoded, or nil if they are not known.
	bounds() (least, greatest []byte)
}

func (c *chunk) add(column arrow.Array, start, end int) { c.encoder.add(c, column, start, end) }

// page returns the page that takes the next rows.
func (c *chunk) page(indexed bool) *page {
	n := len(c.pages)
	if n > 0 {
		if p := &c.pages[n-1]; p.indexed == indexed && len(p.values) < pageBytes && p.slots < 4*pageBytes {
			return p
		}
	}
	if n == cap(c.pages) {
		c.pages = append(c.pages, page{})
	}
	c.pages = c.pages[:n+1]
	p := &c.pages[n]
	p.slots, p.values, p.indexed = 0, p.values[:0], indexed
	return p
}

// compressible tries the start of the chunk. Measured floats do not shrink, and trying all of them would cost
// more than the rest of the writing.
func (c *chunk) compressible(s *sink) bool {
	sample := c.pages[0].values
	if len(sample) == 0 {
		sample = c.pages[len(c.pages)-1].values
	}
	sample = sample[:min(len(sample), 16<<10)]
	s.packed = s2.EncodeSnappy(s.packed[:cap(s.packed)], sample)
	return len(s.packed) < len(sample)*2/3
}

// flush writes the chunk to s and its ColumnChunk to footer, and returns its unpacked size.
func (c *chunk) flush(s *sink, column *schema.Column, footer compact) (unpacked int64) {
	codec := compress.Codecs.Uncompressed
	if c.compressible(s) {
		codec = compress.Codecs.Snappy
	}
	start, slots := s.offset, int64(0)
	encodings := []parquet.Encoding{parquet.Encodings.Plain, parquet.Encodings.RLE}
	indexed := len(c.words.index) > 0
	if indexed {
		encodings = append(encodings, parquet.Encodings.RLEDict)
		s.levels = s.levels[:0]
		unpacked += s.page(codec, c.words.encoded, dictionaryPage, len(c.words.index), parquet.Encodings.Plain)
	}
	dataStart := s.offset
	for i := range c.pages {
		p, encoding := &c.pages[i], parquet.Encodings.Plain
		s.levels = p.repetition.drain(s.levels[:0], column.MaxRepetitionLevel())
		s.levels = p.definition.drain(s.levels, column.MaxDefinitionLevel())
		if p.indexed && indexed {
			// At a width of 8 bits, a bit-packed run is the bytes themselves, in groups of 8.
			groups := (len(p.values) + 7) / 8
			p.values = append(p.values, make([]byte, 8*groups-len(p.values))...)
			s.levels, encoding = binary.AppendUvarint(append(s.levels, 8), uint64(groups)<<1|1), parquet.Encodings.RLEDict
		}
		unpacked += s.page(codec, p.values, dataPage, p.slots, encoding)
		slots += int64(p.slots)
	}

	footer.structure(func() {
		footer.i64(2, 0)
		footer.nested(3, func() { // ColumnMetaData
			footer.i32(1, int(column.PhysicalType()))
			footer.list(2, thrift.I32, len(encodings))
			for _, e := range encodings {
				footer.element(int64(e))
			}
			footer.list(3, thrift.STRING, len(column.ColumnPath()))
			for _, name := range column.ColumnPath() {
				footer.text(name)
			}
			footer.i32(4, int(codec))
			footer.i64(5, slots)
			footer.i64(6, unpacked)
			footer.i64(7, s.offset-start)
			footer.i64(9, dataStart)
			if indexed {
				footer.i64(11, start)
			}
			if column.MaxRepetitionLevel() == 0 {
				footer.nested(12, func() { c.statistics(footer) })
			}
		})
	})
	c.pages, c.nulls, c.words = c.pages[:0], 0, dictionary{}
	return unpacked
}

func (c *chunk) statistics(footer compact) {
	footer.i64(3, c.nulls)
	if least, greatest := c.encoder.bounds(); least != nil {
		footer.binary(5, string(greatest))
		footer.binary(6, string(least))
	}
}

// page writes a page of s.levels and then values, and returns its unpacked size with its header.
func (s *sink) page(codec compress.Compression, values []byte, kind, slots int, encoding parquet.Encoding) int64 {
	head, size := s.levels, len(s.levels)+len(values)
	if codec == compress.Codecs.Snappy {
		s.levels = append(s.levels, values...)
		s.packed = s2.EncodeSnappy(s.packed[:cap(s.packed)], s.levels)
		head, values = nil, s.packed
	}
	h := s.header
	h.Reset()
	h.structure(func() { // PageHeader
		h.i32(1, kind)
		h.i32(2, size)
		h.i32(3, len(head)+len(values))
		h.nested(int16(5+kind), func() { // DataPageHeader is field 5, and DictionaryPageHeader 7
			h.i32(1, slots)
			h.i32(2, int(encoding))
			if kind == dataPage {
				h.i32(3, int(parquet.Encodings.RLE))
				h.i32(4, int(parquet.Encodings.RLE))
			}
		})
	})
	s.write(h.Bytes())
	s.write(head)
	s.write(values)
	return int64(h.Len() + size)
}
