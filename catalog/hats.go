package catalog

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/photoz/photoz/internal/hats"
)

var (
	hatsKeys = []string{"Norder", "Dir", "Npix"}
	// hatsSupplements are the kinds of catalogue that only serve another.
	hatsSupplements = []string{"margin", "index", "association", "map"}
)

func isOrderFolder(child fs.DirEntry) bool { return strings.HasPrefix(child.Name(), "Norder=") }

// isHATSExtra reports whether a name is that of a sample or a summary of the rows.
func isHATSExtra(name string) bool {
	return slices.Contains([]string{"data_thumbnail.parquet", "per_partition_statistics.parquet", hats.PixelList}, name) || hats.IsSkyMap(name)
}

// mainCatalogue returns the folder of a collection's catalogue, or "" if folder is no collection.
func mainCatalogue(folder string) (string, error) {
	file := filepath.Join(folder, hats.CollectionFile)
	properties, err := hats.ReadProperties(file)
	if properties == nil {
		return "", err
	}
	// The address may be that of the place where the collection was made.
	address := properties.Get(hats.PrimaryTable)
	for _, name := range []string{address, path.Base(address)} {
		if main := filepath.Join(folder, name); filepath.IsLocal(name) && main != filepath.Clean(folder) {
			if found, err := hats.CatalogueProperties(main); found != nil || err != nil {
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
	if full, err := filepath.Abs(folder); err == nil && filepath.Base(full) == hats.Dataset {
		candidates = append(candidates, filepath.Dir(full))
	}
	for i, candidate := range candidates {
		if properties, err := hats.CatalogueProperties(candidate); properties != nil || err != nil {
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
	properties, err := hats.CatalogueProperties(folder.path)
	if properties == nil {
		return false, err
	}
	if folder.path != l.root && slices.Contains(hatsSupplements, properties["dataproduct_type"]) {
		return true, nil
	}
	inside.path, inside.inHATS = filepath.Join(folder.path, hats.Dataset), true
	if err := checkPixels(folder.path); err != nil {
		return true, err
	}
	return true, l.walk(inside)
}

// checkPixels compares the pixels that a catalogue lists with those that are there.
func checkPixels(folder string) error {
	list, dataset := filepath.Join(folder, hats.PixelList), filepath.Join(folder, hats.Dataset)
	listed, err := hats.ReadPixels(list)
	if errors.Is(err, hats.ErrPixelList) {
		err = kindError{err, ErrFolder}
	}
	if listed == nil {
		return inFile(list, withoutPath(err))
	}
	found, err := fs.Glob(os.DirFS(dataset), "Norder=*/Dir=*/Npix=*")
	if err != nil {
		return err
	}
	const advice = "to read the pixels that are there, name the folder %s"
	present := map[hats.Pixel]bool{}
	for _, name := range found {
		pixel := hats.PixelOf(name)
		if present[pixel] = true; !listed[pixel] {
			return inFile(list, errorOf(ErrFolder, "it does not list %s, which may be left from an earlier version: remove that; "+advice, name, dataset))
		}
	}
	for _, pixel := range slices.SortedFunc(maps.Keys(listed), func(a, b hats.Pixel) int { return strings.Compare(a.String(), b.String()) }) {
		if !present[pixel] {
			return inFile(list, errorOf(ErrFolder, "it lists the pixel %s, which is not there: complete the copy; "+advice, pixel, dataset))
		}
	}
	return nil
}
