package catalog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Location is where a file lies in its data set.
type Location struct {
	// Root is the absolute path of the folder that was given. For a HATS collection or a dataset folder it is the catalogue's own,
	// and for a file or several paths it is the deepest folder that holds them all. Standard input has none.
	Root string
	// Path leads from Root to the file.
	Path string
	// Keys are those of the folders in Path, outermost first.
	Keys []Key
	// HATS says that Root is a HATS catalogue.
	HATS bool
}

// PathAs returns Path with the extension of a format, in place of one that names another format or gzip.
func (l Location) PathAs(format Format) string {
	if extension, gzipped := extensionOf(l.Path); !gzipped && codecOf(extension) == codecOf(string(format)) {
		return l.Path
	}
	return filepath.Join(filepath.Dir(l.Path), stemOf(filepath.Base(l.Path))+"."+string(format))
}

// entry is a file that is to be read.
type entry struct {
	Location
	path   string
	info   fs.FileInfo // nil for standard input, or a named file that is not there
	named  bool        // given by itself, not found in a folder
	linked bool        // found by way of a link
	inHATS bool
	copies []fs.FileInfo // other files with the same content, which are not read
}

// listFiles replaces each folder among paths by its catalogues, and returns each file once.
func listFiles(paths []string) ([]*entry, error) {
	if len(paths) == 0 {
		return nil, errors.New("no input file was given: name one, or - for standard input")
	}
	var entries []*entry
	var roots []string
	isHATS := false
	for i, path := range paths {
		if path == Standard {
			if slices.Contains(paths[:i], Standard) {
				return nil, errors.New("standard input (-) can be read only once")
			}
			entries = append(entries, &entry{path: path, named: true})
			continue
		}
		info, err := os.Stat(path)
		if err != nil || !info.IsDir() {
			entries, roots = append(entries, &entry{path: path, info: info, named: true}), append(roots, filepath.Dir(path))
			continue
		}
		folder, err := listFolder(path)
		if err != nil {
			return nil, err
		}
		entries, roots, isHATS = append(entries, folder.entries...), append(roots, folder.root), folder.isHATS && len(paths) == 1
	}
	if err := locate(entries, roots, isHATS); err != nil {
		return nil, err
	}
	entries, err := dropLinks(entries)
	if err != nil {
		return nil, err
	}
	return dropCopies(entries)
}

// locate gives each entry its place under the deepest folder that holds all the roots.
func locate(entries []*entry, roots []string, isHATS bool) error {
	if len(roots) == 0 {
		return nil
	}
	root, err := filepath.Abs(roots[0])
	for _, other := range roots[1:] {
		if err == nil {
			other, err = filepath.Abs(other)
		}
		for err == nil && !within(root, other) && root != filepath.Dir(root) {
			root = filepath.Dir(root)
		}
	}
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.path == Standard {
			continue
		}
		path, err := filepath.Abs(e.path)
		if err != nil {
			return err
		}
		e.Location = Location{Root: root, HATS: isHATS}
		if e.Path, err = filepath.Rel(root, path); err != nil { // on another drive
			e.Root, e.Path = filepath.Split(path)
		}
		e.Keys = keysOf(e.Path)
	}
	return nil
}

// within reports whether path is folder, or lies under it. Both are absolute.
func within(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && relative != ".." && !strings.HasPrefix(relative, ".."+string(filepath.Separator))
}
