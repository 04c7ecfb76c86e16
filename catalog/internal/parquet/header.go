package parquet

import (
	"errors"
	"io"

	"github.com/apache/thrift/lib/go/thrift"
)

// The values of PageType.
const (
	dataPage       = 0
	dictionaryPage = 2
	dataPageV2     = 3
)

// A page's header is usually a few dozen bytes, but its statistics may hold long values.
const usualHeader, maxHeader = 256, 4 << 20

var errPageHeader = errors.New("a page's header is damaged")

// pageHeader is the part of a PageHeader that the checks need.
type pageHeader struct {
	length                 int64 // of the header itself
	kind, unpacked, packed int32
	crc                    int32
	hasCRC                 bool
	values, rows, encoding int32
	// Version 1 has the encoding of its levels, and version 2 their size in bytes.
	definition, repetition int32
	compressed             bool
}

// parseHeader reads a header from the start of data.
func parseHeader(data []byte) (pageHeader, error) {
	const crcField, firstKindField, compressedField = 4, 5, 7
	var h pageHeader
	// Each kind of page has a struct of its own, and only the one of the stated kind counts.
	var kinds [dataPageV2 + 1]pageHeader
	r := newCompactReader(data)
	err := r.structure(func(id int16, kind thrift.TType) error {
		index := int(id) - firstKindField
		if kind != thrift.STRUCT || index < 0 || index >= len(kinds) {
			h.hasCRC = h.hasCRC || id == crcField && kind == thrift.I32
			return r.integer(id, kind, &h.kind, &h.unpacked, &h.packed, &h.crc)
		}
		k := &kinds[index]
		*k = pageHeader{compressed: true}
		return r.structure(func(id int16, kind thrift.TType) (err error) {
			switch {
			case index != dataPageV2:
				return r.integer(id, kind, &k.values, &k.encoding, &k.definition, &k.repetition)
			case id == compressedField && kind == thrift.BOOL:
				k.compressed, err = r.ReadBool(background)
				return err
			}
			return r.integer(id, kind, &k.values, new(int32), &k.rows, &k.encoding, &k.definition, &k.repetition)
		})
	})
	if err != nil {
		return h, err
	}
	if h.kind != dataPage && h.kind != dictionaryPage && h.kind != dataPageV2 {
		return h, errPageHeader
	}
	k := kinds[h.kind]
	h.values, h.rows, h.encoding, h.definition, h.repetition, h.compressed = k.values, k.rows, k.encoding, k.definition, k.repetition, k.compressed
	h.length = int64(len(data) - r.unread.Len())
	if min(h.unpacked, h.packed, h.values, h.rows, h.definition, h.repetition) < 0 || h.plainLevels() > int64(min(h.packed, h.unpacked)) {
		return h, errPageHeader
	}
	return h, nil
}

// plainLevels returns how many bytes at the start of the page are never compressed.
func (h pageHeader) plainLevels() int64 {
	if h.kind != dataPageV2 {
		return 0
	}
	return int64(h.definition) + int64(h.repetition)
}

// header reads the header at offset.
func (c *pageChecker) header(offset int64) (pageHeader, error) {
	for size := int64(usualHeader); size <= maxHeader; size *= 4 {
		data, err := c.read(offset, size)
		if err != nil && !errors.Is(err, io.EOF) {
			return pageHeader{}, err
		}
		if h, err := parseHeader(data); err == nil {
			return h, nil
		}
		if int64(len(data)) < size {
			break
		}
	}
	return pageHeader{}, errPageHeader
}
