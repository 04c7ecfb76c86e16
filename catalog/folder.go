package catalog

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxDepth is how deep folders may nest.
const maxDepth = 16

// listing is the catalogues under one folder.
type listing struct {
	root    string
	isHATS  bool
	entries []*entry

	realTop string            // the folder that was given, with links followed
	visited map[string]string // the path by which each real folder was reached
	links   []subfolder       // folders behind links, which wait for the real ones
}

type subfolder struct {
	path           string
	depth          int
	linked, inHATS bool
}

// listFolder finds the catalogues under a folder, in the order of their paths.
func listFolder(path string) (*listing, error) {
	l := &listing{root: path, visited: map[string]string{}}
	top := subfolder{path: path}
	var err error
	if top.inHATS, err = l.findHATSRoot(path); err != nil {
		return nil, err
	}
	for l.links = []subfolder{top}; len(l.links) > 0; {
		next := l.links[0]
		l.links = l.links[1:]
		if err := l.walk(next); err != nil {
			return nil, err
		}
	}
	if len(l.entries) == 0 {
		return nil, inFile(path, errorOf(ErrFolder, "the folder holds no Parquet, Arrow, FITS or text catalogue (names that start with _ or . are skipped)"))
	}
	sortable := func(e *entry) string { return strings.ReplaceAll(e.path, string(filepath.Separator), "\x00") }
	slices.SortFunc(l.entries, func(a, b *entry) int { return strings.Compare(sortable(a), sortable(b)) })
	return l, nil
}

func (l *listing) walk(folder subfolder) error {
	if isNew, err := l.visit(folder); !isNew {
		return err
	}
	if isHATS, err := l.walkHATS(folder); isHATS || err != nil {
		return err
	}
	children, err := os.ReadDir(folder.path)
	if err != nil {
		return inFile(folder.path, withoutPath(err))
	}
	// A copy of a HATS catalogue's dataset folder has no properties to tell it by.
	folder.inHATS = folder.inHATS || slices.ContainsFunc(children, isOrderFolder)
	for _, child := range children {
		if err := l.add(folder, child); err != nil {
			return err
		}
	}
	return nil
}

// visit reports whether a folder is reached for the first time.
func (l *listing) visit(folder subfolder) (isNew bool, err error) {
	if folder.depth > maxDepth {
		return false, inFile(folder.path, errorOf(ErrFolder, "folders nest deeper than the limit of %d", maxDepth))
	}
	target, err := filepath.Abs(folder.path)
	if err == nil {
		target, err = filepath.EvalSymlinks(target)
	}
	if err != nil {
		return false, inFile(folder.path, withoutPath(err))
	}
	if first, seen := l.visited[target]; seen {
		if _, isKey := parseKey(filepath.Base(folder.path)); isKey && filepath.Base(first) != filepath.Base(folder.path) {
			return false, errLinkedKeys(folder.path, first)
		}
		return false, nil
	}
	if folder.depth == 0 {
		l.realTop = target
	} else if within(target, l.realTop) {
		return false, inFile(folder.path, errorOf(ErrFolder, "the link leads to a folder above the one being read: remove it"))
	}
	l.visited[target] = folder.path
	return true, nil
}

// isHidden reports whether a name marks a data set's state or an unfinished part. A key may start with _, as in Spark.
func isHidden(child fs.DirEntry) bool {
	if _, isKey := parseKey(child.Name()); isKey && child.IsDir() {
		return strings.HasPrefix(child.Name(), ".")
	}
	return strings.HasPrefix(child.Name(), ".") || strings.HasPrefix(child.Name(), "_")
}

func (l *listing) add(parent subfolder, child fs.DirEntry) error {
	name, path := child.Name(), filepath.Join(parent.path, child.Name())
	if name == "_delta_log" {
		return inFile(parent.path, errorOf(ErrFolder, "this is a Delta Lake table, whose files also hold rows that were deleted or rewritten: export it to Parquet"))
	}
	if isHidden(child) || parent.inHATS && isHATSExtra(name) {
		return nil
	}
	linked := parent.linked || child.Type()&fs.ModeSymlink != 0
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		inside := subfolder{path, parent.depth + 1, linked, parent.inHATS}
		if !child.IsDir() {
			l.links = append(l.links, inside)
			return nil
		}
		return l.walk(inside)
	}
	if isNotes(name) {
		return nil
	}
	if err != nil {
		return inFile(path, withoutPath(err))
	}
	found, err := isCatalogue(path, info)
	if found {
		l.entries = append(l.entries, &entry{path: path, info: info, linked: linked, inHATS: parent.inHATS})
	}
	return inFile(path, err)
}
