package outfolder

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/photoz/photoz/internal/atomicfile"
)

// Marker is the empty file that a complete folder has, as Hadoop and Spark name it.
const Marker = "_SUCCESS"

// Description is a file about the whole folder. Every process makes the same one, so any may write it.
type Description struct {
	Path    string // under the folder
	Content []byte
	CopyOf  string // if set, the file that has the content
}

// withdraw removes the signs of a complete folder, in the reverse order of their writing.
func (f *Folder) withdraw() error {
	for _, path := range slices.Backward(append(slices.Clone(f.Described), Marker)) {
		path = filepath.Join(f.Dir, path)
		if err := os.Remove(path); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if err := atomicfile.SyncDir(filepath.Dir(path)); err != nil {
			return err
		}
	}
	return nil
}

// Finish returns how many parts are still to be done. If there are none, it describes the folder and marks it complete.
// Each process calls it after its own last commit, so the one that commits last finds them all.
func (f *Folder) Finish() (left int, err error) {
	left, err = f.countLeft()
	if _, absent := os.Stat(filepath.Join(f.Dir, Marker)); left > 0 && err == nil && absent == nil {
		// The marker is from before an input changed, or another process has only just finished: look again.
		if err = f.withdraw(); err == nil {
			left, err = f.countLeft()
		}
	}
	if left == 0 && err == nil {
		err = f.complete()
	}
	return left, err
}

// countLeft opens the other shards' files only once none is missing.
func (f *Folder) countLeft() (left int, err error) {
	present, err := f.list()
	if left = len(f.Parts) - len(present); left > 0 || err != nil {
		return left, err
	}
	for _, p := range f.Parts {
		if !p.Done {
			if err := f.check(p); err != nil {
				return 0, err
			}
		}
		if !p.Done {
			left++
		}
	}
	return left, nil
}

func (f *Folder) complete() error {
	err := f.walk(func(path string, entry fs.DirEntry) {
		if entry.IsDir() {
			atomicfile.Sweep(filepath.Join(f.Dir, path), f.started)
		}
	})
	if err != nil {
		return err
	}
	descriptions, err := f.Descriptions()
	if err != nil {
		return err
	}
	for _, d := range append(descriptions, Description{Path: Marker}) {
		if err := d.write(filepath.Join(f.Dir, d.Path)); err != nil {
			return err
		}
	}
	return nil
}

func (d Description) write(path string) error {
	var content io.Reader = bytes.NewReader(d.Content)
	if d.CopyOf == "" {
		if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, d.Content) {
			return nil
		}
	} else {
		original, err := os.Open(d.CopyOf)
		if err != nil {
			return err
		}
		defer original.Close()
		from, _ := original.Stat()
		if old, _ := os.Stat(path); from != nil && old != nil && old.Size() == from.Size() && !old.ModTime().Before(from.ModTime()) {
			return nil
		}
		content = original
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil { //nolint:gosec // the umask decides
		return err
	}
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	return file.Commit()
}
