// Package dataset is an export on disk: files that hold each row exactly once,
// and the state that says which rows those are. It knows nothing of Kafka but offsets.
package dataset

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/photoz/photoz/internal/atomicfile"
	"github.com/photoz/photoz/setting"
)

const (
	lockName = "_lock"

	settingTopic  setting.Name = "Topic"
	settingFormat setting.Name = "ExportOptions.Format"
)

var siblingSuffix = regexp.MustCompile(`^(-[0-9]+)?$`)

// Options says which export to open.
type Options struct {
	Dir, Topic, Format string
	Log                *slog.Logger
	// Committed is told of each file that becomes part of the export.
	Committed func(dir string, rows int64)
}

// Folder is a locked export: a state, its data sets and their open files.
type Folder struct {
	options   Options
	state     *state
	lock      *flock.Flock
	open      map[*dataSet]*dataFile
	changedAt time.Time // of the oldest change that is not committed
	last      kind      // of the last rows, which is nearly always that of the next
}

// DiskError leaves the open files and the state in memory unusable: the folder can only be closed.
type DiskError struct {
	dir   string
	cause error
}

func (e DiskError) Unwrap() error { return e.cause }

func (e DiskError) Error() string {
	return fmt.Sprintf("cannot write the export in %s: %v. No row is lost: put that right and run export again", e.dir, e.cause)
}

func (f *Folder) diskError(cause error) error {
	if cause == nil {
		return nil
	}
	return DiskError{f.options.Dir, cause}
}

// Open locks the folder and completes or undoes what a crash interrupted.
func Open(options Options) (_ *Folder, err error) {
	// Siblings are named after the folder, which "." would not allow.
	if options.Dir, err = filepath.Abs(options.Dir); err != nil {
		return nil, err
	}
	dir := options.Dir
	if err := makeDir(dir); err != nil {
		return nil, err
	}
	f := &Folder{options: options, lock: flock.New(filepath.Join(dir, lockName)), open: map[*dataSet]*dataFile{}}
	if err := f.checkOurs(); err != nil {
		return nil, err
	}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	} else if !locked {
		return nil, fmt.Errorf("another export is writing to %s: stop it, or choose another folder", dir)
	}
	if err := f.load(); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *Folder) load() (err error) {
	o := f.options
	if f.state, err = loadState(filepath.Join(o.Dir, stateName)); err != nil {
		return err
	}
	if f.state == nil {
		f.state = newState(o.Topic, o.Format)
		f.state.OtherFolders = f.unknownSiblings()
		// A folder that was emptied of its state and files starts afresh.
		if err := os.Remove(filepath.Join(o.Dir, countsName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if f.state.Topic != o.Topic || f.state.Format != o.Format {
		return setting.Errorf("%s is the export of topic %q as %q: give %s and %s, or choose another folder",
			o.Dir, f.state.Topic, f.state.Format, settingTopic.To(f.state.Topic), settingFormat.To(f.state.Format))
	}
	if err := f.checkNotStale(); err != nil {
		return err
	}
	if err := f.recover(); err != nil {
		return err
	}
	for _, set := range f.state.DataSets {
		if set.Schema == nil {
			f.readSchema(set)
		}
	}
	return nil
}

// readSchema takes what a state of version 1 lacks from the data set's last file, if that is still there.
func (f *Folder) readSchema(set *dataSet) {
	for batch, err := range readFile(f.finishedPath(set, set.Files)) {
		if err != nil {
			return
		}
		if stored, err := storeSchema(batch.Schema()); err == nil && batch.NumRows() > 0 {
			set.Model, set.Schema = modelOf(batch), stored
			f.markChanged()
		}
		batch.Release()
		return
	}
}

func makeDir(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return atomicfile.SyncDir(filepath.Dir(dir))
}

// checkOurs refuses a folder with files that no state accounts for: readers
// would take them for part of the data set, or rows would be written twice.
func (f *Folder) checkOurs() error {
	entries, err := os.ReadDir(f.options.Dir)
	if err != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == stateName }) {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && name[0] != '_' && name != "lost+found" {
			return fmt.Errorf("%s holds %q but no %s, so it is not an export to go on with: choose an empty or new folder", f.options.Dir, name, stateName)
		}
	}
	return nil
}

func (f *Folder) recover() error {
	for _, set := range f.state.DataSets {
		// A commit has at most one file of each data set: its last.
		if err := f.reveal(set); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, path := range []string{f.unfinishedPath(set, set.Files+1), f.asidePath(set)} {
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	leftovers, err := fs.Glob(os.DirFS(f.options.Dir), atomicfile.UnfinishedPattern)
	for _, name := range leftovers {
		err = errors.Join(err, os.Remove(filepath.Join(f.options.Dir, name)))
	}
	return err
}

// Dir returns the absolute path of the folder.
func (f *Folder) Dir() string { return f.options.Dir }

func (f *Folder) dirOf(set *dataSet) string { return f.options.Dir + set.Suffix }

func (f *Folder) unfinishedPath(set *dataSet, number int) string {
	return filepath.Join(f.dirOf(set), fmt.Sprintf(".part-%08d.tmp", number))
}

// asidePath is where an open file lies while its rows are rewritten.
func (f *Folder) asidePath(set *dataSet) string { return filepath.Join(f.dirOf(set), ".rewrite.tmp") }

func (f *Folder) finishedPath(set *dataSet, number int) string {
	return filepath.Join(f.dirOf(set), fmt.Sprintf("part-%08d.%s", number, f.state.Format))
}

// reveal gives the last committed file of a data set its name.
func (f *Folder) reveal(set *dataSet) error {
	if err := os.Rename(f.unfinishedPath(set, set.Files), f.finishedPath(set, set.Files)); err != nil {
		return err
	}
	return atomicfile.SyncDir(f.dirOf(set))
}

// Position returns the id of the topic, which is "" in a new export, and the next offset of each partition.
func (f *Folder) Position() (topicID string, next map[int32]int64) {
	return f.state.TopicID, maps.Clone(f.state.Offsets)
}

// MoveTo sets the position, and commits it.
func (f *Folder) MoveTo(topicID string, next map[int32]int64) error {
	if topicID != f.state.TopicID || !maps.Equal(next, f.state.Offsets) {
		f.state.TopicID, f.state.Offsets = topicID, maps.Clone(next)
		f.markChanged()
	}
	return f.Commit()
}

// Advance sets the next offset of a partition.
func (f *Folder) Advance(partition int32, next int64) {
	if next != f.state.Offsets[partition] {
		f.state.Offsets[partition] = next
		f.markChanged()
	}
}

// Groups lists the groups whose rows are in the export. Rows that no Serve wrote have the group "".
func (f *Folder) Groups() (groups []string) {
	for _, set := range f.state.DataSets {
		groups = append(groups, set.Group)
	}
	return groups
}

func (f *Folder) markChanged() {
	if f.changedAt.IsZero() {
		f.changedAt = time.Now()
	}
}

// Due reports whether an open file is this large, or a change that is not committed this old.
func (f *Folder) Due(bytes int64, age time.Duration) bool {
	for _, file := range f.open {
		if file.written+file.buffered >= bytes {
			return true
		}
	}
	return !f.changedAt.IsZero() && time.Since(f.changedAt) >= age
}

// Commit makes the open files and the state durable, as one step: files are
// complete on disk before the state counts them, and named only after.
// Its error is a DiskError.
func (f *Folder) Commit() error {
	if f.changedAt.IsZero() {
		return nil
	}
	return f.diskError(f.commit())
}

func (f *Folder) commit() error {
	for set, file := range f.open {
		if err := file.finish(); err != nil {
			return err
		}
		set.Files++
		set.Rows += file.rows
	}
	finished := f.open
	// From here the state on disk may count these files, so Close must not remove them.
	f.open, f.changedAt = map[*dataSet]*dataFile{}, time.Time{}
	if err := saveJSON(filepath.Join(f.options.Dir, stateName), f.state); err != nil || len(finished) == 0 {
		return err
	}
	if err := f.saveCounts(); err != nil {
		return err
	}
	for set, file := range finished {
		if err := f.reveal(set); err != nil {
			return err
		}
		f.options.Log.Debug("finished a file", "dir", f.dirOf(set), "number", set.Files, "rows", file.rows)
		f.options.Committed(f.dirOf(set), file.rows)
	}
	return nil
}

// Close drops what is not committed.
func (f *Folder) Close() {
	for _, file := range f.open {
		file.discard()
	}
	_ = f.lock.Close()
}
