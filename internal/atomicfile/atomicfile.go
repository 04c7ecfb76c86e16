// Package atomicfile writes a file that appears under its name whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// An unfinished file is hidden and has its own extension, so that readers of a data set pass it over.
const (
	unfinishedPrefix = ".photoz-"
	unfinishedSuffix = ".tmp"
)

// UnfinishedPattern matches, as in filepath.Match, the names of files that a killed process leaves behind.
const UnfinishedPattern = unfinishedPrefix + "*" + unfinishedSuffix

// File is an output that is not yet visible. End it with Commit or Discard.
type File struct {
	file   *os.File
	name   string // as the user gave it
	target string // with links followed; empty for a device or pipe
	ended  bool
	unsent int // bytes written since the disk was last asked to start
}

// Create starts a file that Commit puts at path. A file that is already there is untouched until then,
// and hands on its permissions. A link is followed. A device or pipe cannot be replaced and is written directly.
// The unfinished files that killed runs left in the folder are removed.
func Create(path string) (*File, error) {
	f := &File{name: path, target: path}
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = f.open(0o666)
	case err != nil:
	case old.IsDir():
		err = errors.New("it is a folder; name a file")
	case !old.Mode().IsRegular():
		f.target = ""
		f.file, err = os.OpenFile(path, os.O_WRONLY, 0)
	default:
		if f.target, err = filepath.EvalSymlinks(path); err == nil {
			err = f.open(old.Mode().Perm())
		}
	}
	if err != nil {
		return nil, f.describe(err)
	}
	return f, nil
}

func (f *File) open(mode fs.FileMode) (err error) {
	dir := filepath.Dir(f.target)
	sweepOnce(dir)
	for range 5 {
		f.file, err = os.OpenFile(filepath.Join(dir, ownPrefix()+rand.Text()+unfinishedSuffix), os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("the folder %s does not exist; create it first", dir)
		}
		if err != nil || lock(f.file) {
			return err
		}
		_ = f.file.Close()
	}
	return fmt.Errorf("another program keeps removing new files from %s", dir)
}

// Write implements io.Writer.
func (f *File) Write(p []byte) (int, error) {
	const writebackBytes = 16 << 20
	n, err := f.file.Write(p)
	if f.unsent += n; f.unsent >= writebackBytes {
		startWriteback(f.file)
		f.unsent = 0
	}
	return n, f.describe(err)
}

// WriteAt implements io.WriterAt, for formats whose header is completed last.
func (f *File) WriteAt(p []byte, offset int64) (int, error) {
	n, err := f.file.WriteAt(p, offset)
	return n, f.describe(err)
}

// ReadAt implements io.ReaderAt, for a file that serves as scratch space.
func (f *File) ReadAt(p []byte, offset int64) (int, error) { return f.file.ReadAt(p, offset) }

// Commit makes the file durable and then visible. If it fails, the unfinished file is removed.
func (f *File) Commit() error {
	if f.target == "" {
		f.ended = true
		return f.describe(f.file.Close())
	}
	defer f.Discard()
	if err := f.file.Sync(); err != nil {
		return f.describe(err)
	}
	if err := closeAs(f.file, f.target); err != nil {
		return f.describe(err)
	}
	f.ended = true
	return f.describe(SyncDir(filepath.Dir(f.target)))
}

// Discard removes the unfinished file. After Commit it does nothing, so it can be deferred.
func (f *File) Discard() {
	if f.ended {
		return
	}
	f.ended = true
	_ = f.file.Close()
	if f.target != "" {
		_ = os.Remove(f.file.Name())
	}
}

// describe puts the user's name for the file in place of the temporary one.
func (f *File) describe(err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("cannot write %s: %w", f.name, err)
}

// SyncDir makes the names in a folder durable.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // a folder cannot be flushed there
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
