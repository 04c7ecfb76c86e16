package catalog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxDepth stops a loop of links.
const maxDepth = 16

// listFiles replaces each folder among paths by its catalogues.
func listFiles(paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, errors.New("no input file was given: name one, or - for standard input")
	}
	var files []string
	for _, path := range paths {
		if path == Standard && slices.Contains(files, Standard) {
			return nil, errors.New("standard input (-) can be read only once")
		}
		if info, err := os.Stat(path); path == Standard || err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		all, err := listFolder(path, 0)
		if err != nil {
			return nil, err
		}
		found := catalogues(all)
		if len(found) == 0 {
			return nil, fmt.Errorf("%s: the folder holds no Parquet, Arrow, FITS or text catalogue (names that start with _ or . are skipped)", path)
		}
		files = append(files, found...)
	}
	return files, nil
}

// listFolder returns the files under a folder by name, without a data set's state and unfinished parts.
func listFolder(folder string, depth int) ([]string, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("%s: folders nest deeper than the limit of %d: is there a loop of links?", folder, maxDepth)
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "_") || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		inside := []string{filepath.Join(folder, entry.Name())}
		if info, err := os.Stat(inside[0]); err == nil && info.IsDir() {
			if inside, err = listFolder(inside[0], depth+1); err != nil {
				return nil, err
			}
		}
		files = append(files, inside...)
	}
	return files, nil
}

// catalogues picks the files with a catalogue's extension. Those that may as well be notes count only when there is no other.
func catalogues(files []string) []string {
	var sure, possible []string
	for _, file := range files {
		switch ext, _ := extension(file); {
		case extensions[ext] != formatUnknown:
			sure = append(sure, file)
		case slices.Contains([]string{".txt", ".dat", ".cat"}, ext) && !strings.HasPrefix(strings.ToUpper(filepath.Base(file)), "README"):
			possible = append(possible, file)
		}
	}
	if len(sure) > 0 {
		return sure
	}
	return possible
}
