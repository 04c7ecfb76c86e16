// Package recycle gives Arrow buffers whose memory is used again once they are released.
package recycle

import (
	"math/bits"
	"sync"
)

// Sizes are rounded up to a power of two, from a cache line on. Go aligns those as Arrow wants.
// Larger buffers than the last class's are rare, and are left to the garbage collector.
const leastBits, mostBits = 6, 24

// An Allocator is an Arrow allocator whose memory is not zeroed. It spares a job that makes batch after batch
// the clearing and most of the garbage collection. The zero value is ready, and safe for concurrent use.
type Allocator struct {
	free [mostBits + 1]sync.Pool
}

func class(size int) int { return max(bits.Len(uint(max(size, 1)-1)), leastBits) }

// Allocate gives memory that may hold anything.
func (a *Allocator) Allocate(size int) []byte {
	k := class(size)
	if k > mostBits {
		return make([]byte, size)
	}
	if used, ok := a.free[k].Get().(*[]byte); ok {
		return (*used)[:size]
	}
	return make([]byte, size, 1<<k)
}

// Reallocate keeps what b holds.
func (a *Allocator) Reallocate(size int, b []byte) []byte {
	if size <= cap(b) {
		return b[:size]
	}
	larger := a.Allocate(size)
	copy(larger, b)
	a.Free(b)
	return larger
}

// Free takes back memory that nothing may use afterwards.
func (a *Allocator) Free(b []byte) {
	if k := class(cap(b)); k <= mostBits && cap(b) == 1<<k {
		a.free[k].Put(&b)
	}
}
