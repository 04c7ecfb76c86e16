package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// countsName is a second record of how many files each data set has had. It
// shows that a state is old even after the later files have been moved away.
const countsName = "_files.json"

type counts struct {
	Version int            `json:"version"`
	Files   map[string]int `json:"files"` // by suffix
}

// ErrStale is in the error for a state that does not know all of the export's files.
var ErrStale = errors.New("the state is older than the export")

var partName = regexp.MustCompile(`^part-([0-9]{8,})\.(?:parquet|arrow)$`)

func (f *Folder) saveCounts() error {
	c := counts{Version: 1, Files: map[string]int{}}
	for _, set := range f.state.DataSets {
		c.Files[set.Suffix] = set.Files
	}
	return saveJSON(filepath.Join(f.options.Dir, countsName), c)
}

// checkNotStale refuses a state that was put back from an earlier time, with
// which rows would be written again, and over other files.
func (f *Folder) checkNotStale() error {
	written, err := f.loadCounts()
	if err != nil {
		return err
	}
	suffixes := append(f.unknownSiblings(), "")
	for _, set := range f.state.DataSets {
		suffixes = append(suffixes, set.Suffix)
	}
	for suffix := range written {
		suffixes = append(suffixes, suffix)
	}
	for _, suffix := range suffixes {
		set, advice := f.state.withSuffix(suffix), ""
		if set == nil {
			set = &dataSet{Suffix: suffix}
		}
		last := written[suffix]
		if _, err := os.Lstat(f.unfinishedPath(set, last)); err == nil {
			last-- // no reader has seen that one
		}
		if last == 0 && set.Key == "" && suffix != "" {
			advice = ". If that folder is no part of this export, rename it"
		}
		if last = max(last, lastPart(f.dirOf(set))); last > set.Files {
			return fmt.Errorf("%s: %w: it knows %d files in %s, but %s was written, so rows would be repeated. "+
				"Put back the newest %s, or export into a new folder%s",
				filepath.Join(f.options.Dir, stateName), ErrStale, set.Files, f.dirOf(set), filepath.Base(f.finishedPath(set, last)), stateName, advice)
		}
	}
	return nil
}

func (f *Folder) loadCounts() (map[string]int, error) {
	path := filepath.Join(f.options.Dir, countsName)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var c counts
	if err := json.Unmarshal(text, &c); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w): delete it", path, err)
	}
	return c.Files, nil
}

// unknownSiblings lists the folders that stand where the next siblings would,
// and are neither in the state nor exports of their own.
func (f *Folder) unknownSiblings() (suffixes []string) {
	for n := 2; ; n++ {
		suffix := siblingNumber(n)
		if f.state.withSuffix(suffix) != nil || slices.Contains(f.state.OtherFolders, suffix) {
			continue
		}
		if _, err := os.Lstat(f.options.Dir + suffix); err != nil {
			return suffixes
		}
		if _, err := os.Lstat(filepath.Join(f.options.Dir+suffix, stateName)); err != nil {
			suffixes = append(suffixes, suffix)
		}
	}
}

func siblingNumber(n int) string { return "-" + strconv.Itoa(n) }

// lastPart returns the highest number among the finished files of a folder, or 0.
func lastPart(dir string) (last int) {
	entries, _ := os.ReadDir(dir) // a sibling may not exist yet, or have been moved away
	for _, entry := range entries {
		if match := partName.FindStringSubmatch(entry.Name()); match != nil {
			number, _ := strconv.Atoi(match[1])
			last = max(last, number)
		}
	}
	return last
}
