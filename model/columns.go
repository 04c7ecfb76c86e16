package model

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/internal/kernel"
	"github.com/photoz/photoz/model/internal/infer"
)

// A column copies the engine's answers straight into Arrow buffers, a tile at a
// time. It writes every byte that it hands on, so the memory may be recycled.
type column interface {
	begin(mem memory.Allocator, rows int)
	put(start, n int)
	// replace puts the first lanes in rows that were put before. Only a float may change whether it is null.
	replace(rows []int)
	// finish gives up the buffers, to data that the caller releases.
	finish(t arrow.DataType) *array.Data
}

// everyRow is the validity of a column that has no nulls.
var everyRow = ^uint64(0)

func newColumn(output infer.Output) column {
	switch o := output.(type) {
	case infer.Floats:
		return &floatColumn{base{valid: o.Valid}, o.Values}
	case infer.Integers:
		return &intColumn{base{valid: &everyRow}, o.Fill}
	case infer.Labels:
		return newTextColumn(o.Valid, o.Choice, o.Names)
	case infer.Lists:
		return &listColumn{varying: varying{base: base{valid: o.Valid}}, width: o.Width, plane: o.Plane}
	}
	panic("model: unknown sort of output")
}

// base keeps the validity bitmap, of which a tile is one word, and the buffer of four bytes a row.
type base struct {
	valid        *uint64
	bitmap, main *memory.Buffer
	rows, nulls  int
}

func newBuffer(mem memory.Allocator, bytes int) *memory.Buffer {
	b := memory.NewResizableBuffer(mem)
	b.Resize(bytes)
	return b
}

func (b *base) begin(mem memory.Allocator, rows int) { b.allocate(mem, rows, rows) }

func (b *base) allocate(mem memory.Allocator, rows, words int) {
	b.rows, b.nulls = rows, 0
	b.bitmap, b.main = newBuffer(mem, (rows+kernel.Lanes-1)/kernel.Lanes*8), newBuffer(mem, 4*words)
}

// mark records a tile's nulls, and returns their lanes.
func (b *base) mark(start, n int) (nulls uint64) {
	rows := ^uint64(0) >> (kernel.Lanes - n)
	binary.LittleEndian.PutUint64(b.bitmap.Bytes()[start/8:], *b.valid&rows)
	b.nulls += bits.OnesCount64(rows &^ *b.valid)
	return rows &^ *b.valid
}

func (b *base) finish(t arrow.DataType) *array.Data { return b.data(t, nil) }

func (b *base) data(t arrow.DataType, children []arrow.ArrayData, more ...*memory.Buffer) *array.Data {
	buffers := append([]*memory.Buffer{b.bitmap, b.main}, more...)
	for _, buffer := range buffers {
		defer buffer.Release()
	}
	if b.bitmap, b.main = nil, nil; b.nulls == 0 {
		buffers[0] = nil
	}
	return array.NewData(t, b.rows, buffers, children, b.nulls, 0)
}

type floatColumn struct {
	base
	values *kernel.Vec
}

func (c *floatColumn) put(start, n int) {
	dst := arrow.GetData[float32](c.main.Bytes())[start:][:n]
	copy(dst, c.values[:])
	for lane := range kernel.EachLane(c.mark(start, n)) {
		dst[lane] = 0
	}
}

func (c *floatColumn) replace(rows []int) {
	dst, bitmap := arrow.GetData[float32](c.main.Bytes()), c.bitmap.Bytes()
	for lane, row := range rows {
		if !bitutil.BitIsSet(bitmap, row) {
			c.nulls--
		}
		valid := *c.valid>>lane&1 != 0
		bitutil.SetBitTo(bitmap, row, valid)
		if dst[row] = c.values[lane]; !valid {
			dst[row], c.nulls = 0, c.nulls+1
		}
	}
}

type intColumn struct {
	base
	fill func(dst []int32)
}

func (c *intColumn) put(start, n int) {
	c.mark(start, n)
	c.fill(arrow.GetData[int32](c.main.Bytes())[start:][:n])
}

func (c *intColumn) replace(rows []int) {
	dst, values := arrow.GetData[int32](c.main.Bytes()), make([]int32, len(rows))
	c.fill(values)
	for lane, row := range rows {
		dst[row] = values[lane]
	}
}

// varying is a column whose main buffer holds offsets into another.
type varying struct {
	base
	items *memory.Buffer
	used  int
}

func (v *varying) allocate(mem memory.Allocator, rows, itemBytes int) {
	v.base.allocate(mem, rows, rows+1)
	v.items, v.used = newBuffer(mem, itemBytes), 0
	v.ends(-1, 1)[0] = 0
}

func (v *varying) ends(start, n int) []int32 {
	return arrow.GetData[int32](v.main.Bytes())[start+1:][:n]
}

// shortName is the length up to which a name is copied without a call.
const shortName = 32

// A textColumn picks one of a few names for each row.
type textColumn struct {
	varying
	choice  *[kernel.Lanes]int32
	names   []string
	padded  [][shortName]byte // the start of each name
	longest int
	chosen  []int32 // by row
}

func newTextColumn(valid *uint64, choice *[kernel.Lanes]int32, names []string) *textColumn {
	c := &textColumn{choice: choice, names: names, padded: make([][shortName]byte, len(names))}
	c.valid = valid
	for k, name := range names {
		copy(c.padded[k][:], name)
		c.longest = max(c.longest, len(name))
	}
	return c
}

func (c *textColumn) begin(mem memory.Allocator, rows int) {
	c.allocate(mem, rows, rows*c.longest+shortName)
	c.chosen = c.chosen[:0]
}

func (c *textColumn) put(start, n int) {
	c.mark(start, n)
	c.chosen = append(c.chosen, c.choice[:n]...)
}

func (c *textColumn) replace(rows []int) {
	for lane, row := range rows {
		c.chosen[row] = c.choice[lane]
	}
}

func (c *textColumn) finish(t arrow.DataType) *array.Data {
	text, bitmap, ends, used := c.items.Bytes(), c.bitmap.Bytes(), c.ends(0, c.rows), 0
	for row, choice := range c.chosen {
		if c.nulls == 0 || bitutil.BitIsSet(bitmap, row) {
			name := c.names[choice]
			if start := c.padded[choice]; len(name) <= shortName {
				*(*[shortName]byte)(text[used:]) = start
			} else {
				copy(text[used:], name)
			}
			used += len(name)
		}
		ends[row] = int32(used)
	}
	c.used = used
	c.items.ResizeNoShrink(c.used)
	return c.data(t, nil, c.items)
}

// A listColumn holds each row's lane of a plane.
type listColumn struct {
	varying
	width  int
	plane  func() []kernel.Vec
	turned []float32 // the plane, row by row
}

func (c *listColumn) begin(mem memory.Allocator, rows int) { c.allocate(mem, rows, 4*rows*c.width) }

func (c *listColumn) put(start, n int) {
	nulls, plane, values := c.mark(start, n), c.plane(), arrow.GetData[float32](c.items.Bytes())
	whole := n == kernel.Lanes && nulls == 0
	if whole {
		kernel.Transpose(values[c.used:], c.width, plane)
	} else {
		c.turn(plane)
	}
	ends := c.ends(start, n)
	for lane := range ends {
		if nulls>>lane&1 == 0 {
			if list := values[c.used:][:c.width]; !whole {
				c.copyLane(list, lane, len(plane))
			} else if len(plane) < c.width {
				clear(list[len(plane):])
			}
			c.used += c.width
		}
		ends[lane] = int32(c.used)
	}
}

func (c *listColumn) turn(plane []kernel.Vec) {
	c.turned = slices.Grow(c.turned[:0], kernel.Lanes*len(plane))[:kernel.Lanes*len(plane)]
	kernel.Transpose(c.turned, len(plane), plane)
}

func (c *listColumn) copyLane(list []float32, lane, points int) {
	clear(list[copy(list, c.turned[lane*points:][:points]):])
}

func (c *listColumn) replace(rows []int) {
	plane, values, starts := c.plane(), arrow.GetData[float32](c.items.Bytes()), arrow.GetData[int32](c.main.Bytes())
	c.turn(plane)
	for lane, row := range rows {
		c.copyLane(values[starts[row]:starts[row+1]], lane, len(plane))
	}
}

func (c *listColumn) finish(t arrow.DataType) *array.Data {
	c.items.ResizeNoShrink(4 * c.used)
	defer c.items.Release()
	child := array.NewData(arrow.PrimitiveTypes.Float32, c.used, []*memory.Buffer{nil, c.items}, nil, 0, 0)
	defer child.Release()
	return c.data(t, []arrow.ArrayData{child})
}
