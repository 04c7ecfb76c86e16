package parquet

import (
	"iter"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/photoz/photoz/internal/kernel"
)

// number is a type whose bytes are the same in Arrow, on the little-endian machines that we build for, and in Parquet.
type number interface {
	int32 | int64 | uint32 | uint64 | float32 | float64
}

// newChunk returns nil for a column that is left to the library.
func newChunk(f arrow.Field) *chunk {
	var e encoder
	switch t := f.Type.(type) {
	case *arrow.Int32Type:
		e = &numbers[int32]{}
	case *arrow.Int64Type:
		e = &numbers[int64]{}
	case *arrow.Uint32Type:
		e = &numbers[uint32]{}
	case *arrow.Uint64Type:
		e = &numbers[uint64]{}
	case *arrow.Float32Type:
		e = &numbers[float32]{}
	case *arrow.Float64Type:
		e = &numbers[float64]{}
	case *arrow.StringType:
		e = texts[int32]{}
	case *arrow.LargeStringType:
		e = texts[int64]{}
	case *arrow.ListType:
		if !arrow.IsFloating(t.Elem().ID()) || t.Elem().ID() == arrow.FLOAT16 {
			return nil
		}
		e = lists{width: t.Elem().(arrow.FixedWidthDataType).Bytes(), empty: level(f.Nullable), optional: level(t.ElemField().Nullable)}
	default:
		return nil
	}
	return &chunk{encoder: e}
}

func level(nullable bool) byte {
	if nullable {
		return 1
	}
	return 0
}

// stretch is consecutive rows that are all valid or all null.
type stretch struct {
	start, end int
	valid      bool
}

func stretches(a arrow.Array, start, end int) iter.Seq[stretch] {
	bits, offset := a.NullBitmapBytes(), a.Data().Offset()
	whole := a.NullN() == 0
	return func(yield func(stretch) bool) {
		for start < end {
			s := stretch{start, end, true}
			if !whole {
				s.valid = bitutil.BitIsSet(bits, offset+start)
				s.end = runEnd(bits, offset+start, offset+end, s.valid) - offset
			}
			if start = s.end; !yield(s) {
				return
			}
		}
	}
}

// runEnd returns the first bit from i on that is not set as stated, or end.
func runEnd(bits []byte, i, end int, set bool) int {
	same := -level(set)
	for i < end {
		switch {
		case i%8 == 0 && bits[i/8] == same:
			i += 8
		case bitutil.BitIsSet(bits, i) == set:
			i++
		default:
			return i
		}
	}
	return end
}

// mark records a stretch of a column that is not nested.
func (c *chunk) mark(p *page, s stretch) {
	p.definition.add(level(s.valid), s.end-s.start)
	p.slots += s.end - s.start
	if !s.valid {
		c.nulls += int64(s.end - s.start)
	}
}

type numbers[T number] struct {
	least, greatest T
	seen, nan       bool
	few             []float32 // for candidates
}

func (e *numbers[T]) add(c *chunk, column arrow.Array, start, end int) {
	p, all := c.page(false), arrow.GetValues[T](column.Data(), 1)
	for s := range stretches(column, start, end) {
		if c.mark(p, s); s.valid {
			p.values = append(p.values, arrow.GetBytes(all[s.start:s.end])...)
			e.observe(all[s.start:s.end])
		}
	}
}

func (e *numbers[T]) observe(values []T) {
	if !e.seen {
		e.least, e.greatest, e.seen = values[0], values[0], true
	}
	if floats, ok := any(values).([]float32); ok {
		values = any(candidates(floats, &e.few)).([]T)
	}
	least, greatest := e.least, e.greatest
	for _, v := range values {
		switch {
		case v >= least && v <= greatest:
		case v < least:
			least = v
		case v > greatest:
			greatest = v
		default:
			e.nan = true // readers disagree on where NaN sorts, so such a chunk has no bounds
			return
		}
	}
	e.least, e.greatest = least, greatest
}

// candidates gives some of the values, among which are the least and the greatest, and a NaN if there is one.
func candidates(values []float32, buffer *[]float32) []float32 {
	vecs := kernel.Vecs(values)
	if len(vecs) < 4 {
		return values
	}
	least, greatest, odd := vecs[0], vecs[0], kernel.Vec{}
	if kernel.Extremes(vecs, &least, &greatest, &odd); ^kernel.LanesBelow(&odd, 1) != 0 {
		return values
	}
	*buffer = append(append(append((*buffer)[:0], least[:]...), greatest[:]...), values[len(vecs)*kernel.Lanes:]...)
	return *buffer
}

func (e *numbers[T]) bounds() (least, greatest []byte) {
	found := *e
	*e = numbers[T]{few: e.few}
	if !found.seen || found.nan {
		return nil, nil
	}
	// The format wants a zero bound to cover both signs.
	if found.least == 0 {
		found.least = T(math.Copysign(0, -1))
	}
	if found.greatest == 0 {
		found.greatest = 0
	}
	return arrow.GetBytes([]T{found.least}), arrow.GetBytes([]T{found.greatest})
}

type unbounded struct{}

func (unbounded) bounds() (least, greatest []byte) { return nil, nil }

// lists encodes lists of floats. The definition level is 0 for a null list, empty for an empty one,
// empty+1 for a null element, and empty+1+optional for a value.
type lists struct {
	unbounded
	width           int
	empty, optional byte
}

func (e lists) add(c *chunk, column arrow.Array, start, end int) {
	offsets, elements := arrow.GetOffsets[int32](column.Data(), 1), column.(*array.List).ListValues()
	for s := range stretches(column, start, end) {
		if !s.valid {
			c.page(false).placeholders(0, s.end-s.start)
			continue
		}
		// Lists of one length are added together, up to a page of them.
		for next := s.start; next < s.end; {
			first := next
			n, p := offsets[first+1]-offsets[first], c.page(false)
			limit := min(s.end, first+1+(pageBytes-p.bytes())/(max(int(n), 1)*e.width))
			for next = first + 1; next < limit && offsets[next+1]-offsets[next] == n; {
				next++
			}
			if n == 0 {
				p.placeholders(e.empty, next-first)
				continue
			}
			p.repetition.addLists(next-first, int(n))
			e.addElements(c, p, elements, int(offsets[first]), int(offsets[next]))
		}
	}
}

// placeholders adds n rows without elements.
func (p *page) placeholders(definition byte, n int) {
	p.repetition.add(0, n)
	p.definition.add(definition, n)
	p.slots += n
}

func (e lists) addElements(c *chunk, p *page, elements arrow.Array, start, end int) {
	p.slots += end - start
	for s := range stretches(elements, start, end) {
		if !s.valid {
			p.definition.add(e.empty+1, s.end-s.start)
			continue
		}
		p.definition.add(e.empty+1+e.optional, s.end-s.start)
		offset := elements.Data().Offset()
		c.addLong(elements.Data().Buffers()[1].Bytes()[(offset+s.start)*e.width : (offset+s.end)*e.width])
	}
}
