package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/thrift/lib/go/thrift"
)

const pageBytes = 256 << 10

// page is a data page in the making. Its buffers serve again in the next row group.
type page struct {
	repetition, definition runs
	slots                  int // values and nulls
	values                 []byte
	indexed                bool // values holds one-byte indices into the chunk's dictionary
	packed                 bool // values was packed as it came
	size                   int  // of the values before packing, once the page is packed or sealed
}

// bytes is the size of the values before packing.
func (p *page) bytes() int {
	if p.packed {
		return p.size
	}
	return len(p.values)
}

// chunk is one column of the row group in the making.
type chunk struct {
	encoder encoder
	pages   []page
	nulls   int64
	words   dictionary
	// pack is chosen on the first page that has values. It is nil if they are stored as they are.
	pack   packer
	judged bool
	spare  []byte // to pack into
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
		if p := &c.pages[n-1]; p.indexed == indexed && p.bytes() < pageBytes && p.slots < 4*pageBytes {
			return p
		}
		c.seal()
	}
	if n == cap(c.pages) {
		c.pages = append(c.pages, page{})
	}
	c.pages = c.pages[:n+1]
	p := &c.pages[n]
	if c.pack != nil { // the last page was gathered in spare, which is still in the cache
		p.values, c.spare = c.spare, p.values
	}
	p.slots, p.size, p.values, p.indexed, p.packed = 0, 0, p.values[:0], indexed, false
	if n > 0 { // it will be as large as the last, and growing by steps would copy it several times
		p.values = slices.Grow(p.values, len(c.pages[n-1].values))
	}
	return p
}

// addLong adds values to the last page. Many of them are packed at once, if the chunk's are, which saves a copy.
func (c *chunk) addLong(values []byte) {
	p := &c.pages[len(c.pages)-1]
	if p.packed = p.packed || c.pack != nil && len(p.values) == 0 && len(values) >= pageBytes/16; p.packed {
		p.values, p.size = c.pack(p.values, values), p.size+len(values)
	} else {
		p.values = append(p.values, values...)
	}
}

// seal ends the last page, and packs its values while they are in the cache.
func (c *chunk) seal() {
	p := &c.pages[len(c.pages)-1]
	if p.packed {
		return
	}
	if p.indexed && len(p.values) > 0 {
		p.values, c.spare = appendIndexRuns(c.spare[:0], p.values, len(c.words.texts)), p.values
	}
	if p.size = len(p.values); p.size > 0 && !c.judged {
		c.pack, c.judged = choosePacker(&c.spare, p.values), true
	}
	if p.size > 0 && c.pack != nil {
		p.values, c.spare = c.pack(c.spare[:0], p.values), p.values
	}
}

// flush writes the chunk to s and its ColumnChunk to footer, and returns its unpacked size.
func (c *chunk) flush(s *sink, column *schema.Column, footer compact) (unpacked int64) {
	c.seal()
	codec := compress.Codecs.Uncompressed
	if c.pack != nil {
		codec = compress.Codecs.Snappy
	}
	start, slots := s.offset, int64(0)
	encodings := []parquet.Encoding{parquet.Encodings.Plain, parquet.Encodings.RLE}
	indexed := len(c.words.index) > 0
	if indexed {
		encodings = append(encodings, parquet.Encodings.RLEDict)
		s.levels = s.levels[:0]
		words := &page{values: c.words.encoded, size: len(c.words.encoded)}
		if codec == compress.Codecs.Snappy {
			words.values = packAny(nil, words.values)
		}
		unpacked += s.page(codec, words, dictionaryPage, len(c.words.index), parquet.Encodings.Plain)
	}
	dataStart := s.offset
	for i := range c.pages {
		p, encoding := &c.pages[i], parquet.Encodings.Plain
		s.levels = p.repetition.drain(s.levels[:0], column.MaxRepetitionLevel())
		s.levels = p.definition.drain(s.levels, column.MaxDefinitionLevel())
		if p.indexed && indexed {
			if encoding = parquet.Encodings.RLEDict; p.size == 0 {
				s.levels = append(s.levels, 1) // even no indices have a width
			}
		}
		unpacked += s.page(codec, p, dataPage, p.slots, encoding)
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
	c.pages, c.nulls, c.words, c.pack, c.judged = c.pages[:0], 0, dictionary{}, nil, false
	return unpacked
}

func (c *chunk) statistics(footer compact) {
	footer.i64(3, c.nulls)
	if least, greatest := c.encoder.bounds(); least != nil {
		footer.binary(5, string(greatest))
		footer.binary(6, string(least))
	}
}

// page writes a page of s.levels and then a sealed page's values, and returns its unpacked size with its header.
func (s *sink) page(codec compress.Compression, p *page, kind, slots int, encoding parquet.Encoding) int64 {
	head, values, size := s.levels, p.values, len(s.levels)+p.size
	if codec == compress.Codecs.Snappy {
		s.packed = packAny(binary.AppendUvarint(s.packed[:0], uint64(size)), s.levels)
		head = s.packed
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
