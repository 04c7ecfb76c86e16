package stream

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/gofrs/flock"

	"github.com/photoz/photoz/internal/atomicfile"
)

const lockName = "_lock"

var siblingSuffix = regexp.MustCompile(`^(-[0-9]+)?$`)

// folder is an export on disk: a state, its data sets and their unfinished files.
type folder struct {
	*state
	dir  string
	lock *flock.Flock
	open map[*dataSet]*dataFile
}

// openFolder locks the folder and completes or undoes what a crash interrupted.
func openFolder(dir, topic, format string) (_ *folder, err error) {
	// Siblings are named after the folder, which "." would not allow.
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := makeDir(dir); err != nil {
		return nil, err
	}
	f := &folder{dir: dir, lock: flock.New(filepath.Join(dir, lockName)), open: map[*dataSet]*dataFile{}}
	if err := f.checkOurs(); err != nil {
		return nil, err
	}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	} else if !locked {
		return nil, fmt.Errorf("another export is writing to %s: stop it, or choose another folder", dir)
	}
	defer func() {
		if err != nil {
			f.close()
		}
	}()
	if f.state, err = loadState(filepath.Join(dir, stateName)); err != nil {
		return nil, err
	}
	if f.state == nil {
		f.state = &state{Version: stateVersion, Format: format, Topic: topic, Offsets: offsets{}, Seen: map[string]map[string]ranges{}}
	}
	if f.Topic != topic || f.Format != format {
		return nil, fmt.Errorf("%s is the export of topic %q as %q: use that --topic and --file-format, or choose another folder", dir, f.Topic, f.Format)
	}
	return f, f.recover()
}

func makeDir(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return atomicfile.SyncDir(filepath.Dir(dir))
}

// checkOurs refuses a folder with files that no state accounts for: readers
// would take them for part of the data set, or rows would be written twice.
func (f *folder) checkOurs() error {
	entries, err := os.ReadDir(f.dir)
	if err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == stateName }) {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && name[0] != '_' && name != "lost+found" {
			return fmt.Errorf("%s holds %q but no %s, so it is not an export to go on with: choose an empty or new folder", f.dir, name, stateName)
		}
	}
	return nil
}

func (f *folder) recover() error {
	for _, set := range f.DataSets {
		// A commit has at most one file of each data set: its last.
		if err := f.reveal(set); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := os.Remove(f.unfinishedPath(set, set.Files+1)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	leftovers, err := fs.Glob(os.DirFS(f.dir), atomicfile.UnfinishedPattern)
	for _, name := range leftovers {
		err = errors.Join(err, os.Remove(filepath.Join(f.dir, name)))
	}
	return err
}

func (f *folder) dirOf(set *dataSet) string { return f.dir + set.Suffix }

func (f *folder) unfinishedPath(set *dataSet, number int) string {
	return filepath.Join(f.dirOf(set), fmt.Sprintf(".part-%08d.tmp", number))
}

// reveal gives the last committed file of a data set its name.
func (f *folder) reveal(set *dataSet) error {
	name := fmt.Sprintf("part-%08d.%s", set.Files, f.Format)
	if err := os.Rename(f.unfinishedPath(set, set.Files), filepath.Join(f.dirOf(set), name)); err != nil {
		return err
	}
	return atomicfile.SyncDir(f.dirOf(set))
}

// find returns the data set with this key, or nil.
func (f *folder) find(key string) *dataSet {
	if i := slices.IndexFunc(f.DataSets, func(set *dataSet) bool { return set.Key == key }); i >= 0 {
		return f.DataSets[i]
	}
	return nil
}

// add starts a data set. Later ones lie beside the first, since pyarrow would
// read a folder within it as part of it. The caller commits before writing, so
// that a crash leaves no folder that the state does not know.
func (f *folder) add(key, group string) *dataSet {
	set := &dataSet{Key: key, Group: group}
	for n := 2; len(f.DataSets) > 0; n++ {
		set.Suffix = fmt.Sprintf("-%d", n)
		taken := slices.ContainsFunc(f.DataSets, func(other *dataSet) bool { return other.Suffix == set.Suffix })
		if _, err := os.Lstat(f.dirOf(set)); err != nil && !taken {
			break
		}
	}
	f.DataSets = append(f.DataSets, set)
	return set
}

// fileOf returns the open file of a data set, after starting one if need be.
func (f *folder) fileOf(set *dataSet, s *arrow.Schema) (*dataFile, error) {
	if f.open[set] == nil {
		file, err := createDataFile(f.unfinishedPath(set, set.Files+1), f.Format, s)
		if err != nil {
			return nil, err
		}
		f.open[set] = file
	}
	return f.open[set], nil
}

// commit makes the open files and the state durable, as one step: files are
// complete on disk before the state counts them, and named only after.
// After an error the folder can only be closed.
func (f *folder) commit() error {
	for set, file := range f.open {
		if err := file.finish(); err != nil {
			return err
		}
		set.Files++
		set.Rows += file.rows
	}
	finished := f.open
	// From here the state on disk may count these files, so close must not remove them.
	f.open = map[*dataSet]*dataFile{}
	if err := f.save(filepath.Join(f.dir, stateName)); err != nil {
		return err
	}
	for set := range finished {
		if err := f.reveal(set); err != nil {
			return err
		}
	}
	return nil
}

// close drops what is not committed.
func (f *folder) close() {
	for _, file := range f.open {
		file.discard()
	}
	_ = f.lock.Close()
}
