// Package table holds what the readers and writers of row-wise formats share:
// limits, metadata keys, and Arrow arrays made from Go slices.
//
// The arrays use the slices in place and belong to the garbage collector, so
// releasing them is allowed but frees nothing.
package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Keys of field metadata.
const (
	UnitKey        = "unit"
	DescriptionKey = "description"
)

// MaxColumns is the most columns that a catalogue may have.
const MaxColumns = 20_000

// BatchRows returns how many rows of about rowBytes make a batch.
func BatchRows(rowBytes int) int {
	const rows, bytes = 8192, 8 << 20
	return max(1, min(rows, bytes/max(1, rowBytes)))
}

// Field returns a nullable field that carries whichever of unit and description are set.
func Field(name string, kind arrow.DataType, unit, description string) arrow.Field {
	metadata := map[string]string{}
	if unit != "" {
		metadata[UnitKey] = unit
	}
	if description != "" {
		metadata[DescriptionKey] = description
	}
	return arrow.Field{Name: name, Type: kind, Nullable: true, Metadata: arrow.MetadataFrom(metadata)}
}

// Value returns the metadata under key, or "".
func Value(metadata arrow.Metadata, key string) string {
	value, _ := metadata.GetValue(key)
	return value
}

// OwnPrefix starts the keys of the schema metadata that photoz writes.
const OwnPrefix = "photoz."

// OwnMetadata returns the photoz.* entries of a schema's metadata.
func OwnMetadata(metadata arrow.Metadata) map[string]string {
	own := map[string]string{}
	for key, value := range metadata.ToMap() {
		if strings.HasPrefix(key, OwnPrefix) {
			own[key] = value
		}
	}
	return own
}

// Select narrows a schema to the named columns, in the schema's order, and
// returns their positions in it. Nil names select every column.
func Select(schema *arrow.Schema, names []string) (*arrow.Schema, []int, error) {
	var positions []int
	for _, name := range names {
		if !schema.HasField(name) {
			return nil, nil, fmt.Errorf("there is no column %q", name)
		}
		positions = append(positions, schema.FieldIndices(name)...)
	}
	if names == nil {
		for i := range schema.NumFields() {
			positions = append(positions, i)
		}
	}
	slices.Sort(positions)
	positions = slices.Compact(positions)
	fields := make([]arrow.Field, len(positions))
	for i, position := range positions {
		fields[i] = schema.Field(position)
	}
	metadata := schema.Metadata()
	return arrow.NewSchema(fields, &metadata), positions, nil
}

// Nulls records which values of an array are null. The zero value has none.
type Nulls struct{ positions []int32 }

// Add marks value i as null; no value is marked twice.
func (n *Nulls) Add(i int) { n.positions = append(n.positions, int32(i)) }

func (n *Nulls) array(kind arrow.DataType, length int, children []arrow.ArrayData, contents ...[]byte) arrow.Array {
	buffers := []*memory.Buffer{nil}
	if len(n.positions) > 0 {
		valid := make([]byte, bitutil.BytesForBits(int64(length)))
		bitutil.SetBitsTo(valid, 0, int64(length), true)
		for _, i := range n.positions {
			bitutil.ClearBit(valid, int(i))
		}
		buffers[0] = memory.NewBufferBytes(valid)
	}
	for _, content := range contents {
		buffers = append(buffers, memory.NewBufferBytes(content))
	}
	data := array.NewData(kind, length, buffers, children, len(n.positions), 0)
	defer data.Release()
	return array.MakeFromData(data)
}

// Numbers returns an array of a type whose values have the size of T.
func Numbers[T arrow.NumericType](kind arrow.DataType, values []T, nulls Nulls) arrow.Array {
	return nulls.array(kind, len(values), nil, arrow.GetBytes(values))
}

// Booleans returns an array of values.
func Booleans(values []bool, nulls Nulls) arrow.Array {
	bits := make([]byte, bitutil.BytesForBits(int64(len(values))))
	for i, value := range values {
		bitutil.SetBitTo(bits, i, value)
	}
	return nulls.array(arrow.FixedWidthTypes.Boolean, len(values), nil, bits)
}

// Strings returns an array whose value i is text[offsets[i]:offsets[i+1]].
func Strings(offsets []int32, text []byte, nulls Nulls) arrow.Array {
	return nulls.array(arrow.BinaryTypes.String, len(offsets)-1, nil, arrow.GetBytes(offsets), text)
}

// Lists returns an array whose value i is elements[offsets[i]:offsets[i+1]].
func Lists(offsets []int32, elements arrow.Array, nulls Nulls) arrow.Array {
	children := []arrow.ArrayData{elements.Data()}
	return nulls.array(arrow.ListOf(elements.DataType()), len(offsets)-1, children, arrow.GetBytes(offsets))
}
