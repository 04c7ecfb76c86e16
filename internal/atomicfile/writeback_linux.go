package atomicfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback lets the disk work while the rest is computed, so that Commit has little left to wait for.
// It is only a hint: Commit reports any failure.
func startWriteback(f *os.File) {
	_ = unix.SyncFileRange(int(f.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}
