package outfolder

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/catalog"
)

// The folder's only state is a stamp in each output's own metadata, so the two cannot disagree after a crash.
// Its key has no "photoz." prefix, since files that differ in such keys are not of one data set.
const (
	stampKey    = "photoz_source"
	stampFormat = 1
)

// Recipe is what all the outputs of a folder are made with.
type Recipe struct {
	Model string `json:"model"`
	// Settings holds, by name, each setting that is not the default, as JSON.
	Settings map[string]string `json:"settings,omitempty"`
}

// stamp is the stored format.
type stamp struct {
	Format int `json:"format"`
	Recipe
	Input   version `json:"input"`
	Columns string  `json:"columns"` // a digest of the output's names and types
}

// version tells one state of an input file from another, without reading it all.
type version struct {
	Root     string `json:"root"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"` // Unix time in ns
	Tail     string `json:"tail"`     // a digest of the end, where Parquet keeps its statistics
}

func shortDigest(data []byte) string {
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:8])
}

func versionOf(root, path string) (version, error) {
	const tailBytes = 8 << 10
	file, err := os.Open(path)
	if err != nil {
		return version{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return version{}, err
	}
	tail := make([]byte, min(tailBytes, info.Size()))
	_, err = io.ReadFull(io.NewSectionReader(file, info.Size()-int64(len(tail)), tailBytes), tail)
	return version{root, info.Size(), info.ModTime().UnixNano(), shortDigest(tail)}, err
}

func digestColumns(s *arrow.Schema) string {
	var text []byte
	for i := range s.NumFields() {
		field := s.Field(i)
		text = fmt.Appendf(text, "%q %s %t\n", field.Name, field.Type, field.Nullable)
	}
	return shortDigest(text)
}

// addTo returns the schema of an output that carries the stamp.
func (s stamp) addTo(columns *arrow.Schema) (*arrow.Schema, error) {
	text, err := json.Marshal(s)
	entries := columns.Metadata().ToMap()
	entries[stampKey] = string(text)
	metadata := arrow.MetadataFrom(entries)
	return arrow.NewSchema(columns.Fields(), &metadata), err
}

// readStamp returns an output's stamp and its number of rows. The stamp is nil if the file is absent or damaged.
func readStamp(path string) (*stamp, int64, error) {
	source, err := catalog.Open([]string{path}, catalog.Options{})
	if err != nil {
		return nil, 0, nil // such a file is written again
	}
	defer source.Close()
	var s stamp
	text, _ := source.Schema().Metadata().GetValue(stampKey)
	err = json.Unmarshal([]byte(text), &s)
	switch {
	case s.Format > stampFormat:
		return nil, 0, refusal(path, "it was written by a later photoz (format %d; this one reads %d): upgrade, or name another folder", s.Format, stampFormat)
	case err != nil || s.Format < 1:
		return nil, 0, refusal(path, "it is not an output of estimate into this folder, and would be replaced: move it away, or name another folder")
	}
	return &s, source.Rows(), nil
}

// differenceFrom says how the recipe of an output differs from that of this run, or "".
func (r Recipe) differenceFrom(now Recipe) string {
	if r.Model != now.Model {
		return fmt.Sprintf("another model (%.64q, not %q)", r.Model, now.Model)
	}
	all := map[string]string{}
	maps.Copy(all, r.Settings)
	maps.Copy(all, now.Settings)
	show := func(value string) string {
		if value == "" {
			return "the default"
		}
		return fmt.Sprintf("%.200s", value)
	}
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if r.Settings[name] != now.Settings[name] {
			changes = append(changes, fmt.Sprintf("%s was %s and is now %s", name, show(r.Settings[name]), show(now.Settings[name])))
		}
	}
	if changes == nil {
		return ""
	}
	return "other settings (" + strings.Join(changes, "; ") + ")"
}
