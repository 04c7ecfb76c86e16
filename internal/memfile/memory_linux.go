package memfile

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// inMemory returns nil in a sandbox that lacks memfd or /proc.
func inMemory() *File {
	fd, err := unix.MemfdCreate("photoz", unix.MFD_CLOEXEC)
	if err != nil {
		return nil
	}
	path := fmt.Sprintf("/proc/self/fd/%d", fd)
	file := os.NewFile(uintptr(fd), path)
	if _, err := os.Stat(path); err != nil {
		_ = file.Close() // it is empty
		return nil
	}
	return &File{file: file, path: path}
}
