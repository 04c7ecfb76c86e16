package catalog

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// dropLinks keeps one name of each file: the first that is not a link, if there is one.
func dropLinks(entries []*entry) ([]*entry, error) {
	type stamp struct{ size, modified int64 } // spares comparing each file with all others
	kept, dropped := map[stamp][]*entry{}, map[*entry]bool{}
	for _, links := range []bool{false, true} {
		for _, e := range entries {
			if e.linked != links || e.info == nil || !e.info.Mode().IsRegular() {
				continue
			}
			key := stamp{e.info.Size(), e.info.ModTime().UnixNano()}
			i := slices.IndexFunc(kept[key], func(other *entry) bool { return os.SameFile(e.info, other.info) })
			if i < 0 {
				kept[key] = append(kept[key], e)
				continue
			}
			if first := kept[key][i]; len(e.Keys) > 0 && !slices.Equal(e.Keys, first.Keys) {
				return nil, errLinkedKeys(e.path, first.path)
			}
			dropped[e] = true
		}
	}
	return slices.DeleteFunc(entries, func(e *entry) bool { return dropped[e] }), nil
}

func errLinkedKeys(link, target string) error {
	return inFile(link, errorOf(ErrFolder, "it is the same as %s, under other keys: remove the link, or make it a copy if the rows belong to both", target))
}

// dropCopies looks at files whose names differ only in their extensions. It keeps the first of those with the
// same content. Others may be one catalogue in two formats, so they are read only if the user named each.
func dropCopies(entries []*entry) ([]*entry, error) {
	var kept []*entry
	firsts := map[string]*entry{}
	for _, e := range entries {
		stem := filepath.Join(e.Root, filepath.Dir(e.Path), stemOf(filepath.Base(e.Path)))
		first := firsts[stem]
		if first == nil || e.info == nil || !e.info.Mode().IsRegular() {
			if kept = append(kept, e); e.info != nil && e.info.Mode().IsRegular() {
				firsts[stem] = e
			}
			continue
		}
		switch same, err := sameContent(first.path, e.path); {
		case err != nil:
			return nil, err
		case same:
			first.copies = append(first.copies, e.info)
		case first.named && e.named:
			kept = append(kept, e)
		default:
			return nil, inFile(e.path, errorOf(ErrFolder, "it may hold the same rows as %s, in another form: move one of them away, or name the files to read", first.path))
		}
	}
	return kept, nil
}

// stemOf returns a name without its format's extension and what follows that: x for x.csv, x.csv.gz and x.csv.bak.
func stemOf(name string) string {
	stem := strings.TrimSuffix(name, "~")
	if _, gzipped := extensionOf(stem); gzipped {
		stem = stem[:len(stem)-len(".gz")]
	}
	for rest, tries := stem, 2; tries > 0; tries-- {
		extension := filepath.Ext(rest)
		rest = strings.TrimSuffix(rest, extension)
		if extension, _ = extensionOf(extension); isTableExtension(extension) || extension == "txt" {
			return rest
		}
	}
	return stem
}

func sameContent(a, b string) (bool, error) {
	var sums [2]digest
	for i, path := range []string{a, b} {
		in := &input{path: path}
		_, err := in.codec()
		if err == nil {
			sums[i], err = in.digest()
		}
		if err != nil {
			return false, inFile(path, err)
		}
	}
	return sums[0] == sums[1], nil
}

// CheckNotInput reports an output that is one of the source's files, under any name. The error is [ErrOverwrite].
func (s *Source) CheckNotInput(outputs ...string) error {
	for _, output := range outputs {
		existing, _ := os.Stat(output)
		if existing == nil || !existing.Mode().IsRegular() {
			continue
		}
		same := func(info os.FileInfo) bool { return os.SameFile(existing, info) }
		if slices.ContainsFunc(s.files, func(f *file) bool { return same(f.info) || slices.ContainsFunc(f.copies, same) }) {
			return errorOf(ErrOverwrite, "%s is also an input, and would be lost: give the output another name, outside any input folder", output)
		}
	}
	return nil
}
