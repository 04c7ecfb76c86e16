// Package memfile gives bytes a path, for code that reads files. On Linux they stay in memory;
// elsewhere they go to the temporary folder.
package memfile

import (
	"errors"
	"os"
)

// File is being written, and can be read by its Path until it is closed.
type File struct {
	file   *os.File
	path   string
	onDisk bool
}

// New returns an empty file.
func New() (*File, error) {
	if f := inMemory(); f != nil {
		return f, nil
	}
	file, err := os.CreateTemp("", "photoz-*")
	if err != nil {
		return nil, err
	}
	return &File{file: file, path: file.Name(), onDisk: true}, nil
}

// Write appends to the file.
func (f *File) Write(p []byte) (int, error) { return f.file.Write(p) }

// Path opens the file, in this process.
func (f *File) Path() string { return f.path }

// Link gives the file a second path, in the temporary folder. The caller removes it.
func (f *File) Link(path string) error {
	if f.onDisk {
		return os.Link(f.path, path)
	}
	return os.Symlink(f.path, path)
}

// Close frees the bytes.
func (f *File) Close() error {
	err := f.file.Close()
	if f.onDisk {
		err = errors.Join(err, os.Remove(f.path))
	}
	return err
}
