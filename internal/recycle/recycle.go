// Package recycle gives Arrow buffers whose memory is used again once they are released.
package recycle

import (
	"math/bits"
	"sync"
)

// Sizes are rounded up to a power of two, from a cache line on. Go aligns those as Arrow wants.
// Larger buffers than the last class's are rare, and are left to the garbage collector.
const leastBits, mostBits = 6, 24

// An Allocator is an Arrow allocator that spares a job that makes batch after batch most of its
// garbage collection. The zero value is ready, and safe for concurrent use.
type Allocator struct {
	// Dirty says that the memory need not be zeroed, for a caller that writes all of it.
	Dirty bool
	free  [mostBits + 1]sync.Pool
}

func class(size int) int { return max(bits.Len(uint(max(size, 1)-1)), leastBits) }

// Allocate implements Arrow's interface.
func (a *Allocator) Allocate(size int) []byte {
	k := class(size)
	if k > mostBits {
		return make([]byte, size)
	}
	if used, ok := a.free[k].Get().(*[]byte); ok {
		return a.grow((*used)[:0], size)
	}
	return make([]byte, size, 1<<k)
}

func (a *Allocator) grow(b []byte, size int) []byte {
	if !a.Dirty && size > len(b) {
		clear(b[len(b):size])
	}
	return b[:size]
}

// Reallocate keeps what b holds.
func (a *Allocator) Reallocate(size int, b []byte) []byte {
	if size <= cap(b) {
		return a.grow(b, size)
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
