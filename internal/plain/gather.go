package plain

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/photoz/photoz/internal/ipcguard"
)

// The library's Take is not used: it allocates on a goroutine of its own, where a spent budget would end the process.

// span is a range of values, or one null if start is negative.
type span struct{ start, end int64 }

func appendSpan(spans []span, s span) []span {
	if n := len(spans); n > 0 && spans[n-1].start >= 0 && spans[n-1].end == s.start {
		spans[n-1].end = s.end
		return spans
	}
	return append(spans, s)
}

// buildText makes n strings or binaries from value, which also says whether there is one.
func buildText(to arrow.DataType, n int, mem memory.Allocator, value func(int) (string, bool)) arrow.Array {
	b := array.NewBinaryBuilder(mem, to.(arrow.BinaryDataType))
	defer b.Release()
	b.Reserve(n)
	total := 0
	for i := range n {
		text, _ := value(i)
		total += len(text)
	}
	if total > math.MaxInt32 {
		panic(ipcguard.ErrTooLarge)
	}
	b.ReserveData(total)
	for i := range n {
		if text, ok := value(i); ok {
			b.AppendString(text)
		} else {
			b.AppendNull()
		}
	}
	built := b.NewArray()
	defer built.Release()
	return array.MakeFromData(built.Data())
}

// gather returns values[index(i)] for i < n, as type to. A negative index gives a null.
func gather(values arrow.Array, to arrow.DataType, n int, mem memory.Allocator, index func(int) int) arrow.Array {
	if text, ok := values.(interface{ Value(int) string }); ok && arrow.IsBaseBinary(to.ID()) {
		return buildText(to, n, mem, func(i int) (string, bool) {
			if k := index(i); k >= 0 && values.IsValid(k) {
				return text.Value(k), true
			}
			return "", false
		})
	}
	newBuffer(16*n, mem).Release() // a budget pays for the spans
	spans := make([]span, 0, n)
	for i := range n {
		k := int64(index(i))
		spans = appendSpan(spans, span{k, k + 1})
	}
	return join(values, to, spans, mem)
}

// join returns the spans of values one after another, as type to.
func join(values arrow.Array, to arrow.DataType, spans []span, mem memory.Allocator) arrow.Array {
	const fanIn = 1024 // bounds the slices that are alive at once
	var parts []arrow.Array
	defer func() {
		for _, part := range parts {
			part.Release()
		}
	}()
	if len(spans) == 0 {
		spans = []span{{0, 0}}
	}
	if len(spans) > fanIn {
		for some := range slices.Chunk(spans, fanIn) {
			parts = append(parts, join(values, to, some, mem))
		}
		spans = nil
	}
	for _, s := range spans {
		parts = append(parts, cut(values, to, s, mem))
	}
	if len(parts) == 1 {
		parts[0].Retain()
		return parts[0]
	}
	joined, err := array.Concatenate(parts, mem)
	if err != nil {
		panic(err)
	}
	return joined
}

func cut(values arrow.Array, to arrow.DataType, s span, mem memory.Allocator) arrow.Array {
	if s.start < 0 {
		return array.MakeArrayOfNull(mem, to, 1)
	}
	part := array.NewSlice(values, s.start, s.end)
	defer part.Release()
	return Array(part, to, mem)
}
