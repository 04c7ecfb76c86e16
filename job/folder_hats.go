package job

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/internal/hats"
	"github.com/photoz/photoz/job/internal/outfolder"
)

// hatsOutput is a catalogue or a margin in the output folder.
type hatsOutput struct {
	under      string
	input      string
	properties hats.Properties // the input's
	skyMaps    []string
	tasks      []*task
	shape      *shape
}

// addHATS plans a catalogue and, if a collection was given, its margins. They are estimated like the rest, so that a
// cross-match finds the same redshift on both sides of a border.
func (p *folderPlan) addHATS(given string, source *catalog.Source, options catalog.Options) error {
	collection, err := hats.ReadProperties(filepath.Join(given, hats.CollectionFile))
	if err != nil {
		return err
	}
	main := &hatsOutput{input: source.Location().Root}
	if collection != nil {
		main.under = filepath.Base(main.input)
	}
	if err := p.addCatalogue(main, source, false); err != nil {
		return err
	}
	outputs := []*hatsOutput{main}
	var margins []string
	for _, name := range collection.List("all_margins") {
		if !filepath.IsLocal(name) || strings.Contains(name, ":") {
			continue // it is not in the collection's folder
		}
		margin := &hatsOutput{under: name, input: filepath.Join(given, name), shape: main.shape}
		if err := p.addMargin(margin, options); err != nil {
			return fmt.Errorf("%w; to leave out the margins, name the catalogue %s", err, main.input)
		}
		margin.properties.Set(hats.PrimaryTable, main.under)
		outputs, margins = append(outputs, margin), append(margins, name)
	}
	var last []outfolder.Description
	if collection != nil {
		last = append(last, describeCollection(collection, main.under, margins))
	}
	p.folder.Descriptions = func() (all []outfolder.Description, err error) {
		for _, out := range slices.Backward(outputs) {
			files, err := out.describe()
			if err != nil {
				return nil, err
			}
			all = append(all, files...)
		}
		return append(all, last...), nil
	}
	for _, out := range slices.Backward(outputs) {
		for _, name := range slices.Concat(out.skyMaps, catalogueFiles) {
			p.folder.Described = append(p.folder.Described, filepath.Join(out.under, name))
		}
	}
	if collection != nil {
		p.folder.Described = append(p.folder.Described, hats.CollectionFile)
	}
	return nil
}

func (p *folderPlan) addMargin(margin *hatsOutput, options catalog.Options) error {
	var source *catalog.Source
	// A margin may have no rows at all.
	pixels, err := hats.ReadPixels(filepath.Join(margin.input, hats.PixelList))
	if err == nil && (pixels == nil || len(pixels) > 0) {
		source, err = p.openSource([]string{margin.input}, options)
	}
	if err != nil {
		return err
	}
	return p.addCatalogue(margin, source, true)
}

// addCatalogue takes a nil source for one without rows.
func (p *folderPlan) addCatalogue(out *hatsOutput, source *catalog.Source, margin bool) (err error) {
	if out.properties, err = hats.CatalogueProperties(out.input); out.properties == nil {
		return cmp.Or(err, fmt.Errorf("%s: there is no %s", out.input, hats.PropertiesFile))
	}
	entries, err := os.ReadDir(out.input)
	for _, entry := range entries {
		if hats.IsSkyMap(entry.Name()) {
			out.skyMaps = append(out.skyMaps, entry.Name())
		}
	}
	if err != nil || source == nil {
		return err
	}
	required := []string{out.properties.Get("hats_col_ra"), out.properties.Get("hats_col_dec"), cmp.Or(out.properties.Get("hats_col_healpix"), "_healpix_29")}
	if margin {
		required = append(required, out.shape.carried...) // its own properties need not name them
	}
	if out.tasks, err = p.add(source, dataSet{under: out.under, required: required, hats: true, margin: margin}); err == nil {
		out.shape = out.tasks[0].shape
	}
	return err
}

// catalogueFiles are in the order of their writing: the properties make the folder a catalogue.
var catalogueFiles = []string{filepath.Join(hats.Dataset, "_common_metadata"), hats.PixelList, hats.OldPropertiesFile, hats.PropertiesFile}

// describe needs the rows of all the tasks to be known.
func (out *hatsOutput) describe() ([]outfolder.Description, error) {
	var columns bytes.Buffer
	empty, err := catalog.NewWriter(&columns, catalog.Parquet, out.shape.output)
	if err == nil {
		err = empty.Close()
	}
	var rows int64
	var paths []string
	for _, t := range out.tasks {
		rows, paths = rows+t.Rows, append(paths, t.Input.Path)
	}
	properties := out.updatedProperties(rows).Encode()
	var files []outfolder.Description
	for _, name := range out.skyMaps {
		files = append(files, outfolder.Description{Path: filepath.Join(out.under, name), CopyOf: filepath.Join(out.input, name)})
	}
	for i, content := range [][]byte{columns.Bytes(), hats.EncodePixels(paths), properties, properties} {
		files = append(files, outfolder.Description{Path: filepath.Join(out.under, catalogueFiles[i]), Content: content})
	}
	return files, err
}

func (out *hatsOutput) updatedProperties(rows int64) hats.Properties {
	properties := maps.Clone(out.properties)
	properties.Set("hats_nrows", strconv.FormatInt(rows, 10))
	properties.Set("hats_estsize")
	properties.Set("hats_max_bytes")
	gone := func(name string) bool {
		outer, _, _ := strings.Cut(name, ".") // of a nested column
		return !out.shape.output.HasField(name) && !out.shape.output.HasField(outer)
	}
	if slices.ContainsFunc(properties.List("hats_cols_sort"), gone) {
		properties.Set("hats_cols_sort")
	}
	// LSDB loads only these unless it is told otherwise.
	if shown := properties.List("hats_cols_default"); len(shown) > 0 {
		properties.Set("hats_cols_default", append(slices.DeleteFunc(shown, gone), out.shape.added...)...)
	}
	return properties
}

// describeCollection leaves out the indexes and extensions, which are not written.
func describeCollection(properties hats.Properties, main string, margins []string) outfolder.Description {
	properties.Set(hats.PrimaryTable, main)
	properties.Set("all_margins", margins...)
	if !slices.Contains(margins, properties.Get("default_margin")) {
		properties.Set("default_margin")
	}
	for _, key := range []string{"all_indexes", "default_index", "all_extensions"} {
		properties.Set(key)
	}
	return outfolder.Description{Path: hats.CollectionFile, Content: properties.Encode()}
}

// checkNoHATSInside refuses a folder around catalogues, whose outputs would have their layout but be no catalogues.
func checkNoHATSInside(source *catalog.Source) error {
	for _, file := range source.Files() {
		where := file.Location()
		folder, _, found := strings.Cut(filepath.ToSlash(where.Path), "/"+hats.Dataset+"/Norder=")
		if !found {
			continue
		}
		folder = filepath.Join(where.Root, folder)
		if properties, _ := hats.CatalogueProperties(folder); properties != nil {
			return &catalog.FileError{Name: folder, Err: fmt.Errorf("%w: this HATS catalogue needs an output folder of its own: name it, or its collection, alone", catalog.ErrFolder)}
		}
	}
	return nil
}
