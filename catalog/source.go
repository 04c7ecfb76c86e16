// Package catalog reads and writes catalogues in any format: Parquet, Arrow IPC, FITS and text.
//
// [Open] gives the rows of files, folders and pipes as Arrow batches, and tells each format by the content.
// [Create] writes a file in the format of its extension, and [NewWriter] writes to any io.Writer.
// An error about one file is a [*FileError].
package catalog

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/table"
)

// Standard is the path of standard input or output.
const Standard = "-"

// Source is the rows of one or more files, in order.
type Source struct {
	files  []*file
	schema *arrow.Schema
	// narrowed says that schema leaves out some of the file's columns.
	narrowed bool
}

// Open reads the headers of files, of the catalogues in folders, and of standard input for "-".
//
// Each file is read once, whatever links and compressed copies it has. A file in a folder that may hold rows
// is either read or named in an error. Folders such as tract=5 become columns, and a HATS catalogue or collection
// stands for its rows. Files that do not fit together are an error only for the Batches of all, not for Files.
func Open(paths []string, options Options) (*Source, error) {
	if err := options.text().Validate(); err != nil {
		return nil, kindError{err, ErrOption}
	}
	if options.Stdin == nil {
		options.Stdin = os.Stdin
	}
	entries, err := listFiles(paths)
	if err != nil {
		return nil, err
	}
	s := &Source{}
	lastOfSize := map[int64]*file{}
	for i, e := range entries {
		if stdin, ok := options.Stdin.(*os.File); ok && e.path == Standard {
			e.info, _ = stdin.Stat() // lest the output replace it
		}
		f, err := openFile(e, options)
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
		if s.files = append(s.files, f); i > 0 {
			f.shareSchema(s.files[i-1])
		}
		if len(e.Keys) > 0 && e.info != nil {
			f.sameSize, lastOfSize[e.info.Size()] = lastOfSize[e.info.Size()], f
		}
	}
	if err := cmp.Or(options.checkUsed(s.files), alignIndexes(s.files)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	addKeyFields(s.files)
	s.schema = unite(s.files)
	return s, nil
}

// Schema returns the first file's columns, each in a type that holds its values from all the files.
func (s *Source) Schema() *arrow.Schema { return s.schema }

// Rows returns the number of rows, or -1 if it is not known in advance.
func (s *Source) Rows() int64 {
	var rows int64
	for _, f := range s.files {
		if f.reader.Rows() < 0 {
			return -1
		}
		rows += f.reader.Rows()
	}
	return rows
}

// Name names the source in a message.
func (s *Source) Name() string {
	if len(s.files) == 1 {
		return s.files[0].name
	}
	return fmt.Sprintf("%s (and %d more)", s.files[0].name, len(s.files)-1)
}

// Files returns each file as a source with its own schema. Closing s closes them all.
func (s *Source) Files() []*Source {
	sources := make([]*Source, len(s.files))
	for i, f := range s.files {
		sources[i] = &Source{files: []*file{f}, schema: f.schema}
	}
	return sources
}

// Location says where the source's first file lies. Use it on each of Files.
func (s *Source) Location() Location {
	location := s.files[0].Location
	location.Keys = slices.Clone(location.Keys)
	return location
}

// FilesAlike is Files, but with one schema for all if they fit together.
func (s *Source) FilesAlike() []*Source {
	sources := s.Files()
	if _, _, err := s.plan(nil); err == nil {
		for _, source := range sources {
			source.schema = s.schema
		}
	}
	return sources
}

// FilesAlikeIn is Files, but each has the columns that choose names, in the types of Schema, beside its own metadata.
// It fails as Batches would if the files do not fit together in those columns.
func (s *Source) FilesAlikeIn(choose func(*arrow.Schema) ([]string, error)) ([]*Source, error) {
	chosen, _, err := s.plan(choose)
	if err != nil {
		return nil, err
	}
	sources := s.Files()
	for i, source := range sources {
		metadata := source.schema.Metadata()
		source.narrowed = chosen.NumFields() < source.schema.NumFields()
		if i > 0 && metadata.Equal(sources[i-1].schema.Metadata()) {
			source.schema = sources[i-1].schema
		} else {
			source.schema = arrow.NewSchema(chosen.Fields(), &metadata)
		}
	}
	return sources, nil
}

// KeyColumns names the columns that the source's first file takes from the folders that it lies in.
func (s *Source) KeyColumns() []string {
	var names []string
	f := s.files[0]
	for i := f.table.Schema().NumFields(); i < f.schema.NumFields(); i++ {
		names = append(names, f.schema.Field(i).Name)
	}
	return names
}

// Digest returns the SHA-256 of a file's content, under any gzip, or for several files that of their digests.
// A file that repeats an earlier one under other keys holds other rows, so its digest covers its keys too.
func (s *Source) Digest() (sum [sha256.Size]byte, err error) {
	var sums []byte
	for _, f := range s.files {
		if sum, err = f.digest(); err != nil {
			return sum, f.wrap(err)
		}
		sums = append(sums, sum[:]...)
	}
	if len(s.files) > 1 {
		sum = sha256.Sum256(sums)
	}
	return sum, nil
}

// Explain puts the source's name before an error about its columns. If the error has a method NotNumeric() string,
// as schema.NotNumericError does, and the column that it names was read as text, Explain adds the cell that made it so.
func (s *Source) Explain(err error) error {
	var cause interface{ NotNumeric() string }
	if errors.As(err, &cause) {
		name := cause.NotNumeric()
		for _, f := range s.files {
			if position, ok := f.textColumn(name); ok {
				if why := f.text.WhyText(position); why != nil {
					return f.wrap(fmt.Errorf("%w; %s is text because %w", err, name, why))
				}
			}
		}
	}
	return inFile(s.Name(), err)
}

// Batches yields the rows of all files under one schema, or one empty batch if
// there are none. The receiver releases each batch. It may be called again.
//
// choose is called once, with Schema, and names the columns to read. They come in
// the order of Schema. If choose or its result is nil, all are read.
func (s *Source) Batches(choose func(*arrow.Schema) ([]string, error)) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		schema, names, err := s.plan(choose)
		if err != nil {
			yield(nil, err)
			return
		}
		empty := true
		for _, f := range s.files {
			for batch, err := range f.batches(names) {
				if err == nil {
					batch, err = conform(batch, schema)
				}
				if err != nil {
					yield(nil, f.wrap(err))
					return
				}
				if batch.NumRows() == 0 {
					batch.Release()
					continue
				}
				if empty = false; !yield(batch, nil) {
					return
				}
			}
		}
		if empty {
			yield(emptyBatch(schema), nil)
		}
	}
}

// plan returns the schema and names (nil for all) to read, once every file is known to have them.
func (s *Source) plan(choose func(*arrow.Schema) ([]string, error)) (schema *arrow.Schema, names []string, err error) {
	if choose != nil {
		names, err = choose(s.schema)
	}
	if err == nil {
		schema, _, err = table.Select(s.schema, names)
	}
	if err != nil {
		return nil, nil, s.Explain(err)
	}
	if schema.NumFields() == s.schema.NumFields() {
		schema, names = s.schema, nil
	}
	if s.narrowed && names == nil {
		for _, field := range schema.Fields() {
			names = append(names, field.Name)
		}
	}
	for i, f := range s.files[1:] {
		if f.schema == s.files[i].schema {
			continue
		}
		if err := s.checkFit(f, schema, names == nil); err != nil {
			return nil, nil, f.wrap(err)
		}
	}
	return schema, names, nil
}

// Close removes the temporary copies of pipes and compressed files.
func (s *Source) Close() error {
	var err error
	for _, f := range s.files {
		err = errors.Join(err, f.input.close())
	}
	return err
}
