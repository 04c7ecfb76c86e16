// Package outfolder keeps a folder with one Parquet file for each file of an input, which any number of
// processes may fill at once and in any order.
package outfolder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/catalog"
)

// ErrConflict is a folder that holds something with which the outputs would be mixed.
var ErrConflict = errors.New("the output folder holds other results")

type conflict struct{ error }

func (conflict) Is(target error) bool { return target == ErrConflict }

func refusal(path, format string, args ...any) error {
	return &catalog.FileError{Name: path, Err: conflict{fmt.Errorf(format, args...)}}
}

// Folder is an output folder, and all that belongs in it.
type Folder struct {
	Dir    string
	Recipe Recipe
	Parts  []*Part
	// Descriptions make the complete folder a HATS catalogue. They are written in order.
	Descriptions func() ([]Description, error)
	// Described lists the paths of those under Dir.
	Described []string

	started time.Time
}

// Part is one output file.
type Part struct {
	Input   catalog.Location
	Path    string        // under the folder
	Columns *arrow.Schema // of the output
	// InputRows is the number of rows that the output must have, or -1.
	InputRows int64

	// Done says that the output is known to be up to date, with that many Rows.
	Done bool
	Rows int64

	stamp stamp
}

func (f *Folder) pathOf(p *Part) string { return filepath.Join(f.Dir, p.Path) }

// Survey refuses a folder with other results, and finds which of some parts are done. It changes nothing.
func (f *Folder) Survey(parts []*Part) error {
	f.started = time.Now()
	present, err := f.list()
	if err != nil {
		return err
	}
	for _, p := range parts {
		if err := f.check(p); err != nil {
			return err
		}
		delete(present, p)
	}
	// One of the other shards' files shows what they are using.
	for _, p := range f.Parts {
		if present[p] {
			return f.check(p)
		}
	}
	return nil
}

// list returns the parts that have a file, and refuses any other catalogue, since readers would take its rows too.
func (f *Folder) list() (map[*Part]bool, error) {
	expected := make(map[string]*Part, len(f.Parts))
	for _, p := range f.Parts {
		if other := expected[p.Path]; other != nil {
			return nil, refusal(f.pathOf(p), "it would be the output of both %s and %s: rename one", other.Input.Path, p.Input.Path)
		}
		expected[p.Path] = p
	}
	for _, path := range f.Described {
		expected[path] = nil
	}
	present := map[*Part]bool{}
	var strays []string
	err := f.walk(func(path string, entry fs.DirEntry) {
		switch p, known := expected[path]; {
		case p != nil:
			present[p] = true
		case !known && !entry.IsDir() && catalog.CheckOutput(path) == nil:
			strays = append(strays, path)
		}
	})
	for _, p := range f.Parts {
		if !present[p] { // the walk follows no links
			if _, err := os.Stat(f.pathOf(p)); err == nil {
				present[p] = true
			}
		}
	}
	if len(strays) == 0 || err != nil {
		return present, err
	}
	more := ""
	if len(strays) > 1 {
		more = fmt.Sprintf(" (and %d more)", len(strays)-1)
	}
	return nil, refusal(filepath.Join(f.Dir, strays[0])+more,
		"no input file has this output, and its rows would be read with the others: remove it, or name another folder")
}

// walk visits the files and folders that a reader of the data set would see, by their paths under Dir.
func (f *Folder) walk(visit func(path string, entry fs.DirEntry)) error {
	root := f.Dir + string(filepath.Separator) // follows a link
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		name := entry.Name()
		if path != root && (name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=")) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		relative, err := filepath.Rel(root, path)
		if err == nil {
			visit(relative, entry)
		}
		return err
	})
}

// check sets p.Done, or refuses an output that this run must neither keep nor replace.
func (f *Folder) check(p *Part) error {
	input, err := versionOf(p.Input.Root, filepath.Join(p.Input.Root, p.Input.Path))
	if err != nil {
		return err
	}
	p.stamp, p.Done = stamp{stampFormat, f.Recipe, input, digestColumns(p.Columns)}, false
	path := f.pathOf(p)
	found, rows, err := readStamp(path)
	if found == nil {
		return err
	}
	if difference := found.differenceFrom(f.Recipe); difference != "" {
		return refusal(path, "it was made with %s: give the same as before, or name another folder", difference)
	}
	old := found.Input
	sameContent := old.Size == input.Size && old.Tail == input.Tail
	if !sameContent && !sameFolder(old.Root, input.Root) {
		return refusal(path, "it was made from another input, in %q: name another folder, or remove the file to replace it", old.Root)
	}
	p.Done = sameContent && old.Modified == input.Modified && found.Columns == p.stamp.Columns && (p.InputRows < 0 || rows == p.InputRows)
	p.Rows = rows
	return nil
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return cmp.Or(errA, errB) == nil && os.SameFile(infoA, infoB)
}

// CheckApart refuses an output folder that is, holds or lies in an input folder, or that holds an input file.
func CheckApart(dir string, inputs []string) error {
	if info, err := os.Stat(filepath.Clean(dir)); err == nil && !info.IsDir() {
		return &catalog.FileError{Name: dir, Err: errors.New("it is a file: name a folder")}
	}
	for _, input := range inputs {
		if liesIn(dir, input) || liesIn(input, dir) {
			return &catalog.FileError{Name: dir, Err: fmt.Errorf("%w: the folder overlaps %s: name one outside it", catalog.ErrOverwrite, input)}
		}
	}
	return nil
}

// liesIn reports whether path, which need not exist, is folder or lies under it.
func liesIn(path, folder string) bool {
	path, err := filepath.Abs(path)
	for ; err == nil; path = filepath.Dir(path) {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		if sameFolder(path, folder) {
			return true
		}
		if path == filepath.Dir(path) {
			break
		}
	}
	return false
}
