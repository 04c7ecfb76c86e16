package atomicfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback lets the disk work while the rest is computed, so that Commit has little left to wait for.
// Pages already on disk are given back, so a large output does not push all else out of the cache.
// It is only a hint: Commit reports any failure.
func startWriteback(f *os.File) {
	_ = unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED)
}
