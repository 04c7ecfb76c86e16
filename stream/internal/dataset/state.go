package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/photoz/photoz/internal/atomicfile"
	"github.com/photoz/photoz/stream/internal/identity"
)

const (
	stateName = "_state.json"
	// Version 1 is version 2 without a data set's model and schema, and without OtherFolders.
	oldestVersion, stateVersion = 1, 2
)

// state is all that an export remembers. Saving it is the commit: the files
// that it counts are then part of the export, and all others never were.
type state struct {
	Version  int             `json:"version"`
	Format   string          `json:"format"`
	Topic    string          `json:"topic"`
	TopicID  string          `json:"topic_id"`
	Offsets  map[int32]int64 `json:"offsets"`
	DataSets []*dataSet      `json:"data_sets"`
	// OtherFolders has the suffixes of folders that are named like siblings, but are someone else's.
	OtherFolders []string `json:"other_folders,omitempty"`
	// Seen holds the rows that are exported, by seenKey and then by source.
	Seen map[string]map[string]identity.Ranges `json:"seen"`
}

// dataSet is one folder of files with one group, model, schema and set of metadata.
type dataSet struct {
	Suffix string        `json:"suffix"` // added to the name of the export's folder
	Key    string        `json:"key"`    // a digest of what its files have in common
	Group  string        `json:"group"`
	Model  string        `json:"model,omitempty"`
	Schema *storedSchema `json:"schema,omitempty"` // nil if version 1 left no file to take it from
	Files  int           `json:"files"`
	Rows   int64         `json:"rows"`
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
	var head struct{ Version int }
	if json.Unmarshal(text, &head) == nil && head.Version > stateVersion {
		return nil, fmt.Errorf("%s has version %d, and this photoz reads only up to %d: upgrade it", path, head.Version, stateVersion)
	}
	s := new(state)
	if err = json.Unmarshal(text, s); err == nil && !s.sound() {
		err = errors.New("a field is missing or out of range")
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w): export into a new folder", path, err)
	}
	s.Version = stateVersion
	return s, nil
}

func (s *state) sound() bool {
	return s.Version >= oldestVersion && s.Offsets != nil && s.Seen != nil &&
		!slices.ContainsFunc(s.DataSets, func(d *dataSet) bool { return d == nil || !siblingSuffix.MatchString(d.Suffix) })
}

func saveJSON(path string, value any) error {
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := json.NewEncoder(file).Encode(value); err != nil {
		return err
	}
	return file.Commit()
}

func (s *state) remember(key, source string, rows identity.Span) {
	if s.Seen[key] == nil {
		s.Seen[key] = map[string]identity.Ranges{}
	}
	s.Seen[key][source] = s.Seen[key][source].Add(rows)
}

// withSuffix returns the data set in the folder with this suffix, or nil.
func (s *state) withSuffix(suffix string) *dataSet {
	if i := slices.IndexFunc(s.DataSets, func(set *dataSet) bool { return set.Suffix == suffix }); i >= 0 {
		return s.DataSets[i]
	}
	return nil
}

func newState(topic, format string) *state {
	return &state{Version: stateVersion, Format: format, Topic: topic, Offsets: map[int32]int64{}, Seen: map[string]map[string]identity.Ranges{}}
}
