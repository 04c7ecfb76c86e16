package catalog

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A HATS catalogue has a properties file, a list of its pixels, and its rows in
// dataset/Norder=K/Dir=D/Npix=N.parquet, or in folders named Npix=N. A collection holds one
// catalogue with its margins and indexes, which repeat its rows.

const (
	hatsDataset    = "dataset"
	hatsPixelList  = "partition_info.csv"
	hatsCollection = "collection.properties"
)

var (
	hatsKeys = []string{"Norder", "Dir", "Npix"}
	// hatsSupplements are the kinds of catalogue that only serve another.
	hatsSupplements = []string{"margin", "index", "association", "map"}
)

func isOrderFolder(child fs.DirEntry) bool { return strings.HasPrefix(child.Name(), "Norder=") }

// isHATSExtra reports whether a name is that of a sample or a summary of the rows.
func isHATSExtra(name string) bool {
	return slices.Contains([]string{"data_thumbnail.parquet", "per_partition_statistics.parquet", "point_map.fits", hatsPixelList}, name) ||
		strings.HasPrefix(name, "skymap.")
}

// readProperties returns nil if there is no such file.
func readProperties(file string) (map[string]string, error) {
	if info, _ := os.Stat(file); info == nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	data, err := (&input{path: file}).head(sampleBytes)
	if err != nil {
		return nil, inFile(file, err)
	}
	properties := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if key, value, found := strings.Cut(line, "="); found {
			properties[strings.TrimSpace(key)] = strings.ReplaceAll(strings.TrimSpace(value), `\`, "")
		}
	}
	return properties, nil
}

// hatsProperties returns nil for a folder that is not a HATS catalogue.
func hatsProperties(folder string) (map[string]string, error) {
	if properties, err := readProperties(filepath.Join(folder, "hats.properties")); properties != nil || err != nil {
		return properties, err
	}
	properties, err := readProperties(filepath.Join(folder, "properties")) // the older name
	if properties["obs_collection"] == "" {
		return nil, err
	}
	return properties, nil
}

// mainCatalogue returns the folder of a collection's catalogue, or "" if folder is no collection.
func mainCatalogue(folder string) (string, error) {
	file := filepath.Join(folder, hatsCollection)
	properties, err := readProperties(file)
	if properties == nil {
		return "", err
	}
	// The address may be that of the place where the collection was made.
	address := properties["hats_primary_table_url"]
	for _, name := range []string{address, path.Base(address)} {
		if main := filepath.Join(folder, name); filepath.IsLocal(name) && main != filepath.Clean(folder) {
			if found, err := hatsProperties(main); found != nil || err != nil {
				return main, err
			}
		}
	}
	return "", inFile(file, errorOf(ErrFolder, "the collection's catalogue, %q, is not in its folder: name the catalogue itself", address))
}

// findHATSRoot sets the root if folder is a collection, a catalogue or a catalogue's dataset folder.
func (l *listing) findHATSRoot(folder string) (isDataset bool, err error) {
	root, err := mainCatalogue(folder)
	if err != nil {
		return false, err
	}
	candidates := []string{cmp.Or(root, folder)}
	if full, err := filepath.Abs(folder); err == nil && filepath.Base(full) == hatsDataset {
		candidates = append(candidates, filepath.Dir(full))
	}
	for i, candidate := range candidates {
		if properties, err := hatsProperties(candidate); properties != nil || err != nil {
			l.root, l.isHATS = candidate, true
			return i > 0, err
		}
	}
	return false, nil
}

// walkHATS lists the rows of folder if it is a collection or a catalogue. A margin or index counts only if it was asked for.
func (l *listing) walkHATS(folder subfolder) (isHATS bool, err error) {
	inside := subfolder{depth: folder.depth + 1, linked: folder.linked}
	if inside.path, err = mainCatalogue(folder.path); err != nil {
		return true, err
	} else if inside.path != "" {
		return true, l.walk(inside)
	}
	properties, err := hatsProperties(folder.path)
	if properties == nil {
		return false, err
	}
	if folder.path != l.root && slices.Contains(hatsSupplements, properties["dataproduct_type"]) {
		return true, nil
	}
	inside.path, inside.inHATS = filepath.Join(folder.path, hatsDataset), true
	if err := checkPixels(folder.path); err != nil {
		return true, err
	}
	return true, l.walk(inside)
}

// checkPixels compares the pixels that a catalogue lists with those that are there.
func checkPixels(folder string) error {
	list, dataset := filepath.Join(folder, hatsPixelList), filepath.Join(folder, hatsDataset)
	listed, err := readPixels(list)
	if listed == nil {
		return inFile(list, err)
	}
	found, err := fs.Glob(os.DirFS(dataset), "Norder=*/Dir=*/Npix=*")
	if err != nil {
		return err
	}
	const advice = "to read the pixels that are there, name the folder %s"
	present := map[string]bool{}
	for _, name := range found {
		order, _, _ := strings.Cut(name, "/")
		number, _, _ := strings.Cut(path.Base(name), ".")
		pixel := order + ", " + number
		if present[pixel] = true; !listed[pixel] {
			return inFile(list, errorOf(ErrFolder, "it does not list %s, which may be left from an earlier version: remove that; "+advice, name, dataset))
		}
	}
	for _, pixel := range slices.Sorted(maps.Keys(listed)) {
		if !present[pixel] {
			return inFile(list, errorOf(ErrFolder, "it lists the pixel %s, which is not there: complete the copy; "+advice, pixel, dataset))
		}
	}
	return nil
}

// readPixels returns the pixels of a list as "Norder=K, Npix=N", or nil if there is no list.
func readPixels(list string) (map[string]bool, error) {
	file, err := os.Open(list)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 || !slices.Contains(rows[0], "Norder") || !slices.Contains(rows[0], "Npix") {
		return nil, errorOf(ErrFolder, "the list of pixels needs the columns Norder and Npix")
	}
	order, number := slices.Index(rows[0], "Norder"), slices.Index(rows[0], "Npix")
	pixels := map[string]bool{}
	for _, row := range rows[1:] {
		pixels["Norder="+row[order]+", Npix="+row[number]] = true
	}
	return pixels, nil
}
