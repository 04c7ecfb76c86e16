//go:build unix

package atomicfile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// The lock is on the descriptor that writes, since on an SMB share it bars all others.

// lock marks a new file as in use. It reports false if another run's sweep took the file first.
func lock(f *os.File) bool {
	// Where the disk has no locks, no sweep gets one either.
	if errors.Is(unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		return false
	}
	_, err := os.Lstat(f.Name())
	return err == nil
}

func removeUnlocked(path string) {
	f, err := os.Open(path)
	if err != nil {
		return
	}
	defer f.Close()
	if unix.Flock(int(f.Fd()), unix.LOCK_SH|unix.LOCK_NB) == nil {
		_ = os.Remove(path)
	}
}

// closeAs keeps the lock until the file has its name.
func closeAs(f *os.File, name string) error {
	return errors.Join(os.Rename(f.Name(), name), f.Close())
}
