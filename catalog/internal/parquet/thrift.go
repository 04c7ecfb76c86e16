package parquet

import (
	"bytes"
	"context"

	"github.com/apache/thrift/lib/go/thrift"
)

// compact writes Thrift's compact protocol to memory, where writing cannot fail. It is needed because the
// Parquet library keeps its generated types internal. Field numbers are those of parquet.thrift.
type compact struct {
	*thrift.TMemoryBuffer
	protocol *thrift.TCompactProtocol
}

var background = context.Background()

func newCompact() compact {
	buffer := thrift.NewTMemoryBuffer()
	return compact{buffer, thrift.NewTCompactProtocolConf(buffer, nil)}
}

func (c compact) field(id int16, kind thrift.TType) {
	_ = c.protocol.WriteFieldBegin(background, "", kind, id)
}

// integer writes an i32, an i64 or an enum, which differ only in their tag.
func (c compact) integer(id int16, kind thrift.TType, v int64) {
	c.field(id, kind)
	c.element(v)
}

func (c compact) i32(id int16, v int)   { c.integer(id, thrift.I32, int64(v)) }
func (c compact) i64(id int16, v int64) { c.integer(id, thrift.I64, v) }
func (c compact) element(v int64)       { _ = c.protocol.WriteI64(background, v) }
func (c compact) text(v string)         { _ = c.protocol.WriteString(background, v) }

func (c compact) binary(id int16, v string) {
	c.field(id, thrift.STRING)
	c.text(v)
}

// list starts a list, whose n elements are written next.
func (c compact) list(id int16, kind thrift.TType, n int) {
	c.field(id, thrift.LIST)
	_ = c.protocol.WriteListBegin(background, kind, n)
}

func (c compact) structure(fields func()) {
	_ = c.protocol.WriteStructBegin(background, "")
	fields()
	_ = c.protocol.WriteFieldStop(background)
	_ = c.protocol.WriteStructEnd(background)
}

func (c compact) nested(id int16, fields func()) {
	c.field(id, thrift.STRUCT)
	c.structure(fields)
}

func (c compact) generated(s thrift.TStruct) { _ = s.Write(background, c.protocol) }

func generatedList[T thrift.TStruct](c compact, id int16, items []T) {
	c.list(id, thrift.STRUCT, len(items))
	for _, item := range items {
		c.generated(item)
	}
}

// compactReader reads Thrift's compact protocol from memory.
type compactReader struct {
	*thrift.TCompactProtocol
	unread *bytes.Buffer
}

func newCompactReader(data []byte) compactReader {
	unread := bytes.NewBuffer(data)
	// No string or list is longer than the bytes that hold it.
	limits := &thrift.TConfiguration{MaxMessageSize: int32(len(data) + 1)}
	return compactReader{thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: unread}, limits), unread}
}

// structure calls field for each field of a struct, which must read or skip it.
func (r compactReader) structure(field func(id int16, kind thrift.TType) error) error {
	_, err := r.ReadStructBegin(background)
	for err == nil {
		_, kind, id, beginErr := r.ReadFieldBegin(background)
		switch {
		case beginErr != nil:
			return beginErr
		case kind == thrift.STOP:
			return r.ReadStructEnd(background)
		}
		err = field(id, kind)
	}
	return err
}

func (r compactReader) skip(kind thrift.TType) error { return r.Skip(background, kind) }

// integer reads a field into its place, if it is an i32 and has one among places, which start at field 1.
func (r compactReader) integer(id int16, kind thrift.TType, places ...*int32) (err error) {
	if kind != thrift.I32 || id < 1 || int(id) > len(places) {
		return r.skip(kind)
	}
	*places[id-1], err = r.ReadI32(background)
	return err
}
