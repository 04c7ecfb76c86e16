package stream

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/photoz/photoz/internal/atomicfile"
)

const (
	stateName    = "_state.json"
	stateVersion = 1
)

// state is all that an export remembers. Saving it is the commit: the files
// that it counts are then part of the export, and all others never were.
type state struct {
	Version  int        `json:"version"`
	Format   string     `json:"format"`
	Topic    string     `json:"topic"`
	TopicID  string     `json:"topic_id"`
	Offsets  offsets    `json:"offsets"`
	DataSets []*dataSet `json:"data_sets"`
	// Seen holds the rows that are exported, by group and then by source.
	Seen map[string]map[string]ranges `json:"seen"`
}

// dataSet is one folder of files with one group, schema and set of metadata.
type dataSet struct {
	Suffix string `json:"suffix"` // added to the name of the export's folder
	Key    string `json:"key"`    // a digest of what its files have in common
	Group  string `json:"group"`
	Files  int    `json:"files"`
	Rows   int64  `json:"rows"`
}

// loadState returns nil if there is no state.
func loadState(path string) (*state, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	s := new(state)
	err = json.Unmarshal(text, s)
	if s.Version > stateVersion {
		return nil, fmt.Errorf("%s has version %d, and this photoz reads only %d: upgrade it", path, s.Version, stateVersion)
	}
	if err == nil && !s.sound() {
		err = errors.New("a field is missing or out of range")
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w): export into a new folder", path, err)
	}
	return s, nil
}

func (s *state) sound() bool {
	return s.Version == stateVersion && s.Offsets != nil && s.Seen != nil &&
		!slices.ContainsFunc(s.DataSets, func(d *dataSet) bool { return d == nil || !siblingSuffix.MatchString(d.Suffix) })
}

func (s *state) save(path string) error {
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := json.NewEncoder(file).Encode(s); err != nil {
		return err
	}
	return file.Commit()
}

func (s *state) remember(group, source string, rows span) {
	if s.Seen[group] == nil {
		s.Seen[group] = map[string]ranges{}
	}
	s.Seen[group][source] = s.Seen[group][source].add(rows)
}
