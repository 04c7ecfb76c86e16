package recycle

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"unsafe"
)

func TestLiveBuffersKeepTheirBytes(t *testing.T) {
	var a Allocator
	random, live := rand.New(rand.NewPCG(1, 1)), make([][]byte, 20)
	for step := range 2000 {
		k, size := random.IntN(len(live)), random.IntN(1<<random.IntN(17))
		kept := 0
		if random.IntN(2) == 0 {
			kept, live[k] = min(size, len(live[k])), a.Reallocate(size, live[k])
		} else {
			a.Free(live[k])
			live[k] = a.Allocate(size)
		}
		if len(live[k]) != size || uintptr(unsafe.Pointer(unsafe.SliceData(live[k])))%64 != 0 {
			t.Fatalf("step %d: %d bytes at %p, for %d", step, len(live[k]), live[k], size)
		}
		if bytes.Count(live[k][kept:], []byte{0}) != size-kept {
			t.Fatalf("step %d: new memory is not zeroed", step)
		}
		copy(live[k][kept:], bytes.Repeat([]byte{byte(k)}, size))
		for k, b := range live {
			if bytes.Count(b, []byte{byte(k)}) != len(b) {
				t.Fatalf("step %d: buffer %d was overwritten", step, k)
			}
		}
	}
}
