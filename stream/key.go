package stream

import (
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/setting"
)

// KeyType is how the keys of a topic are written. A message whose key is not of the type is a bad one.
type KeyType string

// The types of key.
const (
	KeyText   KeyType = "text"   // UTF-8
	KeyBinary KeyType = "binary" // any bytes
	KeyInt64  KeyType = "int64"  // 8 big-endian bytes, as Kafka's LongSerializer writes
)

var keyTypes = map[KeyType]arrow.DataType{
	KeyText: arrow.BinaryTypes.String, KeyBinary: arrow.BinaryTypes.Binary, KeyInt64: arrow.PrimitiveTypes.Int64,
}

func (t KeyType) validate(column string) error {
	switch {
	case !utf8.ValidString(column):
		return setting.Errorf("%s must be UTF-8", settingKeyColumn)
	case t == "":
	case keyTypes[t] == nil:
		return setting.Errorf("%s is %q: give %s, %s or %s", settingKeyType, string(t), string(KeyText), string(KeyBinary), string(KeyInt64))
	case column == "":
		return setting.Errorf("%s has no effect without %s", settingKeyType, settingKeyColumn)
	}
	return nil
}

// keyColumn adds the keys of messages to their rows. Without a name it does nothing.
type keyColumn struct {
	name string
	kind KeyType
	mem  memory.Allocator
	// The last schema, and that with the column.
	without, with *arrow.Schema
}

// addTo releases batch, and the caller releases the result.
func (k *keyColumn) addTo(batch arrow.RecordBatch, key []byte) (arrow.RecordBatch, error) {
	if k.name == "" {
		return batch, nil
	}
	defer batch.Release()
	if s := batch.Schema(); s != k.without {
		fields, metadata := s.Fields(), s.Metadata()
		if slices.ContainsFunc(fields, func(f arrow.Field) bool { return strings.EqualFold(f.Name, k.name) }) {
			return nil, setting.Errorf("the message has a column %q already: give %s another name", k.name, settingKeyColumn)
		}
		k.without, k.with = s, arrow.NewSchema(append(fields, arrow.Field{Name: k.name, Type: keyTypes[k.kind], Nullable: true}), &metadata)
	}
	column, err := k.repeat(key, int(batch.NumRows()))
	if err != nil {
		return nil, err
	}
	defer column.Release()
	return array.NewRecordBatch(k.with, append(slices.Clip(batch.Columns()), column), batch.NumRows()), nil
}

func (k *keyColumn) repeat(key []byte, rows int) (arrow.Array, error) {
	builder := array.NewBuilder(k.mem, keyTypes[k.kind])
	defer builder.Release()
	switch {
	case key == nil:
		builder.AppendNulls(rows)
	case k.kind == KeyBinary:
		builder.(*array.BinaryBuilder).AppendValues(slices.Repeat([][]byte{key}, rows), nil)
	case k.kind == KeyText && utf8.Valid(key):
		builder.(*array.StringBuilder).AppendValues(slices.Repeat([]string{string(key)}, rows), nil)
	case k.kind == KeyInt64 && len(key) == 8:
		builder.(*array.Int64Builder).AppendValues(slices.Repeat([]int64{int64(binary.BigEndian.Uint64(key))}, rows), nil)
	default:
		return nil, setting.Errorf("the key, of %d bytes, is not %s: give %s for keys of any kind", len(key), string(k.kind), settingKeyType.To(string(KeyBinary)))
	}
	return builder.NewArray(), nil
}
