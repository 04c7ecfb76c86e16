// Package hats reads and edits the files that describe a HATS catalogue.
//
// A catalogue has a properties file, a list of its pixels, and its rows in
// dataset/Norder=K/Dir=D/Npix=N.parquet, or in folders named Npix=N. A collection holds one
// catalogue with its margins and indexes, which repeat its rows.
package hats

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The names in a catalogue's or a collection's folder.
const (
	Dataset           = "dataset"
	PixelList         = "partition_info.csv"
	PropertiesFile    = "hats.properties"
	OldPropertiesFile = "properties"
	CollectionFile    = "collection.properties"
)

// PrimaryTable is the property that names the catalogue of a collection or a margin.
const PrimaryTable = "hats_primary_table_url"

// IsSkyMap reports whether a file's name is that of a map of the number of rows.
func IsSkyMap(name string) bool {
	return name == "point_map.fits" || strings.HasPrefix(name, "skymap.")
}

// Properties holds the values of a properties file as they are written there, with their escapes.
type Properties map[string]string

// ReadProperties returns nil if there is no such file.
func ReadProperties(path string) (Properties, error) {
	const limit = 1 << 20
	if info, _ := os.Stat(path); info == nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit))
	properties := Properties{}
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		if key, value, found := strings.Cut(strings.TrimSpace(line), "="); found && !strings.HasPrefix(key, "#") {
			properties[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return properties, err
}

// CatalogueProperties returns nil for a folder that is not a catalogue.
func CatalogueProperties(folder string) (Properties, error) {
	if properties, err := ReadProperties(filepath.Join(folder, PropertiesFile)); properties != nil || err != nil {
		return properties, err
	}
	properties, err := ReadProperties(filepath.Join(folder, OldPropertiesFile))
	if properties["obs_collection"] == "" {
		return nil, err
	}
	return properties, nil
}

// Get returns a value without its escapes.
func (p Properties) Get(key string) string { return strings.ReplaceAll(p[key], `\`, "") }

// List returns the items of a value.
func (p Properties) List(key string) []string {
	return strings.FieldsFunc(p.Get(key), func(r rune) bool { return strings.ContainsRune(" ,;", r) })
}

// Set gives a property its items, or removes it if there are none.
func (p Properties) Set(key string, items ...string) {
	if p[key] = strings.Join(items, " "); p[key] == "" {
		delete(p, key)
	}
}

// Encode returns the content of a properties file.
func (p Properties) Encode() (text []byte) {
	for _, key := range slices.Sorted(maps.Keys(p)) {
		text = fmt.Appendf(text, "%s=%s\n", key, p[key])
	}
	return text
}

// Pixel is a partition, by the numbers as they are written.
type Pixel struct{ Order, Number string }

func (p Pixel) String() string { return "Norder=" + p.Order + ", Npix=" + p.Number }

// PixelOf returns the pixel that a path, with slashes, leads to or through.
func PixelOf(path string) (p Pixel) {
	for name := range strings.SplitSeq(path, "/") {
		if order, found := strings.CutPrefix(name, "Norder="); found {
			p.Order = order
		} else if number, found := strings.CutPrefix(name, "Npix="); found {
			p.Number, _, _ = strings.Cut(number, ".")
		}
	}
	return p
}

// ErrPixelList is a list of pixels without its columns.
var ErrPixelList = errors.New("the list of pixels needs the columns Norder and Npix")

// ReadPixels returns nil if there is no such list.
func ReadPixels(list string) (map[Pixel]bool, error) {
	file, err := os.Open(list)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 || !slices.Contains(rows[0], "Norder") || !slices.Contains(rows[0], "Npix") {
		return nil, ErrPixelList
	}
	order, number := slices.Index(rows[0], "Norder"), slices.Index(rows[0], "Npix")
	pixels := map[Pixel]bool{}
	for _, row := range rows[1:] {
		pixels[Pixel{row[order], row[number]}] = true
	}
	return pixels, nil
}

// EncodePixels returns the list of pixels for the files at some paths, in which those of one pixel are neighbours.
func EncodePixels(paths []string) []byte {
	text, last := []byte("Norder,Npix\n"), Pixel{}
	for _, path := range paths {
		if p := PixelOf(filepath.ToSlash(path)); p != last && p.Order != "" && p.Number != "" {
			text, last = fmt.Appendf(text, "%s,%s\n", p.Order, p.Number), p
		}
	}
	return text
}
