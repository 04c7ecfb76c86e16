//go:build !unix

package atomicfile

import (
	"os"
	"time"
)

// Windows neither removes nor renames an open file, so being open is the lock.

func lock(*os.File) bool { return true }

// renameTime is ample for a file that was closed to get its name.
const renameTime = time.Minute

func removeUnlocked(path string) {
	if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > renameTime {
		_ = os.Remove(path)
	}
}

func closeAs(f *os.File, name string) error {
	_ = os.Chtimes(f.Name(), time.Time{}, time.Now())
	if err := f.Close(); err != nil {
		return err
	}
	return os.Rename(f.Name(), name)
}
