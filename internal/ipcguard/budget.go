// Package ipcguard reads Arrow IPC that may be damaged. The Arrow library trusts the lengths that it finds,
// and an allocation that is too large ends the process beyond the reach of recover. Here metadata is walked
// before the library sees it, memory comes from a budget, and every batch is validated.
package ipcguard

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// ErrTooLarge is reported for data that, unpacked, would not fit its budget.
var ErrTooLarge = errors.New("over the size limit once unpacked")

// Budget is an allocator that panics with ErrTooLarge once it has handed out Left bytes.
// Allocate on one goroutine, under a deferred Recover; any goroutine may free.
type Budget struct {
	memory.Allocator
	Left int64
}

// Spend takes n bytes from the budget.
func (b *Budget) Spend(n int64) {
	if n < 0 || n > b.Left {
		b.Left = -1
		panic(ErrTooLarge)
	}
	b.Left -= n
}

// Allocate implements memory.Allocator.
func (b *Budget) Allocate(size int) []byte {
	b.Spend(int64(size))
	return b.Allocator.Allocate(size)
}

// Reallocate implements memory.Allocator.
func (b *Budget) Reallocate(size int, old []byte) []byte {
	b.Spend(int64(max(0, size-len(old))))
	return b.Allocator.Reallocate(size, old)
}

// Recover turns a panic into an error in *err. Defer it.
func Recover(err *error) {
	switch cause := recover().(type) {
	case nil:
	case error:
		*err = cause
	default:
		*err = fmt.Errorf("%v", cause)
	}
}
